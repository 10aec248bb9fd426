from libc.stdint cimport uint64_t

from .memory cimport Buffer
from .table cimport Column


cdef class Ranker:
    cdef object _array
    cdef uint64_t[::1] _view
    cdef uint64_t _few[32]
    cdef uint64_t* packed
    cdef Buffer hashing

    cdef int rank(self, Column* column, Py_ssize_t n_rows, bint wide, bint coarse) except -1
