from .column cimport Column
from ..base.memory cimport Buffer


cdef class Table:
    cdef readonly Py_ssize_t n_rows, n_columns
    cdef public object memo
    cdef Column* columns
    cdef object _source
    cdef Buffer _storage
