from libc.stdint cimport int32_t, uint32_t

from .common cimport Feed, Item, Node, rank_of
from .state cimport ITEMS, State


cdef int sort_by_column(
    State s, int32_t feature, const uint32_t* rows, Py_ssize_t n
) except -1 nogil
cdef int presort(State s, Node* node) except -1 nogil
cdef int partition_lists(State s, const Node* node, const uint32_t* destinations) except -1 nogil


cdef inline Py_ssize_t list_start(State s, const Node* node, int32_t feature) noexcept nogil:
    return feature * s.list_rows + node.start - s.list_origin


cdef inline Feed make_feed(
    State s, int32_t feature, Py_ssize_t start, Py_ssize_t n, const Item* items
) noexcept nogil:
    cdef Feed feed = Feed(start, start, start + n, items, NULL, feature, True)
    if s.columns[feature].has_missing:
        while feed.values_start < feed.end and rank_of(s.keys[feed.values_start]) == 0:
            feed.values_start += 1
    return feed


cdef inline Feed row_feed(State s, int32_t feature, Py_ssize_t start) noexcept nogil:
    """A feed of every row of the node, whose sorted keys are at `start`."""
    return make_feed(s, feature, start, s.n, <const Item*>s.scratch[<int>ITEMS].data)
