"""Supervised bins of one column."""

from typing import Any

import numpy as np

from ._input.arrays import count_columns, given_columns, is_sparse, label_column, read_table
from ._input.categories import CategoryCodes, find_orders
from ._input.options import check_integer
from ._input.sparse import dense_if_one_column, table_column
from ._input.targets import read_weights
from ._input.values import read_numbers
from ._input.zones import in_zone_of
from .growing import grow_tree


def bin_edges(
    x: Any,
    y: Any,
    *,
    max_bins: int,
    criterion: str | None = None,
    sample_weight: Any = None,
    min_samples_leaf: int | float = 1,
    min_weight_fraction_leaf: float = 0.0,
    min_impurity_decrease: float = 0.0,
    monotonic_cst: int = 0,
    tolerance: Any = 0.0,
) -> Any:
    """Find the edges of supervised bins: the splits of a best-first tree on one column.

    Bins are closed on the right, as in ``pd.cut(x, [-inf, *edges, inf])``.

    Parameters
    ----------
    x : array-like of shape (n_samples,)
        Numbers, times or ordered categories. Rows with a missing value take no part.
    y : array-like of shape (n_samples,)
        Labels or numeric targets.
    max_bins : int
        The most bins, which is one more than the most edges.
    criterion, sample_weight, tolerance : optional
        As in :func:`best_split`.
    min_samples_leaf, min_weight_fraction_leaf, min_impurity_decrease : optional
        As in :func:`grow_tree`, with a bin for a leaf.
    monotonic_cst : {-1, 0, 1}, default=0
        1 makes the bins' targets rise with x, and -1 makes them fall.

    Returns
    -------
    ndarray of shape (n_edges,)
        The finite edges in ascending order: floats for numbers, and otherwise the column's times or
        categories. A pandas column with a time zone gives a DatetimeIndex.

    Examples
    --------
    >>> from fastsplit import bin_edges
    >>> bin_edges([19, 23, 31, 38, 45, 52, 60, 71], [1, 1, 0, 0, 0, 0, 1, 1], max_bins=3)
    array([27., 56.])
    """
    max_bins = check_integer("max_bins", max_bins, 2)
    if not isinstance(monotonic_cst, int | np.integer) or monotonic_cst not in (-1, 0, 1):
        raise ValueError(f"monotonic_cst must be -1, 0 or 1, not {monotonic_cst!r}")
    x = dense_if_one_column(x)
    table, names = (x, None) if is_sparse(x) else read_table("x", x)
    if count_columns(table) != 1:
        raise ValueError(f"x must be one column, but has {count_columns(table)}")
    label, order = label_column("x", names, 0, 1), find_orders(x).get(0)
    read = read_numbers if order is None else CategoryCodes(order).find
    column = read(label, table_column(table, 0))
    present = column == column
    if not present.all():
        weights = 1.0 if sample_weight is None else read_weights(sample_weight, len(column))
        if not (present * weights).any():
            present = np.ones_like(present)  # There is no split, but the input is still checked.
        sample_weight = present * weights
        if isinstance(min_samples_leaf, float) and 0 < min_samples_leaf < 1:
            min_samples_leaf = int(np.ceil(min_samples_leaf * present.sum()))
    tree = grow_tree(
        column if names is None and order is None else x,
        y,
        criterion=criterion,
        sample_weight=sample_weight,
        max_leaf_nodes=max_bins,
        min_samples_leaf=min_samples_leaf,
        min_weight_fraction_leaf=min_weight_fraction_leaf,
        min_impurity_decrease=min_impurity_decrease,
        monotonic_cst=[monotonic_cst] if monotonic_cst else None,
        tolerance=tolerance,
    )
    edges = tree.threshold[tree.children_left >= 0]
    # A split just above -inf lies at -inf. The lowest float makes the same bins.
    edges = np.sort(np.maximum(edges, np.finfo(float).min))
    if order is not None:
        return order[edges.astype(np.intp)]
    if column.dtype.kind in "mM":
        return in_zone_of(given_columns(x)[0], edges.astype(np.int64).astype(column.dtype))
    return edges
