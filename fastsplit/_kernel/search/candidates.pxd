from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t

from ..base.options cimport HIGHEST, LOWEST, SKLEARN, TieRule
from ..base.random cimport scramble
from ..criteria.stats cimport NodeStats
from .entries cimport Entries
from .node cimport Node
from .thresholds cimport Threshold

# Where a node's presorted lists are, so that their ends can tell whether a feature varies.
cdef struct SortedLists:
    const uint64_t* first  # NULL if the node has none.
    Py_ssize_t stride


cdef class Candidates:
    cdef NodeStats stats
    cdef Entries entries
    # The features to search. The first `n_plain` are dense and numeric, and share the node's feed.
    # Sparse and categorical features come after them, and have feeds of their own.
    cdef int32_t* features
    cdef Py_ssize_t n, n_plain
    cdef int32_t* others  # Those last features wait here until `n_plain` is known.
    cdef int32_t* constants  # A stack of the features found constant in the node or above it.
    cdef Py_ssize_t n_constant
    cdef uint8_t* is_constant
    cdef Threshold* thresholds  # By feature, for the random splitter.

    cdef TieRule tie_rule
    cdef int32_t* permutation
    cdef uint32_t* draw_order  # By feature: the number of candidates that were drawn before it.
    cdef uint32_t random_state, node_hash


cdef int choose_candidates(
    Candidates candidates, const Node* node, SortedLists lists, bint checks
) except -1 nogil


cdef inline uint32_t precedence(Candidates candidates, int32_t feature) noexcept nogil:
    """Of features whose splits tie, the one with the lowest precedence wins."""
    if candidates.tie_rule == SKLEARN:
        return candidates.draw_order[feature]
    if candidates.tie_rule == LOWEST or candidates.tie_rule == HIGHEST:
        return feature if candidates.tie_rule == LOWEST else ~feature
    return scramble(candidates.node_hash + feature)


cdef inline bint are_in_precedence(Candidates candidates) noexcept nogil:
    if candidates.tie_rule == SKLEARN:
        return candidates.n_plain == candidates.n or candidates.n_plain == 0
    return (
        candidates.tie_rule == LOWEST and candidates.n_plain == candidates.n
        and not candidates.stats.data.options.draws_features
    )
