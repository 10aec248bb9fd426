from .feature cimport Feature
from .ranker cimport Ranker


cdef int rank_neighbours(
    Ranker ranker, Feature* features, Py_ssize_t n_features, Py_ssize_t n, bint wide, bint coarse
) except -1 nogil
