"""Identical rows as one row with their total weight: surveys and codes repeat a lot."""

from typing import NamedTuple

import numpy as np

from .._input.options import Options
from .._input.targets import Targets
from .._kernel.grow import repeats
from .._kernel.ranking.table import Table

_LEAST_ROWS = 2000


class Distinct(NamedTuple):
    group_of_row: np.ndarray
    rows: np.ndarray  # one of each group
    table: Table
    labels: Table


def find_distinct(table: Table, targets: Targets, options: Options) -> Distinct | None:
    """The distinct rows, if they repeat and nothing in the search would count them."""
    labels = targets.labels
    if (
        table.n_rows < _LEAST_ROWS
        or labels is None
        or not targets.whole_weights
        or (options.min_samples_leaf, options.min_samples_split) != (1, 2)
    ):
        return None
    if (groups := repeats.find_groups(table, labels)) is None:
        return None
    return Distinct(*groups, table.take(groups[1]), labels.take(groups[1]))
