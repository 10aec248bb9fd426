"""Test all rows against the splits that many reach. With vectors, that is faster than a walk."""
from ..base.platform cimport vectorised
from .packed cimport FLAG_BITS, NEGATED, ROOT, PackedNode, child_for
from .nodes cimport value_t


cdef inline void copy_column(
    const value_t* cell, Py_ssize_t stride, Py_ssize_t n, double* values
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        values[i] = (<const value_t*>(<const char*>cell + i * stride))[0]


cdef vectorised scan(
    const PackedTree* tree, const char* columns, Py_ssize_t stride, Py_ssize_t n, uint32_t* at
) noexcept nogil:
    cdef Py_ssize_t i, k
    cdef uint32_t index, child
    cdef PackedNode node
    cdef const double* values
    for i in range(n):
        at[i] = ROOT
    for k in range(tree.n_scanned):
        index = tree.scanned[k]
        node = tree.nodes[index]
        values = <const double*>(columns + (node.feature >> FLAG_BITS) * stride)
        for i in range(n):
            child = child_for(&node, values[i], -1.0 if node.feature & NEGATED else 1.0)
            at[i] = child if at[i] == index else at[i]


cdef void scan_top(
    const PackedTree* tree, const Rows* rows, bint is_float32, Py_ssize_t first_row, Py_ssize_t n,
    Column* copies, uint32_t* at,
) noexcept nogil:
    """Find the node at which each of the first `n` rows leaves the scanned splits."""
    cdef Py_ssize_t k, feature
    cdef const char* cell
    if rows.columns != NULL:  # the dense copy of sparse rows is stored by feature already
        scan(tree, rows.data, rows.feature_stride, n, at)
        return
    for k in range(tree.n_scanned):
        feature = tree.nodes[tree.scanned[k]].feature >> FLAG_BITS
        if copies[feature].first_row != first_row:
            copies[feature].first_row = first_row
            cell = rows.data + feature * rows.feature_stride
            if is_float32:
                copy_column(<const float*>cell, rows.row_stride, n, copies[feature].values)
            else:
                copy_column(<const double*>cell, rows.row_stride, n, copies[feature].values)
    scan(tree, <const char*>copies.values, sizeof(Column), n, at)
