"""Exact models beside tools that cast X to float32."""

import copy
import inspect
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from ._estimators.base import ExactEstimator
from ._estimators.fallback import as_float32
from ._estimators.validation import name_column, names_of
from ._predictor import find_leaves, predictor_of

_MOST_MISROUTED = 0.01
_N_ROWS_TRIED = 4000
_N_SLOTS = 262_139  # a prime


class Float32Warning(UserWarning):
    """A tool that casts X to float32, as shap does, would be wrong about this model."""


def warn_of_misrouting(model: Any, trees: Sequence[Any], X: Any, averaged: bool = False) -> None:
    """Warn if over 1% of the rows would reach another leaf: in any tree, or the average one."""
    suspects = [tree for tree in trees if getattr(tree, "_float64_cuts", None)]
    if not suspects:
        return
    splits = np.array([split for tree in suspects for split in tree._float64_cuts])
    features = np.unique(splits[:, 0]).astype(int).tolist()
    sample = _sample_rows(X)
    n_rows = len(sample)
    sample = sample[_may_cross(sample[:, features], splits[:, 1])]
    if len(sample) <= _MOST_MISROUTED * n_rows:
        return
    predictor = predictor_of(suspects)
    leaves = find_leaves(predictor, sample)

    def misrouted(columns: list[int]) -> float:
        cast = sample.copy()
        cast[:, columns] = as_float32(sample[:, columns])
        moved = find_leaves(predictor, cast) != leaves
        return (moved.sum() / len(trees) if averaged else moved.any(axis=1).sum()) / n_rows

    if (share := misrouted(features)) > _MOST_MISROUTED:
        most_split = np.argsort(-np.bincount(splits[:, 0].astype(int)))[: min(len(features), 20)]
        worst = max(most_split.tolist(), key=lambda feature: misrouted([feature]))
        warnings.warn(
            f"This model splits {name_column(names_of(model), worst)} more finely than float32 can."
            " Its own predictions are exact, but tools that cast X to float32 (shap, ONNX) would"
            f" send {share:.0%} of the training rows to the wrong leaf. For those, subtract the"
            " column's offset before fitting, or round it if its last digits are noise.",
            Float32Warning,
            stacklevel=_level_of_caller(),
        )


def _sample_rows(X: Any) -> np.ndarray:
    n_rows, n_columns = X.shape
    n_tried = min(_N_ROWS_TRIED, max(500, 2**22 // n_columns))
    if n_rows > n_tried:
        rows = np.random.default_rng(0).choice(n_rows, n_tried, replace=False)
        X = (X.tocsr() if issparse(X) else X)[rows]
    return X.toarray() if issparse(X) else X


def _may_cross(rows: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """The cast carries a value across a threshold only if it makes the two equal."""

    def slots(values: np.ndarray) -> np.ndarray:
        return np.abs(as_float32(values)).view(np.uint32) % _N_SLOTS

    is_taken = np.zeros(_N_SLOTS, bool)
    is_taken[slots(thresholds)] = True
    return is_taken[slots(rows)].any(axis=1)


def _level_of_caller() -> int:
    frame, level = inspect.currentframe(), 0
    while frame and frame.f_globals.get("__name__", "").startswith(("fastsplit.", "sklearn.")):
        frame, level = frame.f_back, level + 1
    return level


def to_sklearn(model: Any, *, allow_rounding: bool = False) -> Any:
    """A copy of a fitted fastsplit estimator that is scikit-learn's own, and loads without us.

    scikit-learn casts X to float32. If that would carry training values across a split, this raises
    ValueError, unless `allow_rounding` accepts it.
    """
    if not isinstance(model, ExactEstimator):
        raise TypeError(
            f"to_sklearn takes a fastsplit tree, forest or boosting model, not {type(model)}"
        )
    check_is_fitted(model)
    features = [] if allow_rounding else sorted(set(_features_needing_float64(model)))
    if features:
        columns = ", ".join(name_column(names_of(model), feature) for feature in features[:10])
        raise ValueError(
            f"The model has splits on {columns} that float32 cannot express, so scikit-learn would"
            " predict differently. Before fitting, subtract the offset or round away noise; or"
            " pass allow_rounding=True."
        )
    return copy.deepcopy(_as_stock(model))


def _features_needing_float64(model: Any) -> Iterator[int]:
    members = getattr(model, "estimators_", [])
    for member in members.flat if isinstance(members, np.ndarray) else members:
        yield from _features_needing_float64(member)
    if isinstance(getattr(model, "init_", None), ExactEstimator):
        yield from _features_needing_float64(model.init_)
    if noted := getattr(model, "_float64_cuts", None):
        # Pruning may have removed some since the tree grew.
        kept = zip(model.tree_.feature.tolist(), model.tree_.threshold.tolist(), strict=True)
        yield from (feature for feature, _ in set(noted).intersection(kept))


def _as_stock(value: Any) -> Any:
    """The same object graph, with each of our estimators replaced by its namesake."""
    if isinstance(value, list):
        return [_as_stock(each) for each in value]
    if isinstance(value, np.ndarray) and value.dtype == object and value.ndim == 2:
        return np.fromiter(map(_as_stock, value.flat), object).reshape(value.shape)
    if not isinstance(value, ExactEstimator):
        nested = value.get_params().values() if isinstance(value, BaseEstimator) else ()
        if any(isinstance(each, ExactEstimator) for each in nested):
            raise TypeError(f"to_sklearn cannot convert the estimators in a {type(value).__name__}")
        return value
    if not type(value).__module__.startswith("fastsplit."):
        raise TypeError(f"to_sklearn would lose what the subclass {type(value).__name__} adds")
    namesake: Any = next(
        base for base in type(value).__mro__ if base.__module__.startswith("sklearn.")
    )
    stock = object.__new__(namesake)
    added = set(value._defaults) - set(namesake._get_param_names())
    for name, attribute in vars(value).items():
        if name not in added and name not in ("_float64_cuts", "_schema"):
            setattr(stock, name, _as_stock(attribute))
    return stock
