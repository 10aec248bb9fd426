# How the splits of the current node are scored: which accumulator, in which units, from what items.
#
#   SUMS     one output: a mean, or two classes     integers; right = total - left
#   COUNTS   any classes, whole weights             integers; right = total - left
#   SHARES   any classes, fractional weights        \  floats, where total - left would cancel:
#   MEANS    several outputs, or extreme weights     > these only add, and the right sides
#   MEDIANS  absolute error                         /  come from a pass of their own
from libc.math cimport log
from libc.stdint cimport int32_t, int64_t, uint32_t

from .dataset cimport ENTROPY, Dataset
from .encoding cimport COUNTS, SUMS, Encoding, Item
from .impurities cimport mean_gain
from .medians cimport Mass, Median
from .stats cimport NodeStats, uncentred

# What the sweep needs to know of one side of a split.
cdef struct Side:
    double cost
    double weight
    double value


cdef class Criterion:
    cdef Dataset data
    cdef NodeStats stats
    cdef Encoding encoding
    cdef bint has_exact_counts  # If so, near ties are compared by `exact.pyx`.
    cdef double gain_unit  # The cost that a gain of 1 stands for.
    cdef double margin  # Gains that are closer than this may be tied.
    cdef double perfect_gain  # No split can gain more.
    cdef double base_gain  # The part of a gain that is the same for every split.

    # The first `n_row_items` are the node's rows, by position. Feeds put their own after those.
    cdef Item[::1] items
    cdef Py_ssize_t n_row_items

    # For SUMS, in the units of items.
    cdef Item total
    cdef double mean, mean_origin  # Their sum is the mean before centring.
    cdef double reach_up, reach_down  # How far a target can lie above and below the mean.
    cdef double quick_factor, quick_noise  # See `sums_may_reach` in bounds.pxd.

    # For COUNTS.
    cdef int64_t[::1] left_counts
    cdef double class_terms  # The sum of `count_term` over the node's classes.
    cdef double* entropy_table
    cdef Py_ssize_t entropy_table_size

    # For the accumulators that only add. The `side_` arrays belong to the side that is growing.
    cdef bint has_float_arrays
    cdef double[::1] row_weights, row_targets
    cdef Side[::1] right_sides
    cdef double[::1] side_weights, side_terms, side_others, side_means
    cdef int32_t[::1] heaviest_class
    cdef Median* side_medians
    cdef Mass* median_masses


cdef int choose_encoding(
    Criterion criterion, const Encoding* inherited, bint needs_sides
) except -1 nogil
cdef int reserve_items(Criterion criterion, Py_ssize_t n) except -1 nogil
cdef int load_node(Criterion criterion) except -1 nogil
cdef void set_total(Criterion criterion, Item total) noexcept nogil
cdef double lowest_tied_gain(Criterion criterion, double best_gain) noexcept nogil
cdef void encode_rows(
    Criterion criterion, const uint32_t* rows, Py_ssize_t n, Item* items
) noexcept nogil


cdef inline bint can_merge_rows(Criterion criterion) noexcept nogil:
    """Whether one item can stand for many rows, and be found by subtraction."""
    return criterion.encoding.accumulator == SUMS or criterion.encoding.accumulator == COUNTS


cdef inline double sums_gain(
    Criterion criterion, double left, double right, double excess
) noexcept nogil:
    """Two classes have equal squared errors, so only entropy needs a term for the other one."""
    cdef double mean = criterion.mean_origin + criterion.mean
    cdef double gain = mean_gain(criterion.data.logarithmic, mean, left, right, excess)
    if criterion.data.impurity == ENTROPY:
        gain += mean_gain(True, criterion.reach_up, left, right, -excess)
    return gain


cdef inline double sums_value(Criterion criterion, Item side) noexcept nogil:
    """A side's mean target, or the fraction of its first class."""
    cdef const Encoding* encoding = &criterion.encoding
    if criterion.data.classifies:
        side.amount = side.amount if encoding.counted_label == 0 else side.weight - side.amount
        return <double>side.amount / side.weight
    return uncentred(
        side.amount / encoding.amount_scale / (side.weight / encoding.weight_scale),
        encoding.centre, criterion.stats.y_scale,
    )


cdef inline double count_term(Criterion criterion, double count) noexcept nogil:
    if not criterion.data.logarithmic:
        return count * count
    if count < criterion.entropy_table_size:
        return criterion.entropy_table[<Py_ssize_t>count]
    return count * log(count) if count > 0 else 0


cdef inline double counts_score(Criterion criterion, double terms, double weight) noexcept nogil:
    """Minus the cost of one side, but for a term that is the same for every split."""
    if criterion.data.logarithmic:
        return terms - criterion.data.n_outputs * count_term(criterion, weight)
    return terms / weight


cdef inline bint has_exact_squares(Criterion criterion) noexcept nogil:
    """Whether the running terms of COUNTS are whole numbers that fit a float's 53 bits."""
    return not criterion.data.logarithmic and criterion.class_terms <= 2.0 ** 52
