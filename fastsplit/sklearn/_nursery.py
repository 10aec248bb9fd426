"""Fit many trees of an ensemble on one X, which is checked and sorted once."""

from typing import Any

import numpy as np

from .._engine.threads import Team
from .._input.options import draw_seed
from .._input.targets import GINI, Targets, class_targets
from ._builder import Blueprint, rank_columns, unsupported
from ._estimators.base import check_weights
from ._estimators.bootstrap import Sample
from ._estimators.fallback import build_with_sklearn, cast_if_harmless
from ._estimators.labels import QUICK_LABELS
from ._generators import lend_generator
from ._rebinding import Request, fit_tree_with


def unfitted_copy(estimator: Any, **parameters: Any) -> Any:
    """Like `clone` and `set_params` for an unfitted tree, which take longer than a small fit."""
    twin = object.__new__(type(estimator))
    twin.__dict__ = vars(estimator) | parameters
    return twin


class Nursery:
    """`model` is an unfitted tree with the parameters of all. `options` go to its `_fit`."""

    def __init__(
        self,
        model: Any,
        X: Any,
        y: np.ndarray,
        names: np.ndarray | None,
        team: Team | None,
        **options: Any,
    ) -> None:
        self._X, self._y, self._options = X, y, options
        self._blueprint: Blueprint | None = None
        self._last_weighed: tuple[np.ndarray | None, Targets] | None = None

        def prepare(request: Request) -> None:
            if reason := unsupported(request):
                self._short_X = cast_if_harmless(X, names, reason)
            else:
                table = rank_columns(X, request.tree, team)
                self._blueprint = Blueprint(request, table, exact=True)

        first = unfitted_copy(model, ccp_alpha=0.0, random_state=None)
        fit_tree_with(prepare, first, **QUICK_LABELS)(X, y, check_input=False, **options)

    def expect_equal_residuals(self) -> None:
        """Promise that rows equal in X and y will have equal residuals, so that they can merge."""
        if self._blueprint is not None:
            labels = class_targets(GINI, [self._y]).labels
            self._blueprint.targets = self._blueprint.targets._replace(labels=labels)
            old = self._blueprint.grower
            self._blueprint.grower = type(old)(old.table, self._blueprint.targets, old.options)

    def fit(
        self,
        tree: Any,
        sample: Sample,
        team: Team | None = None,
        residuals: np.ndarray | None = None,
        leaves: np.ndarray | None = None,
    ) -> bool:
        """Fit to y, or to `residuals`. Return whether `leaves` now holds all rows with weight."""
        if self._blueprint is None:
            check_weights(sample.weights)
            y = self._y if residuals is None else residuals
            self._fit_with_sklearn(tree, y, sample.weights)
            return False
        targets = self._weigh(self._blueprint.targets, sample)
        if residuals is not None:
            targets = targets._replace(values=residuals[:, None])
        if (seed := sample.first_draw) is None:
            seed = draw_seed(lend_generator(tree.random_state))
        self._blueprint.fit_like_first(tree, targets, seed, team, leaves)
        return leaves is not None and not tree.ccp_alpha

    def _weigh(self, targets: Targets, sample: Sample) -> Targets:
        if sample.are_counts:
            return targets._replace(weights=sample.weights)
        last = self._last_weighed
        if last is None or last[0] is not sample.weights:
            check_weights(sample.weights)
            last = self._last_weighed = sample.weights, targets.weighted(sample.weights)
        return last[1]

    def _fit_with_sklearn(self, tree: Any, y: np.ndarray, weights: np.ndarray | None) -> None:
        def build(request: Request) -> None:
            build_with_sklearn(request, self._short_X)

        fit = fit_tree_with(build, tree, **QUICK_LABELS)
        fit(self._X, y, weights, check_input=False, **self._options)
