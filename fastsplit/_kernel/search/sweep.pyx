"""The sweep: move a feed's items from right to left, and score each cut between two ranks.

Every cut that fastsplit returns is chosen here. The rest of the kernel only builds feeds.
"""
from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint64_t

from ..criteria.accumulators cimport accumulator_t, add, add_implied, clear, look_ahead, summarise, two_pass_t
from .selection cimport offer
from ..base.types cimport COUNTS, MEANS, PAIR, POISSON, SHARES, Cut, Item, rank_of, slot_of
from ..criteria.impurities cimport (
    Counts, GiniCounts, Means, Pair, Shares, Side, counts_merit, counts_t, pair_gain, pair_value,
)
from ..criteria.medians cimport Medians
from ..base.memory cimport reserve
from ..base.state cimport RIGHT_SIDES, count_work

cdef enum:
    AHEAD = 16

cdef double[2] ZERO_OR_ONE = [0, 1]


cdef int sweep(State s, const Feed* feed) except -1 nogil:
    cdef Pair pair
    cdef Counts counts
    cdef GiniCounts gini_counts
    cdef Shares shares
    cdef Means means
    cdef Medians medians
    cdef int missing_left
    if feed.values_start == feed.end:
        return 0
    for missing_left in range(1 + (feed.values_start > feed.start)):
        if s.frame.accumulator == PAIR:
            scan(s, s.keys, feed, missing_left, &pair)
        elif s.frame.accumulator == COUNTS and s.n_outputs == 1 and not s.logarithmic:
            scan(s, s.keys, feed, missing_left, &gini_counts)
        elif s.frame.accumulator == COUNTS:
            scan(s, s.keys, feed, missing_left, &counts)
        elif s.frame.accumulator == SHARES:
            scan(s, s.keys, feed, missing_left, &shares)
        elif s.frame.accumulator == MEANS:
            scan(s, s.keys, feed, missing_left, &means)
        else:
            scan(s, s.keys, feed, missing_left, &medians)
    return count_work(s, 16 + (feed.end - feed.start) * s.n_outputs)


cdef inline int scan(
    State s, const uint64_t[::1] keys, const Feed* feed, bint missing_left, accumulator_t* left
) except -1 nogil:
    cdef const Item* items = feed.items
    cdef Py_ssize_t i, last = feed.end - 1
    cdef double mean = s.mean, total_weight = s.total.weight * (1 - 2.0 ** -36)
    cdef bint is_cut, promising = True, has_missing = feed.values_start > feed.start
    cdef uint64_t key, previous
    if accumulator_t in two_pass_t:
        score_right_sides(s, feed, missing_left, left)
    clear(s, left)
    if feed.n_implied and (missing_left or not has_missing):
        add_implied(s, feed, left)
    elif missing_left:
        for i in range(feed.start, feed.values_start):
            add(s, left, items, slot_of(keys[i]))
    if feed.n_implied and not has_missing:
        i = feed.start + feed.n_implied - 1
    else:
        i = feed.values_start
        add(s, left, items, slot_of(keys[i]))
    key = keys[i]
    while i < last:
        previous, key = key, keys[i + 1]
        is_cut = rank_of(previous ^ key) != 0
        if accumulator_t is Pair:
            promising = pair_may_reach(left[0], is_cut, mean, total_weight, s.pair_floor)
        elif accumulator_t in counts_t:
            promising = counts_may_reach(s, left, is_cut)
        else:
            look_ahead(s, left, items, i, slot_of(keys[min(i + AHEAD, last)]))
        if promising and is_cut:
            consider(s, feed, i, missing_left, left[0])
        add(s, left, items, slot_of(key))
        i += 1
    if has_missing and not missing_left:
        consider(s, feed, last, False, left[0])
    return 0


cdef int score_right_sides(
    State s, const Feed* feed, bint missing_left, two_pass_t* right
) except -1 nogil:
    cdef Py_ssize_t i, start = feed.start
    cdef Side* sides = <Side*>reserve(&s.scratch[<int>RIGHT_SIDES], s.n * sizeof(Side))
    clear(s, right)
    if feed.values_start > start and not missing_left:
        for i in range(start, feed.values_start):
            add(s, right, feed.items, slot_of(s.keys[i]))
        sides[feed.end - 1 - start] = summarise(s, right, feed.feature)
    for i in range(feed.end - 1, feed.values_start, -1):
        add(s, right, feed.items, slot_of(s.keys[i]))
        if rank_of(s.keys[i - 1]) != rank_of(s.keys[i]):
            sides[i - 1 - start] = summarise(s, right, feed.feature)
        look_ahead(s, right, feed.items, i, slot_of(s.keys[max(i - AHEAD, start)]))
    return 0


cdef inline bint pair_may_reach(
    Pair left, bint is_cut, double mean, double total_weight, double pair_floor
) noexcept nogil:
    """A quick test with no division, and no branch on `is_cut`, which is hard to predict.

    It never rejects a cut that reaches the floor: `total_weight` and the floor are a little low,
    and a floor under the noise of `excess` is zero.
    """
    cdef double weight = left.weight, excess = (left.amount - mean * weight) * ZERO_OR_ONE[is_cut]
    return excess * excess >= pair_floor * weight * (total_weight - weight)


cdef inline bint counts_may_reach(State s, counts_t* left, bint is_cut) noexcept nogil:
    cdef double right_weight = s.weight - left.weight
    return counts_t is Counts and s.logarithmic or (
        (left.left_terms * right_weight + left.right_terms * left.weight) * ZERO_OR_ONE[is_cut]
        >= (s.floor - s.base_gain) * left.weight * right_weight
    )


cdef inline double scaled_excess(Pair left, Item total) noexcept nogil:
    """The left side's excess times the total weight, precise whichever side is the light one."""
    return (
        <double>left.amount * <double>(total.weight - left.weight)
        - <double>(total.amount - left.amount) * <double>left.weight
    )


cdef int consider(
    State s, const Feed* feed, Py_ssize_t i, bint missing_left, accumulator_t side
) except -1 nogil:
    """Score the cut after key `i`, and pass it on if it reaches the floor and is valid."""
    cdef Cut cut
    cdef Side left = Side(0, 0, 0), right = left
    cdef const int64_t* left_counts = NULL
    cdef int64_t right_amount
    if accumulator_t is Pair:
        right_amount = s.total.amount - side.amount
        if s.criterion == POISSON and s.frame.centre == 0 and (
            side.amount == 0 or right_amount == 0
        ):
            return 0
        left.weight, right.weight = side.weight, s.total.weight - side.weight
        cut.gain = pair_gain(
            s, left.weight, right.weight, scaled_excess(side, s.total) / s.total.weight
        )
        cut.left = Item(side.weight, side.amount)
        if s.constrained:
            left.value = pair_value(s, side.weight, side.amount)
            right.value = pair_value(s, s.total.weight - side.weight, right_amount)
        if not s.whole_weights:
            left.weight /= s.frame.weight_scale
            right.weight /= s.frame.weight_scale
    elif accumulator_t in counts_t:
        left.weight, right.weight = side.weight, s.weight - side.weight
        cut.gain = (
            counts_merit(s, side.left_terms, left.weight)
            + counts_merit(s, side.right_terms, right.weight)
            + s.base_gain
        )
        left_counts = side.left
    else:
        left = summarise(s, &side, feed.feature)
        right = (<const Side*>s.scratch[<int>RIGHT_SIDES].data)[i - feed.start]
        cut.gain = s.base_gain - (left.cost + right.cost)
    if cut.gain >= s.floor and cut.gain > -INFINITY:
        return offer(s, feed, i, missing_left, &cut, &left, &right, left_counts)
    return 0
