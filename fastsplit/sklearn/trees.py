"""Exact decision trees."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn import tree as stock

from .._engine.threads import Team, in_team
from .._input.options import TIE_RULES, draw_seed
from ._builder import Blueprint, rank_columns, unsupported
from ._compat import StrOptions, fit_context
from ._estimators.base import ExactEstimator, check_weights, extended_init, threads_for
from ._estimators.fallback import build_with_sklearn, cast_if_harmless
from ._estimators.inspection import check_links, sum_partial_dependence, trace_paths
from ._estimators.labels import QUICK_LABELS
from ._estimators.validation import EXACT_CHECKS, is_float_matrix, names_of
from ._generators import lend_generator
from ._predictor import find_leaves, predictor_of
from ._rebinding import Request, fit_tree_with
from .convert import warn_of_misrouting

_ADDED_CONSTRAINTS = {"tie_break": [StrOptions(set(TIE_RULES))], "n_jobs": [Integral, None]}


class _ExactTree(ExactEstimator):
    @fit_context(prefer_skip_nested_validation=True)
    def fit(self: Any, X: Any, y: Any, sample_weight: Any = None, check_input: bool = True) -> Any:
        """Grow the tree. X keeps its precision, and may hold NaN and infinities."""
        return self._fit(X, y, sample_weight, check_input)

    def _fit(
        self: Any, X: Any, y: Any, sample_weight: Any = None, check_input: bool = True, **rest: Any
    ) -> Any:
        grown_on = []

        def build(request: Request) -> None:
            check_weights(request.sample_weight)
            if reason := unsupported(request):
                build_with_sklearn(request, cast_if_harmless(request.X, names_of(self), reason))
            else:
                in_team(threads_for(self._n_jobs), lambda team: _build(request, team))
                grown_on.append(request.X)

        fit = fit_tree_with(
            build, self, check_random_state=lend_generator, **EXACT_CHECKS, **QUICK_LABELS
        )
        fit(X, y, sample_weight, check_input or not is_float_matrix(X), **rest)
        if grown_on:  # only now is the tree pruned
            warn_of_misrouting(self, [self], grown_on[0])
        return self

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        # A fit that failed may have left an empty tree.
        if "tree_" in state and state["tree_"].node_count:
            check_links(state["tree_"])

    def _compute_missing_values_in_feature_mask(self, X: Any, estimator_name: Any = None) -> None:
        """The kernel finds missing values itself, and takes infinities."""

    def apply(self: Any, X: Any, check_input: bool = True) -> np.ndarray:
        """The index of the leaf that each row reaches."""
        X = self._validate_X_predict(X, check_input)
        if self.splitter == "random" and getattr(self, "is_categorical_", None) is not None:
            check_links(self.tree_)
            return self.tree_.apply(X.astype(np.float32))  # its subsets are hashes
        return find_leaves(predictor_of([self]), X, self._n_jobs)[:, 0]

    def decision_path(self: Any, X: Any, check_input: bool = True) -> Any:
        """A sparse matrix, rows by nodes, of the nodes that each row passes."""
        leaves = self.apply(X, check_input)
        return trace_paths([self.tree_], leaves[:, None])[0]

    def _leaf_values(self: Any, X: Any, check_input: bool) -> np.ndarray:
        leaves = self.apply(X, check_input)
        return self.tree_.value.take(leaves, axis=0)


def _build(request: Request, team: Team | None) -> None:
    blueprint = Blueprint(
        request, rank_columns(request.X, request.tree, team), exact=True, one_tree=True
    )
    targets = blueprint.targets.weighted(request.sample_weight)
    blueprint.build(request.estimator, targets, draw_seed(request.random_state), team)


class DecisionTreeClassifier(_ExactTree, stock.DecisionTreeClassifier):
    """scikit-learn's `DecisionTreeClassifier`, without the cast to float32, and faster.

    It adds two parameters. `tie_break` is "random" (scikit-learn's rule), "lowest" or "highest".
    `n_jobs` is the number of threads, on which the tree does not depend.
    """

    _parameter_constraints = (
        stock.DecisionTreeClassifier._parameter_constraints | _ADDED_CONSTRAINTS
    )
    __init__ = extended_init(stock.DecisionTreeClassifier, tie_break="random", n_jobs=None)

    def predict_proba(self, X: Any, check_input: bool = True) -> Any:
        """The class fractions of each row's leaf; a list of them for several outputs."""
        values = self._leaf_values(X, check_input)
        if self.n_outputs_ == 1:
            return values[:, 0]
        return [values[:, k, :n_classes] for k, n_classes in enumerate(self.n_classes_)]

    def predict(self, X: Any, check_input: bool = True) -> np.ndarray:
        """The likeliest class of each row."""
        leaves = self.apply(X, check_input)
        values = self.tree_.value
        if len(values) < len(leaves):
            likeliest = values.argmax(axis=2).take(leaves, axis=0)
        else:
            likeliest = values.take(leaves, axis=0).argmax(axis=2)
        if self.n_outputs_ == 1:
            return self.classes_.take(likeliest[:, 0])
        return np.column_stack([c.take(likeliest[:, k]) for k, c in enumerate(self.classes_)])


class DecisionTreeRegressor(_ExactTree, stock.DecisionTreeRegressor):
    """scikit-learn's `DecisionTreeRegressor`, without the cast to float32, and faster.

    It adds two parameters. `tie_break` is "random" (scikit-learn's rule), "lowest" or "highest".
    `n_jobs` is the number of threads, on which the tree does not depend.
    """

    _parameter_constraints = stock.DecisionTreeRegressor._parameter_constraints | _ADDED_CONSTRAINTS
    __init__ = extended_init(stock.DecisionTreeRegressor, tie_break="random", n_jobs=None)

    def predict(self, X: Any, check_input: bool = True) -> np.ndarray:
        """The value of each row's leaf."""
        values = self._leaf_values(X, check_input)
        return values[:, 0, 0] if self.n_outputs_ == 1 else values[:, :, 0]

    def _compute_partial_dependence_recursion(self, grid: Any, target_features: Any) -> np.ndarray:
        return sum_partial_dependence([self.tree_], grid, target_features)
