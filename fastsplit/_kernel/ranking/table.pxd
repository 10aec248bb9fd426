from ..base.memory cimport Buffer
from .feature cimport Feature


cdef class Table:
    cdef readonly Py_ssize_t n_rows, n_features
    cdef Feature* features
    cdef object _source
    cdef Buffer _storage
