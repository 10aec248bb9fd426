from libc.stdint cimport uint32_t

from .packed cimport BATCH, PackedTree
from .nodes cimport Rows

# One feature's values in a batch of rows. They are copied when a split first needs them.
cdef struct Column:
    double values[BATCH]
    Py_ssize_t first_row  # of that batch, or -1 before the first copy


cdef void scan_top(
    const PackedTree* tree, const Rows* rows, bint is_float32, Py_ssize_t first_row, Py_ssize_t n,
    Column* copies, uint32_t* at,
) noexcept nogil
