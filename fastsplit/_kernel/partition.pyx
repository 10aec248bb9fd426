"""Divide the current node's rows by a cut, keeping their order."""
from libc.math cimport INFINITY
from libc.stdint cimport uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy, memset

from .categories cimport Category, order_categories
from .common cimport rank_t
from .memory cimport reserve
from .state cimport DESTINATIONS, SPARE_ROWS
from .table cimport Column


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
    cdef uint32_t* right = <uint32_t*>reserve(&s.scratch[<int>SPARE_ROWS], 4 * s.n)
    cdef uint32_t* destinations = NULL
    cdef const Category* categories = NULL
    cdef Py_ssize_t n_left
    if node.presorted:
        destinations = <uint32_t*>reserve(&s.scratch[<int>DESTINATIONS], 4 * s.n)
    if column.categorical:
        categories = order_categories(s, cut.feature)
    if column.width == 1:
        n_left = divide(<const uint8_t*>column.ranks, categories, cut, rows, s.n, right, destinations)
    elif column.width == 2:
        n_left = divide(<const uint16_t*>column.ranks, categories, cut, rows, s.n, right, destinations)
    else:
        n_left = divide(<const uint32_t*>column.ranks, categories, cut, rows, s.n, right, destinations)
    if not cut.has_missing:
        cut.missing_left = 2 * n_left > s.n
    return n_left


cdef Py_ssize_t partition_by_mask(State s, const Node* node, const uint8_t* mask) except -1 nogil:
    """Rows where the mask is 1 go left: it is a column whose rank 0 is missing, cut off alone."""
    cdef Cut cut
    cut.lower, cut.has_missing, cut.missing_left = 1, True, False
    cdef uint32_t* right = <uint32_t*>reserve(&s.scratch[<int>SPARE_ROWS], 4 * s.n)
    return divide(mask, NULL, &cut, s.rows + node.start, s.n, right, NULL)


cdef inline Py_ssize_t divide(
    const rank_t* ranks, const Category* categories, const Cut* cut,
    uint32_t* rows, Py_ssize_t n, uint32_t* right, uint32_t* destinations,
) noexcept nogil:
    # Taking one off wraps the missing rank around to the top.
    cdef uint32_t skip = cut.has_missing and not cut.missing_left, last = cut.lower - skip
    cdef uint32_t row, rank, goes_right
    cdef Py_ssize_t i, n_right = 0
    for i in range(n):
        row = rows[i]
        rank = ranks[row] if categories == NULL else categories[ranks[row]].place
        goes_right = rank - skip > last
        rows[i - n_right] = right[n_right] = row
        if destinations != NULL:
            destinations[i] = 2 * (i - n_right) + 1 + (4 * n_right - 2 * i - 1) * goes_right
        n_right += goes_right
    memcpy(rows + n - n_right, right, 4 * n_right)
    return n - n_right
