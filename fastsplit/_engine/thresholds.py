"""Place a threshold between two values, and compare data with one, without rounding."""

import math
from typing import Any

import numpy as np

from .._input.arrays import EXACT_INTEGERS
from .._kernel.grow import thresholds as finish


def midpoints(lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """float64 where that lies between the values; else the column's own type."""
    kind = lower.dtype.kind
    if kind == "O" or lower.itemsize > 8:
        return np.array([midpoint(*pair) for pair in zip(lower, upper, strict=True)], lower.dtype)
    if kind in "mM":
        return _whole_midpoints(lower.astype(np.int64), upper.astype(np.int64)).astype(lower.dtype)
    if kind in "iu" and len(lower) and max(-int(lower.min()), int(upper.max())) > EXACT_INTEGERS:
        return _whole_midpoints(lower, upper)
    middle = lower.astype(np.float64)
    finish.fill_midpoints(middle, upper.astype(np.float64))
    return middle


def _whole_midpoints(lower: Any, upper: Any) -> Any:
    return (lower >> 1) + (upper >> 1) + (lower & upper & 1)


def midpoint(lower: Any, upper: Any) -> Any:
    """`midpoints` for two scalars, which NumPy would take twenty times as long over."""
    if type(lower) is not float or type(upper) is not float:
        if isinstance(lower, np.datetime64 | np.timedelta64):
            return midpoints(np.array([lower]), np.array([upper]))[0]
        if max(-lower, upper) > EXACT_INTEGERS:
            return _whole_midpoints(lower, upper) if type(lower) is type(upper) is int else lower
    middle = finish.midpoint(lower, upper)
    return middle if lower <= middle < upper else lower


def at_most(values: np.ndarray, threshold: Any) -> np.ndarray:
    """`values <= threshold`, without the rounding that NumPy applies to mixed types."""
    kind = values.dtype.kind
    if isinstance(threshold, float) and threshold == math.inf:
        return values == values
    if kind in "mM" or isinstance(threshold, np.datetime64 | np.timedelta64):
        if kind != np.asarray(threshold).dtype.kind:
            raise TypeError(f"x holds {values.dtype}, but the threshold is {threshold!r}")
        if np.can_cast(values.dtype, threshold.dtype):  # a finer unit could overflow the values
            threshold = threshold.astype(values.dtype)
        return values <= threshold
    if isinstance(threshold, float) and kind != "O":
        if kind in "iu" and math.isfinite(threshold):
            return values <= math.floor(threshold)
        return values <= np.float64(threshold)
    if isinstance(threshold, np.generic):
        threshold = threshold.item()
    if kind in "iu" and isinstance(threshold, int) or isinstance(threshold, np.longdouble):
        return values <= threshold
    present = values == values
    present[present] = values[present].astype(object) <= threshold
    return present
