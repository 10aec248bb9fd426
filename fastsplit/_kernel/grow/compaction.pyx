"""Copy a subtree's rows together once they lie far apart, so that it grows within the cache.

Inside the subtree `rows` index the copy. Copies nest, and depth-first growth leaves them in order.
"""
from libc.stdint cimport uint32_t
from libc.string cimport memcpy

from ..ranking.column cimport Column, take, take_ranks
from ..base.types cimport bit_length
from ..base.memory cimport reserve
from ..base.state cimport MOST_COPIES, Data, count_work

cdef enum:
    SPARSITY = 8
    CACHED_BYTES = 1 << 18

# The head of a copy: what to go back to.
cdef struct Copy:
    Data outer
    Py_ssize_t start
    Py_ssize_t end
    uint32_t* outer_rows


cdef int compact_if_sparse(State s, const Node* node) except -1 nogil:
    cdef Py_ssize_t n = node.end - node.start
    if (
        n * SPARSITY > s.data.n_rows or s.data.n_rows * s.row_bytes < CACHED_BYTES
        or n < 4 or node.presorted or s.n_copies == MOST_COPIES
    ):
        return 0
    # Copying reads every column once. The subtree must read them more often than that.
    cdef Py_ssize_t n_levels = min(s.max_depth - node.depth, bit_length(n))
    if n_levels * min(s.max_features, s.n_features) <= 2 * s.n_features:
        return 0
    return enter_copy(s, node)


cdef int enter_copy(State s, const Node* node) except -1 nogil:
    cdef Py_ssize_t i, j, n = node.end - node.start, n_outputs = s.n_outputs
    cdef uint32_t* rows = s.rows + node.start
    cdef Copy* copy = <Copy*>reserve(
        &s.copies[s.n_copies],
        sizeof(Copy) + s.n_features * sizeof(Column) + 8 * n_outputs + (n + 8) * (s.row_bytes + 4),
    )
    cdef Column* columns = <Column*>(copy + 1)
    cdef const uint32_t** labels = <const uint32_t**>(columns + s.n_features)
    cdef char* free = <char*>(labels + n_outputs)
    cdef double* targets
    copy.outer, copy.start, copy.end = s.data, node.start, node.end
    s.n_copies += 1

    memcpy(columns, s.data.columns, s.n_features * sizeof(Column))
    for j in range(node.n_constant):
        columns[s.constant_features[j]].ranks = NULL  # never read again
    for j in range(s.n_features):
        if columns[j].ranks != NULL:
            take_ranks(columns + j, rows, n, &free)
    if s.labels is not None:
        for j in range(n_outputs):
            labels[j] = <const uint32_t*>take(s.data.labels[j], rows, n, &free)
    if s.data.weights != NULL:
        s.data.weights = <const double*>take(s.data.weights, rows, n, &free)
    if not s.classifies:
        targets = <double*>free
        free += 8 * n * n_outputs
        for j in range(n_outputs):
            for i in range(n):
                targets[i * n_outputs + j] = s.data.targets[rows[i] * n_outputs + j]
        s.data.targets = targets
    s.data.columns, s.data.labels, s.data.n_rows = columns, labels, n
    copy.outer_rows = <uint32_t*>memcpy(free, rows, 4 * n)
    for i in range(n):
        rows[i] = i
    return count_work(s, n * s.n_features)


cdef void leave_copies_before(State s, Py_ssize_t position) noexcept nogil:
    cdef const Copy* copy
    cdef Py_ssize_t i
    while s.n_copies:
        copy = <const Copy*>s.copies[s.n_copies - 1].data
        if copy.end > position:
            return
        for i in range(copy.start, copy.end):
            s.rows[i] = copy.outer_rows[s.rows[i]]
        s.data = copy.outer
        s.n_copies -= 1
