"""Fit many trees of an ensemble on one X, which is checked and sorted once."""

from typing import Any

import numpy as np

from .._threads import Team
from ._building import Blueprint, rank_columns, unsupported, unsupported_weights
from ._private import Request, fit_tree_with
from ._validation import cast_if_harmless
from .trees import build_with_sklearn


def unfitted_copy(estimator: Any, **parameters: Any) -> Any:
    """Like `clone` and `set_params` for an unfitted tree, which take longer than a small fit."""
    twin = object.__new__(type(estimator))
    vars(twin).update(vars(estimator), **parameters)
    return twin


class Nursery:
    """`model` is an unfitted tree with the parameters of all. `options` go to its `_fit`."""

    def __init__(
        self, owner: Any, model: Any, X: Any, y: np.ndarray, team: Team | None, **options: Any
    ) -> None:
        self._X, self._y, self._options = X, y, options
        self._blueprint: Blueprint | None = None

        def prepare(request: Request) -> None:
            if reason := unsupported(request):
                self._short_X = cast_if_harmless(owner, X, reason)
            else:
                table = rank_columns(X, request.tree, team)
                self._blueprint = Blueprint(request, table, exact=True)

        first = unfitted_copy(model, ccp_alpha=0.0, random_state=np.random.RandomState(0))
        fit_tree_with(prepare, first)(X, y, check_input=False, **options)

    def fit(
        self,
        tree: Any,
        weights: np.ndarray | None,
        random_state: np.random.RandomState,
        residuals: np.ndarray | None = None,
        team: Team | None = None,
        leaves: np.ndarray | None = None,
    ) -> bool:
        """Fit to y, or to `residuals`. Return whether `leaves` now holds all rows with weight."""
        if fault := unsupported_weights(weights):
            raise ValueError(f"sample_weight and class_weight must not give a tree {fault}")
        if self._blueprint is None:
            y = self._y if residuals is None else residuals
            fit = fit_tree_with(lambda request: build_with_sklearn(request, self._short_X), tree)
            fit(self._X, y, weights, check_input=False, **self._options)
            return False
        targets = self._blueprint.targets
        if residuals is not None:
            targets = targets._replace(values=residuals[:, None])
        self._blueprint.fit_like_first(tree, targets.weighted(weights), random_state, team, leaves)
        return not tree.ccp_alpha
