"""Fit one of scikit-learn's own trees under the patch."""

from contextvars import ContextVar
from types import SimpleNamespace
from typing import Any

import numpy as np

from .._builder import (
    SampleBuilder,
    TreeBuilder,
    make_targets,
    rank_features,
    sees_few_rows,
    unsupported,
)
from .._compat import Tree
from .._estimators.base import ExactEstimator
from .._pruning import prune, pruning_path
from .handles import Function, count_fallback, count_trees
from .scope import FirstTree, current_scope


class _TreeFit:
    """One call of a tree's `_fit`, in which it stands in for scikit-learn's builder."""

    def __init__(self, tree: Any, check_input: bool) -> None:
        self.tree, self.scope = tree, current_scope.get()
        # Such an ensemble does not write to the X that it gives its trees.
        self.is_member = self.scope is not None and self.scope.trees_are_alike and not check_input
        self.stock_builder: Any = None
        self.builder: TreeBuilder | None = None

    def build(self, empty: Tree, X: Any, y: np.ndarray, weights: Any, has_missing: Any) -> None:
        tree, scope = self.tree, self.scope
        if reason := unsupported(tree, X, y, weights):
            count_fallback(reason)
            self.stock_builder.build(empty, X, y, weights, has_missing)
            return
        targets = make_targets(tree, y)
        n_trees = getattr(scope and scope.ensemble, "n_estimators", 1)
        if weights is not None and sees_few_rows(tree, X, int(np.count_nonzero(weights)), n_trees):
            builder: TreeBuilder = SampleBuilder(tree, X, targets, exact=False)
        elif scope:
            table = scope.table_for(tree, X, may_change=not self.is_member)
            builder = TreeBuilder(tree, table, targets, exact=False)
        else:
            builder = TreeBuilder(
                tree, rank_features(tree, X, exact=False), targets, exact=False, single_tree=True
            )
        self.builder = builder
        builder.build(tree, builder.targets.weighted(weights), prunes=False)  # `_fit` prunes
        count_trees(1)


# scikit-learn does not tell a builder whose tree it builds.
_current_fit: ContextVar[_TreeFit | None] = ContextVar("fastsplit_fit", default=None)


def fit_tree(
    fit: Function,
    tree: Any,
    /,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    check_input: bool = True,
    *args: Any,
    **kwargs: Any,
) -> Any:
    call = _TreeFit(tree, check_input)
    # Our own estimators come here only to get scikit-learn's builder.
    token = _current_fit.set(None if isinstance(tree, ExactEstimator) else call)
    monotonic_cst = tree.monotonic_cst
    if monotonic_cst is not None and np.asarray(monotonic_cst).dtype == np.int8:
        tree.monotonic_cst = np.asarray(monotonic_cst, int)  # `_fit` would negate it in place
    try:
        fit(tree, X, y, sample_weight, check_input, *args, **kwargs)
    finally:
        tree.monotonic_cst = monotonic_cst
        _current_fit.reset(token)
    if call.scope and call.is_member and call.builder:
        call.scope.first = FirstTree(tree, X, call.builder)
    return tree


def make_builder(stock_class: type, /, *arguments: Any) -> Any:
    if (call := _current_fit.get()) is None:
        return stock_class(*arguments)
    call.stock_builder = stock_class(*arguments)
    return call


def defer_generator(make: Function, seed: Any) -> Any:
    """Only scikit-learn's splitter would use the generator, for one draw, and making it is slow."""
    if type(seed) is not int or not 0 <= seed < 2**32:
        return make(seed)
    return SimpleNamespace(randint=lambda *bounds: make(seed).randint(*bounds))


def check_labels(check: Function, y: np.ndarray) -> None:
    """scikit-learn sorts the labels to check them, but has nothing to say of few integers."""
    if (call := _current_fit.get()) and call.is_member:  # Its ensemble has encoded them.
        return
    is_whole = y.dtype.kind in "biu" and y.size == len(y) > 0
    if not is_whole or 2 * (int(y.max()) - int(y.min()) + 1) > len(y):
        check(y)


def prune_tree(_: Function, tree: Any) -> None:
    prune(tree)


def find_pruning_path(_: Function, tree: Tree) -> dict[str, np.ndarray]:
    return pruning_path(tree)
