"""From checked columns to the kernel's ranks, with near-duplicates grouped on request."""

import datetime
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._inputs import Columns, factorize, read_numbers
from ._kernel.table import Table
from ._rules import check_number
from ._threads import Team

_KERNEL_DTYPES = {np.dtype(np.float32), np.dtype(np.float64), np.dtype(np.int64)}


def rankable(array: np.ndarray) -> np.ndarray:
    """An array that the kernel can read, with the same order and the same missing entries.

    Times come back as int64, and must be listed as such to the `Table`.
    """
    dtype = array.dtype
    if dtype in _KERNEL_DTYPES and array.flags.aligned and dtype.byteorder != "<":
        return array
    if dtype.kind in "mM":
        return np.require(array, dtype.newbyteorder("="), "A").view(np.int64)
    for holder in (np.float32, np.int64, np.float64):
        if np.can_cast(dtype, holder) and dtype.str[1:] != "u8":
            return array.astype(holder)
    return factorize("x", array.ravel())[1].reshape(array.shape)


def ranked_table(
    source: Columns,
    team: Team | None = None,
    *,
    times: Sequence[int] = (),
    categorical: Sequence[int] = (),
    coarse: bool = False,
) -> Table:
    table = Table(source, times, categorical)
    if team is None:
        table.rank(0, table.n_columns, False, coarse)
    else:
        # Neighbouring columns share cache lines, but a task must stay short enough to interrupt.
        together = min(5, -(-table.n_columns // team.n_threads), 2**23 // table.n_rows)
        step = max(1, together, 2**16 // table.n_rows)
        team.map(
            lambda start: table.rank(start, min(start + step, table.n_columns), False, coarse),
            range(0, table.n_columns, step),
        )
    return table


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
