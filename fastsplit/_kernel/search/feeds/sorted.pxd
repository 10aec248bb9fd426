from libc.stdint cimport int32_t, uint32_t, uint64_t

from ...criteria.stats cimport NodeStats
from ...ranking.feature cimport Feature
from ..feed cimport Feed, reserve_keys


cdef int sorted_feed(Feed feed, NodeStats stats, int32_t feature) except -1 nogil
cdef int feed_with_rest(
    Feed feed, NodeStats stats, int32_t feature, const uint64_t* keys, Py_ssize_t n,
    uint32_t rank_of_rest,
) except -1 nogil
cdef Py_ssize_t sort_by_rank(
    const Feature* feature, const uint32_t* rows, Py_ssize_t n, uint64_t* keys, uint64_t* spare,
    bint omits_lowest,
) noexcept nogil


cdef inline uint64_t* reserve_workspace(Feed feed, NodeStats stats) except NULL nogil:
    """Room to sort a key for each row. It is enough for `feed_with_rest` not to move the keys."""
    return reserve_keys(feed, 2 * stats.n_rows + stats.n_classes + 4)
