from .column cimport Column
from .ranker cimport Ranker, value_t


cdef int rank_coarsely(
    Ranker ranker, Column* column, const value_t* values, Py_ssize_t n
) except -1 nogil
