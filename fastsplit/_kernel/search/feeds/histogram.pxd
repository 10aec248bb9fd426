from libc.stdint cimport int32_t, uint32_t

from ...base.types cimport PAIR, Item, Node, bit_length
from ..features cimport searches_all
from ...base.state cimport State

cdef enum:
    MOST_CHANNELS = 32

# How one column's ranks fall into buckets. Rank 0 is always alone: it means missing, or it is
# the lowest value, which is so often the commonest.
cdef struct Grid:
    int shift
    Py_ssize_t n_buckets
    Py_ssize_t n_cells  # per bucket
    Item* cells


cdef Py_ssize_t totals_size(State s, int bits) noexcept nogil
cdef int fill_totals(State s, Node* node) except -1 nogil
cdef int pass_on_totals(State s, Node* node, Node* smaller, Node* larger) except -1 nogil
cdef void release_totals(State s, Node* node) noexcept nogil


cdef inline Py_ssize_t bucket_of(Py_ssize_t rank, int shift) noexcept nogil:
    return ((rank - 1) >> shift) + 1


cdef inline Py_ssize_t n_channels(State s) noexcept nogil:
    """A bucket has a cell for each class, or for each sign of a pair's amount."""
    return 2 if s.frame.accumulator == PAIR else s.n_classes


cdef inline bint counts_rows(State s) noexcept nogil:
    """Whether buckets need one more cell, because their weight does not tell their rows."""
    return s.min_leaf > 1 and s.data.weights != NULL


cdef inline Py_ssize_t cells_per_column(State s, int bits) noexcept nogil:
    return (min(s.most_ranks, (1 << bits) + 1) * (n_channels(s) + counts_rows(s))) | 4


cdef inline Grid grid_of(State s, const Node* node, Py_ssize_t candidate) noexcept nogil:
    cdef int32_t feature = s.candidates[candidate]
    cdef uint32_t last = s.data.columns[feature].n_ranks - 1
    cdef int bits = node.bucket_bits
    if s.data.columns[feature].mostly_lowest:
        bits = max(bits - 3, 2)  # few rows are left for the other buckets
    cdef int shift = bit_length((last - 1) >> bits) if last >> bits else 0
    # Children inherit totals only when all columns are searched, and then find them by column.
    cdef Py_ssize_t index = feature if searches_all(s) else candidate
    return Grid(
        shift, bucket_of(last, shift) + 1, n_channels(s) + counts_rows(s),
        node.totals + index * cells_per_column(s, node.bucket_bits),
    )
