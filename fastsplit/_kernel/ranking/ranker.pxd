from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memcpy

from ..base.keys cimport position_of, rank_of
from ..base.memory cimport Buffer
from .feature cimport Feature, rank_t

ctypedef fused value_t:
    float
    double
    int64_t

cdef enum:
    FEW = 32  # For up to this many values, calling NumPy would cost more than the sort.


cdef class Ranker:
    cdef object _array
    cdef uint64_t* _words  # This is the data of `_array`.
    cdef Py_ssize_t _n_words
    cdef uint64_t _few[<int>FEW]
    cdef uint64_t* packed
    cdef Buffer hashing, transposed
    cdef uint32_t* free  # The next feature's ranks go here.
    cdef Py_ssize_t stride  # This is the stride of the values that are being ranked.


cdef int sort_rows(
    Ranker ranker, Feature* feature, const value_t* values, const uint32_t* rows, Py_ssize_t n
) except -1 nogil
cdef void write_ranks(
    Ranker ranker, Feature* feature, Py_ssize_t n, bint wide, const uint64_t* keys,
    Py_ssize_t n_keys, uint32_t of_rest,
) noexcept nogil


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


cdef inline int width_for(uint32_t n_ranks) noexcept nogil:
    return 4 if n_ranks > 1 << 16 else 2 if n_ranks > 1 << 8 else 1


cdef inline void make_room(Ranker ranker, Feature* feature, Py_ssize_t n, bint wide) noexcept nogil:
    """Give the feature its narrowest width of rank, and memory for ranks and `row_of_rank`."""
    feature.width = 2 if feature.coarse else 4 if wide else width_for(feature.n_ranks)
    feature.ranks = ranker.free
    feature.row_of_rank = ranker.free + (n * feature.width + 3) // 4
    ranker.free = feature.row_of_rank + (n + 1 if feature.coarse else feature.n_ranks)


cdef inline void scatter(
    const uint64_t* keys, Py_ssize_t n, rank_t* ranks, uint32_t* row_of_rank
) noexcept nogil:
    """Write the ranks of sorted keys to their rows."""
    cdef Py_ssize_t i
    cdef uint64_t key
    for i in range(n):
        key = keys[i]
        ranks[position_of(key)] = <rank_t>rank_of(key)
        row_of_rank[rank_of(key)] = position_of(key)
