"""Send rows down scikit-learn's `Tree` objects as they are given, without the cast to float32."""

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.exceptions import NotFittedError

from .._engine.threads import in_team
from .._kernel.predict.predictor import Predictor
from ._compat import Tree, count_categories
from ._estimators.base import threads_for

_LEAST_SHARED_WALKS = 20_000

_get_tree = attrgetter("tree_")


def make_predictor(trees: Sequence[Tree]) -> Predictor:
    counts = count_categories(trees[0])
    if not all(tree.node_count for tree in trees):
        raise NotFittedError("the last fit of this estimator failed: fit it again")
    if any(tree.node_count > tree.capacity for tree in trees):
        raise ValueError("the tree is damaged: it counts more nodes than it holds")
    states = [tree.__getstate__() for tree in trees]
    return Predictor(
        [(state["nodes"], state["values"], None) for state in states],
        None if counts is None else counts.astype(np.int64),
    )


def predictor_of(estimators: Any) -> Predictor:
    trees = list(map(_get_tree, estimators))
    if not trees:
        raise ValueError("the model has no trees")
    return make_predictor(trees)


def find_leaves(predictor: Predictor, X: Any, n_jobs: int | None = 1) -> np.ndarray:
    """Rows by trees."""
    leaves = np.empty((predictor.n_trees, X.shape[0]), np.intp).T
    _route(predictor.apply, predictor, X, leaves, n_jobs)
    return leaves


def add_values(
    predictor: Predictor, X: Any, out: np.ndarray, n_jobs: int | None = 1, scale: float = 1.0
) -> np.ndarray:
    _route(lambda rows, part: predictor.add_values(rows, part, scale), predictor, X, out, n_jobs)
    return out


def vote(predictor: Predictor, X: Any, n_jobs: int | None = 1) -> np.ndarray:
    winners = np.empty(X.shape[0], np.intp)
    _route(predictor.vote, predictor, X, winners, n_jobs)
    return winners


def _route(
    visit: Callable[[Any, np.ndarray], None],
    predictor: Predictor,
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

    if len(out) * predictor.n_trees < _LEAST_SHARED_WALKS:
        visit_rows(0, len(out))
    else:
        in_team(
            threads_for(n_jobs),
            lambda team: team.share(visit_rows, len(out)) if team else visit_rows(0, len(out)),
        )


def _readable(array: np.ndarray, narrow: Any, wide: Any) -> np.ndarray:
    array = np.ascontiguousarray(array, narrow if array.dtype == narrow else wide)
    return array if array.flags.aligned else array.copy()
