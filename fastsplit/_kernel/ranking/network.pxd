from libc.stdint cimport uint32_t, uint64_t

from .feature cimport Feature

ctypedef fused float_t:
    float
    double

cdef enum:
    LANES = 32  # This many features are sorted together.
    MOST_NETWORK_ROWS = 1024


cdef void sort_lanes(
    const float_t* values, const Feature* features, Py_ssize_t n_features, Py_ssize_t n,
    uint32_t* words,
) noexcept nogil
cdef bint read_lane(
    Feature* feature, const float_t* values, uint32_t* lane, Py_ssize_t n, uint64_t* keys
) noexcept nogil
