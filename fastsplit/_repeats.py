"""Identical rows as one row with their total weight: surveys and codes repeat a lot."""

from typing import NamedTuple

import numpy as np

from . import _strategy
from ._kernel import repeats
from ._kernel.table import Table
from ._rules import Rules
from ._targets import Targets

_LEAST_ROWS = 2000


class Distinct(NamedTuple):
    group_of_row: np.ndarray
    rows: np.ndarray  # one of each group
    table: Table
    labels: Table


def find_distinct(table: Table, targets: Targets, rules: Rules) -> Distinct | None:
    """The distinct rows, if they repeat and nothing in the search would count them."""
    labels = targets.labels
    if (
        table.n_rows < _LEAST_ROWS
        or labels is None
        or not targets.whole_weights
        or (rules.min_samples_leaf, rules.min_samples_split) != (1, 2)
        or rules.strategy != _strategy.AUTOMATIC
    ):
        return None
    # The trees of a forest come here with the same table and labels.
    known = table.memo
    if known is None or known[0] is not labels:
        distinct = None
        if (groups := repeats.find_groups(table, labels)) is not None:
            distinct = Distinct(*groups, table.take(groups[1]), labels.take(groups[1]))
        known = table.memo = labels, distinct
    return known[1]
