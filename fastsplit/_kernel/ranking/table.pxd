from libc.stdint cimport int32_t

from ..base.memory cimport Buffer
from .feature cimport Feature
from .sparse cimport SparseIndex


cdef class Table:
    cdef readonly Py_ssize_t n_rows, n_features
    cdef Feature* features
    cdef SparseIndex sparse  # None if no feature is sparse.
    cdef int32_t* dense_features
    cdef Py_ssize_t n_dense
    cdef Feature* bundles
    cdef object _source
    cdef bint _groups_close
    cdef Buffer _records, _storage
