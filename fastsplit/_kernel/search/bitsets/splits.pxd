# List the distinct splits of a small node, each as the set of rows that it sends left.
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from ...base.options cimport HIGHEST, LOWEST, TieRule
from ...base.platform cimport count_ones, lowest_one
from ..ranges cimport Range, differ, widen
from ..thresholds cimport Threshold, goes_right
from .columns cimport Column

cdef enum:
    SIZE_BITS = 6
    PLACE_BITS = SIZE_BITS + 1
    INDEX_BITS = 32 - PLACE_BITS

cdef struct SplitList:
    uint64_t rows  # The node's.
    uint64_t bad_sizes  # Bit k is set if no split may send k rows left. Bit 0 stands for 64 too.
    TieRule tie_rule
    Py_ssize_t n
    uint64_t* lefts
    # Of tied splits the lowest key wins: precedence, then place in the feature, then index.
    uint64_t* keys
    Column** columns
    int64_t* scores


cdef inline uint64_t size_bit(uint64_t rows) noexcept nogil:
    return <uint64_t>1 << (count_ones(rows) & 63)


cdef inline void append(
    SplitList* splits, Column* column, uint64_t left, uint64_t key, uint64_t bad_sizes
) noexcept nogil:
    """Whether the split is kept is hard to predict, so it is written either way."""
    cdef Py_ssize_t i = splits.n
    splits.lefts[i], splits.keys[i], splits.columns[i] = left, key + i, column
    splits.n = i + (size_bit(left) & bad_sizes == 0)


cdef inline bint list_only_split(
    SplitList* splits, Column* column, uint32_t precedence
) noexcept nogil:
    """Return whether the feature varies in the node. Missing rows go right of all the others."""
    cdef uint64_t left = (~column.lowest if column.missing else column.lowest) & splits.rows
    append(splits, column, left, <uint64_t>precedence << 32, splits.bad_sizes)
    return (left != 0) & (left != splits.rows)


cdef inline bint list_splits(SplitList* splits, Column* column, uint32_t precedence) noexcept nogil:
    """Return whether the feature varies in the node."""
    cdef uint64_t missing = column.missing & splits.rows
    cdef bint varies = list_scan(splits, column, precedence, missing, 0)
    if missing:
        list_scan(splits, column, precedence, missing, 1)
        return missing != splits.rows
    if column.feature.close_ranks and varies:
        return range_varies(column, splits.rows)
    return varies


cdef inline bint list_scan(
    SplitList* splits, Column* column, uint32_t precedence, uint64_t missing, bint missing_left
) noexcept nogil:
    """List the split after each row's value, with the missing rows on one side.

    The left sides of one scan are nested, so two of the same size are the same split.
    """
    cdef SplitList local = splits[0]  # With a copy, the compiler keeps its fields in registers.
    cdef uint64_t left, seen = local.bad_sizes, common = local.rows, rest = local.rows & ~missing
    cdef uint64_t key = <uint64_t>precedence << 32, step = 1 << INDEX_BITS, present = rest
    # A split's place in its feature follows `break_tie` in selection.pyx.
    if local.tie_rule == LOWEST:
        key, step = key + step * missing_left, 2 * step
    elif local.tie_rule == HIGHEST:
        key, step = key + step * ((1 << PLACE_BITS) - 1 - missing_left), -2 * step
    else:
        key += step * missing_left << SIZE_BITS
    missing = missing if missing_left else 0
    rest &= ~column.lowest | (rest & column.lowest) & -(rest & column.lowest)  # One stands for all.
    while rest:
        left = column.up_to[lowest_one(rest)] & present
        rest &= rest - 1
        append(&local, column, left | missing, key + step * count_ones(left), seen)
        seen |= size_bit(left | missing)
        common &= left
    splits.n = local.n
    return common != local.rows


cdef inline Range range_in(const Column* column, uint64_t rows) noexcept nogil:
    cdef Range ranks = Range(~(<uint32_t>0), 0, 0)
    while rows:
        widen(&ranks, column.ranks[lowest_one(rows)])
        rows &= rows - 1
    return ranks


cdef inline bint range_varies(const Column* column, uint64_t rows) noexcept nogil:
    """Two rows are usually enough to show that the values do not all count as one."""
    cdef int32_t first = column.ranks[lowest_one(rows)]
    cdef int32_t second = column.ranks[lowest_one(rows & (rows - 1))]
    if <uint32_t>(max(first, second) - min(first, second)) > column.feature.close_ranks:
        return True
    cdef Range ranks = range_in(column, rows)
    return differ(column.feature, ranks.lowest, ranks.highest)


cdef inline void list_threshold(
    SplitList* splits, Column* column, uint32_t precedence, Threshold threshold
) noexcept nogil:
    cdef uint64_t left = 0, rest = splits.rows
    while rest:
        left |= rest & -rest & (<uint64_t>goes_right(threshold, column.ranks[lowest_one(rest)]) - 1)
        rest &= rest - 1
    append(splits, column, left, <uint64_t>precedence << 32, splits.bad_sizes)
