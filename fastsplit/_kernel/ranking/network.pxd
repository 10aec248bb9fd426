from .feature cimport Feature
from .ranker cimport Ranker

ctypedef fused float_t:
    float
    double

cdef enum:
    LANES = 32  # This many features are sorted together.
    MOST_NETWORK_ROWS = 1024


cdef int rank_in_lanes(
    Ranker ranker, Feature* features, const float_t* values, Py_ssize_t n_features, Py_ssize_t n
) except -1 nogil
