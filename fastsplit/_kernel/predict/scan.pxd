from libc.stdint cimport uint32_t

from .packed cimport LANES, Packed
from .stored cimport Rows

# One column of up to LANES rows, copied when a cut first needs it.
cdef struct Strip:
    double values[LANES]
    Py_ssize_t first_row  # -1 until then


cdef void scan_top(
    const Packed* tree, const Rows* rows, bint is_float32, Py_ssize_t first_row, Py_ssize_t n,
    Strip* strips, uint32_t* at,
) noexcept nogil
