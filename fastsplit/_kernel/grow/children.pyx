"""Make the children of a partitioned node, and hand them what saves them work."""
from libc.math cimport INFINITY, isfinite
from libc.stdint cimport int64_t, uint32_t

from ..base.types cimport ABSOLUTE_ERROR, PAIR
from ..criteria.impurities cimport pair_value
from ..search.features cimport searches_all
from ..search.feeds.sorted cimport partition_lists
from ..base.state cimport DESTINATIONS, centred, uncentred, weight_of
from ..search.strategy cimport is_tiny, worth_keeping
from ..search.feeds.histogram cimport pass_on_totals, release_totals


cdef int make_children(
    State s, Node* node, const Cut* cut, Py_ssize_t n_left, Node* left, Node* right
) except -1 nogil:
    cdef Node* smaller = left if 2 * n_left <= s.n else right
    cdef Node* larger = right if 2 * n_left <= s.n else left
    cdef double middle
    inherit(s, node, left)
    inherit(s, node, right)
    left.end = right.start = node.start + n_left
    left.is_left, right.is_left = True, False
    if s.constrained and s.monotonic[cut.feature] != 0:
        middle = cut.middle
        if not s.classifies and s.criterion != ABSOLUTE_ERROR:
            middle = mean_of(s, left) / 2 + mean_of(s, right) / 2
        middle = min(max(middle, node.lowest_value), node.highest_value)
        if s.monotonic[cut.feature] > 0:
            left.highest_value = right.lowest_value = middle
        else:
            left.lowest_value = right.highest_value = middle
    if s.frame.accumulator == PAIR:
        note_totals(s, left, cut.left.weight, cut.left.amount)
        note_totals(s, right, s.total.weight - cut.left.weight, s.total.amount - cut.left.amount)
    if left.depth >= s.max_depth or is_tiny(s, larger.end - larger.start):
        return 0
    if node.presorted:
        partition_lists(s, node, <const uint32_t*>s.scratch[<int>DESTINATIONS].data, n_left)
    elif node.totals != NULL and searches_all(s) and worth_keeping(s, larger):
        pass_on_totals(s, node, smaller, larger)
        if not worth_keeping(s, smaller):
            release_totals(s, smaller)
    return 0


cdef inline void inherit(State s, const Node* node, Node* child) noexcept nogil:
    child[0] = node[0]
    child.depth += 1
    child.totals = NULL
    child.mean_guess = INFINITY
    child.label_weights[0] = child.label_weights[1] = 0
    # Known constants are a stack, which only depth-first growth keeps valid.
    child.n_constant = s.n_constant if s.depth_first else 0


cdef double mean_of(State s, const Node* child) noexcept nogil:
    """From the rows. The last bits of the sweep's mean depend on how the node was searched."""
    cdef double weight = 0, total = 0, centre = s.outputs[0].lowest
    cdef Py_ssize_t i
    for i in range(child.start, child.end):
        weight += weight_of(s, s.rows[i])
        total += weight_of(s, s.rows[i]) * centred(s.data.targets[s.rows[i]], centre, s.y_scale)
    return uncentred(total / weight, centre, s.y_scale)


cdef inline void note_totals(State s, Node* child, int64_t weight, int64_t amount) noexcept nogil:
    cdef int counted
    if s.judged:
        counted = s.index_of_class[s.frame.counted_label]
        child.labels[0], child.labels[1] = s.classes[0], s.classes[1]
        child.label_weights[counted], child.label_weights[1 - counted] = amount, weight - amount
    elif not s.classifies and s.n > 3:
        child.mean_guess = rounded(s, pair_value(s, weight, amount))


cdef inline double rounded(State s, double mean) noexcept nogil:
    """Few bits make sums of whole numbers exact, and hide how the mean was computed."""
    cdef double big = (s.outputs[0].highest - s.outputs[0].lowest) * 2.0 ** 40
    return (mean + big) - big if isfinite(mean + big) else INFINITY
