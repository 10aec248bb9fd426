from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t

from ..criteria.stats cimport NodeStats

# Where a node's presorted lists are, so that their ends can tell whether a feature varies.
cdef struct SortedLists:
    const uint64_t* first  # NULL if the node has none.
    Py_ssize_t stride


cdef class Candidates:
    cdef NodeStats stats
    cdef int32_t* features  # The features to search, in the order that wins ties.
    cdef Py_ssize_t n
    cdef int32_t* constants  # A stack of the features found constant in the node or above it.
    cdef Py_ssize_t n_constant
    cdef uint8_t* is_constant
    cdef int32_t* permutation
    cdef uint32_t random_state


cdef void choose_candidates(
    Candidates candidates, Py_ssize_t n_inherited, SortedLists lists, bint checks
) noexcept nogil
