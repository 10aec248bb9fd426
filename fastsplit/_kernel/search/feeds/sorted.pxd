from libc.stdint cimport int32_t, uint32_t, uint64_t

from ...base.types cimport COUNTS, PAIR, Feed, Item, Node, rank_of, slot_of
from ...base.state cimport ITEMS, State


cdef int sort_by_column(
    State s, int32_t feature, const uint32_t* rows, Py_ssize_t n, bint implies
) except -1 nogil
cdef int presort(State s, Node* node) except -1 nogil
cdef int partition_lists(
    State s, const Node* node, const uint32_t* destinations, Py_ssize_t n_left
) except -1 nogil


cdef inline Py_ssize_t list_start(State s, const Node* node, int32_t feature) noexcept nogil:
    return feature * s.list_rows + node.start - s.list_origin


cdef inline Feed make_feed(
    State s, int32_t feature, Py_ssize_t start, Py_ssize_t n, const Item* items
) noexcept nogil:
    cdef Feed feed = Feed(start, start, start + n, 0, items, NULL, feature, True)
    if s.data.columns[feature].has_missing:
        while feed.values_start < feed.end and rank_of(s.keys[feed.values_start]) == 0:
            feed.values_start += 1
    return feed


cdef inline bint may_imply(State s) noexcept nogil:
    """Whether the accumulator can find the totals of rows left out, by subtraction."""
    return s.frame.accumulator == PAIR or s.frame.accumulator == COUNTS


cdef inline Py_ssize_t count_implied(const uint64_t* keys) noexcept nogil:
    """Keys that leave rank 0 out start with a key of that rank, whose slot is their number."""
    return slot_of(keys[0]) if rank_of(keys[0]) == 0 else 0


cdef inline Feed row_feed(State s, int32_t feature, Py_ssize_t start, bint implies) noexcept nogil:
    """A feed of every row of the node, whose sorted keys are at `start`."""
    cdef Py_ssize_t n_implied = 0
    if implies and s.data.columns[feature].mostly_lowest:
        n_implied = count_implied(&s.keys[start])
    cdef Feed feed = make_feed(
        s, feature, start + n_implied, s.n - n_implied, <const Item*>s.scratch[<int>ITEMS].data
    )
    feed.start, feed.n_implied = start, n_implied
    if not s.data.columns[feature].has_missing:
        feed.values_start = start
    return feed
