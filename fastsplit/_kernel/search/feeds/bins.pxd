from libc.stdint cimport int32_t, uint8_t, uint32_t

from ...criteria.encoding cimport Item
from ...ranking.feature cimport Feature
from ..feed cimport Feed
from .histogram cimport Histogram

cdef enum:
    MOST_BIN_BITS = 14


cdef class Bins:
    cdef Feed feed
    cdef uint8_t* is_open  # By bin.
    cdef uint32_t* open_rows
    cdef uint8_t* is_in_node  # By row. It is out of date unless `has_marked_node`.
    cdef bint has_marked_node
    cdef Item* sparse_cells  # The histogram of one sparse feature.
    cdef Py_ssize_t n_opened  # The rows fed one by one in this node, over all features.


cdef Item total_of(const Histogram* histogram) noexcept nogil
cdef bint has_open_bin(
    Bins bins, int32_t feature, const Histogram* histogram, double lower_bound
) noexcept nogil
cdef int edge_feed(Bins bins, int32_t feature, const Histogram* histogram) except -1 nogil
cdef int open_bin_feed(
    Bins bins, int32_t feature, const Histogram* histogram, double lower_bound
) except -1 nogil


cdef inline bint is_exact(const Feature* feature, const Histogram* histogram) noexcept nogil:
    """Whether each bin holds a single value."""
    return histogram.shift == 0 and not feature.coarse
