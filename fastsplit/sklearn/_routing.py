"""Send rows down scikit-learn's `Tree` objects as they are given, without the cast to float32."""

from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from joblib import effective_n_jobs
from scipy.sparse import csr_array, issparse

from .._kernel.route import Router
from .._threads import Team
from ._building import read_subsets
from ._private import Tree, as_configured_sparse, count_categories, tree_arguments

_LEAST_SHARED_WALKS = 20_000
_DENSE_CELLS = 2**20

_get_tree = attrgetter("tree_")
_get_size = attrgetter("capacity")

# Outside the estimators, so that it is never pickled or cloned with them.
_routers: WeakKeyDictionary[Any, tuple[list[Tree], list[int], Router]] = WeakKeyDictionary()


def make_router(trees: Sequence[Tree]) -> Router:
    counts = count_categories(trees[0])
    states = [tree.__getstate__() for tree in trees]
    return Router(
        [
            (
                state["nodes"],
                state["values"],
                None if counts is None else read_subsets(state["nodes"]),
            )
            for state in states
        ],
        None if counts is None else counts.astype(np.int64),
    )


def router_of(owner: Any, estimators: Any) -> Router:
    """The router reads the trees' own memory, so it holds until one is replaced or resized."""
    trees = list(map(_get_tree, estimators))
    if not trees:
        raise ValueError("the model has no trees")
    sizes = list(map(_get_size, trees))
    known = _routers.get(owner)
    if known is None or known[0] != trees or known[1] != sizes:
        known = _routers[owner] = trees, sizes, make_router(trees)
    return known[2]


def find_leaves(router: Router, X: Any, n_jobs: int | None = None) -> np.ndarray:
    """Rows by trees."""
    leaves = np.empty((router.n_trees, X.shape[0]), np.intp).T
    _route(router.apply, router, X, leaves, n_jobs)
    return leaves


def add_values(
    router: Router, X: Any, out: np.ndarray, n_jobs: int | None = None, scale: float = 1.0
) -> np.ndarray:
    _route(lambda rows, part: router.add_values(rows, part, scale), router, X, out, n_jobs)
    return out


def _route(
    visit: Callable[[np.ndarray, np.ndarray], None],
    router: Router,
    X: Any,
    out: np.ndarray,
    n_jobs: int | None,
) -> None:
    """Threads take different rows, so each row's sum is made in the same order."""
    if type(X) is not np.ndarray and issparse(X):
        X = X.tocsr()

        def visit_rows(start: int, end: int) -> None:
            for first, rows in _dense_blocks(X, start, end):
                visit(rows, out[first : first + len(rows)])
    else:
        if not (X.flags.aligned and X.dtype.char in "fd" and X.dtype.byteorder == "="):
            X = X.astype(np.float64)

        def visit_rows(start: int, end: int) -> None:
            visit(X[start:end], out[start:end])

    if len(out) * router.n_trees < _LEAST_SHARED_WALKS or effective_n_jobs(n_jobs) == 1:
        visit_rows(0, len(out))
    else:
        with Team(effective_n_jobs(n_jobs)) as team:
            team.share(visit_rows, len(out))


def _dense_blocks(X: Any, start: int, end: int) -> Iterator[tuple[int, np.ndarray]]:
    """One reused block, filled and cleared entry by entry: its width costs no time."""
    step = max(1, min(end - start, _DENSE_CELLS // X.shape[1]))
    block = np.zeros((step, X.shape[1]))
    for first in range(start, end, step):
        starts = X.indptr[first : min(first + step, end) + 1]
        entries = slice(starts[0], starts[-1])
        cells = np.repeat(np.arange(len(starts) - 1) * X.shape[1], np.diff(starts))
        cells += X.indices[entries]
        np.add.at(block.ravel(), cells, X.data[entries].astype(np.float64))
        yield first, block[: len(starts) - 1]
        block.ravel()[cells] = 0


def trace_paths(tree: Tree, leaves: np.ndarray) -> Any:
    """A sparse matrix of the nodes on the way to each row's leaf."""
    cuts = np.flatnonzero(tree.children_left >= 0)
    parents = np.full(tree.node_count, -1)
    parents[tree.children_left[cuts]] = parents[tree.children_right[cuts]] = cuts
    ends = np.cumsum(tree.compute_node_depths()[leaves])
    indices = np.empty(ends[-1], np.intp)
    nodes, places = leaves, ends - 1
    while len(nodes):
        indices[places] = nodes
        has_parent = nodes > 0
        nodes, places = parents[nodes[has_parent]], places[has_parent] - 1
    paths = (np.ones_like(indices), indices, np.append(0, ends))
    return as_configured_sparse(csr_array(paths, shape=(len(leaves), tree.node_count)))


def sum_partial_dependence(trees: Sequence[Tree], grid: Any, features: Any) -> np.ndarray:
    """scikit-learn's recursion takes float32, so give it ranks, and thresholds between them."""
    grid = np.asarray(grid, np.float64)
    features = np.ascontiguousarray(features, np.intp)
    counts = count_categories(trees[0])
    ranks = np.ascontiguousarray(grid, np.float64).copy()
    distinct = {}
    for k, feature in enumerate(features):
        if counts is None or counts[feature] < 0:
            distinct[feature], order = np.unique(grid[:, k], return_inverse=True)
            ranks[:, k] = np.where(np.isnan(grid[:, k]), np.nan, order)
    totals = np.zeros(len(grid))
    for tree in trees:
        state = tree.__getstate__()
        nodes = state["nodes"] = state["nodes"].copy()
        for feature, values in distinct.items():
            cuts = nodes["feature"] == feature
            nodes["threshold"][cuts] = (
                np.searchsorted(values, nodes["threshold"][cuts], "right") - 0.5
            )
        ranked = Tree(*tree_arguments(tree))
        ranked.__setstate__(state)
        ranked.compute_partial_dependence(ranks.astype(np.float32), features, totals)
    return totals
