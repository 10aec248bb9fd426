# One feature of a small subtree: for each of its splits, the set of rows that it sends left.
from libc.stdint cimport int32_t, uint32_t, uint64_t

from ...base.keys cimport position_of, rank_of
from ...base.platform cimport vectorised
from ...ranking.feature cimport Feature, value_of
from ...ranking.gather cimport LANES, gather, padded
from ..entries cimport Entries, keys_of
from ..ranges cimport differ

cdef enum:
    MOST_ROWS = 64

cdef struct Column:
    const Feature* feature
    int32_t index  # Of the feature.
    bint has_one_split  # If so, `up_to` is not filled in. A constant feature counts too.
    uint64_t lowest  # The rows that have the lowest rank.
    uint64_t missing
    int32_t ranks[<int>MOST_ROWS]
    uint64_t up_to[<int>MOST_ROWS]  # For each row, those whose rank is no higher.
    double values[<int>MOST_ROWS]  # The random splitter has these in place of `up_to`.


cdef inline uint64_t first_rows(Py_ssize_t n) noexcept nogil:
    return ~(<uint64_t>0) >> (MOST_ROWS - n)


cdef inline vectorised fill_column(
    Column* column, Entries entries, const uint32_t* rows, Py_ssize_t n
) noexcept nogil:
    """`entries` must be those of the subtree's root, and `column.index` must be set."""
    cdef const Feature* feature = entries.stats.data.features + column.index
    cdef int32_t* ranks = column.ranks
    cdef uint64_t at_low = 0, at_high = 0
    cdef uint32_t ends
    cdef Py_ssize_t i
    if feature.is_sparse:
        spread_entries(entries, column.index, n, ranks)
    else:
        gather(feature[0], rows, n, ranks)
    cdef int32_t low = ranks[0], high = low
    for i in range(padded(n)):
        low, high = min(low, ranks[i]), max(high, ranks[i])
    for i in range(padded(n) // LANES):
        ends = rows_at_ends(ranks + i * LANES, low, high)
        at_low |= <uint64_t>(ends & 0xFFFF) << i * LANES
        at_high |= <uint64_t>(ends >> LANES) << i * LANES
    column.feature, column.lowest = feature, at_low & first_rows(n)
    column.missing = column.lowest if low < feature.has_missing else 0
    column.has_one_split = first_rows(n) & ~(at_low | at_high) == 0
    if not differ(feature, low, high):
        column.has_one_split, column.lowest = True, first_rows(n)
    if entries.stats.data.options.random_splitter:
        for i in range(n):
            column.values[i] = value_of(feature, ranks[i])
    elif column.has_one_split:
        return
    elif high - low < n:
        sets_by_counting(column, n, low, high)
    else:
        for i in range(padded(n) // LANES):
            sets_by_comparing(column, n, i * LANES)


cdef inline void spread_entries(
    Entries entries, int32_t j, Py_ssize_t n, int32_t* ranks
) noexcept nogil:
    """Like `gather`, this pads the ranks with the first row's."""
    cdef const uint64_t* keys = keys_of(entries, j)
    cdef int32_t usual = entries.stats.data.features[j].usual_rank
    cdef int32_t first = rank_of(keys[0]) if position_of(keys[0]) == 0 else usual
    cdef int32_t i
    for i in range(<int32_t>padded(n)):
        ranks[i] = usual if i < <int32_t>n else first
    for i in range(<int32_t>entries.counts[j]):
        ranks[position_of(keys[i])] = rank_of(keys[i])


cdef inline uint32_t rows_at_ends(const int32_t* ranks, int32_t low, int32_t high) noexcept nogil:
    """Of one vector of ranks: a bit for each that is `low`, and above those for `high`."""
    cdef uint32_t ends = 0
    cdef int32_t j
    for j in range(<int>LANES):
        ends |= (<uint32_t>(ranks[j] == low) | <uint32_t>(ranks[j] == high) << LANES) << j
    return ends


cdef inline void sets_by_counting(
    Column* column, Py_ssize_t n, int32_t low, int32_t high
) noexcept nogil:
    """Fill in `up_to` for ranks that lie close together."""
    cdef uint64_t by_rank[<int>MOST_ROWS]
    cdef uint64_t rows = 0
    cdef Py_ssize_t i
    for i in range(padded(high - low + 1)):
        by_rank[i] = 0
    for i in range(n):
        by_rank[column.ranks[i] - low] |= <uint64_t>1 << i
    for i in range(high - low + 1):
        by_rank[i] = rows = rows | by_rank[i]
    for i in range(n):
        column.up_to[i] = by_rank[column.ranks[i] - low]


cdef inline void sets_by_comparing(Column* column, Py_ssize_t n, Py_ssize_t first) noexcept nogil:
    """Fill in one vector of `up_to`. That is quadratic, but needs no sort and no branch.

    It makes the sets' halves apart, as a vector holds twice as many of those.
    """
    cdef uint32_t above[2][LANES]
    cdef const int32_t* edges = column.ranks + first
    cdef Py_ssize_t half, i, j
    for half in range(2):
        for j in range(<int>LANES):
            above[half][j] = 0
        for i in range(min(n, 32 * half + 32) - 1, 32 * half - 1, -1):
            for j in range(<int>LANES):
                above[half][j] = 2 * above[half][j] + (column.ranks[i] > edges[j])
    for j in range(<int>LANES):
        column.up_to[first + j] = ~(<uint64_t>above[1][j] << 32 | above[0][j])
