"""Exact models beside tools that cast X to float32."""

import copy
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils.validation import check_is_fitted

from ._estimator import ExactEstimator
from ._routing import find_leaves, make_router
from ._validation import name_column

_MOST_MISROUTED = 0.01
_N_ROWS_TRIED = 4000


class Float32Warning(UserWarning):
    """A tool that casts X to float32, as shap does, would be wrong about this model."""


def _features_needing_float64(trees: Sequence[Any]) -> list[int]:
    """Pruning may have removed some of the cuts that were noted when a tree grew."""
    return sorted(
        {
            feature
            for tree in trees
            for feature, thresholds in _noted_cuts(tree).items()
            if np.isin(tree.tree_.threshold[tree.tree_.feature == feature], thresholds).any()
        }
    )


def _noted_cuts(tree: Any) -> dict[int, list[float]]:
    cuts: dict[int, list[float]] = {}
    for feature, threshold in getattr(tree, "_float64_cuts", ()):
        cuts.setdefault(feature, []).append(threshold)
    return cuts


def warn_of_misrouting(model: Any, trees: Sequence[Any], X: Any, averaged: bool = False) -> None:
    """Warn if over 1% of the rows would reach another leaf: in any tree, or the average one."""
    suspects = [tree for tree in trees if getattr(tree, "_float64_cuts", None)]
    if not suspects:
        return
    rows = np.arange(X.shape[0])
    if len(rows) > _N_ROWS_TRIED:
        rows = np.random.default_rng(0).choice(len(rows), _N_ROWS_TRIED, replace=False)
    sample = X.tocsr()[rows].toarray() if issparse(X) else X[rows]
    router = make_router([tree.tree_ for tree in suspects])
    leaves = find_leaves(router, sample)

    def misrouted(features: list[int]) -> float:
        cast = sample.copy()
        with np.errstate(over="ignore"):
            cast[:, features] = sample[:, features].astype(np.float32)
        moved = find_leaves(router, cast) != leaves
        return moved.sum() / len(trees) / len(rows) if averaged else moved.any(axis=1).mean()

    features = sorted({feature for tree in suspects for feature, _ in tree._float64_cuts})
    if (share := misrouted(features)) > _MOST_MISROUTED:
        worst = max(features[:100], key=lambda feature: misrouted([feature]))
        warnings.warn(
            f"This model cuts {name_column(model, worst)} more finely than float32 can. Its own"
            f" predictions are exact, but tools that cast X to float32 (shap, ONNX) would send"
            f" {share:.0%} of the training rows to the wrong leaf. For those, subtract an offset"
            " from the column before fitting.",
            Float32Warning,
            stacklevel=5,
        )


def to_sklearn(model: Any, *, allow_rounding: bool = False) -> Any:
    """A copy of a fitted fastsplit estimator that is scikit-learn's own, and loads without us.

    scikit-learn casts X to float32. If that would carry training values across a cut, this raises
    ValueError, unless `allow_rounding` accepts it.
    """
    if not isinstance(model, ExactEstimator):
        raise TypeError(
            f"to_sklearn takes a fastsplit tree, forest or boosting model, not {type(model)}"
        )
    check_is_fitted(model)
    trees = np.ravel(_as_objects(model.estimators_)) if hasattr(model, "estimators_") else [model]
    if not allow_rounding and (features := _features_needing_float64(list(trees))):
        columns = ", ".join(name_column(model, feature) for feature in features[:10])
        raise ValueError(
            f"The model has cuts on {columns} that float32 cannot express, so scikit-learn would"
            " predict differently. Offset or rescale before fitting, or pass allow_rounding=True."
        )
    return copy.deepcopy(_as_stock(model))


def _as_objects(estimators: Any) -> np.ndarray:
    return estimators if isinstance(estimators, np.ndarray) else np.fromiter(estimators, object)


def _as_stock(value: Any) -> Any:
    """The same object graph, with each of our estimators replaced by its namesake."""
    if isinstance(value, list):
        return [_as_stock(each) for each in value]
    if isinstance(value, np.ndarray) and value.dtype == object and value.ndim == 2:
        return np.fromiter(map(_as_stock, value.flat), object).reshape(value.shape)
    if not isinstance(value, ExactEstimator):
        return value
    namesake = next(base for base in type(value).__mro__ if base.__module__.startswith("sklearn."))
    stock = object.__new__(namesake)
    added = set(value._get_param_names()) - set(namesake._get_param_names())  # type: ignore[attr-defined]
    for name, attribute in vars(value).items():
        if name not in added and name != "_float64_cuts":
            setattr(stock, name, _as_stock(attribute))
    return stock
