"""What the patch replaces in scikit-learn and joblib. `_HOOKS`, at the end, lists it all."""

import functools
import inspect
import threading
from collections.abc import Callable, Sized
from contextvars import ContextVar
from math import log2
from types import SimpleNamespace
from typing import Any

import joblib
import numpy as np
from scipy.sparse import issparse
from sklearn.base import is_classifier
from sklearn.tree import BaseDecisionTree, DecisionTreeRegressor
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets

from .._kernel.table import Table
from .._targets import regression_targets
from . import backend
from ._building import Blueprint, rank_columns, unsupported
from ._private import (
    BaseBagging,
    BaseForest,
    BaseGradientBoosting,
    BaseWeightBoosting,
    Request,
    count_categories,
    fit_tree_with,
)

Function = Callable[..., Any]


# What the trees of an ensemble share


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
                self._ranked = kept, _rank(kept)
            return self._ranked[1]


_scope: ContextVar[Scope | None] = ContextVar("fastsplit_scope", default=None)


def _run_in(scope: Scope | None, function: Function, /, *args: Any, **kwargs: Any) -> Any:
    token = _scope.set(scope)
    try:
        return function(*args, **kwargs)
    finally:
        _scope.reset(token)


def _in_new_scope(fit: Function, /, self: Any, *args: Any, **kwargs: Any) -> Any:
    boosts = isinstance(self, BaseGradientBoosting)
    scope = Scope(trees_are_alike=boosts or isinstance(self, BaseForest), wants_leaves=boosts)
    return _run_in(scope, fit, self, *args, **kwargs)


def _rank(request: Request) -> Table:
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


# Fitting one tree


def _fit_tree(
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
    scope = _scope.get()
    is_alike = scope is not None and scope.trees_are_alike and not check_input
    first = None

    def build(request: Request) -> None:
        nonlocal first
        blueprint = _build(request, scope, may_change=not is_alike)
        first = FirstTree(request, blueprint, y) if blueprint and is_alike else None

    fit = fit_tree_with(
        build, tree, check_random_state=_lend_generator, check_classification_targets=_check_labels
    )
    fit(X, y, sample_weight, check_input, *args, **kwargs)
    if scope and first:
        scope.first = first  # only now, as other threads will copy the tree's attributes
    return tree


def _fit_regressor(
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
    table = scope.table_for(request, may_change) if scope else _rank(request)
    blueprint = Blueprint(request, table, exact=False)
    targets = blueprint.targets.weighted(request.sample_weight)
    blueprint.build(request.estimator, targets, request.random_state)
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
    scope = _scope.get()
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
    generator = _lend_generator(tree.random_state)
    first.blueprint.fit_like_first(tree, targets.weighted(weights), generator, leaves=leaves)
    if routes:
        scope.routed = tree.tree_, leaves
    backend.count_accelerated()
    return True


# Work around the builder that would otherwise take longer than the kernel does


def _update_leaves(update: Function, /, loss: Any, tree: Any, *args: Any, **kwargs: Any) -> None:
    """Boosting sends every row down the new tree, though the grower knows where each one ends."""
    scope = _scope.get()
    if scope is not None and scope.routed[0] is tree:
        leaves = scope.routed[1].astype(np.intp)
        tree = SimpleNamespace(
            apply=lambda _: leaves,
            value=tree.value,
            node_count=tree.node_count,
            children_left=tree.children_left,
        )
    update(loss, tree, *args, **kwargs)


_spare = threading.local()


def _lend_generator(seed: Any) -> np.random.RandomState:
    """Good until this thread's next call. Seeding a generator is far cheaper than making one."""
    if type(seed) is not int:
        return check_random_state(seed)
    if not hasattr(_spare, "generator"):
        _spare.generator = np.random.RandomState()
    _spare.generator.seed(seed)
    return _spare.generator


def _draw_bootstrap(draw: Function, /, random_state: Any, *args: Any, **kwargs: Any) -> Any:
    return draw(_lend_generator(random_state), *args, **kwargs)


def _check_labels(y: np.ndarray) -> None:
    """Integers in a narrow range can cause neither the error nor the warning of many classes."""
    is_whole = y.dtype.kind in "iub" and y.ndim == 2 and y.size
    if not (is_whole and int(y.max()) - int(y.min()) < len(y) // 2):
        check_classification_targets(y)


@functools.lru_cache(maxsize=32)
def _read_parameter_names(cls: type, _constructor: Function) -> list[str]:
    return super(BaseDecisionTree, cls)._get_param_names()  # type: ignore[misc]


def _parameter_names(cls: Any) -> list[str]:
    """An ensemble has the constructor's signature parsed five times for each tree."""
    return _read_parameter_names(cls, cls.__init__).copy()


# Reaching joblib's workers


class Task:
    """A joblib task that takes the scope into a thread, and the patch into another process."""

    def __init__(self, function: Function, scope: Scope | None, strict: bool) -> None:
        self.function, self.scope, self.strict = function, scope, strict
        self.__name__ = getattr(function, "__name__", "task")

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return _run_in(self.scope, self.function, *args, **kwargs)

    def __reduce__(self) -> tuple[Any, ...]:
        # Bagging gives a worker many trees in one task, and they can share a sort there.
        shares = self.scope is not None and not self.scope.trees_are_alike
        return functools.partial, (_run_patched, self.strict, shares, self.function)


def _run_patched(
    strict: bool, shares: bool, function: Function, /, *args: Any, **kwargs: Any
) -> Any:
    # Only for this task: joblib keeps its workers, and they must not outlive `unpatch` patched.
    with backend.patch(strict):
        return _run_in(Scope() if shares else None, function, *args, **kwargs)


def _dispatch(call: Function, /, self: Any, iterable: Any) -> Any:
    scope, strict = _scope.get(), backend.is_strict()
    tasks = ((Task(function, scope, strict), *rest) for function, *rest in iterable)
    return call(self, list(tasks) if isinstance(iterable, Sized) else tasks)


# Each hook is called with the function that it replaces, and then that function's arguments.
_HOOKS: list[tuple[Any, str, Function]] = [
    (BaseDecisionTree, "_fit", _fit_tree),
    (DecisionTreeRegressor, "fit", _fit_regressor),
    (BaseForest, "fit", _in_new_scope),
    (BaseGradientBoosting, "fit", _in_new_scope),
    (BaseWeightBoosting, "fit", _in_new_scope),
    (BaseBagging, "_fit", _in_new_scope),
    (inspect.getmodule(BaseForest), "_generate_sample_indices", _draw_bootstrap),
    (inspect.getmodule(BaseGradientBoosting), "_update_terminal_regions", _update_leaves),
    (joblib.Parallel, "__call__", _dispatch),
]
_originals: list[tuple[Any, str, Function]] = []


def _hooked(hook: Function, original: Function) -> Function:
    # scikit-learn reads the signature of `fit` to route arguments.
    return functools.wraps(original)(lambda *args, **kwargs: hook(original, *args, **kwargs))


def install() -> None:
    for owner, name, hook in _HOOKS:
        _originals.append((owner, name, vars(owner)[name]))
        setattr(owner, name, _hooked(hook, vars(owner)[name]))
    BaseDecisionTree._get_param_names = classmethod(_parameter_names)


def uninstall() -> None:
    del BaseDecisionTree._get_param_names
    while _originals:
        setattr(*_originals.pop())
