"""Number ranges of a column's values, so that a search need only rank those that matter."""
from libc.math cimport copysignf, fabsf, isfinite
from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t
from libc.string cimport memcpy

from .column cimport INTEGER
from ..base.types cimport slot_of, vectorised
from .ranker cimport make_room, ordinal, read, sort_rows

cdef enum:
    N_SAMPLED = 1024

# Where the ranges fall.
cdef struct Ruler:
    double middle
    double per_unit
    float scale
    float offset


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
