# List the distinct splits of a small node, each as the set of rows that it sends left.
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from ...base.options cimport Options
from ...base.platform cimport count_ones, lowest_one
from ..ranges cimport differ
from ..thresholds cimport Threshold, draw_between
from .columns cimport Column

cdef struct SplitList:
    uint64_t rows  # The node's.
    uint64_t bad_sizes  # Bit k is set if no split may send k rows left. Bit 0 stands for 64 too.
    Py_ssize_t n
    uint64_t* lefts
    Column** columns
    int64_t* scores


cdef inline uint64_t size_bit(uint64_t rows) noexcept nogil:
    return <uint64_t>1 << (count_ones(rows) & 63)


cdef inline void append(
    SplitList* splits, Column* column, uint64_t left, uint64_t bad_sizes
) noexcept nogil:
    """Whether the split is kept is hard to predict, so it is written either way."""
    cdef Py_ssize_t i = splits.n
    splits.lefts[i], splits.columns[i] = left, column
    splits.n = i + (~bad_sizes >> (count_ones(left) & 63) & 1)


cdef inline bint list_only_split(SplitList* splits, Column* column) noexcept nogil:
    """Return whether the feature varies in the node. Missing rows go right of all the others."""
    cdef uint64_t left = (~column.lowest if column.missing else column.lowest) & splits.rows
    append(splits, column, left, splits.bad_sizes)
    return (left != 0) & (left != splits.rows)


cdef inline bint list_splits(SplitList* splits, Column* column) noexcept nogil:
    """Return whether the feature varies in the node. If not, it leaves no split in the list."""
    cdef uint64_t missing = column.missing & splits.rows
    if missing:
        list_scan(splits, column, splits.rows & ~missing, 0)
        list_scan(splits, column, splits.rows & ~missing, missing)
        return missing != splits.rows
    cdef Py_ssize_t n_before = splits.n
    cdef bint varies = list_scan(splits, column, splits.rows, 0)
    if column.feature.close_ranks and varies and not range_varies(column, splits.rows):
        splits.n, varies = n_before, False
    return varies


cdef inline bint list_scan(
    SplitList* splits, Column* column, uint64_t rows, uint64_t always_left
) noexcept nogil:
    """List the split after each row's value, and return whether those values differ.

    The left sides are nested, so two of the same size are the same split.
    """
    cdef SplitList local = splits[0]  # With a copy, the compiler keeps its fields in registers.
    cdef uint64_t left, seen = local.bad_sizes, common = rows, rest = rows
    while rest:
        left = column.up_to[lowest_one(rest)] & rows | always_left
        rest &= rest - 1
        append(&local, column, left, seen)
        seen |= size_bit(left)
        common &= left
    splits.n = local.n
    return common != rows


cdef inline bint range_varies(const Column* column, uint64_t rows) noexcept nogil:
    """Two rows are usually enough to show that the values do not all count as one."""
    cdef int32_t first = column.ranks[lowest_one(rows)]
    cdef int32_t second = column.ranks[lowest_one(rows & (rows - 1))]
    if <uint32_t>(max(first, second) - min(first, second)) > column.feature.close_ranks:
        return True
    first = second = column.ranks[lowest_one(rows)]
    while rows:
        first = min(first, column.ranks[lowest_one(rows)])
        second = max(second, column.ranks[lowest_one(rows)])
        rows &= rows - 1
    return differ(column.feature, first, second)


cdef inline bint list_random_split(
    SplitList* splits, Column* column, Threshold* threshold, Options options, uint32_t* state
) noexcept nogil:
    """Return whether the feature varies in the node. Only then is a threshold drawn."""
    cdef uint64_t missing = column.missing & splits.rows, rest = splits.rows & ~missing, left = 0
    cdef double value, lowest = INFINITY, highest = -INFINITY
    if splits.rows & ~column.lowest == 0:
        return False
    while rest:
        value, rest = column.values[lowest_one(rest)], rest & (rest - 1)
        lowest, highest = min(lowest, value), max(highest, value)
    if not missing and (
        lowest == highest or column.feature.close_ranks and not range_varies(column, splits.rows)
    ):
        return False
    threshold[0] = draw_between(lowest, highest, missing != 0, options, state)
    rest = splits.rows & ~missing
    while rest:
        left |= <uint64_t>(column.values[lowest_one(rest)] <= threshold.value) << lowest_one(rest)
        rest &= rest - 1
    append(splits, column, left | missing * threshold.missing_left, splits.bad_sizes)
    return True
