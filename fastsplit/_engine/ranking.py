"""From checked columns to the kernel's ranks."""

from collections.abc import Sequence

from .._input.arrays import Columns
from .._input.sparse import SparseColumns
from .._kernel.ranking.table import Table
from .threads import Team

_LEAST_BUNDLED_ROWS = 512


def ranked_table(
    source: Columns | SparseColumns,
    team: Team | None = None,
    *,
    times: Sequence[int] = (),
    categorical: Sequence[int] = (),
    coarse: bool = False,
    groups_close: bool = False,
    for_trees: bool = True,
) -> Table:
    """`for_trees` adds what only pays in a whole tree: an index of the dummies, and bundles."""
    if isinstance(source, SparseColumns):
        table = Table(source, groups_close=groups_close)
    else:
        table = Table(source, times, categorical, groups_close)
        _rank(table, team, coarse)
        if for_trees:
            table.index_dummies()
    if for_trees and table.n_rows >= _LEAST_BUNDLED_ROWS:
        table.bundle()
    return table


def _rank(table: Table, team: Team | None, coarse: bool) -> None:
    if team is None:
        return table.rank(0, table.n_features, False, coarse)
    # Neighbouring columns share cache lines, but a task must stay short enough to interrupt.
    together = min(5, -(-table.n_features // team.n_threads), 2**23 // table.n_rows)
    step = max(1, together, 2**16 // table.n_rows)
    team.map(
        lambda start: table.rank(start, min(start + step, table.n_features), False, coarse),
        range(0, table.n_features, step),
    )
