# What becomes of a cut that the sweep found at or above the floor.
from libc.math cimport INFINITY, fabs
from libc.stdint cimport int64_t

from ..ranking.column cimport separable
from ..base.types cimport HIGHEST, LOWEST, SKLEARN, Cut, Feed, rank_of
from ..criteria.impurities cimport Side
from ..criteria.node cimport impurity_of
from ..criteria.exact cimport assess, compare
from ..base.state cimport FIND, LIST, Listing, State, Verdict


cdef inline void set_floor(State s, double floor) noexcept nogil:
    s.floor = floor
    s.pair_floor = floor * s.pair_factor if floor > s.pair_noise else 0


cdef inline int offer(
    State s, const Feed* feed, Py_ssize_t i, bint missing_left,
    Cut* cut, const Side* left, const Side* right, const int64_t* left_counts,
) except -1 nogil:
    """Pass on the cut after key `i` if the limits and constraints allow it."""
    cdef Py_ssize_t n_left = 0
    cut.feature = feed.feature
    cut.lower = rank_of(s.keys[i])
    cut.upper = rank_of(s.keys[min(i + 1, feed.end - 1)])
    cut.has_missing = feed.values_start > feed.start
    cut.missing_left = missing_left
    if s.min_leaf > 1 or s.mode == LIST:
        n_left = rows_before(feed, i + 1)
        if not missing_left:
            n_left -= rows_before(feed, feed.values_start)
        if min(n_left, s.n - n_left) < s.min_leaf:
            return 0
    if min(left.weight, right.weight) < s.min_leaf_weight:
        return 0
    if feed.true_ranks and cut.lower != cut.upper:
        if not separable(s.data.columns + feed.feature, cut.lower, cut.upper):
            return 0
    if s.constrained and s.monotonic[feed.feature] != 0:
        if not is_monotonic(s, left.value, right.value, s.monotonic[feed.feature]):
            return 0
        cut.middle = left.value / 2 + right.value / 2
    if s.mode == FIND:
        keep_if_best(s, cut)
    elif s.mode == LIST:
        list_cut(s, cut, n_left, left, right)
    else:
        settle(s, cut, left_counts, left.weight)
    return 0


cdef inline Py_ssize_t rows_before(const Feed* feed, Py_ssize_t i) noexcept nogil:
    return i - feed.start if feed.n_rows == NULL else feed.n_rows[i - feed.start]


cdef inline bint is_monotonic(State s, double left, double right, int direction) noexcept nogil:
    # Leniency is safe: values are clipped to their bounds when they are written.
    cdef double rounding = 0 if s.judged and s.tie_rule == SKLEARN else (
        2.0 ** -44 if s.classifies
        else 2.0 ** -44 * s.outputs[0].highest - 2.0 ** -44 * s.outputs[0].lowest
        + 2.0 ** -52 * fabs(left)
    )
    return (
        min(left, right) >= s.lowest_value - rounding
        and max(left, right) <= s.highest_value + rounding
        and (left - right) * direction <= rounding
    )


cdef inline void keep_if_best(State s, Cut* cut) noexcept nogil:
    if cut.gain > s.cut.gain:
        cut.contested = s.cut.gain >= cut.gain - s.slack
        s.cut[0] = cut[0]
        if cut.gain > s.best_gain:
            s.best_gain = cut.gain
            set_floor(s, cut.gain - s.slack)
    else:
        s.cut.contested = True


cdef inline void settle(
    State s, const Cut* cut, const int64_t* left_counts, double left_weight
) noexcept nogil:
    """Apply the tie rule to a cut above the floor. Columns come in the order of preference."""
    cdef Verdict verdict
    cdef double* left = s.class_scratch
    cdef Py_ssize_t k
    cdef int standing = 0, counted
    if s.judged:
        if left_counts == NULL:
            counted = s.index_of_class[s.frame.counted_label]
            left[counted] = cut.left.amount
            left[1 - counted] = cut.left.weight - cut.left.amount
        else:
            for k in range(s.n_classes):
                left[k] = left_counts[k]
        assess(s, left, left_weight, &verdict)
    if s.cut.gain > -INFINITY:
        if s.judged:
            standing = compare(s, &verdict, &s.verdict)
        if standing == 0 and cut.feature == s.cut.feature:
            # Missing-right cuts all come first, each scan in ascending order.
            standing = (
                s.tie_rule == LOWEST and cut.lower < s.cut.lower
                or s.tie_rule == HIGHEST and cut.lower >= s.cut.lower
            )
        if standing <= 0:
            return
    s.cut[0] = cut[0]
    if s.judged:
        s.verdict = verdict


cdef inline void list_cut(
    State s, const Cut* cut, Py_ssize_t n_left, const Side* left, const Side* right
) noexcept nogil:
    cdef Listing* listing = &s.listing
    cdef Py_ssize_t i = listing.n
    listing.lower[i], listing.upper[i], listing.n_left[i] = cut.lower, cut.upper, n_left
    listing.missing_left[i] = cut.missing_left if cut.has_missing else 2 * n_left > s.n
    listing.impurity_left[i] = impurity_of(s, left.cost, left.weight)
    listing.impurity_right[i] = impurity_of(s, right.cost, right.weight)
    listing.impurity[i] = impurity_of(s, left.cost + right.cost, s.weight)
    listing.gain[i] = impurity_of(s, max(cut.gain, 0.0), s.weight)
    listing.n += 1
