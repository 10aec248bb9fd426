"""Values as floats that a float64 threshold sends the same way as the values themselves."""

import numpy as np

from .arrays import EXACT_INTEGERS
from .times import tick_of, ticks

_FLOATS = (np.dtype(np.float32), np.dtype(np.float64))


def is_float_array(values: np.ndarray) -> bool:
    """Whether the kernel can read these values as they are."""
    return values.dtype in _FLOATS and values.dtype.byteorder == "=" and values.flags.aligned


def fits_float64(values: np.ndarray) -> bool:
    """Whether float64 holds each of these values exactly."""
    if values.dtype.kind in "iu" and values.dtype.itemsize == 8 and values.size:
        return max(-int(values.min()), int(values.max())) <= EXACT_INTEGERS
    return values.dtype.kind in "fiub" and values.dtype.itemsize <= 8


def rounded_up(values: np.ndarray) -> np.ndarray:
    """The least float at or above each value, which any float threshold treats like the value."""
    if is_float_array(values):
        return values
    if values.dtype.kind in "mM":
        present = values == values
        return np.where(present, rounded_up(np.where(present, values.astype(np.int64), 0)), np.nan)
    if fits_float64(values):
        narrow = np.can_cast(values.dtype, np.float32)
        return values.astype(np.float32 if narrow else np.float64)
    if values.dtype.kind == "O":
        largest = np.finfo(float).max.item()
        floats = np.array([v if v != v else min(max(v, -largest), largest) for v in values], float)
        floats[values == -np.inf] = -np.inf
        too_low = floats == floats
        too_low[too_low] = floats[too_low].astype(object) < values[too_low]
    else:
        with np.errstate(over="ignore", invalid="ignore"):
            floats = values.astype(np.float64)
            too_low = floats.astype(values.dtype) < values
        if values.dtype.kind in "iu":
            too_low &= floats < float(np.iinfo(values.dtype).max)
    with np.errstate(over="ignore"):
        return np.nextafter(floats, np.inf, out=floats, where=too_low)


def distinct_floats(label: str, values: np.ndarray) -> np.ndarray:
    """`rounded_up`, refusing a column in which floats would merge distinct values."""
    floats = rounded_up(values)
    if not fits_float64(values):
        distinct = np.sort(values[values == values])
        differ = distinct[1:] != distinct[:-1]
        nearest = distinct.astype(np.int64) if distinct.dtype.kind in "mM" else distinct
        for merged in (rounded_up(distinct), nearest):
            if merged.dtype.kind == "O" or merged.dtype.itemsize > 8:
                continue
            merged = merged.astype(np.float64)
            if (clash := differ & (merged[1:] == merged[:-1])).any():
                i = clash.argmax()
                raise ValueError(
                    f"{label} has distinct values, {distinct[i]} and {distinct[i + 1]}, that a"
                    " float64 threshold cannot tell apart. Subtract an offset, or use a coarser"
                    " unit."
                )
    return floats


def in_units_of(dtype: np.dtype, times: np.ndarray) -> np.ndarray:
    """Times as floats that count the unit of `dtype`, with a fraction if theirs is finer."""
    if times.dtype == dtype:
        return rounded_up(times)
    if np.can_cast(times.dtype, dtype):
        floats = ticks(times, dtype)
        fits = np.abs(floats) < 0.99 * 2.0**63
        floats[fits] = rounded_up(times[fits].astype(dtype))
        return floats
    whole = times.astype(dtype)
    start = whole.astype(times.dtype)
    end = (whole + tick_of(dtype)).astype(times.dtype)
    with np.errstate(invalid="ignore"):
        return rounded_up(whole) + (times - start) / (end - start)
