from libc.stdint cimport uint8_t, uint32_t, uint64_t

from .feature cimport Feature
from .ranker cimport Ranker, value_t


cdef int rank_coarsely(
    Ranker ranker, Feature* feature, const value_t* values, Py_ssize_t n
) except -1 nogil
cdef int sort_coarse_rows(
    const Feature* feature, const uint32_t* rows, Py_ssize_t n, uint64_t* keys
) except -1 nogil
cdef void mark_left_rows(
    const Feature* feature, uint32_t lower, bint missing_left, Py_ssize_t n, uint8_t* goes_left
) noexcept nogil
