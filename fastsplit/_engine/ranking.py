"""From checked columns to the kernel's ranks."""

from collections.abc import Sequence

from .._input.arrays import Columns
from .._input.sparse import SparseColumns
from .._kernel.ranking.table import Table
from .threads import Team

# One task ranks neighbouring columns, as they share cache lines. It must be long enough to be worth
# a call, and short enough to interrupt.
_MOST_TOGETHER = 16
_LEAST_TASK_CELLS = 2**16
_MOST_TASK_CELLS = 2**23


def ranked_table(
    source: Columns | SparseColumns,
    team: Team | None = None,
    *,
    times: Sequence[int] = (),
    categorical: Sequence[int] = (),
    coarse: bool = False,
    groups_close: bool = False,
    sparse_dummies: bool = True,
) -> Table:
    """With `sparse_dummies`, a dense table's dummies become sparse features, as pays in a tree."""
    if isinstance(source, SparseColumns):
        return Table(source, groups_close=groups_close)
    table = Table(source, times, categorical, groups_close)
    if team is None:
        table.rank(0, table.n_features, False, coarse)
    else:
        share = -(-table.n_features // max(team.n_threads, 4))
        together = min(_MOST_TOGETHER, share, _MOST_TASK_CELLS // table.n_rows)
        step = max(1, together, _LEAST_TASK_CELLS // table.n_rows)
        team.map(
            lambda start: table.rank(start, min(start + step, table.n_features), False, coarse),
            range(0, table.n_features, step),
        )
    if sparse_dummies:
        table.index_dummies()
    return table
