"""What the trees of one patched ensemble share while it fits."""

import threading
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import numpy as np
from scipy.sparse import issparse

from ..._kernel.ranking.table import Table
from .._builder import Blueprint, rank_columns
from .._compat import BaseForest, BaseGradientBoosting, count_categories
from .._rebinding import Request

Function = Callable[..., Any]


class Scope:
    """The state of one ensemble's `fit`. It ends with that `fit`."""

    def __init__(self, trees_are_alike: bool = False, wants_leaves: bool = False) -> None:
        self.trees_are_alike = trees_are_alike
        self.wants_leaves = wants_leaves
        self.first: FirstTree | None = None
        self.routed: tuple[Any, Any] = None, None  # the latest `Tree`, and each row's leaf in it
        self._lock = threading.Lock()
        self._ranked: tuple[Request, Table] | None = None

    def table_for(self, request: Request, may_change: bool) -> Table:
        """`may_change` says that this X might be written to before the next tree."""
        with self._lock:
            if self._ranked is None or not _rank_alike(request, self._ranked[0]):
                self._ranked = None  # so that two tables never take memory at once
                kept = request._replace(X=request.X.copy()) if may_change else request
                self._ranked = kept, rank_as_sklearn(kept)
            return self._ranked[1]


current_scope: ContextVar[Scope | None] = ContextVar("fastsplit_scope", default=None)


def run_in(scope: Scope | None, function: Function, /, *args: Any, **kwargs: Any) -> Any:
    token = current_scope.set(scope)
    try:
        return function(*args, **kwargs)
    finally:
        current_scope.reset(token)


def in_new_scope(fit: Function, /, self: Any, *args: Any, **kwargs: Any) -> Any:
    boosts = isinstance(self, BaseGradientBoosting)
    scope = Scope(trees_are_alike=boosts or isinstance(self, BaseForest), wants_leaves=boosts)
    return run_in(scope, fit, self, *args, **kwargs)


def rank_as_sklearn(request: Request) -> Table:
    table = rank_columns(request.X.astype(np.float32, copy=False), request.tree)
    table.group_like_sklearn()
    return table


def _rank_alike(request: Request, other: Request) -> bool:
    a, b = request.X, other.X
    if a.shape != b.shape or a.dtype != b.dtype or issparse(a) != issparse(b):
        return False
    counts: list[Any] = [count_categories(each.tree) for each in (request, other)]
    if not np.array_equal(*counts):
        return False
    if a is b or issparse(a):
        return a is b or (a != b).nnz == 0
    # Bits, so that NaN equals itself. The first rows tell most resampled copies apart.
    bits = f"u{a.itemsize}"
    return all(np.array_equal(a[:n].view(bits), b[:n].view(bits)) for n in (8, len(a)))


class FirstTree:
    """The tree of a forest or a boosting fit that was validated on behalf of the rest."""

    def __init__(self, request: Request, blueprint: Blueprint, y_as_given: Any) -> None:
        self.request, self.blueprint, self.y = request, blueprint, y_as_given
        self.parameters = request.estimator.get_params(deep=False)
        del self.parameters["random_state"]

    def stands_for(self, tree: Any, X: Any, y: Any) -> bool:
        return (
            X is self.request.X
            and type(tree) is type(self.request.estimator)
            # Class weights would have to be multiplied in, and new labels encoded.
            and self.parameters.get("class_weight") is None
            and (y is self.y or self.blueprint.targets.values is not None)
            and np.shape(y) == np.shape(self.y)
            and all(getattr(tree, name) is value for name, value in self.parameters.items())
        )
