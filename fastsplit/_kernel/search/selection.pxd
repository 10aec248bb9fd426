# The best split so far, and what becomes of each split that reaches the lower bound.
from libc.math cimport INFINITY, fabs
from libc.stdint cimport uint8_t, uint32_t

from ..base.keys cimport rank_of
from ..base.options cimport SKLEARN, Options, direction_of
from ..criteria.criterion cimport Criterion, Side
from ..criteria.exact cimport ExactScore
from ..criteria.stats cimport NodeStats, impurity_of
from ..ranking.feature cimport separable
from .candidates cimport Candidates
from .feed cimport Feed, rows_before
from .node cimport Split, sends_missing_left

cdef enum Mode:
    FIND_BEST  # Keep each feature's best split, and raise the lower bound.
    BREAK_TIE  # Apply the tie rule to the splits above a fixed lower bound.
    LIST_ALL  # Write down every valid split.

# Where LIST_ALL writes. Each array has room for every split.
cdef struct Listing:
    Py_ssize_t n
    uint32_t* lower
    uint32_t* upper
    uint8_t* missing_left
    Py_ssize_t* n_left
    double* impurity_left
    double* impurity_right
    double* impurity
    double* gain


cdef class Selection:
    cdef Criterion criterion
    cdef Candidates candidates
    cdef Mode mode
    cdef Split* best  # Of the feature that is being swept, or in BREAK_TIE of the node.
    cdef double best_gain  # Over all features.
    cdef double lower_bound  # A split that gains less can neither win nor tie.
    cdef double quick_bound  # The same, in the form of `sums_may_reach` in bounds.pxd.
    cdef ExactScore best_score
    cdef double* side_counts
    cdef Listing listing


cdef int break_tie(Selection selection, const Split* split) except -1 nogil
cdef bint can_score_exactly(Criterion criterion) noexcept nogil


cdef inline void set_lower_bound(Selection selection, double bound) noexcept nogil:
    selection.lower_bound, selection.quick_bound = bound, 0
    if bound > selection.criterion.quick_noise:
        selection.quick_bound = bound * selection.criterion.quick_factor


cdef inline void note_gain(Selection selection, double gain) noexcept nogil:
    """Some valid split is known to gain at least this much."""
    if gain > selection.best_gain:
        selection.best_gain = gain
        set_lower_bound(selection, gain - selection.criterion.margin)


cdef inline void start_selection(Selection selection, Mode mode) noexcept nogil:
    selection.mode, selection.quick_bound = mode, 0
    selection.best_gain = selection.lower_bound = -INFINITY


cdef inline int offer(
    Selection selection, Options options, Feed feed, Py_ssize_t i, Split* split,
    const Side* left, const Side* right,
) except -1 nogil:
    """Select among the splits that the limits and constraints allow. This one follows key `i`."""
    cdef Py_ssize_t n_left = 0
    cdef int direction = direction_of(options, feed.feature)
    split.feature, split.has_missing = feed.feature, feed.values_start > feed.start
    split.lower = rank_of(feed.keys[i])
    split.upper = rank_of(feed.keys[min(i + 1, feed.end - 1)])
    if options.min_samples_leaf > 1 or selection.mode == LIST_ALL:
        n_left = rows_before(feed, i + 1)
        if not split.missing_left:
            n_left -= rows_before(feed, feed.values_start)
        if min(n_left, selection.criterion.stats.n_rows - n_left) < options.min_samples_leaf:
            return 0
    if min(left.weight, right.weight) < options.min_weight_leaf:
        return 0
    if feed.has_true_ranks and split.lower != split.upper and not separable(
        selection.criterion.data.features + feed.feature, split.lower, split.upper
    ):
        return 0
    if direction != 0:
        if not is_monotonic(selection.criterion, left.value, right.value, direction):
            return 0
        split.middle = left.value / 2 + right.value / 2
    if selection.mode == FIND_BEST:
        keep_if_best(selection, split)
    elif selection.mode == LIST_ALL:
        list_split(&selection.listing, selection.criterion.stats, split, n_left, left, right)
    else:
        break_tie(selection, split)
    return 0


cdef inline bint is_monotonic(
    Criterion criterion, double left, double right, int direction
) noexcept nogil:
    """Allow for the rounding of the values. That is safe, as they are clipped when written."""
    cdef double rounding = 2.0 ** -44
    if not criterion.data.classifies:
        rounding = (
            rounding * criterion.stats.outputs[0].highest
            - rounding * criterion.stats.outputs[0].lowest + 2.0 ** -52 * fabs(left)
        )
    elif criterion.has_exact_counts and criterion.data.options.tie_rule == SKLEARN:
        rounding = 0
    return (
        min(left, right) >= criterion.stats.lowest_value - rounding
        and max(left, right) <= criterion.stats.highest_value + rounding
        and (left - right) * direction <= rounding
    )


cdef inline void keep_if_best(Selection selection, Split* split) noexcept nogil:
    if split.gain > selection.best.gain:
        split.is_contested = selection.best.gain >= split.gain - selection.criterion.margin
        selection.best[0] = split[0]
        note_gain(selection, split.gain)
    else:
        selection.best.is_contested = True


cdef inline void list_split(
    Listing* listing, NodeStats stats, const Split* split, Py_ssize_t n_left,
    const Side* left, const Side* right,
) noexcept nogil:
    cdef Py_ssize_t i = listing.n
    listing.lower[i], listing.upper[i], listing.n_left[i] = split.lower, split.upper, n_left
    listing.missing_left[i] = sends_missing_left(split, n_left, stats.n_rows)
    listing.impurity_left[i] = impurity_of(stats, left.cost, left.weight)
    listing.impurity_right[i] = impurity_of(stats, right.cost, right.weight)
    listing.impurity[i] = impurity_of(stats, left.cost + right.cost, stats.weight)
    listing.gain[i] = impurity_of(stats, max(split.gain, 0.0), stats.weight)
    listing.n += 1
