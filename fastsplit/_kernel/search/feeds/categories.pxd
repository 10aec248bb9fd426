from libc.stdint cimport int32_t, int64_t, uint32_t

from ...base.memory cimport Buffer
from ...criteria.encoding cimport Item
from ...criteria.stats cimport NodeStats
from ..feed cimport Feed
from ..node cimport Split

cdef struct Category:
    double weight
    double mean
    Item total
    int64_t n_rows
    uint32_t place  # Its place in the order of the means, from 1. Missing values have place 0.


cdef class Categories:
    cdef Feed feed
    cdef NodeStats stats
    cdef Category* by_rank
    cdef Category** present  # Those that the node holds, in the order of their means.
    cdef Py_ssize_t n_present
    # node << 32 | code, for each category that does not go where missing values go.
    cdef Buffer keys
    cdef Buffer exceptions
    cdef Py_ssize_t n_exceptions


cdef int order_categories(Categories categories, int32_t feature) except -1 nogil
cdef int category_feed(Categories categories, int32_t feature) except -1 nogil
cdef int list_exceptions(
    Categories categories, const Split* split, Py_ssize_t node_id
) except -1 nogil
