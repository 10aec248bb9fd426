"""Dates and durations in NumPy's types, converted between units without overflow."""

import datetime
from typing import Any

import numpy as np


def read_times(label: str, values: list[Any], numpy_type: Any) -> np.ndarray:
    """An array of `numpy_type` from Python, pandas or NumPy scalars, in their finest unit."""
    times = [_read_time(value, numpy_type) for value in values]
    units = {time.dtype for time in times}
    if len(units) > 1:
        # NumPy would let a distant date overflow the finest unit without notice.
        finest = np.result_type(*units)
        for unit in units:
            alike = np.array([time for time in times if time.dtype == unit])
            if (np.abs(ticks(alike, finest)) >= 2.0**63).any():
                raise ValueError(f"{label} mixes units of time, and {finest} cannot hold them all")
    return np.array(times)


def _read_time(value: Any, numpy_type: Any) -> Any:
    if value != value:
        return numpy_type("NaT", "D")
    if hasattr(value, "to_numpy"):
        return value.to_numpy()
    if getattr(value, "tzinfo", None) is not None:
        value = value.astimezone(datetime.UTC).replace(tzinfo=None)
    return numpy_type(value)


def tick_of(dtype: Any) -> np.timedelta64:
    """The duration that one step of a time type stands for."""
    unit, count = np.datetime_data(np.dtype(dtype))
    return np.ones(1, f"m8[{count}{unit}]")[0]


def ticks(times: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Times as floats in a finer unit, where they cannot overflow. NaT gives NaN."""
    if np.datetime_data(times.dtype)[0] in "YM" and np.datetime_data(dtype)[0] not in "YM":
        times = times.astype("M8[D]")
    counts = np.where(times == times, times.astype(np.int64), np.nan)
    return counts * (tick_of(times.dtype) / tick_of(dtype))
