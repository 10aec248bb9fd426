"""A forest's predictions for each row, from the trees that were grown without it."""

import warnings
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import is_classifier
from sklearn.metrics import accuracy_score, r2_score

from .._bootstrap import Bootstrap
from .._predictor import find_leaves, predictor_of


def score_out_of_bag(forest: Any, X: Any, y: np.ndarray, bootstrap: Bootstrap) -> None:
    """Set `oob_score_`, and the predictions behind it. `y` is rows by outputs, and encoded."""
    classifies = is_classifier(forest)
    if classifies and forest.n_outputs_ > 1 and set(forest.n_classes_) != {2}:
        raise ValueError("oob_score needs one output, or two classes in each of several")
    X = X.tocsr() if issparse(X) else X
    totals = np.zeros((len(y), *forest.estimators_[0].tree_.value.shape[1:]))
    n_trees = np.zeros(len(y))
    for estimator in forest.estimators_:
        rows = np.flatnonzero(bootstrap.count_draws(estimator.random_state) == 0)
        leaves = find_leaves(predictor_of([estimator]), X[rows])[:, 0]
        totals[rows] += estimator.tree_.value[leaves]
        n_trees[rows] += 1
    is_scored = n_trees > 0
    if not is_scored.all():
        warnings.warn(
            f"{len(y) - is_scored.sum()} of the {len(y)} rows were never out of bag. Their"
            " predictions are NaN, and oob_score_ leaves them out. More trees or a lower"
            " max_samples would score more rows.",
            stacklevel=4,
        )
    means = totals / np.where(is_scored, n_trees, np.nan)[:, None, None]  # rows, outputs, classes
    if classifies:
        forest.oob_decision_function_ = _drop_lone_output(means.transpose(0, 2, 1))
        predicted, score = means.argmax(axis=2), accuracy_score
    else:
        forest.oob_prediction_ = _drop_lone_output(means[:, :, 0])
        predicted, score = means[:, :, 0], r2_score
    score = forest.oob_score if callable(forest.oob_score) else score
    y, predicted = y[is_scored].astype(np.float64), _drop_lone_output(predicted[is_scored])
    forest.oob_score_ = score(y, predicted) if len(y) else np.nan


def _drop_lone_output(array: np.ndarray) -> np.ndarray:
    return array[..., 0] if array.shape[-1] == 1 else array
