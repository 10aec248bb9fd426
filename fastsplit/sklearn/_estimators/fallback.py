"""Leave a tree to scikit-learn's builder, if its cast to float32 loses nothing that matters."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import assert_all_finite

from ..._engine.threads import Team
from ..._input.arrays import label_column
from ..._input.targets import Targets
from ..._kernel.grow.thresholds import follow_float32_cast
from .._builder import copy_tree
from .._compat import fit_stock_tree

_GROUPING = np.float32(1e-7)  # scikit-learn takes values this close for one
_NEGLIGIBLE_SHARE_OF_SPREAD = 1e-4


class StockBuilder:
    """Stands in for `TreeBuilder`, which `reason` rules out."""

    def __init__(self, X: Any, targets: Targets, names: np.ndarray | None, reason: str) -> None:
        self.targets = targets
        self._X = _cast_if_harmless(X, names, reason)
        self._has_missing = None if issparse(X) else np.isnan(self._X).any(axis=0)

    def build(self, estimator: Any, targets: Targets, team: Team | None = None) -> None:
        y: Any = targets.values if targets.columns is None else np.column_stack(targets.columns)
        weights = targets.weights
        if weights is not None:
            weights = np.ldexp(weights, targets.weight_exponent)
        # The weights hold the class weights already, and scikit-learn would negate an int8 array.
        twin = copy_tree(estimator, class_weight=None)
        if twin.monotonic_cst is not None:
            twin.monotonic_cst = list(twin.monotonic_cst)
        fit_stock_tree(twin, self._X, y, weights, self._has_missing)
        # That fit saw float32, so float64 rows must go where their rounding would.
        thresholds = twin.tree_.threshold
        follow_float32_cast(thresholds)
        thresholds[twin.tree_.children_left < 0] = -2
        estimator.tree_, estimator._float64_cuts = twin.tree_, []


def _cast_if_harmless(X: Any, names: np.ndarray | None, reason: str) -> Any:
    """X in float32, or an error that names a column which that would harm."""
    for j, values in _suspect_columns(X):
        if _cast_loses(values):
            raise ValueError(
                f"With {reason} scikit-learn must build the tree, and its cast to float32 would"
                f" lose detail of {label_column('X', names, j, 0)}. Rescale or offset that"
                " column, or cast X to float32 yourself."
            )
    X = X.astype(np.float32, copy=False)
    assert_all_finite(X, allow_nan=not issparse(X), input_name="X")
    return X


def _suspect_columns(X: Any) -> Iterator[tuple[int, np.ndarray]]:
    if X.dtype == np.float32:
        return
    if not issparse(X):
        yield from enumerate(X.T)
        return
    for j in np.flatnonzero(np.diff(X.indptr)).tolist():
        stored = X.data[X.indptr[j] : X.indptr[j + 1]]
        yield j, np.append(stored, 0.0) if len(stored) < X.shape[0] else stored


def as_float32(values: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return values.astype(np.float32)


def _merges(ascending: np.ndarray) -> np.ndarray:
    return ascending[1:] <= ascending[:-1] + _GROUPING


def _cast_loses(values: np.ndarray) -> bool:
    """Whether float32 overflows, or merges values that are whole numbers or not very close."""
    distinct = np.unique(values[values == values])
    short = as_float32(distinct)
    if np.isinf(short).any():
        return True
    merged = _merges(short)
    if not merged.any():
        return False
    if (distinct == np.rint(distinct)).all():
        return True
    # A chain of merged values is one value, so its whole width is lost.
    starts = np.append(True, ~merged)
    widest = (distinct[np.roll(starts, -1)] - distinct[starts]).max()
    lower, upper = np.quantile(distinct, [0.25, 0.75])
    return bool(widest > _NEGLIGIBLE_SHARE_OF_SPREAD * (upper - lower))
