"""Feeds of single rows: sorted in the node, or sorted once and partitioned down a subtree."""
from libc.stdint cimport uint8_t, uint16_t, uint64_t
from libc.string cimport memcpy

from ...ranking.column cimport Column
from ...base.types cimport make_key, rank_t, slot_of
from ...base.sorting cimport sort_keys
from ...base.state cimport count_work, reserve_keys

import numpy as np


cdef int sort_by_column(
    State s, int32_t feature, const uint32_t* rows, Py_ssize_t n, bint implies
) except -1 nogil:
    """Leave the sorted keys of `rows` at `s.lists_end`."""
    cdef uint64_t* keys = reserve_keys(s, 2 * n)
    if s.data.columns[feature].coarse:
        return refine(s, feature, rows, n, keys)
    sort_by_rank(s.data.columns + feature, rows, n, keys, keys + n, implies)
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


cdef void sort_by_rank(
    const Column* column, const uint32_t* rows, Py_ssize_t n, uint64_t* keys, uint64_t* spare,
    bint implies,
) noexcept nogil:
    cdef Py_ssize_t n_implied
    implies &= column.mostly_lowest
    if column.width == 1:
        n_implied = gather(<const uint8_t*>column.ranks, rows, n, keys, implies)
    elif column.width == 2:
        n_implied = gather(<const uint16_t*>column.ranks, rows, n, keys, implies)
    else:
        n_implied = gather(<const uint32_t*>column.ranks, rows, n, keys, implies)
    mark_implied(keys, n_implied)
    sort_keys(keys + n_implied, spare, n - n_implied)


cdef inline Py_ssize_t gather(
    const rank_t* ranks, const uint32_t* rows, Py_ssize_t n, uint64_t* keys, bint implies
) noexcept nogil:
    """Return how many rows were left out."""
    cdef Py_ssize_t i, first = n
    cdef uint32_t rank
    if not implies:
        for i in range(n):
            keys[i] = make_key(ranks[rows[i]], i)
        return 0
    for i in range(n - 1, -1, -1):
        rank = ranks[rows[i]]
        keys[first - 1] = make_key(rank, i)
        first -= rank != 0
    return first


cdef inline void mark_implied(uint64_t* keys, Py_ssize_t n_implied) noexcept nogil:
    if n_implied:
        keys[0] = keys[n_implied - 1] = make_key(0, n_implied)


cdef int presort(State s, Node* node) except -1 nogil:
    """Sort the node by each candidate, for its whole subtree. This drops the previous lists."""
    cdef Py_ssize_t i
    cdef const Column* column
    cdef uint64_t* spare
    s.list_rows = s.n | 8  # a power of two would put all lists in the same cache sets
    s.list_origin = node.start
    s.lists_end = s.n_features * s.list_rows
    spare = reserve_keys(s, 2 * s.n)
    node.presorted, node.lists_imply = True, may_imply(s)
    for i in range(s.n_candidates):
        column = s.data.columns + s.candidates[i]
        if not column.categorical:
            sort_by_rank(
                column, s.node_rows, s.n, &s.keys[list_start(s, node, s.candidates[i])], spare,
                node.lists_imply,
            )
            count_work(s, 2 * s.n)
    return 0


cdef int partition_lists(
    State s, const Node* node, const uint32_t* destinations, Py_ssize_t n_left
) except -1 nogil:
    """`destinations[slot]` is the slot in the child, times two, plus one for the left child."""
    cdef uint64_t* spare = reserve_keys(s, s.n + 1) + 1
    cdef uint64_t* keys
    cdef const Column* column
    cdef uint64_t key, destination
    cdef Py_ssize_t i, j, first, left, right, n = s.n
    for j in range(s.n_candidates):
        column = s.data.columns + s.candidates[j]
        if column.categorical:
            continue
        keys = &s.keys[list_start(s, node, s.candidates[j])]
        first = count_implied(keys) if node.lists_imply and column.mostly_lowest else 0
        left, right = n_left, n
        for i in range(n - 1, first - 1, -1):
            destination = destinations[slot_of(keys[i])]
            key = make_key(rank_of(keys[i]), destination >> 1)
            keys[right - 1] = spare[left - 1] = key
            left -= destination & 1
            right = i + n_left - left
        memcpy(keys + left, spare + left, (n_left - left) * sizeof(uint64_t))
        if first:
            mark_implied(keys, left)
            mark_implied(keys + n_left, right - n_left)
    return count_work(s, n * s.n_candidates)
