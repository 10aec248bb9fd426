"""Fit one of scikit-learn's own trees under the patch."""

from math import log2
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import is_classifier

from ..._input.options import draw_seed
from ..._input.targets import regression_targets
from .. import backend
from .._builder import Blueprint, unsupported
from .._compat import count_categories
from .._estimators.labels import QUICK_LABELS
from .._generators import lend_generator
from .._rebinding import Request, fit_tree_with
from .scope import FirstTree, Function, Scope, current_scope, rank_as_sklearn


def fit_tree(
    _: Function,
    tree: Any,
    /,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    check_input: bool = True,
    *args: Any,
    **kwargs: Any,
) -> Any:
    if not check_input and _fit_like_first(tree, X, y, sample_weight):
        return tree
    scope = current_scope.get()
    is_alike = scope is not None and scope.trees_are_alike and not check_input
    first = None

    def build(request: Request) -> None:
        nonlocal first
        blueprint = _build(request, scope, may_change=not is_alike)
        first = FirstTree(request, blueprint, y) if blueprint and is_alike else None

    fit = fit_tree_with(build, tree, check_random_state=lend_generator, **QUICK_LABELS)
    fit(X, y, sample_weight, check_input, *args, **kwargs)
    if scope and first:
        scope.first = first  # only now, as other threads will copy the tree's attributes
    return tree


def fit_regressor(
    fit: Function, /, self: Any, X: Any, y: Any, sample_weight: Any = None, check_input: bool = True
) -> Any:
    """Boosting comes through the public `fit`, which checks the same parameters every round."""
    if check_input or not _fit_like_first(self, X, y, sample_weight):
        return fit(self, X, y, sample_weight, check_input)
    return self


def _build(request: Request, scope: Scope | None, may_change: bool) -> Blueprint | None:
    """Stands in for scikit-learn's builder."""
    reason = unsupported(request)
    if not (reason or scope or backend.is_strict()) and _is_quicker_unsorted(request):
        reason = "a lone tree that reads little of X"
    if reason:
        backend.count_fallback(reason)
        request.build_with_sklearn()
        return None
    if scope:
        blueprint = Blueprint(request, scope.table_for(request, may_change), exact=False)
    else:
        blueprint = Blueprint(request, rank_as_sklearn(request), exact=False, one_tree=True)
    targets = blueprint.targets.weighted(request.sample_weight)
    blueprint.build(request.estimator, targets, draw_seed(request.random_state))
    backend.count_accelerated()
    return blueprint


def _is_quicker_unsorted(request: Request) -> bool:
    """Whether scikit-learn would grow this very tree before the kernel had ranked every column."""
    tree, X = request.estimator, request.X
    n_rows, n_columns = X.shape
    if n_rows * n_columns < 2**16 or request.sample_weight is not None or not is_classifier(tree):
        return False
    # Cuts in sparse columns peel off few rows, so those trees grow deep.
    density, depth = (X.nnz / n_rows / n_columns, n_rows) if issparse(X) else (1, 2 * log2(n_rows))
    columns_read = tree.max_features_ * min(depth, tree.max_depth or depth) * density
    # Its search of one column takes about as long as ranking eight.
    return 8 * columns_read < n_columns and count_categories(request.tree) is None


def _fit_like_first(tree: Any, X: Any, y: Any, sample_weight: Any) -> bool:
    """Fit without validation, if an earlier tree has been through it. Says whether it did."""
    scope = current_scope.get()
    if scope is None or (first := scope.first) is None or not first.stands_for(tree, X, y):
        return False
    weights = None if sample_weight is None else np.ascontiguousarray(sample_weight, np.float64)
    if weights is not None and weights.shape != X.shape[:1]:
        return False
    request, targets = first.request._replace(sample_weight=weights), first.blueprint.targets
    if y is not first.y:
        request = request._replace(y=np.ascontiguousarray(y, np.float64).reshape(len(y), -1))
        targets = regression_targets(targets.criterion, request.y)
    if unsupported(request):
        return False
    # The grower does not see rows without weight, and pruning renumbers the leaves.
    routes = scope.wants_leaves and not tree.ccp_alpha and (weights is None or weights.min() > 0)
    leaves = np.empty(len(y), np.int32) if routes else None
    seed = draw_seed(lend_generator(tree.random_state))
    first.blueprint.fit_like_first(tree, targets.weighted(weights), seed, leaves=leaves)
    if routes:
        scope.routed = tree.tree_, leaves
    backend.count_accelerated()
    return True


def update_leaves(update: Function, /, loss: Any, tree: Any, *args: Any, **kwargs: Any) -> None:
    """Boosting sends every row down the new tree, though the grower knows where each one ends."""
    scope = current_scope.get()
    if scope is not None and scope.routed[0] is tree:
        leaves = scope.routed[1].astype(np.intp)
        tree = SimpleNamespace(
            apply=lambda _: leaves,
            value=tree.value,
            node_count=tree.node_count,
            children_left=tree.children_left,
        )
    update(loss, tree, *args, **kwargs)
