from libc.stdint cimport int64_t, uint64_t

from ..base.memory cimport Buffer
from .feature cimport Feature


cdef class SparseIndex:
    cdef Py_ssize_t n_entries
    cdef int64_t[::1] column_starts, row_starts
    cdef uint64_t[::1] by_column  # Keys of a rank and a row.
    cdef uint64_t[::1] by_row  # Keys of a rank and a feature.


cdef SparseIndex rank_sparse_columns(source, Feature* features, Buffer* storage)
cdef SparseIndex index_dummies(Feature* features, Py_ssize_t n_features, Py_ssize_t n_rows)
