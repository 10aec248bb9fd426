"""Sort a subtree's rows once by each feature, and partition those lists at each split.

A list may omit the rows of rank 0. The first of their unwritten keys then holds their number.
"""
cimport cython
from libc.string cimport memcpy

from ...base.keys cimport make_key, position_of, rank_of
from ...base.threads cimport count_work
from ...criteria.criterion cimport can_merge_rows
from ...ranking.feature cimport Feature
from ..feed cimport reserve_keys
from .sorted cimport feed_with_rest, reserve_workspace, sort_by_rank


@cython.final
@cython.auto_pickle(False)
cdef class Presorted:
    def __cinit__(self, Feed feed not None, Candidates candidates not None):
        self.feed, self.candidates = feed, candidates


cdef inline void note_omitted(uint64_t* keys, Py_ssize_t n_omitted) noexcept nogil:
    if n_omitted:  # The last key too, as it ends the list if all rows are omitted.
        keys[0] = keys[n_omitted - 1] = make_key(0, n_omitted)


cdef inline Py_ssize_t count_omitted(
    const Node* node, const Feature* feature, uint64_t first_key
) noexcept nogil:
    if node.lists_omit_lowest and feature.mostly_lowest and rank_of(first_key) == 0:
        return position_of(first_key)
    return 0


cdef int presort(Presorted lists, Node* node) except -1 nogil:
    """This overwrites the previous subtree's lists."""
    cdef Py_ssize_t i, n = node.end - node.start
    cdef const Feature* feature
    cdef uint64_t* keys
    lists.stride = n | 8  # A power of two would put all lists in the same cache sets.
    lists.first_sample = node.start
    lists.feed.n_reserved = lists.candidates.stats.data.n_dense * lists.stride
    cdef uint64_t* spare = reserve_keys(lists.feed, 2 * n)
    node.is_presorted, node.lists_omit_lowest = True, can_merge_rows(lists.feed.criterion)
    for i in range(lists.candidates.n_plain):
        feature = lists.candidates.stats.data.features + lists.candidates.features[i]
        keys = list_of(lists, node, feature.slot)
        note_omitted(keys, sort_by_rank(
            feature, lists.candidates.stats.rows, n, keys, spare, node.lists_omit_lowest
        ))
        count_work(lists.candidates.stats.data.threads, 2 * n)
    return 0


cdef int presorted_feed(Presorted lists, const Node* node, int32_t j) except -1 nogil:
    cdef const Feature* feature = lists.candidates.stats.data.features + j
    reserve_workspace(lists.feed, lists.candidates.stats)
    cdef const uint64_t* keys = list_of(lists, node, feature.slot)
    cdef Py_ssize_t n_omitted = count_omitted(node, feature, keys[0])
    cdef Py_ssize_t n = node.end - node.start - n_omitted
    return feed_with_rest(lists.feed, lists.candidates.stats, j, keys + n_omitted, n, 0)


cdef int partition_lists(
    Presorted lists, const Node* node, const uint32_t* destinations, Py_ssize_t n_left
) except -1 nogil:
    """A row's destination is twice its position in its child, plus one for the left child."""
    cdef Py_ssize_t i, j, n_omitted, left, right, n = node.end - node.start
    cdef uint64_t* spare = reserve_keys(lists.feed, n + 1) + 1
    cdef uint64_t* keys
    cdef const Feature* feature
    cdef uint64_t key, destination
    for j in range(lists.candidates.n_plain):
        feature = lists.candidates.stats.data.features + lists.candidates.features[j]
        keys = list_of(lists, node, feature.slot)
        n_omitted = count_omitted(node, feature, keys[0])
        left, right = n_left, n
        for i in range(n - 1, n_omitted - 1, -1):
            destination = destinations[position_of(keys[i])]
            key = make_key(rank_of(keys[i]), destination >> 1)
            keys[right - 1] = spare[left - 1] = key
            left -= destination & 1
            right = i + n_left - left
        memcpy(keys + left, spare + left, (n_left - left) * sizeof(uint64_t))
        if n_omitted:
            note_omitted(keys, left)
            note_omitted(keys + n_left, right - n_left)
    return count_work(lists.candidates.stats.data.threads, n * lists.candidates.n_plain)
