"""From checked columns to the kernel's ranks."""

from collections.abc import Sequence

import numpy as np

from ._inputs import Columns, factorize
from ._kernel.table import Table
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
