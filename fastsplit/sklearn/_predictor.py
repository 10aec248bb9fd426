"""Predict with scikit-learn's `Tree` objects, on X as it is given."""

import functools
from collections.abc import Callable, Sequence
from operator import attrgetter
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse
from sklearn.exceptions import NotFittedError

from .._engine.threads import Team
from .._kernel.predict.predictor import Predictor
from ._compat import NODE_DTYPE, Tree, as_configured_sparse, count_categories, initial_scores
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
    _share_rows(predictor.add_values, predictor, X, out, n_jobs, scale)
    return out


def mean_values(predictor: Predictor, X: Any, n_jobs: int | None) -> np.ndarray:
    totals = add_values(predictor, X, np.zeros((X.shape[0], predictor.width)), n_jobs)
    totals /= predictor.n_trees
    return totals


def vote(predictor: Predictor, X: Any, n_jobs: int | None = 1) -> np.ndarray:
    winners = np.empty(X.shape[0], np.intp)
    _share_rows(predictor.vote, predictor, X, winners, n_jobs)
    return winners


def constant_scores(booster: Any, n_rows: int) -> np.ndarray:
    """The scores that boosting starts from, if its `init_` predicts a prior or a constant."""
    is_prior = hasattr(booster.init_, "class_prior_")
    constant = booster.init_.class_prior_ if is_prior else booster.init_.constant_
    key = np.asarray(constant, np.float64).tobytes()
    return _link(booster._loss, key, is_prior).repeat(n_rows, axis=0)


@functools.lru_cache(16)
def _link(loss: Any, constant: bytes, is_prior: bool) -> np.ndarray:
    """The link from probabilities to scores takes longer than predicting a row."""
    row = np.frombuffer(constant)
    init = SimpleNamespace(predict=lambda _: row, predict_proba=lambda _: row[None])
    return initial_scores(None, init, loss, is_prior)


def decision_paths(estimators: Sequence[Any], X: Any) -> tuple[Any, np.ndarray]:
    """A sparse matrix of the nodes that each row passes, and each tree's first column in it."""
    nodes, starts = predictor_of(estimators).paths(_as_rows(X))
    firsts = np.cumsum([0, *(estimator.tree_.node_count for estimator in estimators)])
    paths = csr_array((np.ones_like(nodes), nodes, starts), shape=(X.shape[0], firsts[-1]))
    return as_configured_sparse(paths), firsts


def sum_partial_dependence(
    estimators: Sequence[Any], grid: Any, features: Any, n_sums: int = 1
) -> np.ndarray:
    """`n_sums` by the grid's points. The trees take turns at the sums, as in boosting."""
    grid, features = np.asarray(grid), np.asarray(features, np.intp)
    if schema := vars(estimators[0]).get("_schema"):  # It may count times or ordered categories.
        columns = zip(features.tolist(), grid.T, strict=True)
        grid = np.column_stack([schema.convert_column(j, column) for j, column in columns])
    grid = np.array(grid, np.float64)
    n_features = estimators[0].n_features_in_
    return predictor_of(estimators).partial_dependence(grid, features, n_features, n_sums).T.copy()


def _share_rows(
    predict: Callable[..., None],
    predictor: Predictor,
    X: Any,
    out: np.ndarray,
    n_jobs: int | None,
    *options: Any,
) -> None:
    """Threads take different rows, so each row's sum is made in the same order."""
    rows, n_walks = _as_rows(X), len(out) * predictor.n_trees
    if n_walks < _FEWEST_WALKS_FOR_THREADS or (n_threads := threads_for(n_jobs)) == 1:
        return predict(rows, out, None, *options)

    def predict_part(start: int, end: int) -> None:
        part = (rows[0][start : end + 1], *rows[1:]) if type(rows) is tuple else rows[start:end]
        predict(part, out[start:end], team, *options)

    with Team(n_threads) as team:
        team.share(predict_part, len(out))


def _as_rows(X: Any) -> Any:
    """X in a form that the kernel reads."""
    if type(X) is np.ndarray or not issparse(X):
        return X if X.flags.aligned and X.dtype.byteorder == "=" else X.astype(np.float64)
    X = X.tocsr()
    indices, values = _readable(X.indices, np.int32, np.int64), _readable(X.data, "f4", "f8")
    return np.array(X.indptr, np.int64), indices, values, X.shape[1]


def _readable(array: np.ndarray, narrow: Any, wide: Any) -> np.ndarray:
    array = np.ascontiguousarray(array, narrow if array.dtype == narrow else wide)
    return array if array.flags.aligned else array.copy()
