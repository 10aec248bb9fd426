# Find the open bins of a histogram: those whose upper bound reaches the lower bound. No split
# inside any other bin can win or tie.
from libc.math cimport fabs
from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memset

from ...criteria.bounds cimport SLACK_BITS, SURE_BITS, gain_bound, largest_excess
from ...criteria.criterion cimport Criterion
from ...criteria.dataset cimport ENTROPY
from ...criteria.encoding cimport SUMS, Item
from ...criteria.stats cimport NodeStats
from .histogram cimport MOST_CHANNELS, Histogram

# One target's mean, and how far its values can lie above and below that.
cdef struct Target:
    double mean
    double reach_up
    double reach_down


cdef inline bint mark_open_bins(
    Criterion criterion, const Histogram* histogram, bint has_missing, double lower_bound,
    uint8_t* is_open,
) noexcept nogil:
    """Return whether any bin is open. Bin 0 never is. With `is_open` NULL, stop at the first."""
    cdef int64_t missing = 0
    cdef int found = 0, first_goes_left
    cdef Py_ssize_t k
    lower_bound = max(lower_bound, 0.0) * (1 - 2.0 ** -SLACK_BITS)
    if is_open != NULL:
        memset(is_open, 0, histogram.n_bins)
    for k in range(histogram.n_cells):
        missing += has_missing * histogram.cells[k].weight
    for first_goes_left in range(missing == 0, 2):
        if criterion.encoding.accumulator == SUMS:
            found |= mark_sums(criterion, histogram, first_goes_left, lower_bound, is_open)
        else:
            found |= mark_counts(criterion.stats, histogram, first_goes_left, lower_bound, is_open)
    return found


cdef inline double target_bound(
    bint logarithmic, Target target, double left, double right, double high, double low
) noexcept nogil:
    """Bound one target's gain, for splits whose excess lies between -low and high."""
    cdef double bound = 0, up = 1 / target.reach_up, down = 1 / target.reach_down
    if high > 0:
        bound = gain_bound(logarithmic, target.mean, high, left, right, up, down)
    if low > 0:
        bound = max(bound, gain_bound(logarithmic, target.mean, -low, left, right, down, up))
    return bound


cdef inline bint mark_sums(
    Criterion criterion, const Histogram* histogram, bint first_goes_left, double lower_bound,
    uint8_t* is_open,
) noexcept nogil:
    cdef const Item* cells = histogram.cells
    cdef Item total = criterion.total
    cdef int64_t weight = 0, amount = 0, inside
    cdef double mean = criterion.mean, quick_bound = lower_bound * criterion.quick_factor
    cdef Target target = Target(
        criterion.mean_origin + mean, criterion.reach_up, criterion.reach_down
    )
    cdef Target other_class = Target(target.reach_up, target.reach_down, target.reach_up)
    cdef double per_amount = target.reach_up / (target.reach_up + mean) if mean > 0 else 1
    cdef double per_weight = max(-mean, 0.0), rounding = fabs(<double>total.amount)
    rounding *= 2.0 ** -SURE_BITS
    cdef double excess, next_excess, high, low, bound, left, right, next_left, next_right
    cdef Py_ssize_t b, n_cells = histogram.n_cells
    cdef bint found = False
    rounding += 0 if criterion.has_exact_counts else 4.0 * criterion.stats.n_rows
    if first_goes_left:
        weight, amount = cells[0].weight + cells[1].weight, cells[0].amount + cells[1].amount
    next_left, next_right = weight, total.weight - weight
    next_excess = amount - mean * next_left
    for b in range(1, histogram.n_bins):
        cells += n_cells
        left, right, excess = next_left, next_right, next_excess
        inside = cells[0].weight + cells[1].weight
        weight += inside
        amount += cells[0].amount + cells[1].amount
        next_left, next_right = weight, total.weight - weight
        next_excess = amount - mean * next_left
        high = largest_excess[double](rounding, cells[1].amount, inside, per_amount, per_weight)
        high, low = high + excess, high - next_excess
        # The sweep's quick test rules out most bins without a division.
        bound = max(high, low)
        if (bound * bound >= quick_bound * min(left * right, next_left * next_right)) & (
            inside > 0
        ):
            bound = target_bound(criterion.data.logarithmic, target, left, next_right, high, low)
            if criterion.data.impurity == ENTROPY:
                bound += target_bound(True, other_class, left, next_right, low, high)
            if not bound < lower_bound:
                if is_open == NULL:
                    return True
                is_open[b] = found = True
    return found


cdef inline bint mark_counts(
    NodeStats stats, const Histogram* histogram, bint first_goes_left, double lower_bound,
    uint8_t* is_open,
) noexcept nogil:
    """Each class is a 0/1 target of its own, and their gains add up."""
    cdef double means[MOST_CHANNELS]
    cdef double factors[MOST_CHANNELS]  # A class's gain is at most its squared gain times this.
    cdef double before[MOST_CHANNELS]
    cdef double highs[MOST_CHANNELS]
    cdef double lows[MOST_CHANNELS]
    cdef const Item* cells = histogram.cells
    cdef Py_ssize_t b, k, n = stats.n_classes
    cdef double left = 0, next_left, squares, rise, bound, weight = stats.weight
    cdef double rounding = 2.0 ** -SURE_BITS * weight
    cdef int64_t inside
    cdef bint found = False
    for k in range(n):
        means[k] = stats.class_weights[k] / weight
        factors[k] = 1 / means[k] if stats.data.logarithmic else 1
        before[k] = cells[k].weight * first_goes_left
        left += before[k]
    for b in range(1, histogram.n_bins):
        cells += histogram.n_cells
        inside = 0
        for k in range(n):
            inside += cells[k].weight
        if inside == 0:
            continue
        next_left, squares = left + inside, 0
        for k in range(n):
            rise = largest_excess[double](rounding, cells[k].weight, 0, 1 - means[k], 0)
            highs[k] = rise + (before[k] - means[k] * left)
            before[k] += cells[k].weight
            lows[k] = rise - (before[k] - means[k] * next_left)
            squares += factors[k] * max(highs[k], lows[k]) ** 2
        if squares * weight >= lower_bound * min(
            left * (weight - left), next_left * (weight - next_left)
        ):
            bound = 0
            for k in range(n):
                bound += target_bound(
                    stats.data.logarithmic, Target(means[k], 1 - means[k], means[k]),
                    left, weight - next_left, highs[k], lows[k],
                )
            if not bound < lower_bound:
                if is_open == NULL:
                    return True
                is_open[b] = found = True
        left = next_left
    return found
