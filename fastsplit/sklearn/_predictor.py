"""Predict with scikit-learn's `Tree` objects, on X as it is given."""

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.exceptions import NotFittedError

from .._engine.threads import in_team
from .._kernel.predict.predictor import Predictor
from ._compat import NODE_DTYPE, Tree, count_categories
from ._threads import threads_for

_FEWEST_WALKS_FOR_THREADS = 20_000  # rows times trees


def predictor_of(estimators: Sequence[Any]) -> Predictor:
    """Make one for each call: that is cheap, and every edit to the model is then obeyed."""
    trees = list(map(attrgetter("tree_"), estimators))
    if trees and not trees[0].node_count:
        raise NotFittedError("the last fit of this estimator failed: fit it again")
    is_numeric = not trees or getattr(estimators[0], "is_categorical_", None) is None
    n_categories = None if is_numeric else count_categories(trees[0])
    return Predictor.of_sklearn_trees(trees, Tree, NODE_DTYPE, n_categories)


def find_leaves(predictor: Predictor, X: Any, n_jobs: int | None = 1) -> np.ndarray:
    """The leaf of each row (first axis) in each tree (second axis)."""
    leaves = np.empty((predictor.n_trees, X.shape[0]), np.intp).T
    _share_rows(predictor.apply, predictor, X, leaves, n_jobs)
    return leaves


def add_values(
    predictor: Predictor, X: Any, out: np.ndarray, n_jobs: int | None = 1, scale: float = 1.0
) -> np.ndarray:
    _share_rows(
        lambda rows, part: predictor.add_values(rows, part, scale), predictor, X, out, n_jobs
    )
    return out


def vote(predictor: Predictor, X: Any, n_jobs: int | None = 1) -> np.ndarray:
    winners = np.empty(X.shape[0], np.intp)
    _share_rows(predictor.vote, predictor, X, winners, n_jobs)
    return winners


def _share_rows(
    predict: Callable[[Any, np.ndarray], None],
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

        def predict_rows(start: int, end: int) -> None:
            predict((starts[start : end + 1], indices, values, X.shape[1]), out[start:end])
    else:
        if not X.flags.aligned or X.dtype.byteorder != "=":
            X = X.astype(np.float64)

        def predict_rows(start: int, end: int) -> None:
            predict(X[start:end], out[start:end])

    if len(out) * predictor.n_trees < _FEWEST_WALKS_FOR_THREADS:
        predict_rows(0, len(out))
    else:
        in_team(
            threads_for(n_jobs),
            lambda team: team.share(predict_rows, len(out)) if team else predict_rows(0, len(out)),
        )


def _readable(array: np.ndarray, narrow: Any, wide: Any) -> np.ndarray:
    array = np.ascontiguousarray(array, narrow if array.dtype == narrow else wide)
    return array if array.flags.aligned else array.copy()
