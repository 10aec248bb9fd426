from .feature cimport Feature
from .ranker cimport Ranker, value_t


cdef int rank_by_hashing(
    Ranker ranker, Feature* feature, const value_t* values, Py_ssize_t n, Py_ssize_t most, bint wide
) except -1 nogil
cdef int rank_small_integers(
    Ranker ranker, Feature* feature, const value_t* values, Py_ssize_t n, bint wide
) except -1 nogil
cdef int rank_around_mode(
    Ranker ranker, Feature* feature, const value_t* values, Py_ssize_t n, bint wide
) except -1 nogil
