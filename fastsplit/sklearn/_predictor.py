"""Send rows down scikit-learn's `Tree` objects as they are given, without the cast to float32."""

import weakref
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.exceptions import NotFittedError

from .._engine.threads import in_team
from .._kernel.predict.route import Router
from ._compat import Tree, count_categories
from ._estimators.base import threads_for

_LEAST_SHARED_WALKS = 20_000

_get_tree = attrgetter("tree_")
_get_size = attrgetter("capacity")

# Outside the estimators, so that it is never pickled or cloned with them. By id, as a subclass may
# not be hashable.
_routers: dict[int, tuple[list[Tree], list[int], Router]] = {}


def make_router(trees: Sequence[Tree]) -> Router:
    counts = count_categories(trees[0])
    if not all(tree.node_count for tree in trees):
        raise NotFittedError("the last fit of this estimator failed: fit it again")
    if any(tree.node_count > tree.capacity for tree in trees):
        raise ValueError("the tree is damaged: it counts more nodes than it holds")
    states = [tree.__getstate__() for tree in trees]
    return Router(
        [(state["nodes"], state["values"], None) for state in states],
        None if counts is None else counts.astype(np.int64),
    )


def router_of(owner: Any, estimators: Any) -> Router:
    """The router reads the trees' own memory, so it holds until one is replaced or resized."""
    trees = list(map(_get_tree, estimators))
    if not trees:
        raise ValueError("the model has no trees")
    sizes = list(map(_get_size, trees))
    known = _routers.get(id(owner))
    if known is None:
        weakref.finalize(owner, _routers.pop, id(owner), None)
    if known is None or known[0] != trees or known[1] != sizes:
        known = _routers[id(owner)] = trees, sizes, make_router(trees)
    return known[2]


def find_leaves(router: Router, X: Any, n_jobs: int | None = 1) -> np.ndarray:
    """Rows by trees."""
    leaves = np.empty((router.n_trees, X.shape[0]), np.intp).T
    _route(router.apply, router, X, leaves, n_jobs)
    return leaves


def add_values(
    router: Router, X: Any, out: np.ndarray, n_jobs: int | None = 1, scale: float = 1.0
) -> np.ndarray:
    _route(lambda rows, part: router.add_values(rows, part, scale), router, X, out, n_jobs)
    return out


def vote(router: Router, X: Any, n_jobs: int | None = 1) -> np.ndarray:
    winners = np.empty(X.shape[0], np.intp)
    _route(router.vote, router, X, winners, n_jobs)
    return winners


def _route(
    visit: Callable[[Any, np.ndarray], None],
    router: Router,
    X: Any,
    out: np.ndarray,
    n_jobs: int | None,
) -> None:
    """Threads take different rows, so each row's sum is made in the same order."""
    if type(X) is not np.ndarray and issparse(X):
        X = X.tocsr()
        starts = np.ascontiguousarray(X.indptr, np.int64)
        indices, values = _readable(X.indices, np.int32, np.int64), _readable(X.data, "f4", "f8")

        def visit_rows(start: int, end: int) -> None:
            visit((starts[start : end + 1], indices, values, X.shape[1]), out[start:end])
    else:
        if not X.flags.aligned or X.dtype.byteorder != "=":
            X = X.astype(np.float64)

        def visit_rows(start: int, end: int) -> None:
            visit(X[start:end], out[start:end])

    if len(out) * router.n_trees < _LEAST_SHARED_WALKS:
        visit_rows(0, len(out))
    else:
        in_team(
            threads_for(n_jobs),
            lambda team: team.share(visit_rows, len(out)) if team else visit_rows(0, len(out)),
        )


def _readable(array: np.ndarray, narrow: Any, wide: Any) -> np.ndarray:
    array = np.ascontiguousarray(array, narrow if array.dtype == narrow else wide)
    return array if array.flags.aligned else array.copy()
