from libc.stdint cimport int32_t, uint32_t, uint64_t

from ...criteria.stats cimport NodeStats
from ...ranking.feature cimport Feature
from ..feed cimport Feed


cdef int sorted_feed(Feed feed, NodeStats stats, int32_t feature) except -1 nogil
cdef int feed_with_lowest(
    Feed feed, NodeStats stats, int32_t feature, Py_ssize_t start, Py_ssize_t n_omitted
) except -1 nogil
cdef Py_ssize_t sort_by_rank(
    const Feature* feature, const uint32_t* rows, Py_ssize_t n, uint64_t* keys, uint64_t* spare,
    bint omits_lowest,
) noexcept nogil
