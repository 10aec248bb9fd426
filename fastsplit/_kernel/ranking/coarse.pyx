"""Coarse ranks, for a single search of many rows: they only number ranges of a feature's values.

That needs no sort. The search bounds the gain inside each range, and has only the rows of the few
ranges that may hold the best split sorted exactly. A value that fills many rows, as zero often
does, is a range of its own, which never needs a sort. Its number is the feature's `usual_rank`,
which is otherwise 0.
"""
from libc.math cimport copysignf, fabsf, isfinite
from libc.stdint cimport int32_t, int64_t, uint16_t
from libc.string cimport memcpy

from ..base.keys cimport make_key, position_of, rank_of
from ..base.platform cimport vectorised
from .feature cimport FLOAT32, FLOAT64, INTEGER
from .ranker cimport make_room, ordinal, read, sort_rows

cdef enum:
    N_SAMPLED = 1024
    ROWS_PER_USUAL = 32  # The commonest value gets its own range if one row in this many has it.

# A monotonic map from values to the numbers of their ranges.
cdef struct RangeMap:
    double middle
    double per_unit
    float scale
    float offset


cdef int rank_coarsely(
    Ranker ranker, Feature* feature, const value_t* values, Py_ssize_t n
) except -1 nogil:
    """Number ranges of values that a sample suggests. Return 0 if it shows no spread."""
    cdef uint32_t sample[N_SAMPLED]
    cdef double quantiles[5]
    cdef Py_ssize_t i, row, n_sampled = 0, start = 0, n_usual, n_tried = min(n, N_SAMPLED)
    cdef Py_ssize_t n_ranges = min(max(n // 64, 4), 4096 if n < 1 << 22 else 16384 - 2)
    cdef RangeMap ranges
    cdef value_t value, usual
    for i in range(n_tried):
        row = i * (n - 1) // max(n_tried - 1, 1)
        value = read(values, ranker.stride, row)
        if isfinite(<double>value) and ordinal(value) != 0:
            sample[n_sampled] = row
            n_sampled += 1
    if n_sampled < 2:
        return 0
    sort_rows(ranker, feature, values, sample, n_sampled)
    n_usual = find_longest_run(ranker.packed, n_sampled, &start)
    usual = read(values, ranker.stride, sample[position_of(ranker.packed[start])])
    n_usual *= n_usual * ROWS_PER_USUAL >= n_tried
    n_sampled -= n_usual
    if n_sampled < 2:
        return 0
    for i in range(5):
        row = min(max(i * n_sampled // 4, n_sampled // 500), n_sampled - 1 - n_sampled // 500)
        row += n_usual * (row >= start)
        quantiles[i] = read(values, ranker.stride, sample[position_of(ranker.packed[row])])
    ranges.middle = quantiles[2]
    ranges.per_unit = 2 / (quantiles[3] - quantiles[1] or (quantiles[4] - quantiles[0]) / 16)
    ranges.scale = (n_ranges - 2) / (stretch(ranges, quantiles[4]) - stretch(ranges, quantiles[0]))
    ranges.offset = 2 - stretch(ranges, quantiles[0]) * ranges.scale
    if not (isfinite(ranges.per_unit) and ranges.per_unit > 0 and isfinite(ranges.scale)):
        return 0
    feature.n_ranks = n_ranges + 1
    feature.has_missing = feature.coarse = True
    make_room(ranker, feature, n, False)
    number_ranges(feature, values, ranker.stride, n, ranges)
    if n_usual:
        row = sample[position_of(ranker.packed[start])]
        feature.usual_rank = (<uint16_t*>feature.ranks)[row] + 1
        set_apart(feature, values, ranker.stride, n, usual)
    return 1


cdef Py_ssize_t find_longest_run(
    const uint64_t* keys, Py_ssize_t n, Py_ssize_t* start
) noexcept nogil:
    """Return the length of the longest run of one rank among sorted keys."""
    cdef Py_ssize_t i, length = 0
    for i in range(n):
        while i + length < n and rank_of(keys[i + length]) == rank_of(keys[i]):
            start[0], length = i, length + 1
    return length


cdef vectorised set_apart(
    Feature* feature, const value_t* values, Py_ssize_t stride, Py_ssize_t n, value_t usual
) noexcept nogil:
    """Divide the range of the usual value in three. Missing values compare as below it."""
    cdef uint16_t* ranks = <uint16_t*>feature.ranks
    cdef Py_ssize_t i
    cdef value_t value
    feature.n_ranks += 2
    for i in range(n):
        value = values[i] if stride == sizeof(value_t) else read(values, stride, i)
        ranks[i] += (value >= usual) + (value > usual)


cdef inline float stretch(RangeMap ranges, double value) noexcept nogil:
    """Linear near the middle and logarithmic in the tails: the bits of a float grow that way."""
    cdef float distance = <float>((value - ranges.middle) * ranges.per_unit)
    cdef float magnitude = fabsf(distance) + <float>1
    cdef int32_t bits
    memcpy(&bits, &magnitude, 4)
    return copysignf(<float>(bits - 0x3F800000), distance)


cdef vectorised number_ranges(
    Feature* feature, const value_t* values, Py_ssize_t stride, Py_ssize_t n, RangeMap ranges
) noexcept nogil:
    # Every step is monotonic, rounding included, so the order of values is kept.
    cdef uint16_t* ranks = <uint16_t*>feature.ranks
    cdef Py_ssize_t i
    cdef float place, first = 1, last = feature.n_ranks - 1
    cdef bint is_integer = feature.kind == INTEGER, present
    cdef value_t value
    for i in range(n):
        value = values[i] if stride == sizeof(value_t) else read(values, stride, i)
        place = stretch(ranges, <double>value) * ranges.scale + ranges.offset
        place = place if place > first else first
        place = place if place < last else last
        if value_t is int64_t:
            present = is_integer | (ordinal(value) != 0)
        else:
            present = value == value
        ranks[i] = <uint16_t>(<int>place & -<int>present)


cdef int sort_coarse_rows(
    const Feature* feature, const uint32_t* rows, Py_ssize_t n, uint64_t* keys
) except -1 nogil:
    """Write the sorted keys of some rows, ranked among themselves. Rank 0 still means missing.

    `row_of_rank` then holds these ranks, until the next call.
    """
    with gil:
        ranker = Ranker()
        sort_exactly(ranker, feature[0], rows, n, keys)
    return 0


cdef int sort_exactly(
    Ranker ranker, Feature feature, const uint32_t* rows, Py_ssize_t n, uint64_t* keys
) except -1 nogil:
    cdef Py_ssize_t i
    ranker.stride = feature.stride
    if feature.kind == FLOAT32:
        sort_rows(ranker, &feature, <const float*>feature.values, rows, n)
    elif feature.kind == FLOAT64:
        sort_rows(ranker, &feature, <const double*>feature.values, rows, n)
    else:
        sort_rows(ranker, &feature, <const int64_t*>feature.values, rows, n)
    cdef bint lacks_missing = (<uint16_t*>feature.ranks)[rows[position_of(ranker.packed[0])]] != 0
    for i in range(n):
        keys[i] = ranker.packed[i] + make_key(lacks_missing, 0)
        feature.row_of_rank[rank_of(keys[i])] = rows[position_of(keys[i])]
    return 0


cdef void mark_left_rows(
    const Feature* feature, uint32_t lower, bint missing_left, Py_ssize_t n, uint8_t* goes_left
) noexcept nogil:
    """Apply a split to all rows by their values. `lower` is a rank from `sort_coarse_rows`."""
    if feature.kind == FLOAT32:
        compare_rows(feature[0], <const float*>feature.values, lower, missing_left, n, goes_left)
    elif feature.kind == FLOAT64:
        compare_rows(feature[0], <const double*>feature.values, lower, missing_left, n, goes_left)
    else:
        compare_rows(feature[0], <const int64_t*>feature.values, lower, missing_left, n, goes_left)


cdef vectorised compare_rows(
    Feature feature, const value_t* values, uint32_t lower, bint missing_left, Py_ssize_t n,
    uint8_t* goes_left,
) noexcept nogil:
    cdef const uint16_t* ranks = <const uint16_t*>feature.ranks
    cdef value_t last = read(values, feature.stride, feature.row_of_rank[lower])
    cdef Py_ssize_t i
    for i in range(n):
        goes_left[i] = (ranks[i] != 0) & (read(values, feature.stride, i) <= last)
        goes_left[i] |= (ranks[i] == 0) & missing_left
