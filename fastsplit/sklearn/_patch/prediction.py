"""Predict with scikit-learn's ensembles on the kernel, with the bits that one thread gives there.

A step that meets something which the kernel does not reproduce raises NotImplementedError, and
scikit-learn's own method then makes the call.
"""

import contextlib
import functools
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn import tree as stock
from sklearn.dummy import DummyClassifier, DummyRegressor

from ..._input.arrays import frame_as_floats, frame_names, is_frame
from ..._kernel.predict.finite import find_non_finite
from ..._kernel.predict.predictor import Predictor
from .. import _compat as compat
from .._predictor import add_values, constant_scores, find_leaves, mean_values, predictor_of, vote
from .handles import Function

_CLASSIFIERS = {stock.DecisionTreeClassifier, stock.ExtraTreeClassifier}
_REGRESSORS = {stock.DecisionTreeRegressor, stock.ExtraTreeRegressor}
_MEMBERS = {
    "predict_proba": _CLASSIFIERS,
    "predict": _REGRESSORS,
    "apply": _CLASSIFIERS | _REGRESSORS,
}
_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))


def _or_original(predict: Function) -> Function:
    def hook(original: Function, /, *args: Any, **kwargs: Any) -> Any:
        try:
            return predict(*args, **kwargs)
        except NotImplementedError:
            pass  # An error of the original must not seem to follow from this one.
        return original(*args, **kwargs)

    return hook


def _require(condition: Any) -> None:
    if not condition:
        raise NotImplementedError


def _plain_rows(model: Any, X: Any) -> Any:
    """X as floats, if scikit-learn would do no more than cast it and check its values, or None.

    Its checks take far longer than predicting a row, and its cast longer than predicting wide rows.
    """
    fitted = vars(model)
    if not type(model).__module__.startswith("sklearn.") or compat.categories_of(model) is not None:
        return None
    if (names := fitted.get("feature_names_in_")) is not None:
        X = frame_as_floats(X) if is_frame(X) and frame_names(X) == names.tolist() else None
    elif type(X) is list:
        with contextlib.suppress(TypeError, ValueError):
            rows = np.asarray(X)  # A cast to floats would let complex numbers through.
            X = np.asarray(X, np.float32) if rows.dtype.kind in "biu" else rows
    if type(X) is np.ndarray:
        X = X.astype(np.float32) if X.dtype.kind in "biu" else X
        is_plain = X.dtype in _FLOATS and X.flags.aligned
    else:
        is_plain = issparse(X) and X.format == "csr" and len(X.indptr) == X.shape[0] + 1
        is_plain = is_plain and X.indices.dtype == X.indptr.dtype == np.int32
        is_plain = is_plain and X.data.dtype in _FLOATS and X.data.flags.aligned
    is_plain = is_plain and X.shape[1:] == (fitted.get("n_features_in_"),) and X.shape[0]
    return X if is_plain else None


def _is_finite(X: Any, tree: Any = None) -> bool:
    """NaN passes too if there is a `tree` that takes it."""
    has_infinity, has_nan = find_non_finite((X if isinstance(X, np.ndarray) else X.data).ravel("K"))
    return not has_infinity and (
        not has_nan or tree is not None and tree._support_missing_values(X)
    )


def _as_sklearn(members: Any) -> Predictor:
    _require(len(members))
    predictor = predictor_of(members)
    predictor.reads_as_sklearn, predictor.is_fused = True, compat.FUSED_MULTIPLY_ADD
    return predictor


def _predictor_for(members: Any, method: str, n_features: int) -> Predictor:
    """A predictor that stands for a call of `method` on each member."""
    kinds, is_categorical = _MEMBERS[method], set()
    for member in members:
        if type(member) not in kinds:
            raise NotImplementedError
        fitted = member.__dict__
        if method in fitted or "tree_" not in fitted or fitted.get("n_features_in_") != n_features:
            raise NotImplementedError
        is_categorical.add(fitted.get("is_categorical_") is not None)
    if True in is_categorical:
        counts: list[Any] = list(map(compat.categories_of, members))
        _require(all(getattr(member, "_preprocessor", None) is None for member in members))
        _require(all(np.array_equal(each, counts[0]) for each in counts))
    return _as_sklearn(members)


def _read_forest(forest: Any, X: Any, method: str) -> tuple[Predictor, Any]:
    members = vars(forest).get("estimators_", ())
    predictor = _predictor_for(members, method, getattr(forest, "n_features_in_", 0))
    rows = _plain_rows(forest, X)
    if rows is None or not _is_finite(rows, members[0]):
        rows = forest._validate_X_predict(X)
    return predictor, rows


def _read_classifier(forest: Any, X: Any) -> tuple[Predictor, Any]:
    predictor, rows = _read_forest(forest, X, "predict_proba")
    n_classes = forest.n_classes_ if forest.n_outputs_ == 1 else max(forest.n_classes_)
    _require(predictor.width == forest.n_outputs_ * n_classes)
    return predictor, rows


@_or_original
def apply_forest(self: Any, X: Any) -> np.ndarray:
    return find_leaves(*_read_forest(self, X, "apply"), self.n_jobs)


@_or_original
def predict_mean(self: Any, X: Any) -> np.ndarray:
    predictor, rows = _read_forest(self, X, "predict")
    _require(predictor.width == self.n_outputs_)
    means = mean_values(predictor, rows, self.n_jobs)
    return means.ravel() if self.n_outputs_ == 1 else means


@_or_original
def predict_fractions(self: Any, X: Any) -> Any:
    means = mean_values(*_read_classifier(self, X), self.n_jobs)
    if self.n_outputs_ == 1:
        return means
    means = means.reshape(len(means), self.n_outputs_, -1)
    return [means[:, k, :n_classes].copy() for k, n_classes in enumerate(self.n_classes_)]


@_or_original
def predict_class(self: Any, X: Any) -> np.ndarray:
    is_stock = type(self).__module__.startswith("sklearn.") and "predict_proba" not in vars(self)
    _require(is_stock and getattr(self, "n_outputs_", None) == 1)
    return self.classes_.take(vote(*_read_classifier(self, X), self.n_jobs))


def _sum_dependence(model: Any, members: Any, grid: Any, features: Any, n_sums: int) -> np.ndarray:
    _require(compat.categories_of(model) is None)
    predictor, features = _as_sklearn(members), np.asarray(features, np.intp)
    _require(predictor.width == 1 and ((features >= 0) & (features < model.n_features_in_)).all())
    grid = np.array(grid, np.float32)
    return predictor.partial_dependence(grid, features, model.n_features_in_, n_sums).T.copy()


@_or_original
def forest_dependence(self: Any, grid: Any, target_features: Any) -> np.ndarray:
    members = self.estimators_
    return _sum_dependence(self, members, grid, target_features, 1)[0] / len(members)


@_or_original
def boosting_dependence(self: Any, grid: Any, target_features: Any) -> np.ndarray:
    _require(self.init is None)  # The original warns of any other.
    stages = self.estimators_
    sums = _sum_dependence(self, stages.ravel(), grid, target_features, stages.shape[1])
    return sums * self.learning_rate


def _add_stages(stages: np.ndarray, X: Any, scale: float, scores: np.ndarray) -> np.ndarray:
    _require(_is_finite(X))  # Boosting's own walk does not look for NaN.
    predictor = _as_sklearn(stages.ravel().tolist())
    if predictor.width != 1 or stages.shape[1:] != scores.shape[1:]:
        raise ValueError("the trees are for another number of classes")
    return add_values(predictor, X, scores, 1, scale)


@_or_original
def add_stages(estimators: np.ndarray, X: Any, scale: float, out: np.ndarray) -> None:
    _require(X.dtype == np.float32 and (X.format == "csr" if issparse(X) else X.flags.carray))
    out[:] = _add_stages(estimators, X, scale, np.array(out, order="C"))


def _boosted_scores(booster: Any, X: Any) -> np.ndarray:
    init, rows = vars(booster).get("init_"), _plain_rows(booster, X)
    is_prior = type(init) is DummyClassifier and init.strategy == "prior"
    _require(rows is not None and (is_prior or type(init) is DummyRegressor))
    scores = constant_scores(booster, rows.shape[0])
    return _add_stages(booster.estimators_, rows, booster.learning_rate, scores)


@_or_original
def predict_boosted(self: Any, X: Any) -> np.ndarray:
    """Both the regressor's `predict` and the classifier's `decision_function`."""
    scores = _boosted_scores(self, X)
    return scores.ravel() if scores.shape[1] == 1 else scores


@_or_original
def apply_boosting(self: Any, X: Any) -> np.ndarray:
    stages = vars(self).get("estimators_", np.empty(0))
    predictor = _predictor_for(stages.ravel(), "apply", getattr(self, "n_features_in_", 0))
    leaves = find_leaves(predictor, stages[0, 0]._validate_X_predict(X, check_input=True))
    return leaves.astype(np.float64, order="C").reshape(-1, *stages.shape)


@_or_original
def score_samples(self: Any, X: Any) -> np.ndarray:
    rows = _plain_rows(self, X)
    _require(rows is not None and "_decision_path_lengths" in vars(self))
    return -self._compute_chunked_score_samples(rows)


def score_isolation(score: Function, /, self: Any, X: Any, subsample_features: bool) -> np.ndarray:
    """`score_samples` leaves X uncast, but the original needs float32."""
    with contextlib.suppress(NotImplementedError):
        return _score_isolation(self, X, subsample_features)
    return score(self, X.astype(np.float32, copy=False), subsample_features)


def _score_isolation(forest: Any, X: Any, subsample_features: bool) -> np.ndarray:
    members, n = forest.estimators_, len(forest.estimators_)
    _require(len(forest.estimators_features_) >= n)
    predictor = _predictor_for(members, "apply", forest._max_features)
    if subsample_features:
        predictor.map_features(np.array(forest.estimators_features_[:n], np.intp))
    # A leaf's depth counts the root, and is extended by the mean depth of a tree on its rows.
    depths, extensions = forest._decision_path_lengths[:n], forest._average_path_length_per_tree[:n]
    lengths = np.concatenate(depths) + np.concatenate(extensions) - 1.0
    predictor.replace_values(lengths, list(map(len, depths)))
    totals = add_values(predictor, X, np.zeros((X.shape[0], 1)), None).ravel()
    usual = n * _mean_depth(forest._max_samples)
    return 2 ** -(totals / usual if usual else np.ones_like(totals))


@functools.lru_cache(16)
def _mean_depth(n_rows: int) -> float:
    return compat.average_path_length([n_rows])[0]
