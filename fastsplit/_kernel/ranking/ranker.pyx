"""Sort a feature's values, with NumPy doing the heavy part."""
cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport uint8_t, uint16_t
from libc.stdlib cimport free

from ..base.keys cimport make_key
from ..base.memory cimport address_of
from ..base.platform cimport bit_length, vectorised
from ..base.sorting cimport insertion_sort

import numpy as np


@cython.final
@cython.auto_pickle(False)
cdef class Ranker:
    """The workspace in which one thread ranks features."""

    def __dealloc__(self):
        free(self.hashing.data)
        free(self.transposed.data)


cdef int reserve_packed(Ranker ranker, Py_ssize_t n) except -1 with gil:
    ranker._array = np.empty(n, np.uint64)
    ranker._words, ranker._n_words = <uint64_t*>address_of(ranker._array), n
    return 0


cdef int sort_with_numpy(Ranker ranker, Py_ssize_t start, Py_ssize_t end) except -1 with gil:
    """The sort cannot be interrupted, so Ctrl-C is looked for on both sides of it."""
    PyErr_CheckSignals()
    (ranker._array if end - start == ranker._n_words else ranker._array[start:end]).sort()
    return PyErr_CheckSignals()


cdef inline int sort_packed(Ranker ranker, Py_ssize_t start, Py_ssize_t end) except -1 nogil:
    if end - start > FEW:
        return sort_with_numpy(ranker, start, end)
    insertion_sort(ranker.packed + start, end - start)
    return 0


cdef int sort_rows(
    Ranker ranker, Feature* feature, const value_t* values, const uint32_t* rows, Py_ssize_t n
) except -1 nogil:
    """Leave sorted keys (rank, index into `rows`) in `ranker.packed`. NULL means all rows.

    Sorting plain integers is three times faster than an argsort, so a value's leading bits
    share one word with its index. Runs that agree in those are sorted again by the rest.
    """
    cdef Py_ssize_t i, start, end, numbered, stride = ranker.stride
    cdef uint64_t low, high, index, n_ranks = 0
    cdef int index_bits = bit_length(n - 1), dropped
    cdef uint64_t index_mask = (<uint64_t>1 << index_bits) - 1
    if n > max(ranker._n_words, <Py_ssize_t>FEW):
        reserve_packed(ranker, n)
    cdef uint64_t* packed = ranker._words if n > FEW else ranker._few
    ranker.packed = packed
    pack(values, stride, rows, n, packed, &low, &dropped)
    sort_packed(ranker, 0, n)
    if dropped == 0:
        feature.n_ranks = number_runs(packed, n, index_bits, 0)
        return 0
    start = numbered = 0
    while True:
        while start + 1 < n and packed[start + 1] ^ packed[start] > index_mask:
            start += 1
        if start + 1 >= n:
            break
        n_ranks = number_runs(packed + numbered, start - numbered, index_bits, n_ranks)
        end = start + 2
        while end < n and packed[end] ^ packed[start] <= index_mask:
            end += 1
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
        start = numbered = end
    feature.n_ranks = number_runs(packed + numbered, n - numbered, index_bits, n_ranks)
    return 0


cdef vectorised pack(
    const value_t* values, Py_ssize_t stride, const uint32_t* rows, Py_ssize_t n,
    uint64_t* packed, uint64_t* lowest, int* n_dropped,
) noexcept nogil:
    """Pack each value above its index, dropping as many of its last bits as do not fit."""
    cdef uint64_t low = ~(<uint64_t>0), high = 0
    cdef int index_bits = bit_length(n - 1), dropped
    cdef Py_ssize_t i
    if rows == NULL and stride == sizeof(value_t):
        for i in range(n):
            packed[i] = ordinal(values[i])
            low, high = min(low, packed[i]), max(high, packed[i])
    else:
        for i in range(n):
            packed[i] = ordinal(read(values, stride, rows[i] if rows != NULL else i))
            low, high = min(low, packed[i]), max(high, packed[i])
    dropped = max(0, bit_length(high - low) + index_bits - 64)
    for i in range(n):
        packed[i] = (packed[i] - low) >> dropped << index_bits | <uint64_t>i
    lowest[0], n_dropped[0] = low, dropped


cdef inline uint64_t number_runs(
    uint64_t* packed, Py_ssize_t n, int index_bits, uint64_t rank
) noexcept nogil:
    """Rewrite sorted words as keys, counting ranks up from `rank`; return the next rank."""
    cdef uint64_t index_mask = (<uint64_t>1 << index_bits) - 1, previous, word
    cdef Py_ssize_t i
    if n == 0:
        return rank
    previous = packed[0]
    for i in range(n):
        word = packed[i]
        rank += word ^ previous > index_mask
        packed[i] = make_key(rank, word & index_mask)
        previous = word
    return rank + 1


cdef void write_ranks(
    Ranker ranker, Feature* feature, Py_ssize_t n, bint wide, const uint64_t* keys,
    Py_ssize_t n_keys, uint32_t of_rest,
) noexcept nogil:
    """Store the ranks of the sorted keys. Rows that have no key get the rank `of_rest`."""
    make_room(ranker, feature, n, wide)
    if feature.width == 1:
        write_typed(feature, <uint8_t*>feature.ranks, n, keys, n_keys, of_rest)
    elif feature.width == 2:
        write_typed(feature, <uint16_t*>feature.ranks, n, keys, n_keys, of_rest)
    else:
        write_typed(feature, <uint32_t*>feature.ranks, n, keys, n_keys, of_rest)


cdef inline void write_typed(
    Feature* feature, rank_t* ranks, Py_ssize_t n, const uint64_t* keys, Py_ssize_t n_keys,
    uint32_t of_rest,
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n if n_keys < n else 0):
        ranks[i] = <rank_t>of_rest
    scatter(keys, n_keys, ranks, feature.row_of_rank)
