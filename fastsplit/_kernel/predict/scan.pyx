"""Test all rows against the cuts that many reach: in vectors, that beats walking those rows."""
from ..base.types cimport vectorised
from .packed cimport Step, next_step
from .stored cimport value_t


cdef inline void copy_column(
    const value_t* cell, Py_ssize_t stride, Py_ssize_t n, double* values
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        values[i] = (<const value_t*>(<const char*>cell + i * stride))[0]


cdef vectorised scan(
    const Packed* tree, const char* columns, Py_ssize_t stride, Py_ssize_t n, uint32_t* at
) noexcept nogil:
    cdef Py_ssize_t i, k
    cdef uint32_t index, child
    cdef Step step
    cdef const double* values
    for i in range(n):
        at[i] = 1
    for k in range(tree.n_scanned):
        index = tree.scanned[k]
        step = tree.steps[index]
        values = <const double*>(columns + (step.feature >> 2) * stride)
        for i in range(n):
            child = next_step(&step, values[i], -1.0 if step.feature & 1 else 1.0)
            at[i] = child if at[i] == index else at[i]


cdef void scan_top(
    const Packed* tree, const Rows* rows, bint is_float32, Py_ssize_t first_row, Py_ssize_t n,
    Strip* strips, uint32_t* at,
) noexcept nogil:
    """Find the step at which each of the first `n` rows leaves the scanned cuts."""
    cdef Py_ssize_t k, feature
    cdef const char* cell
    if rows.slots != NULL:  # a block of sparse rows is in strips already
        scan(tree, rows.data, rows.column_stride, n, at)
        return
    for k in range(tree.n_scanned):
        feature = tree.steps[tree.scanned[k]].feature >> 2
        if strips[feature].first_row != first_row:
            strips[feature].first_row = first_row
            cell = rows.data + feature * rows.column_stride
            if is_float32:
                copy_column(<const float*>cell, rows.row_stride, n, strips[feature].values)
            else:
                copy_column(<const double*>cell, rows.row_stride, n, strips[feature].values)
    scan(tree, <const char*>strips.values, sizeof(Strip), n, at)
