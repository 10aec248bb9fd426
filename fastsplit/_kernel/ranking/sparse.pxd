from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

from ..base.memory cimport Buffer
from .feature cimport Feature

cdef enum:
    MOST_SPARSE_BINS = 256  # For one feature.


cdef class SparseIndex:
    cdef Py_ssize_t n_entries
    cdef int64_t[::1] column_starts, row_starts
    cdef uint64_t[::1] by_column  # Keys of a rank and a row.
    cdef uint64_t[::1] by_row  # Keys of a rank and a feature.
    # The bins of the features' histograms, numbered through. Bin 0 is for the total of all rows.
    cdef Py_ssize_t n_bins  # It is 0 unless every usual rank is the lowest.
    cdef uint32_t[::1] bin_starts
    cdef uint8_t[::1] bin_shifts  # A bin holds 2**shift neighbouring ranks.


cdef SparseIndex rank_sparse_columns(source, Feature* features, Buffer* storage)
cdef SparseIndex index_dummies(Feature* features, Py_ssize_t n_features, Py_ssize_t n_rows)
