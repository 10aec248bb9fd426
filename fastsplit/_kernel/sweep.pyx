"""The sweep: move a feed's items from right to left, and score each cut between two ranks.

Every cut that fastsplit returns is chosen here. The rest of the kernel only builds feeds.
"""
from libc.math cimport INFINITY, fabs
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memset

from .common cimport (
    COUNTS, HIGHEST, LOWEST, MEANS, PAIR, POISSON, SHARES, SKLEARN, Item, rank_of, slot_of,
)
from .criteria cimport (
    Counts, GiniCounts, Means, Pair, Shares, Side, add_count, add_means, add_share, count_term,
    counts_merit, counts_t, means_cost, pair_gain, pair_value, shares_cost,
)
from .describe cimport impurity_of
from .judge cimport assess, compare
from .medians cimport (
    Mass, Median, Medians, absolute_error, add_to_median, lay_out_levels, median_value,
)
from .memory cimport reserve
from .state cimport (
    FIND, LIST, LISTING, MEDIAN_ORDER, MEDIAN_TOTALS, RIGHT_SIDES, TARGETS, WEIGHTS, Verdict,
    count_work, uncentred,
)
from .table cimport separable

cdef double[2] ZERO_OR_ONE = [0, 1]

ctypedef fused accumulator_t:
    Pair
    Counts
    GiniCounts
    Shares
    Means
    Medians

ctypedef fused two_pass_t:
    Shares
    Means
    Medians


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
        elif i & 0xFFFF == 0xFFFF:
            count_work(s, 1 << 21)
        if promising and is_cut:
            consider(s, feed, i, missing_left, left[0])
        add(s, left, items, slot_of(key))
        i += 1
    if has_missing and not missing_left:
        consider(s, feed, last, False, left[0])
    return 0


cdef inline void add_implied(State s, const Feed* feed, accumulator_t* left) noexcept nogil:
    """Move the rows that the feed leaves out: they are the node less the rows that it holds."""
    cdef Py_ssize_t i, k, n_outputs = 1 if accumulator_t is GiniCounts else s.n_outputs
    cdef const Item* item
    if accumulator_t is Pair:
        left.weight, left.amount = s.total.weight, s.total.amount
        for i in range(feed.start + feed.n_implied, feed.end):
            left.weight -= feed.items[slot_of(s.keys[i])].weight
            left.amount -= feed.items[slot_of(s.keys[i])].amount
    elif accumulator_t in counts_t:
        left.weight = s.weight
        for i in range(feed.start + feed.n_implied, feed.end):
            item = feed.items + slot_of(s.keys[i]) * n_outputs
            left.weight -= item.weight
            for k in range(n_outputs):
                left.left[item[k].amount] += item.weight
        left.right_terms = 0
        for k in range(s.n_classes):
            left.right_terms += count_term(s, left.left[k])
            left.left[k] = s.class_weights[k] - left.left[k]
            left.left_terms += count_term(s, left.left[k])


cdef inline double scaled_excess(Pair left, Item total) noexcept nogil:
    """The left side's excess times the total weight, precise whichever side is the light one."""
    return (
        <double>left.amount * <double>(total.weight - left.weight)
        - <double>(total.amount - left.amount) * <double>left.weight
    )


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
        if i & 0xFFFF == 0xFFFF:
            count_work(s, 1 << 21)
    return 0


cdef inline int clear(State s, accumulator_t* side) except -1 nogil:
    cdef Py_ssize_t k, i, size = s.class_capacity
    cdef int32_t* heaviest
    cdef Mass* masses
    side.weight = 0
    if accumulator_t is Pair:
        side.amount = 0
    elif accumulator_t in counts_t:
        side.left = s.class_scratch
        side.left_terms, side.right_terms = 0, s.class_terms
        memset(side.left, 0, s.n_classes * sizeof(double))
    elif accumulator_t is Shares:
        side.by_class, side.terms = s.class_scratch, s.class_scratch + s.n_classes
        side.others = side.terms + s.n_classes
        side.other_terms = 0
        memset(side.by_class, 0, (2 * s.n_classes + s.n_outputs) * sizeof(double))
        side.heaviest = heaviest = <int32_t*>(s.class_scratch + 3 * size)
        for k in range(s.n_outputs):
            heaviest[k] = s.output_starts[k]
            for i in range(s.output_starts[k], s.output_starts[k + 1]):
                if s.class_weights[i] > s.class_weights[heaviest[k]]:
                    heaviest[k] = i
    elif accumulator_t is Means:
        side.means = s.class_scratch
        side.cost = 0
        memset(side.means, 0, s.n_outputs * sizeof(double))
    else:
        size = s.n_outputs * (sizeof(Median) + (s.n + s.n // 7 + 16) * sizeof(Mass))
        side.by_output = <Median*>reserve(&s.scratch[<int>MEDIAN_TOTALS], size)
        masses = <Mass*>(side.by_output + s.n_outputs)
        for k in range(s.n_outputs):
            side.by_output[k].targets = <double*>s.scratch[<int>TARGETS].data + k * s.n
            side.by_output[k].place_of_slot = (
                <uint32_t*>s.scratch[<int>MEDIAN_ORDER].data + k * s.n
            )
            size = lay_out_levels(side.by_output + k, s.n, masses)
            memset(masses, 0, size * sizeof(Mass))
            masses += size
    return 0


cdef inline void add(
    State s, accumulator_t* side, const Item* items, Py_ssize_t slot
) noexcept nogil:
    cdef Py_ssize_t k, n_outputs = 1 if accumulator_t is GiniCounts else s.n_outputs
    cdef Py_ssize_t first = slot * n_outputs
    cdef double weight
    if accumulator_t is Pair:
        side.weight += items[slot].weight
        side.amount += items[slot].amount
    elif accumulator_t in counts_t:
        side.weight += items[first].weight
        for k in range(n_outputs):
            add_count(s, side, items + first + k)
    else:
        weight = (<const double*>s.scratch[<int>WEIGHTS].data)[slot]
        if accumulator_t is Means:
            add_means(s, side, <const double*>s.scratch[<int>TARGETS].data + first, weight)
        else:
            side.weight += weight
            for k in range(s.n_outputs):
                if accumulator_t is Shares:
                    add_share(s, side, k, items[first + k].amount, weight)
                else:
                    add_to_median(side.by_output + k, slot, weight)


cdef inline Side summarise(State s, two_pass_t* side, int32_t feature) noexcept nogil:
    cdef Side summary = Side(0, side.weight, 0)
    cdef bint needs_value = s.constrained and s.monotonic[feature] != 0
    cdef Py_ssize_t k
    if two_pass_t is Shares:
        summary.cost = shares_cost(s, side)
        if needs_value:
            summary.value = side.by_class[0] / side.weight
    elif two_pass_t is Means:
        summary.cost = means_cost(s, side)
        if needs_value:
            summary.value = uncentred(side.means[0], s.outputs[0].origin, s.y_scale)
    else:
        for k in range(s.n_outputs):
            summary.cost += absolute_error(side.by_output + k)
        if needs_value:
            summary.value = uncentred(median_value(side.by_output), s.outputs[0].origin, s.y_scale)
    return summary


cdef int consider(
    State s, const Feed* feed, Py_ssize_t i, bint missing_left, accumulator_t side
) except -1 nogil:
    """Score the cut after key `i`, and pass it on if it reaches the floor and is valid."""
    cdef Cut cut
    cdef Side left = Side(0, 0, 0), right = left
    cdef const double* left_counts = NULL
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


cdef inline int offer(
    State s, const Feed* feed, Py_ssize_t i, bint missing_left,
    Cut* cut, const Side* left, const Side* right, const double* left_counts,
) except -1 nogil:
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


cdef bint is_monotonic(State s, double left, double right, int direction) noexcept nogil:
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


cdef void settle(State s, const Cut* cut, const double* left, double left_weight) noexcept nogil:
    """Apply the tie rule to a cut above the floor. Columns come in the order of preference."""
    cdef Verdict verdict
    cdef double two_classes[2]
    cdef int standing = 0, counted
    if s.judged:
        if left == NULL:
            counted = s.index_of_class[s.frame.counted_label]
            two_classes[counted] = cut.left.amount
            two_classes[1 - counted] = cut.left.weight - cut.left.amount
            left = two_classes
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


cdef int list_cut(
    State s, const Cut* cut, Py_ssize_t n_left, const Side* left, const Side* right
) except -1 nogil:
    cdef Listed* listing = <Listed*>reserve(
        &s.scratch[<int>LISTING], (s.n_listed + 1) * sizeof(Listed)
    )
    listing[s.n_listed] = Listed(
        cut.lower, cut.upper,
        cut.missing_left if cut.has_missing else 2 * n_left > s.n,
        n_left,
        impurity_of(s, left.cost, left.weight),
        impurity_of(s, right.cost, right.weight),
        impurity_of(s, left.cost + right.cost, s.weight),
        impurity_of(s, max(cut.gain, 0.0), s.weight),
    )
    s.n_listed += 1
    return 0
