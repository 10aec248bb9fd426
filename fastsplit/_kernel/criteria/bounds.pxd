# Bounds on gains. The histogram feed bounds the splits inside a bin in float64, and the prefilter
# in float32. "The upper bound" in docs/algorithm.md derives that.
from .encoding cimport Item
from .impurities cimport mean_gain, real_t, squared_gain

# Allowances for rounding, as negative powers of two.
cdef enum:
    SLACK_BITS = 20  # A bound is compared with this much to spare.
    SURE_BITS = 48  # An excess is right to within this much of the node's total amount.
    WEIGHT_SLACK_BITS = 36


cdef inline bint sums_may_reach(
    Item left, double is_split, double mean, double total_weight, double quick_bound
) noexcept nogil:
    """It needs no division, and never rejects a split that reaches the lower bound.

    "The quick test" in docs/algorithm.md derives it, and the allowance on the total weight.
    """
    cdef double weight = left.weight, excess = (left.amount - mean * weight) * is_split
    cdef double right_weight = total_weight * (1 - 2.0 ** -WEIGHT_SLACK_BITS) - weight
    return excess * excess >= quick_bound * weight * right_weight


cdef inline real_t largest_excess(
    real_t excess_at_edge, real_t positive_amount, real_t weight, real_t rise_per_amount,
    real_t rise_per_weight,
) noexcept nogil:
    """Inside a bin, the excess rises from an edge by at most what the rows above the mean add."""
    return excess_at_edge + positive_amount * rise_per_amount + weight * rise_per_weight


cdef inline real_t gain_bound(
    bint logarithmic, real_t mean, real_t excess, real_t left, real_t right,
    real_t left_per_excess, real_t right_per_excess,
) noexcept nogil:
    """Bound the splits with up to this signed excess, whose sides weigh at least this much.

    A side also needs weight to hold an excess, as no target lies further than so far from the mean.
    """
    cdef real_t size = max(excess, -excess)
    left, right = max(left, size * left_per_excess), max(right, size * right_per_excess)
    if real_t is float:
        return squared_gain(left, right, excess)
    else:
        return mean_gain(logarithmic, mean, left, right, excess)
