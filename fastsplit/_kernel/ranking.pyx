"""Turn one column into ranks: by hashing if it has few values, else by one sort."""
cimport cython
from libc.math cimport copysignf, fabsf, isfinite
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from .common cimport bit_length, make_key, rank_of, rank_t, slot_of, vectorised
from .memory cimport reserve
from .sorting cimport insertion_sort
from .table cimport FLOAT32, FLOAT64, INTEGER

import numpy as np

ctypedef fused value_t:
    float
    double
    int64_t

cdef enum:
    FEW = 32  # up to here, calling NumPy costs more than the sort
    MOST_HASHED = 8192
    N_SAMPLED = 1024

cdef uint32_t NO_ROW = ~(<uint32_t>0)

# Where coarse ranges fall.
cdef struct Ruler:
    double middle
    double per_unit
    float scale
    float offset


@cython.final
@cython.auto_pickle(False)
cdef class Ranker:
    """Scratch space for one thread."""

    def __dealloc__(self):
        free(self.hashing.data)
        free(self.transposed.data)

    cdef int rank(
        self, Column* columns, Py_ssize_t n_columns, Py_ssize_t n_rows, bint wide, bint coarse
    ) except -1:
        """Rank neighbouring columns of one array."""
        with nogil:
            if columns.kind == FLOAT32:
                rank_columns[float](self, columns, NULL, n_columns, n_rows, wide, coarse)
            elif columns.kind == FLOAT64:
                rank_columns[double](self, columns, NULL, n_columns, n_rows, wide, coarse)
            else:
                rank_columns[int64_t](self, columns, NULL, n_columns, n_rows, wide, coarse)
        return 0


cdef int rank_columns(
    Ranker ranker, Column* columns, value_t* copy, Py_ssize_t n_columns, Py_ssize_t n,
    bint wide, bint coarse,
) except -1 nogil:
    cdef Py_ssize_t j, length = n | 16  # not a power of two, for the cache's sake
    ranker.stride = columns.stride
    if n_columns > 1 and columns[1].values - columns.values == sizeof(value_t):
        # Row-major: read each cache line once for all of these columns.
        copy = <value_t*>reserve(&ranker.transposed, n_columns * length * sizeof(value_t))
        transpose(<const value_t*>columns.values, columns.stride, n, n_columns, copy, length)
        ranker.stride = sizeof(value_t)
    for j in range(n_columns):
        rank_column(
            ranker, columns + j, <value_t*>columns[j].values if copy == NULL else copy + j * length,
            n, wide, coarse and not columns[j].categorical,
        )
    return 0


cdef void transpose(
    const value_t* values, Py_ssize_t stride, Py_ssize_t n, Py_ssize_t n_columns,
    value_t* copy, Py_ssize_t length,
) noexcept nogil:
    cdef Py_ssize_t i, j, start = 0
    while start < n:
        for j in range(n_columns):
            for i in range(start, min(start + 128, n)):
                copy[j * length + i] = read(values + j, stride, i)
        start += 128


cdef int reserve_packed(Ranker ranker, Py_ssize_t n) except -1 with gil:
    if ranker._array is None or ranker._view.shape[0] < n:
        ranker._array = np.empty(n, np.uint64)
        ranker._view = ranker._array
    ranker.packed = &ranker._view[0]
    return 0


cdef int sort_with_numpy(Ranker ranker, Py_ssize_t start, Py_ssize_t end) except -1 with gil:
    ranker._array[start:end].sort()
    return 0


cdef inline int sort_packed(Ranker ranker, Py_ssize_t start, Py_ssize_t end) except -1 nogil:
    if end - start > FEW:
        return sort_with_numpy(ranker, start, end)
    insertion_sort(ranker.packed + start, end - start)
    return 0


cdef inline value_t read(const value_t* values, Py_ssize_t stride, Py_ssize_t row) noexcept nogil:
    return (<const value_t*>(<const char*>values + row * stride))[0]


cdef inline uint64_t ordinal(value_t value) noexcept nogil:
    """An integer in the order of the values: one for both zeros, and 0 for NaN and NaT."""
    cdef uint32_t short_bits
    cdef uint64_t bits
    if value_t is int64_t:
        return <uint64_t>value ^ (<uint64_t>1 << 63)
    elif value_t is float:
        value += <float>0
        memcpy(&short_bits, &value, 4)
        short_bits ^= <uint32_t>-<int>(short_bits >> 31) | (<uint32_t>1 << 31)
        return short_bits & (0U - <uint32_t>(value == value))
    else:
        value += 0.0
        memcpy(&bits, &value, 8)
        bits ^= (0ULL - (bits >> 63)) | (<uint64_t>1 << 63)
        return bits & (0ULL - <uint64_t>(value == value))


cdef int rank_column(
    Ranker ranker, Column* column, const value_t* values, Py_ssize_t n, bint wide, bint coarse
) except -1 nogil:
    cdef Py_ssize_t most = min(n // 4, 256 if coarse else MOST_HASHED)
    if n <= FEW or not (
        ranker.stride == sizeof(value_t) and rank_small_integers(ranker, column, values, n, wide)
        or rank_by_hashing(ranker, column, values, n, most, wide)
    ):
        if coarse and rank_coarsely(ranker, column, values, n):
            return 0
        sort_rows(ranker, column, values, NULL, n)
        make_room(ranker, column, n, wide)
        if column.width == 1:
            scatter(ranker.packed, n, <uint8_t*>column.ranks, column.row_of_rank)
        elif column.width == 2:
            scatter(ranker.packed, n, <uint16_t*>column.ranks, column.row_of_rank)
        else:
            scatter(ranker.packed, n, <uint32_t*>column.ranks, column.row_of_rank)
    column.has_missing = (
        column.kind != INTEGER and ordinal(read(values, ranker.stride, column.row_of_rank[0])) == 0
    )
    return 0


cdef inline void make_room(Ranker ranker, Column* column, Py_ssize_t n, bint wide) noexcept nogil:
    column.width = 4 if wide or column.n_ranks > 1 << 16 else 2 if column.n_ranks > 1 << 8 else 1
    column.width = 2 if column.coarse else column.width
    column.ranks = ranker.free
    column.row_of_rank = ranker.free + (n * column.width + 3) // 4
    ranker.free = column.row_of_rank + (0 if column.coarse else column.n_ranks)


cdef void scatter(
    const uint64_t* keys, Py_ssize_t n, rank_t* ranks, uint32_t* row_of_rank
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        ranks[slot_of(keys[i])] = <rank_t>rank_of(keys[i])
        row_of_rank[rank_of(keys[i])] = slot_of(keys[i])


cdef int sort_rows(
    Ranker ranker, Column* column, const value_t* values, const uint32_t* rows, Py_ssize_t n
) except -1 nogil:
    """Leave sorted keys (rank, index into `rows`) in `ranker.packed`. NULL means all rows.

    Sorting plain integers is three times faster than an argsort, so a value's leading bits
    share one word with its index. Runs that agree in those are sorted again by the rest.
    """
    cdef Py_ssize_t i, start, end, stride = ranker.stride
    cdef uint64_t low = ~(<uint64_t>0), high = 0, index, n_ranks = 0
    cdef int index_bits = bit_length(n - 1), dropped
    cdef uint64_t index_mask = (<uint64_t>1 << index_bits) - 1
    if n > FEW:
        reserve_packed(ranker, n)
    else:
        ranker.packed = ranker._few
    cdef uint64_t* packed = ranker.packed
    for i in range(n):
        packed[i] = ordinal(read(values, stride, rows[i] if rows != NULL else i))
        low = min(low, packed[i])
        high = max(high, packed[i])
    dropped = max(0, bit_length(high - low) + index_bits - 64)
    for i in range(n):
        packed[i] = (packed[i] - low) >> dropped << index_bits | <uint64_t>i
    sort_packed(ranker, 0, n)
    if dropped == 0:
        column.n_ranks = number_runs(packed, n, index_bits, 0)
        return 0
    start = 0
    while start < n:
        end = start + 1
        while end < n and packed[end] ^ packed[start] <= index_mask:
            end += 1
        if end - start > 1:
            high = 0
            for i in range(start, end):
                index = packed[i] & index_mask
                packed[i] = ordinal(read(values, stride, rows[index] if rows != NULL else index))
                packed[i] = (packed[i] - low) << index_bits | index
                high |= packed[i] ^ packed[start]
            if high > index_mask:
                for i in range(start, end):
                    packed[i] &= (<uint64_t>1 << (dropped + index_bits)) - 1
                sort_packed(ranker, start, end)
        n_ranks = number_runs(packed + start, end - start, index_bits, n_ranks)
        start = end
    column.n_ranks = n_ranks
    return 0


cdef inline uint64_t number_runs(
    uint64_t* packed, Py_ssize_t n, int index_bits, uint64_t rank
) noexcept nogil:
    """Rewrite sorted words as keys, counting ranks up from `rank`; return the next rank."""
    cdef uint64_t index_mask = (<uint64_t>1 << index_bits) - 1, previous = packed[0], word
    cdef Py_ssize_t i
    for i in range(n):
        word = packed[i]
        rank += word ^ previous > index_mask
        packed[i] = make_key(rank, word & index_mask)
        previous = word
    return rank + 1


cdef int rank_by_hashing(
    Ranker ranker, Column* column, const value_t* values, Py_ssize_t n, Py_ssize_t most, bint wide
) except -1 nogil:
    """Return 0, with little time lost, if the column has more than `most` distinct values."""
    cdef int bits = bit_length(most - 1) + 3
    cdef Py_ssize_t n_cells = <Py_ssize_t>1 << bits, stride = ranker.stride, i, n_seen = 0
    cdef uint64_t* seen = <uint64_t*>reserve(&ranker.hashing, 14 * (most + 1) + 2 * (n_cells + n))
    cdef uint32_t* first_row = <uint32_t*>(seen + most + 1)
    cdef uint16_t* rank_of_id = <uint16_t*>(first_row + most + 1)
    cdef uint16_t* cells = rank_of_id + most + 1
    cdef uint16_t* ids = cells + n_cells
    cdef uint64_t bits_of_value, cell
    cdef value_t value
    cdef Py_ssize_t n_probes = 0
    cdef uint16_t id_  # counts from 1: 0 is an empty cell
    memset(cells, 0, 2 * n_cells)
    seen[0] = 0
    for i in range(n):
        # Raw bits will do: the sort below gives equal values one rank.
        value = read(values, stride, i)
        bits_of_value = 0
        memcpy(&bits_of_value, &value, sizeof(value_t))
        cell = (bits_of_value ^ bits_of_value >> 29) * 0x9E3779B97F4A7C15ULL >> (64 - bits)
        id_ = cells[cell]
        while seen[id_] != bits_of_value or id_ == 0:
            if id_ == 0:
                if n_seen == most or n_seen == i == 512:
                    return 0
                first_row[n_seen] = i
                n_seen += 1
                seen[n_seen] = bits_of_value
                cells[cell] = n_seen
            else:
                n_probes += 1
                if n_probes > n:
                    return 0
                cell = (cell + 1) & (n_cells - 1)
            id_ = cells[cell]
        ids[i] = id_
    sort_rows(ranker, column, values, first_row, n_seen)
    make_room(ranker, column, n, wide)
    scatter(ranker.packed, n_seen, rank_of_id + 1, column.row_of_rank)
    for i in range(column.n_ranks):
        column.row_of_rank[i] = first_row[column.row_of_rank[i]]
    translate_column(column, ids, n, rank_of_id, 0)
    return 1


cdef int rank_small_integers(
    Ranker ranker, Column* column, const value_t* values, Py_ssize_t n, bint wide
) except -1 nogil:
    """Counts, codes and labels need no hash. Return 0, early, for any other column."""
    cdef Py_ssize_t i, start = 0, n_ids, n_seen = 0
    cdef uint32_t* first_row = <uint32_t*>reserve(&ranker.hashing, 6 * min(n, 1 << 16) + 2 * n)
    cdef uint16_t* rank_of_id = <uint16_t*>(first_row + min(n, 1 << 16))
    cdef uint16_t* ids = rank_of_id + min(n, 1 << 16)
    cdef int32_t extremes[2]
    extremes[0], extremes[1] = 0xFFFF, 0
    while start < n:
        n_ids = min(n - start, 64 + start)
        shorten(values + start, n_ids, ids + start, extremes)
        if extremes[0] < 0 or extremes[1] - extremes[0] >= n:
            return 0
        start += n_ids
    n_ids = extremes[1] - extremes[0] + 1
    memset(first_row, 0xFF, 4 * n_ids)
    for i in range(n):
        if first_row[ids[i] - extremes[0]] == NO_ROW:
            first_row[ids[i] - extremes[0]] = i
            n_seen += 1
            if n_seen == n_ids:
                break
    column.n_ranks = n_seen
    make_room(ranker, column, n, wide)
    n_seen = 0
    for i in range(n_ids):
        rank_of_id[i] = n_seen
        if first_row[i] != NO_ROW:
            column.row_of_rank[n_seen] = first_row[i]
            n_seen += 1
    translate_column(column, ids, n, NULL if n_seen == n_ids else rank_of_id, extremes[0])
    return 1


cdef vectorised shorten(
    const value_t* values, Py_ssize_t n, uint16_t* ids, int32_t* extremes
) noexcept nogil:
    """Shift whole numbers into 16 bits, and widen their extremes: below zero if one won't fit."""
    cdef uint16_t id_, low = extremes[0], high = extremes[1]
    cdef uint64_t whole, misfit = 0
    cdef double shifted
    cdef value_t value
    cdef Py_ssize_t i
    for i in range(n):
        value = values[i]
        if value_t is int64_t:
            whole = <uint64_t>value
        else:
            # After this addition, the last bits of a float are the whole number.
            shifted = <double>value + 1.5 * 2.0 ** 52
            misfit |= <uint64_t>(shifted - 1.5 * 2.0 ** 52 != value)
            memcpy(&whole, &shifted, 8)
            whole -= 0x4338000000000000ULL
        whole += 1 << 14
        misfit |= whole >> 16
        id_ = <uint16_t>whole
        low, high = min(low, id_), max(high, id_)
        ids[i] = id_
    extremes[0], extremes[1] = -1 if misfit else low, high


cdef void translate_column(
    Column* column, const uint16_t* ids, Py_ssize_t n, const uint16_t* rank_of_id, int first_id
) noexcept nogil:
    """NULL means that ids are consecutive."""
    if column.width == 1:
        translate(ids, n, rank_of_id, first_id, <uint8_t*>column.ranks)
    elif column.width == 2:
        translate(ids, n, rank_of_id, first_id, <uint16_t*>column.ranks)
    else:
        translate(ids, n, rank_of_id, first_id, <uint32_t*>column.ranks)


cdef vectorised translate(
    const uint16_t* ids, Py_ssize_t n, const uint16_t* rank_of_id, int first_id, rank_t* ranks
) noexcept nogil:
    cdef Py_ssize_t i
    if rank_of_id == NULL:
        for i in range(n):
            ranks[i] = <rank_t>(ids[i] - first_id)
    else:
        for i in range(n):
            ranks[i] = <rank_t>rank_of_id[ids[i] - first_id]


cdef int rank_coarsely(
    Ranker ranker, Column* column, const value_t* values, Py_ssize_t n
) except -1 nogil:
    """Number ranges of values that a sample suggests. Return 0 if it shows no spread."""
    cdef uint32_t sample[N_SAMPLED]
    cdef double quantiles[5]
    cdef Py_ssize_t i, row, n_sampled = 0, n_tried = min(n, N_SAMPLED)
    cdef Py_ssize_t n_ranges = min(max(n // 64, 4), 4096 if n < 1 << 22 else 16384)
    cdef Ruler ruler
    cdef value_t value
    for i in range(n_tried):
        row = i * (n - 1) // max(n_tried - 1, 1)
        value = read(values, ranker.stride, row)
        if isfinite(<double>value) and ordinal(value) != 0:
            sample[n_sampled] = row
            n_sampled += 1
    if n_sampled < 2:
        return 0
    sort_rows(ranker, column, values, sample, n_sampled)
    for i in range(5):
        row = min(max(i * n_sampled // 4, n_sampled // 500), n_sampled - 1 - n_sampled // 500)
        quantiles[i] = read(values, ranker.stride, sample[slot_of(ranker.packed[row])])
    ruler.middle = quantiles[2]
    ruler.per_unit = 2 / (quantiles[3] - quantiles[1] or (quantiles[4] - quantiles[0]) / 16)
    ruler.scale = (n_ranges - 2) / (stretch(ruler, quantiles[4]) - stretch(ruler, quantiles[0]))
    ruler.offset = 2 - stretch(ruler, quantiles[0]) * ruler.scale
    if not (isfinite(ruler.per_unit) and ruler.per_unit > 0 and isfinite(ruler.scale)):
        return 0
    column.n_ranks = n_ranges + 1
    column.has_missing = column.coarse = True
    make_room(ranker, column, n, False)
    number_ranges(column, values, ranker.stride, n, ruler)
    return 1


cdef inline float stretch(Ruler ruler, double value) noexcept nogil:
    """Linear near the middle and logarithmic in the tails: the bits of a float grow that way."""
    cdef float distance = <float>((value - ruler.middle) * ruler.per_unit)
    cdef float magnitude = fabsf(distance) + <float>1
    cdef int32_t bits
    memcpy(&bits, &magnitude, 4)
    return copysignf(<float>(bits - 0x3F800000), distance)


cdef vectorised number_ranges(
    Column* column, const value_t* values, Py_ssize_t stride, Py_ssize_t n, Ruler ruler
) noexcept nogil:
    # Every step is monotonic, rounding included, so the order of values is kept.
    cdef uint16_t* ranks = <uint16_t*>column.ranks
    cdef Py_ssize_t i
    cdef float place, first = 1, last = column.n_ranks - 1
    cdef bint is_integer = column.kind == INTEGER, present
    cdef value_t value
    for i in range(n):
        value = values[i] if stride == sizeof(value_t) else read(values, stride, i)
        place = stretch(ruler, <double>value) * ruler.scale + ruler.offset
        place = place if place > first else first
        place = place if place < last else last
        if value_t is int64_t:
            present = is_integer | (ordinal(value) != 0)
        else:
            present = value == value
        ranks[i] = <uint16_t>(<int>place & -<int>present)
