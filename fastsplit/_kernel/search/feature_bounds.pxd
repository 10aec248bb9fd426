from libc.stdint cimport int32_t

from ..base.memory cimport Buffer
from ..criteria.criterion cimport Criterion
from .feed cimport Feed


cdef class FeatureBounds:
    cdef Criterion criterion
    cdef Buffer memory
    cdef int32_t* vectors  # One for each row, by position. After those come `total` and `left`.
    cdef int32_t* total
    cdef int32_t* left
    cdef Py_ssize_t width
    cdef double scale


cdef bint has_feature_bounds(Criterion criterion) noexcept nogil
cdef int load_vectors(FeatureBounds bounds) except -1 nogil
cdef double bound_feed(FeatureBounds bounds, Feed feed) noexcept nogil
