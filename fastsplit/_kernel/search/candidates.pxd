from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t

from ..base.options cimport HIGHEST, LOWEST, SKLEARN, TieRule
from ..base.random cimport next_random, scramble
from ..criteria.stats cimport NodeStats
from .entries cimport Entries
from .node cimport Node
from .thresholds cimport Threshold

cdef enum:
    PICKS_AT_ONCE = 64

# Where a node's presorted lists are, so that their ends can tell whether a feature varies.
cdef struct SortedLists:
    const uint64_t* first  # NULL if the node has none.
    Py_ssize_t stride

# Look at a drawn feature, and return whether it varies. `state` is that of the random numbers.
ctypedef bint (*Visit)(void* context, int32_t feature, uint32_t* state) noexcept nogil


cdef class Candidates:
    cdef NodeStats stats
    cdef Entries entries
    cdef SortedLists lists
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
    Candidates candidates, const Node* node, SortedLists lists, bint checks, bint lists_sparse
) except -1 nogil


cdef inline uint32_t precedence(Candidates candidates, int32_t feature) noexcept nogil:
    """Of features whose splits tie, the one with the lowest precedence wins."""
    if candidates.tie_rule == SKLEARN:
        return candidates.draw_order[feature]
    if candidates.tie_rule == LOWEST or candidates.tie_rule == HIGHEST:
        return feature if candidates.tie_rule == LOWEST else ~feature
    return scramble(candidates.node_hash + feature)


cdef inline uint64_t tie_order(
    Candidates candidates, int32_t feature, uint32_t place, bint missing_left
) noexcept nogil:
    """Of tied splits the lowest wins. `place` is any number that ascends with the threshold."""
    if candidates.tie_rule == LOWEST:
        place = 2 * place + missing_left
    elif candidates.tie_rule == HIGHEST:
        place = ~(2 * place + missing_left)
    else:  # scikit-learn tries all splits with the missing values on the right first.
        place |= <uint32_t>missing_left << 31
    return <uint64_t>precedence(candidates, feature) << 32 | place


cdef inline uint32_t threshold_seed(Candidates candidates, int32_t feature) noexcept nogil:
    """Without draws of features, a random threshold depends only on its node and its feature."""
    return scramble(~candidates.node_hash + feature) or 1


cdef inline void swap(int32_t* features, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
    features[i], features[j] = features[j], features[i]


cdef inline void draw(
    Candidates candidates, Py_ssize_t n_inherited, Visit visit, void* context
) noexcept nogil:
    """Make scikit-learn's draws. The permutation carries over from node to node, in four parts:

    inherited constants | new constants | not drawn | candidates

    Each draw shrinks the range of the next by one, whatever it finds, so draws are made in batches.
    """
    cdef int32_t* order = candidates.permutation
    cdef int32_t picks[<int>PICKS_AT_ONCE]
    cdef uint32_t states[<int>PICKS_AT_ONCE]
    cdef int32_t i, n_picks, pick, feature, n_features = candidates.stats.data.n_features
    cdef int32_t end, n_varying = 0, n_constant = n_inherited, n_undrawn = n_features
    cdef int32_t n_known = n_inherited  # The inherited constants that are yet to be drawn.
    cdef int32_t n_unneeded = max(n_features - candidates.stats.data.options.max_features, 0)
    cdef uint32_t state = candidates.random_state or 1
    cdef bint is_extra
    while n_undrawn > n_known and (n_undrawn > n_unneeded or n_varying == 0):
        # Past max_features, drawing goes on until a feature varies.
        is_extra, n_picks = n_undrawn <= n_unneeded, 0
        end = max(n_undrawn - PICKS_AT_ONCE, 0 if is_extra else n_unneeded)
        # Drawing an inherited constant only uses up a draw, so no branch is needed to skip it.
        while n_undrawn > max(n_known, end):
            pick = <int32_t>(next_random(&state) % <uint32_t>n_undrawn) - n_known
            picks[n_picks], states[n_picks] = pick, state
            n_picks, n_known = n_picks + (pick >= 0), n_known - (pick < 0)
            n_undrawn -= 1
            if candidates.thresholds != NULL and n_picks:
                break  # A threshold is drawn right after its feature.
        for i in range(n_picks):
            pick = n_constant + picks[i]
            feature = order[pick]
            if not visit(context, feature, states + i):
                candidates.constants[n_constant] = feature
                swap(order, pick, n_constant)
                n_constant += 1
                continue
            candidates.draw_order[feature] = n_varying
            n_varying += 1
            swap(order, pick, n_features - n_varying)
            if is_extra or candidates.thresholds != NULL:
                state = states[i]
                break
    candidates.n_constant, candidates.random_state = n_constant, state
