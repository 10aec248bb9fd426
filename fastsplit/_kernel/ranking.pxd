from libc.stdint cimport uint32_t, uint64_t

from .memory cimport Buffer
from .table cimport Column


cdef class Ranker:
    cdef object _array
    cdef uint64_t[::1] _view
    cdef uint64_t _few[32]
    cdef uint64_t* packed
    cdef Buffer hashing, transposed
    cdef uint32_t* free  # where the next column's ranks go
    cdef Py_ssize_t stride  # of the values being ranked

    cdef int rank(
        self, Column* columns, Py_ssize_t n_columns, Py_ssize_t n_rows, bint wide, bint coarse
    ) except -1
