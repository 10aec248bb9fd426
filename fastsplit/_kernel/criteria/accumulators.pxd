# The few operations by which the sweep drives any accumulator. Branches on its type cost nothing:
# Cython compiles one copy for each.
from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memset

from ..base.types cimport Feed, Item, prefetch, slot_of
from .impurities cimport (
    Counts, GiniCounts, Means, Pair, Shares, Side, add_count, add_means, add_share, count_term,
    counts_t, means_cost, shares_cost,
)
from .medians cimport (
    Mass, Median, Medians, absolute_error, add_to_median, lay_out_levels, median_value,
)
from ..base.memory cimport reserve
from ..base.state cimport MEDIAN_ORDER, MEDIAN_TOTALS, TARGETS, WEIGHTS, State, count_work, uncentred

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


cdef inline int clear(State s, accumulator_t* side) except -1 nogil:
    cdef Py_ssize_t k, i, size = s.class_capacity
    cdef int32_t* heaviest
    cdef Mass* masses
    side.weight = 0
    if accumulator_t is Pair:
        side.amount = 0
    elif accumulator_t in counts_t:
        side.left = <int64_t*>(s.class_scratch + 2 * size)
        side.left_terms, side.right_terms = 0, s.class_terms
        memset(side.left, 0, s.n_classes * sizeof(int64_t))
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
            left.left[k] = <int64_t>s.class_weights[k] - left.left[k]
            left.left_terms += count_term(s, left.left[k])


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


cdef inline int look_ahead(
    State s, two_pass_t* side, const Item* items, Py_ssize_t i, Py_ssize_t slot
) except -1 nogil:
    """These loops are too long for the processor to overlap their cache misses unaided."""
    prefetch(<const double*>s.scratch[<int>WEIGHTS].data + slot)
    if two_pass_t is Shares:
        prefetch(items + slot * s.n_outputs)
    elif two_pass_t is Means:
        prefetch(<const double*>s.scratch[<int>TARGETS].data + slot * s.n_outputs)
    else:
        prefetch(side.by_output.place_of_slot + slot)
    return count_work(s, 1 << 22) if i & 0xFFFF == 0xFFFF else 0
