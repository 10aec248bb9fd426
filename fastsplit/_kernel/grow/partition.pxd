# Divide a node's rows between its children, keeping their order.
from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from ..base.blocks cimport allocate
from ..base.keys cimport position_of, rank_of
from ..criteria.dataset cimport Dataset
from ..ranking.feature cimport Feature, rank_t
from ..search.entries cimport Entries, keys_of, read_column
from ..search.feeds.categories cimport Category, order_categories
from ..search.node cimport Node, Split, sends_missing_left
from ..search.splitter cimport Splitter
from ..search.thresholds cimport Threshold, goes_right, is_outside

cdef struct Partitioner:
    uint32_t* right_rows
    uint32_t* destinations  # By position, for `partition_lists`.
    uint8_t* sides  # By position: 1 for right.


cdef inline int set_up_partitioner(Partitioner* work, Dataset data) except -1 nogil:
    work.right_rows = <uint32_t*>allocate(data.arena, data.n_samples, 2 * sizeof(uint32_t) + 1)
    work.destinations = work.right_rows + data.n_samples
    work.sides = <uint8_t*>(work.destinations + data.n_samples)
    return 0


cdef inline Py_ssize_t partition(
    Partitioner work, Splitter splitter, const Node* node, Split* split
) except -1 nogil:
    """Return the number of left rows, and give missing values a side if the node had none."""
    cdef const Feature* feature = splitter.data.features + split.feature
    cdef uint32_t* rows = splitter.data.samples + node.start
    cdef const Category* categories = NULL
    cdef const Threshold* drawn = NULL
    cdef Py_ssize_t i, n_left, n = node.end - node.start
    if not node.is_presorted:
        work.destinations = NULL
    if splitter.data.options.random_splitter:
        drawn = splitter.candidates.thresholds + split.feature
        split.lower = drawn.last_left
        split.has_missing, split.missing_left = drawn.has_missing, drawn.missing_left
    elif feature.categorical:
        order_categories(splitter.categories, split.feature)
        categories = splitter.categories.by_rank
    if feature.categorical and drawn != NULL:
        for i in range(n):
            work.sides[i] = is_outside(drawn[0], feature, rows[i])
        n_left = move_rows(work, rows, n)
    elif feature.is_sparse:
        n_left = divide_sparse(work, splitter.entries, split, rows, n)
    elif feature.width == 1:
        n_left = divide(work, <const uint8_t*>feature.ranks, categories, split, rows, n)
    elif feature.width == 2:
        n_left = divide(work, <const uint16_t*>feature.ranks, categories, split, rows, n)
    else:
        n_left = divide(work, <const uint32_t*>feature.ranks, categories, split, rows, n)
    split.missing_left = sends_missing_left(split, n_left, n)
    return n_left


cdef inline Threshold threshold_of(const Split* split) noexcept nogil:
    return Threshold(0, split.lower, split.has_missing, split.missing_left)


cdef inline Py_ssize_t divide(
    Partitioner work, const rank_t* ranks, const Category* categories, const Split* split,
    uint32_t* rows, Py_ssize_t n,
) noexcept nogil:
    """Find the sides first: a store whose address waits for a cache miss holds up later loads."""
    cdef Threshold threshold = threshold_of(split)
    cdef Py_ssize_t i
    if categories == NULL:
        for i in range(n):
            work.sides[i] = goes_right(threshold, ranks[rows[i]])
    else:
        for i in range(n):
            work.sides[i] = goes_right(threshold, categories[ranks[rows[i]]].place)
    return move_rows(work, rows, n)


cdef inline Py_ssize_t divide_sparse(
    Partitioner work, Entries entries, const Split* split, uint32_t* rows, Py_ssize_t n
) noexcept nogil:
    cdef Threshold threshold = threshold_of(split)
    cdef const uint64_t* keys = keys_of(entries, split.feature)
    cdef uint32_t usual = entries.stats.data.features[split.feature].usual_rank
    cdef Py_ssize_t i
    read_column(entries, split.feature)
    memset(work.sides, goes_right(threshold, usual), n)
    for i in range(entries.counts[split.feature]):
        work.sides[position_of(keys[i])] = goes_right(threshold, rank_of(keys[i]))
    return move_rows(work, rows, n)


cdef inline Py_ssize_t move_rows(Partitioner work, uint32_t* rows, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i, side, n_left = 0, n_right = 0
    for i in range(n):
        side = work.sides[i]
        rows[n_left] = work.right_rows[n_right] = rows[i]
        if work.destinations != NULL:
            work.destinations[i] = 2 * n_left + 1 + (2 * (n_right - n_left) - 1) * side
        n_right += side
        n_left = i + 1 - n_right
    memcpy(rows + n_left, work.right_rows, n_right * sizeof(uint32_t))
    return n_left
