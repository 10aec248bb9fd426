"""Divide the current node's rows by a cut, keeping their order."""
from libc.math cimport INFINITY
from libc.stdint cimport uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy, memset

from ..search.feeds.categories cimport Category, order_categories
from ..ranking.column cimport Column
from ..base.types cimport rank_t
from ..base.memory cimport reserve
from ..base.state cimport DESTINATIONS, SPARE_ROWS

cdef enum:
    BLOCK = 512


cdef Node root_node(State s) noexcept nogil:
    cdef Node node
    memset(&node, 0, sizeof(Node))
    node.end = s.n_rows
    node.parent = -1
    node.lowest_value = -INFINITY
    node.highest_value = node.mean_guess = INFINITY
    return node


cdef Py_ssize_t partition(State s, const Node* node, Cut* cut) except -1 nogil:
    """Return the number of left rows, and give missing values a side if the node had none."""
    cdef const Column* column = s.data.columns + cut.feature
    cdef uint32_t* rows = s.rows + node.start
    cdef uint32_t* destinations = NULL
    cdef const Category* categories = NULL
    cdef Py_ssize_t n_left
    if node.presorted:
        destinations = <uint32_t*>reserve(&s.scratch[<int>DESTINATIONS], 4 * s.n)
    if column.categorical:
        categories = order_categories(s, cut.feature)
    if column.width == 1:
        n_left = divide(<const uint8_t*>column.ranks, categories, cut, s, rows, destinations)
    elif column.width == 2:
        n_left = divide(<const uint16_t*>column.ranks, categories, cut, s, rows, destinations)
    else:
        n_left = divide(<const uint32_t*>column.ranks, categories, cut, s, rows, destinations)
    if not cut.has_missing:
        cut.missing_left = 2 * n_left > s.n
    return n_left


cdef Py_ssize_t partition_by_mask(State s, const Node* node, const uint8_t* mask) except -1 nogil:
    """Rows where the mask is 1 go left: it is a column whose rank 0 is missing, cut off alone."""
    cdef Cut cut
    cut.lower, cut.has_missing, cut.missing_left = 1, True, False
    return divide(mask, NULL, &cut, s, s.rows + node.start, NULL)


cdef inline Py_ssize_t divide(
    const rank_t* ranks, const Category* categories, const Cut* cut,
    State s, uint32_t* rows, uint32_t* destinations,
) except -1 nogil:
    # Taking one off wraps the missing rank around to the top.
    cdef uint32_t skip = cut.has_missing and not cut.missing_left, last = cut.lower - skip
    cdef uint32_t* right = <uint32_t*>reserve(&s.scratch[<int>SPARE_ROWS], 4 * s.n)
    cdef uint8_t goes_right[BLOCK]
    cdef Py_ssize_t i, size, start = 0, n_left = 0, n_right = 0
    cdef uint32_t row
    while start < s.n:
        # Sides first: a store whose address waits for a cache miss would hold up later loads.
        size = min(s.n - start, BLOCK)
        if categories == NULL:
            for i in range(size):
                goes_right[i] = ranks[rows[start + i]] - skip > last
        else:
            for i in range(size):
                goes_right[i] = categories[ranks[rows[start + i]]].place - skip > last
        for i in range(size):
            row = rows[start + i]
            rows[n_left] = right[n_right] = row
            if destinations != NULL:
                destinations[start + i] = (
                    2 * n_left + 1 + (2 * (n_right - n_left) - 1) * goes_right[i]
                )
            n_right += goes_right[i]
            n_left = start + i + 1 - n_right
        start += size
    memcpy(rows + n_left, right, 4 * n_right)
    return n_left
