"""Feeds of single rows: sorted in the node, or sorted once and partitioned down a subtree."""
from libc.stdint cimport uint8_t, uint16_t, uint64_t
from libc.string cimport memcpy

from .common cimport make_key, rank_t, slot_of
from .sorting cimport sort_keys
from .state cimport count_work, reserve_keys
from .table cimport Column

import numpy as np


cdef int sort_by_column(
    State s, int32_t feature, const uint32_t* rows, Py_ssize_t n
) except -1 nogil:
    """Leave the sorted keys of `rows` at `s.lists_end`."""
    cdef uint64_t* keys = reserve_keys(s, 2 * n)
    if s.columns[feature].coarse:
        return refine(s, feature, rows, n, keys)
    gather(s.columns + feature, rows, n, keys)
    sort_keys(keys, keys + n, n)
    return count_work(s, 2 * n)


cdef int refine(
    State s, int32_t feature, const uint32_t* rows, Py_ssize_t n, uint64_t* keys
) except -1 with gil:
    """Have the facade rank these rows of a coarse column, among themselves."""
    cdef const uint64_t[::1] sorted_keys = s.refine(
        feature, np.frombuffer((<const char*>rows)[:4 * n], np.uint32)
    )
    memcpy(keys, &sorted_keys[0], n * sizeof(uint64_t))
    return 0


cdef inline void gather(
    const Column* column, const uint32_t* rows, Py_ssize_t n, uint64_t* keys
) noexcept nogil:
    if column.width == 1:
        gather_ranks(<const uint8_t*>column.ranks, rows, n, keys)
    elif column.width == 2:
        gather_ranks(<const uint16_t*>column.ranks, rows, n, keys)
    else:
        gather_ranks(<const uint32_t*>column.ranks, rows, n, keys)


cdef inline void gather_ranks(
    const rank_t* ranks, const uint32_t* rows, Py_ssize_t n, uint64_t* keys
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        keys[i] = make_key(ranks[rows[i]], i)


cdef int presort(State s, Node* node) except -1 nogil:
    """Sort the node by each candidate, for its whole subtree. This drops the previous lists."""
    cdef Py_ssize_t i
    cdef uint64_t* keys
    cdef uint64_t* spare
    s.list_rows = s.n | 8  # a power of two would put all lists in the same cache sets
    s.list_origin = node.start
    s.lists_end = s.n_features * s.list_rows
    spare = reserve_keys(s, 2 * s.n)
    for i in range(s.n_candidates):
        if not s.columns[s.candidates[i]].categorical:
            keys = &s.keys[list_start(s, node, s.candidates[i])]
            gather(s.columns + s.candidates[i], s.node_rows, s.n, keys)
            sort_keys(keys, spare, s.n)
            count_work(s, 2 * s.n)
    node.presorted = True
    return 0


cdef int partition_lists(State s, const Node* node, const uint32_t* destinations) except -1 nogil:
    """`destinations[slot]` is the slot in the child, times two, plus one for the right child."""
    cdef uint64_t* right = reserve_keys(s, s.n)
    cdef uint64_t* keys
    cdef uint64_t key, destination
    cdef Py_ssize_t i, j, n_left, n_right, n = s.n
    for j in range(s.n_candidates):
        if s.columns[s.candidates[j]].categorical:
            continue
        keys = &s.keys[list_start(s, node, s.candidates[j])]
        n_left = n_right = 0
        for i in range(n):
            destination = destinations[slot_of(keys[i])]
            key = make_key(rank_of(keys[i]), destination >> 1)
            keys[n_left] = right[n_right] = key
            n_right += destination & 1
            n_left = i + 1 - n_right
        memcpy(keys + n_left, right, n_right * sizeof(uint64_t))
    return count_work(s, n * s.n_candidates)
