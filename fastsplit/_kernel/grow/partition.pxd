# Divide a node's rows between its children, keeping their order.
from libc.stdint cimport uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy

from ..base.blocks cimport allocate
from ..criteria.dataset cimport Dataset
from ..ranking.feature cimport Feature, rank_t
from ..search.feeds.categories cimport Category, order_categories
from ..search.node cimport Node, Split
from ..search.splitter cimport Splitter

cdef enum:
    ROWS_AT_ONCE = 512

cdef struct Partitioner:
    uint32_t* right_rows
    uint32_t* destinations  # By position, for `partition_lists`.


cdef inline int set_up_partitioner(Partitioner* work, Dataset data) except -1 nogil:
    work.right_rows = <uint32_t*>allocate(data.arena, 2 * data.n_samples, sizeof(uint32_t))
    work.destinations = work.right_rows + data.n_samples
    return 0


cdef inline Py_ssize_t partition(
    Partitioner work, Splitter splitter, const Node* node, Split* split
) except -1 nogil:
    """Return the number of left rows, and give missing values a side if the node had none."""
    cdef const Feature* feature = splitter.data.features + split.feature
    cdef uint32_t* rows = splitter.data.samples + node.start
    cdef const Category* categories = NULL
    cdef Py_ssize_t n_left, n = node.end - node.start
    if not node.is_presorted:
        work.destinations = NULL
    if feature.categorical:
        order_categories(splitter.categories, split.feature)
        categories = splitter.categories.by_rank
    if feature.width == 1:
        n_left = divide(work, <const uint8_t*>feature.ranks, categories, split, rows, n)
    elif feature.width == 2:
        n_left = divide(work, <const uint16_t*>feature.ranks, categories, split, rows, n)
    else:
        n_left = divide(work, <const uint32_t*>feature.ranks, categories, split, rows, n)
    if not split.has_missing:
        split.missing_left = 2 * n_left > n
    return n_left


cdef inline Py_ssize_t divide(
    Partitioner work, const rank_t* ranks, const Category* categories, const Split* split,
    uint32_t* rows, Py_ssize_t n,
) noexcept nogil:
    # If missing values go right, taking one off wraps their rank around to the top.
    cdef uint32_t skip = split.has_missing and not split.missing_left, last = split.lower - skip
    cdef uint8_t goes_right[ROWS_AT_ONCE]
    cdef Py_ssize_t i, size, start = 0, n_left = 0, n_right = 0
    cdef uint32_t row
    while start < n:
        # Find the sides first: a store whose address waits for a cache miss holds up later loads.
        size = min(n - start, ROWS_AT_ONCE)
        if categories == NULL:
            for i in range(size):
                goes_right[i] = ranks[rows[start + i]] - skip > last
        else:
            for i in range(size):
                goes_right[i] = categories[ranks[rows[start + i]]].place - skip > last
        for i in range(size):
            row = rows[start + i]
            rows[n_left] = work.right_rows[n_right] = row
            if work.destinations != NULL:
                work.destinations[start + i] = (
                    2 * n_left + 1 + (2 * (n_right - n_left) - 1) * goes_right[i]
                )
            n_right += goes_right[i]
            n_left = start + i + 1 - n_right
        start += size
    memcpy(rows + n_left, work.right_rows, n_right * sizeof(uint32_t))
    return n_left
