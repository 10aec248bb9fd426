from .column cimport Column
from .ranker cimport Ranker


cdef int rank_neighbours(
    Ranker ranker, Column* columns, Py_ssize_t n_columns, Py_ssize_t n, bint wide, bint coarse
) except -1 nogil
