"""The sweep: move a feed's items from right to left, and score each split between two ranks."""
from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint64_t

from ..base.keys cimport position_of, rank_of
from ..base.options cimport direction_of
from ..base.threads cimport check_interrupt, count_work
from ..criteria.accumulators cimport (
    Counts, GiniCounts, Means, Medians, Shares, accumulator_t, add, add_only_t, clear, counts_t,
    prefetch_row, summarise,
)
from ..criteria.bounds cimport sums_may_reach
from ..criteria.criterion cimport Criterion, Side, counts_score, sums_gain, sums_value
from ..criteria.dataset cimport POISSON
from ..criteria.encoding cimport COUNTS, MEANS, SHARES, SUMS, Item, less
from ..criteria.impurities cimport scaled_purity
from .node cimport Split
from .selection cimport offer

cdef enum:
    PREFETCH_DISTANCE = 16

# Multiplying by one of these takes the place of a branch that is hard to predict.
cdef double[2] ZERO_OR_ONE = [0, 1]


cdef int sweep(Feed feed, Selection selection) except -1 nogil:
    """Scan with the missing rows on the right, and then, if there are any, on the left."""
    cdef int missing_left, accumulator = feed.criterion.encoding.accumulator
    cdef Py_ssize_t n_outputs = feed.criterion.data.n_outputs
    if feed.values_start == feed.end:
        return 0
    for missing_left in range(1 + (feed.values_start > feed.start)):
        if accumulator == SUMS:
            scan(feed.criterion, feed, selection, missing_left, Item(0, 0))
        elif accumulator == COUNTS and n_outputs == 1 and not feed.criterion.data.logarithmic:
            scan(feed.criterion, feed, selection, missing_left, GiniCounts(0, 0, 0))
        elif accumulator == COUNTS:
            scan(feed.criterion, feed, selection, missing_left, Counts(0, 0, 0))
        elif accumulator == SHARES:
            scan(feed.criterion, feed, selection, missing_left, Shares(0, 0))
        elif accumulator == MEANS:
            scan(feed.criterion, feed, selection, missing_left, Means(0, 0))
        else:
            scan(feed.criterion, feed, selection, missing_left, Medians(0))
    return count_work(feed.criterion.data.threads, 16 + (feed.end - feed.start) * n_outputs)


cdef inline int scan(
    Criterion criterion, Feed feed, Selection selection, bint missing_left, accumulator_t left
) except -1 nogil:
    cdef Py_ssize_t i, last = feed.end - 1
    cdef double mean = criterion.mean
    cdef double total_weight = criterion.total.weight
    cdef bint is_split, may_reach = True
    cdef uint64_t key, previous
    if accumulator_t in add_only_t:
        score_right_sides(criterion, feed, missing_left, left)
    clear(criterion, criterion.stats, &left)
    for i in range(feed.start if missing_left else feed.values_start, feed.values_start + 1):
        add(criterion, &left, position_of(feed.keys[i]))
    key = feed.keys[feed.values_start]
    for i in range(feed.values_start, last):
        previous, key = key, feed.keys[i + 1]
        is_split = rank_of(previous ^ key) != 0
        if accumulator_t is Item:
            may_reach = sums_may_reach(
                left, ZERO_OR_ONE[is_split], mean, total_weight, selection.quick_bound
            )
        elif accumulator_t in counts_t:
            may_reach = counts_may_reach(criterion, left, is_split, selection.lower_bound)
            if i & 0x1FFFFF == 0x1FFFFF:  # Each of these rows may have missed the cache.
                check_interrupt(criterion.data.threads)
        else:
            look_ahead(criterion, &left, i, feed.keys[min(i + PREFETCH_DISTANCE, last)])
        if may_reach and is_split:
            score_split(criterion, feed, selection, i, missing_left, left)
        add(criterion, &left, position_of(key))
    if feed.values_start > feed.start and not missing_left:
        score_split(criterion, feed, selection, last, False, left)  # Missing against the rest.
    return 0


cdef int score_right_sides(
    Criterion criterion, Feed feed, bint missing_left, add_only_t right
) except -1 nogil:
    cdef Py_ssize_t i, start = feed.start
    cdef bint needs_value = direction_of(criterion.data.options, feed.feature) != 0
    clear(criterion, criterion.stats, &right)
    if feed.values_start > start and not missing_left:
        for i in range(start, feed.values_start):
            add(criterion, &right, position_of(feed.keys[i]))
        criterion.right_sides[feed.end - 1 - start] = summarise(
            criterion, criterion.stats, &right, needs_value
        )
    for i in range(feed.end - 1, feed.values_start, -1):
        add(criterion, &right, position_of(feed.keys[i]))
        if rank_of(feed.keys[i - 1]) != rank_of(feed.keys[i]):
            criterion.right_sides[i - 1 - start] = summarise(
                criterion, criterion.stats, &right, needs_value
            )
        look_ahead(criterion, &right, i, feed.keys[max(i - PREFETCH_DISTANCE, start)])
    return 0


cdef inline int look_ahead(
    Criterion criterion, add_only_t* side, Py_ssize_t i, uint64_t key
) except -1 nogil:
    """Prefetch a later key's row. These scans are slow, so also look for Ctrl-C now and then."""
    prefetch_row(criterion, side, position_of(key))
    if i & 0xFFF == 0xFFF:
        count_work(criterion.data.threads, (64 + criterion.data.n_outputs) << 12)
    return 0


cdef inline bint counts_may_reach(
    Criterion criterion, counts_t left, bint is_split, double lower_bound
) noexcept nogil:
    cdef double right_weight = criterion.stats.weight - left.weight
    return counts_t is Counts and criterion.data.logarithmic or (
        scaled_purity(left.weight, right_weight, left.left_terms, left.right_terms)
        * ZERO_OR_ONE[is_split] >= (lower_bound - criterion.base_gain) * left.weight * right_weight
    )


cdef inline double scaled_excess(Item left, Item right) noexcept nogil:
    """The left side's excess times the total weight, precise whichever side is the light one."""
    return <double>left.amount * <double>right.weight - <double>right.amount * <double>left.weight


cdef int score_split(
    Criterion criterion, Feed feed, Selection selection, Py_ssize_t i, bint missing_left,
    accumulator_t side,
) except -1 nogil:
    """Score the split after key `i`, and offer it to the selection if it reaches the bound."""
    cdef Split split
    cdef Side left = Side(0, 0, 0), right = left
    cdef Item rest
    cdef bint needs_value = direction_of(criterion.data.options, feed.feature) != 0
    if accumulator_t is Item:
        split.left, rest = side, less(criterion.total, side)
        if criterion.data.impurity == POISSON and criterion.encoding.centre == 0 and (
            side.amount == 0 or rest.amount == 0
        ):
            return 0
        left.weight, right.weight = side.weight, rest.weight
        split.gain = sums_gain(
            criterion, left.weight, right.weight, scaled_excess(side, rest) / criterion.total.weight
        )
        if needs_value:
            left.value, right.value = sums_value(criterion, side), sums_value(criterion, rest)
        if not criterion.data.whole_weights:
            left.weight /= criterion.encoding.weight_scale
            right.weight /= criterion.encoding.weight_scale
    elif accumulator_t in counts_t:
        left.weight, right.weight = side.weight, criterion.stats.weight - side.weight
        split.left.weight = <int64_t>side.weight
        split.left_terms, split.right_terms = side.left_terms, side.right_terms
        split.gain = (
            counts_score(criterion, side.left_terms, left.weight)
            + counts_score(criterion, side.right_terms, right.weight)
            + criterion.base_gain
        )
    else:
        left = summarise(criterion, criterion.stats, &side, needs_value)
        right = criterion.right_sides[i - feed.start]
        split.gain = criterion.base_gain - (left.cost + right.cost)
    if split.gain >= selection.lower_bound and split.gain > -INFINITY:
        split.missing_left = missing_left
        offer(selection, criterion.data.options, feed, i, &split, &left, &right)
    return 0
