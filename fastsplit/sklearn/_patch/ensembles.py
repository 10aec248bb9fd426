"""Spare the later trees of a patched ensemble the work that was done for its first."""

from contextlib import closing
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.ensemble import IsolationForest
from sklearn.tree import BaseDecisionTree

from ..._input.options import draw_seed
from ..._input.targets import Targets, regression_targets
from .._bootstrap import Bootstrap
from .._builder import copy_tree, unsupported, unsupported_weights
from .._compat import BaseForest, BaseGradientBoosting
from .handles import Function, count_trees
from .scope import FirstTree, Scope, current_scope, run_in


def fit_in_scope(fit: Function, /, self: Any, *args: Any, **kwargs: Any) -> Any:
    are_alike = isinstance(self, BaseForest | BaseGradientBoosting | IsolationForest)
    with closing(Scope(self, are_alike)) as scope:
        return run_in(scope, fit, self, *args, **kwargs)


def fit_boosting(fit: Function, /, self: Any, X: Any, *args: Any, **kwargs: Any) -> Any:
    """Each round predicts X, and scikit-learn would read only the last of duplicate entries."""
    if issparse(X) and not getattr(X, "has_canonical_format", True):
        X = X.copy()
        X.sum_duplicates()
    return fit_in_scope(fit, self, X, *args, **kwargs)


def make_member(make: Function, /, self: Any, append: bool = True, random_state: Any = None) -> Any:
    """Clone an ensemble's tree once, and copy that clone from then on."""
    scope, model = current_scope.get(), self.estimator_
    is_stock_tree = isinstance(model, BaseDecisionTree) and model.__module__.startswith("sklearn.")
    if not (scope and scope.ensemble is self and is_stock_tree) or random_state is None:
        return make(self, append, random_state)
    if scope.unfitted is None:
        scope.unfitted = make(self, append=False)
    tree = copy_tree(scope.unfitted, random_state=draw_seed(random_state))
    if append:
        self.estimators_.append(tree)
    return tree


def fit_forest_tree(
    fit: Function,
    tree: Any,
    bootstrap: bool,
    X: Any,
    y: Any,
    weights: Any,
    /,
    *args: Any,
    **kwargs: Any,
) -> Any:
    scope = current_scope.get()
    if not (scope and (first := scope.first) and first.stands_for(tree, X)) or (
        kwargs.get("verbose", 0) > 1  # which prints a line for each tree
    ):
        return fit(tree, bootstrap, X, y, weights, *args, **kwargs)
    if bootstrap:
        if scope.bootstrap is None and unsupported_weights(weights):  # in rows not drawn so far
            return fit(tree, bootstrap, X, y, weights, *args, **kwargs)
        scope.bootstrap = scope.bootstrap or Bootstrap(scope.ensemble, y, weights)
        targets = scope.bootstrap.resample(first.builder.targets, tree.random_state)
    else:
        targets = first.builder.targets.weighted(weights)
    return _fit_like(first, tree, targets)


def fit_regression_member(
    fit: Function, /, self: Any, X: Any, y: Any, sample_weight: Any = None, check_input: bool = True
) -> Any:
    """Boosting and isolation forests call the public `fit`, which repeats the same checks."""
    scope = current_scope.get()
    if check_input or not (scope and (first := scope.first) and first.stands_for(self, X)):
        return fit(self, X, y, sample_weight, check_input)
    values = np.ascontiguousarray(y, np.float64)
    weights = np.ascontiguousarray(sample_weight, np.float64)
    is_aligned = values.shape == weights.shape == X.shape[:1]
    if not is_aligned or unsupported(first.tree, X, values, weights):
        return fit(self, X, y, sample_weight, check_input)
    targets = regression_targets(first.builder.targets.criterion, values[:, None]).weighted(weights)
    # The grower tells the leaves only of the rows that have weight.
    leaves = np.empty(len(y), np.int32) if first.builder.finds_leaves and weights.min() else None
    _fit_like(first, self, targets, leaves)
    scope.latest = self.tree_, leaves
    return self


def _fit_like(first: FirstTree, tree: Any, targets: Targets, leaves: Any = None) -> Any:
    vars(tree).update(vars(copy_tree(first.tree, **vars(tree))))
    first.builder.build(tree, targets, leaves=leaves)
    count_trees(1)
    return tree


def update_leaves(update: Function, /, loss: Any, tree: Any, *args: Any, **kwargs: Any) -> None:
    """Boosting sends every row down the new tree, though the grower knows where each one ends."""
    scope = current_scope.get()
    if scope and scope.latest[0] is tree and (leaves := scope.latest[1]) is not None:
        tree = SimpleNamespace(
            apply=lambda _: leaves.astype(np.intp),
            value=tree.value,
            node_count=tree.node_count,
            children_left=tree.children_left,
        )
    update(loss, tree, *args, **kwargs)
