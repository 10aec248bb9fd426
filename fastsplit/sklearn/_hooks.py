"""What the patch replaces: the tree's `_fit`, the ensembles' `fit`, and joblib's dispatch."""

import functools
import threading
from collections.abc import Callable, Sized
from contextvars import ContextVar
from typing import Any

import joblib
import numpy as np
from scipy.sparse import issparse
from sklearn.tree import BaseDecisionTree
from sklearn.utils import check_random_state

from .._kernel.table import Table
from . import backend
from ._building import Blueprint, rank_columns, unsupported, unsupported_weights
from ._private import (
    STOCK_TREE_FIT,
    BaseBagging,
    BaseForest,
    BaseGradientBoosting,
    BaseWeightBoosting,
    Request,
    fit_tree_with,
)


class Scope:
    """What the trees of one ensemble's `fit` share. It ends with that `fit`."""

    def __init__(self, trees_are_alike: bool = False) -> None:
        self.trees_are_alike = trees_are_alike
        self.first: tuple[Any, Any, Blueprint] | None = None  # a forest's X, y and first tree
        self._lock = threading.Lock()
        self._X: Any = None
        self._table: Table | None = None

    def table_for(self, request: Request, is_constant: bool) -> Table:
        """`is_constant` says that nothing changes this X in place while the ensemble fits."""
        with self._lock:
            X = request.X
            if self._table is None or not (X is self._X or _are_equal(X, self._X)):
                self._X = X if is_constant else X.copy()
                self._table = _rank_as_sklearn(request._replace(X=self._X))
            return self._table


def _are_equal(X: Any, other: Any) -> bool:
    if X.shape != other.shape or X.dtype != other.dtype or issparse(X) != issparse(other):
        return False
    if issparse(X):
        return (other != X).nnz == 0
    bits = f"u{X.itemsize}"
    return all(np.array_equal(X[:n].view(bits), other[:n].view(bits)) for n in (8, len(X)))


def _rank_as_sklearn(request: Request) -> Table:
    table = rank_columns(request.X.astype(np.float32, copy=False), request.tree)
    table.group_like_sklearn()
    return table


_scope: ContextVar[Scope | None] = ContextVar("fastsplit_scope", default=None)


@functools.wraps(STOCK_TREE_FIT)
def _fit_tree(
    self: Any, X: Any, y: Any, sample_weight: Any = None, check_input: bool = True, *rest: Any,
    **options: Any,
) -> Any:  # fmt: skip
    scope = _scope.get()
    in_forest = scope is not None and scope.trees_are_alike and not check_input
    if in_forest and scope and _fit_like_first(scope, self, X, y, sample_weight):
        return self
    blueprints = []

    def build(request: Request) -> None:
        if reason := unsupported(request):
            backend.count_fallback(reason)
            request.build_with_sklearn()
            return
        # Categorical columns are ranked by other rules, and other trees may not have them.
        shares = scope is not None and (in_forest or getattr(self, "is_categorical_", None) is None)
        if scope and shares:
            table = scope.table_for(request, is_constant=not check_input)
        else:
            table = _rank_as_sklearn(request)
        blueprint = Blueprint(request, table, exact=False)
        targets = blueprint.targets.weighted(request.sample_weight)
        blueprint.build(self, targets, request.random_state)
        blueprints.append(blueprint)
        backend.count_accelerated()

    fit_tree_with(build, self)(X, y, sample_weight, check_input, *rest, **options)
    if in_forest and scope and blueprints and getattr(self, "class_weight", None) is None:
        scope.first = X, y, blueprints[0]
    return self


def _fit_like_first(scope: Scope, tree: Any, X: Any, y: Any, sample_weight: Any) -> bool:
    """Spare a forest's later trees the sort of y and the checks that its first one went through."""
    if scope.first is None or scope.first[0] is not X or scope.first[1] is not y:
        return False
    blueprint = scope.first[2]
    weights = None if sample_weight is None else np.ascontiguousarray(sample_weight, np.float64)
    if unsupported_weights(weights):
        return False
    targets = blueprint.targets.weighted(weights)
    blueprint.fit_like_first(tree, targets, check_random_state(tree.random_state))
    backend.count_accelerated()
    return True


def _run_in(scope: Scope | None, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    token = _scope.set(scope)
    try:
        return function(*args, **kwargs)
    finally:
        _scope.reset(token)


def _scoped(fit: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(fit)
    def scoped_fit(self: Any, *args: Any, **kwargs: Any) -> Any:
        return _run_in(Scope(isinstance(self, BaseForest)), fit, self, *args, **kwargs)

    return scoped_fit


class Task:
    """A joblib task that takes the scope into a thread, and the patch into another process."""

    def __init__(self, function: Callable[..., Any], scope: Scope | None, strict: bool) -> None:
        self.function, self.scope, self.strict = function, scope, strict
        self.__name__ = getattr(function, "__name__", "task")

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return _run_in(self.scope, self.function, *args, **kwargs)

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial, (_run_patched, self.strict, self.function)


def _run_patched(strict: bool, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    # Only for this task: joblib keeps its workers, and they must not outlive `unpatch` patched.
    with backend.patch(strict):
        return function(*args, **kwargs)


def _carrying_the_patch(call: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(call)
    def dispatch(self: Any, iterable: Any) -> Any:
        scope, strict = _scope.get(), backend.is_strict()
        tasks = ((Task(function, scope, strict), *rest) for function, *rest in iterable)
        return call(self, list(tasks) if isinstance(iterable, Sized) else tasks)

    return dispatch


_HOOKS: list[tuple[type, str, Callable[[Any], Any]]] = [
    (BaseDecisionTree, "_fit", lambda _: _fit_tree),
    (BaseForest, "fit", _scoped),
    (BaseGradientBoosting, "fit", _scoped),
    (BaseWeightBoosting, "fit", _scoped),
    (BaseBagging, "_fit", _scoped),
    (joblib.Parallel, "__call__", _carrying_the_patch),
]
_originals: list[tuple[type, str, Any]] = []


def install() -> None:
    for owner, name, wrap in _HOOKS:
        _originals.append((owner, name, vars(owner)[name]))
        setattr(owner, name, wrap(vars(owner)[name]))


def uninstall() -> None:
    while _originals:
        setattr(*_originals.pop())
