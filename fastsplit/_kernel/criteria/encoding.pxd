# The fixed-point encoding of SUMS: choose its scales, check its precision, and apply it to rows.
# "Fixed point" in docs/algorithm.md derives the error.
from libc.math cimport fabs, sqrt
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memcpy

from ..base.platform cimport vectorised
from .dataset cimport POISSON, Dataset, gathered
from .stats cimport NodeStats, centred

cdef enum:
    ROWS_AT_ONCE = 256

# What a row, or a group of rows, adds to a side. Classes have one item for each output.
cdef struct Item:
    int64_t weight
    int64_t amount  # For SUMS this is weight * target. For COUNTS and SHARES it is the class.

cdef enum Accumulator:
    SUMS, COUNTS, SHARES, MEANS, MEDIANS

# How rows become items. Integers add exactly and in any order, so items can be merged into bins,
# and bins subtracted, without moving a split.
cdef struct Encoding:
    Accumulator accumulator
    int n_classes  # The number that are present in the node, and 0 for regression.
    uint32_t counted_label  # Of two classes, the one that counts as the target 1.
    double centre  # A target is encoded as (target - centre) * y_scale * amount_scale.
    double y_scale
    double amount_scale
    double weight_scale


cdef inline Item less(Item whole, Item part) noexcept nogil:
    return Item(whole.weight - part.weight, whole.amount - part.amount)


cdef inline double tie_tolerance(NodeStats stats) noexcept nogil:
    """How close two gains may be, relative to the node's cost, before they count as tied."""
    return 2.0 ** -41 + stats.n_rows * (2.0 ** -55 if stats.data.whole_weights else 2.0 ** -50)


cdef inline double lowest_tied_sums_gain(NodeStats stats, double best_gain) noexcept nogil:
    """The error of SUMS shrinks with the root of the gain, which matters for weak splits."""
    cdef double root = sqrt(min(best_gain / stats.cost, 1.0))
    return best_gain - stats.cost * tie_tolerance(stats) * (root + tie_tolerance(stats))


cdef inline double scale_for(double total) noexcept nogil:
    """The power of two that brings a total to just under 2**61, so that no sum overflows."""
    cdef double scale = 2.0 ** 61 / total
    cdef uint64_t bits
    memcpy(&bits, &scale, 8)
    bits &= <uint64_t>0x7FF << 52
    memcpy(&scale, &bits, 8)
    return scale


cdef inline double encoded_mean(NodeStats stats, const Encoding* encoding) noexcept nogil:
    cdef double rounded_mean = centred(stats.outputs[0].value, encoding.centre, stats.y_scale)
    return rounded_mean + stats.outputs[0].residue


cdef inline bint may_have_zero_side(NodeStats stats) noexcept nogil:
    """Poisson forbids an all-zero side. Only uncentred targets give that a total of exactly 0."""
    return stats.data.impurity == POISSON and stats.outputs[0].lowest == 0


cdef inline void choose_scales(NodeStats stats, Encoding* encoding) noexcept nogil:
    encoding.weight_scale = 1 if stats.data.whole_weights else scale_for(stats.weight)
    encoding.y_scale = stats.y_scale
    if stats.data.classifies:
        encoding.counted_label = stats.classes[stats.class_weights[1] <= stats.class_weights[0]]
        encoding.centre, encoding.amount_scale = 0, encoding.weight_scale
        return
    encoding.centre = 0 if may_have_zero_side(stats) else stats.outputs[0].value
    encoding.amount_scale = scale_for(
        sqrt(stats.weight) * sqrt(stats.outputs[0].squared_error)
        + stats.weight * fabs(encoded_mean(stats, encoding))
    )


cdef inline bint is_precise(NodeStats stats, const Encoding* encoding) noexcept nogil:
    """Whether rounding to integers moves no gain by more than a quarter of the tie tolerance."""
    cdef double squared_error, mean, spread = 1, step = 1 / encoding.amount_scale, error
    if stats.data.classifies:
        if stats.data.whole_weights:
            return True
        squared_error = stats.class_weights[0] * (stats.class_weights[1] / stats.weight)
        mean = stats.class_weights[stats.index_of_class[encoding.counted_label]] / stats.weight
    else:
        squared_error, mean = stats.outputs[0].squared_error, encoded_mean(stats, encoding)
        spread = centred(stats.outputs[0].highest, stats.outputs[0].lowest, stats.y_scale)
    if not stats.data.whole_weights:
        step += spread / encoding.weight_scale
    error = step * sqrt(stats.inverse_weights) + 2.0 ** -51 * fabs(mean) * sqrt(stats.weight)
    return step > 0 and error < tie_tolerance(stats) / 8 * sqrt(squared_error)


cdef inline bint still_fits(NodeStats stats, const Encoding* encoding) noexcept nogil:
    """Whether an ancestor's encoding, and so its histograms, can serve this node."""
    cdef double offset
    if not stats.data.classifies:
        if encoding.y_scale != stats.y_scale:
            return False
        if may_have_zero_side(stats):
            return encoding.centre == 0 and is_precise(stats, encoding)
        # The upper bound of a bin loosens as the mean leaves the centre.
        offset = encoded_mean(stats, encoding)
        if offset * offset * stats.weight > stats.outputs[0].squared_error:
            return False
    return is_precise(stats, encoding)


cdef inline vectorised encode_sums(
    Dataset data, Encoding encoding, const uint32_t* rows, Py_ssize_t n, Item* items
) noexcept nogil:
    """Encode up to ROWS_AT_ONCE rows."""
    cdef double spare_weights[ROWS_AT_ONCE]
    cdef double spare_targets[ROWS_AT_ONCE]
    cdef uint32_t spare_labels[ROWS_AT_ONCE]
    cdef const double* weights = NULL
    cdef const double* targets = NULL
    cdef const uint32_t* labels = NULL
    cdef Py_ssize_t i
    if data.weights != NULL:
        weights = gathered(data.weights, 1, rows, n, spare_weights)
    if data.classifies:
        labels = gathered(data.labels[0], 1, rows, n, spare_labels)
    else:
        targets = gathered(data.targets, 1, rows, n, spare_targets)
    # Constant arguments give each case a loop without a branch.
    if data.classifies and weights == NULL:
        encode_block(encoding, False, True, weights, labels, targets, n, items)
    elif data.classifies:
        encode_block(encoding, True, True, weights, labels, targets, n, items)
    elif weights == NULL:
        encode_block(encoding, False, False, weights, labels, targets, n, items)
    else:
        encode_block(encoding, True, False, weights, labels, targets, n, items)
    if data.impurity == POISSON and encoding.centre == 0:
        for i in range(n):  # A positive target must not round to a forbidden zero.
            items[i].amount += (items[i].amount == 0) & (targets[i] > 0)


cdef inline void encode_block(
    Encoding encoding, bint weighted, bint classifies,
    const double* weights, const uint32_t* labels, const double* targets, Py_ssize_t n, Item* items,
) noexcept nogil:
    cdef int64_t weight = 1
    cdef Py_ssize_t i
    for i in range(n):
        if weighted:
            weight = max(<int64_t>(weights[i] * encoding.weight_scale), 1)
        items[i].weight = weight
        if classifies:
            items[i].amount = weight & -<int64_t>(labels[i] == encoding.counted_label)
        else:
            items[i].amount = encode_amount(encoding, weights[i] if weighted else 1, targets[i])


cdef inline int64_t encode_amount(Encoding encoding, double weight, double target) noexcept nogil:
    cdef double deviation = centred(target, encoding.centre, encoding.y_scale)
    return <int64_t>(weight * deviation * encoding.amount_scale)
