"""Near-duplicates as one value, under a `tolerance`."""

import datetime
from typing import Any

import numpy as np

from .._input.options import check_number
from .._input.values import factorize, read_numbers


def check_tolerance(tolerance: Any) -> Any:
    if not isinstance(tolerance, np.timedelta64 | datetime.timedelta):
        return check_number("tolerance", tolerance)
    duration = read_numbers("tolerance", np.array([tolerance], dtype=object))[0]
    if not duration.astype(np.int64) >= 0:
        raise ValueError(f"tolerance must not be negative or NaT, but is {tolerance}")
    return duration


class Groups:
    """Chains of values in which each is within the tolerance of the next."""

    def __init__(
        self, label: str, values: np.ndarray, tolerance: Any, weights: np.ndarray | None
    ) -> None:
        # A row without weight must not join two groups.
        counted = slice(None) if weights is None else weights > 0
        distinct, codes = factorize(label, values[counted])
        starts = np.ones(len(distinct), bool)
        starts[1:] = _gaps_exceed(label, distinct, tolerance)
        self.lowest = distinct[starts]
        self.highest = distinct[np.roll(starts, -1)]
        group_of_code = np.append(np.cumsum(starts) - 1, np.nan)
        self.of_row = np.full(len(values), np.nan)
        self.of_row[counted] = group_of_code[np.nan_to_num(codes, nan=-1).astype(np.intp)]


def _gaps_exceed(label: str, distinct: np.ndarray, tolerance: Any) -> np.ndarray:
    kind = distinct.dtype.kind
    if isinstance(tolerance, np.timedelta64):
        if kind not in "mM":
            raise TypeError(f"tolerance is a duration, but {label} does not hold times")
        return np.diff(distinct) > tolerance
    if kind in "biumM":
        # Unsigned differences of ascending integers cannot overflow.
        return np.diff(distinct.astype(np.uint64)) > np.uint64(min(tolerance, 2**64 - 1))
    with np.errstate(over="ignore"):
        return np.diff(distinct.astype(np.result_type(distinct, np.float64))) > tolerance
