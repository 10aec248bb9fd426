from libc.stdint cimport int32_t, uint32_t, uint64_t

from ..candidates cimport Candidates, SortedLists
from ..feed cimport Feed
from ..node cimport Node


cdef class Presorted:
    cdef Feed feed  # The lists are the reserved part of its keys.
    cdef Candidates candidates
    cdef Py_ssize_t stride, first_sample


cdef int presort(Presorted lists, Node* node) except -1 nogil
cdef int presorted_feed(Presorted lists, const Node* node, int32_t j) except -1 nogil
cdef int partition_lists(
    Presorted lists, const Node* node, const uint32_t* destinations, Py_ssize_t n_left
) except -1 nogil


cdef inline uint64_t* list_of(Presorted lists, const Node* node, Py_ssize_t slot) noexcept nogil:
    return &lists.feed.keys[slot * lists.stride + node.start - lists.first_sample]


cdef inline SortedLists lists_of(Presorted lists, const Node* node) noexcept nogil:
    if not node.is_presorted:
        return SortedLists(NULL, 0)
    return SortedLists(list_of(lists, node, 0), lists.stride)
