from libc.stdint cimport uint32_t

from .stats cimport Inherited, NodeStats


cdef int describe(
    NodeStats stats, const uint32_t* rows, Py_ssize_t n_rows, const Inherited* inherited
) except -1 nogil
cdef void write_value(NodeStats stats, double* value) noexcept nogil
