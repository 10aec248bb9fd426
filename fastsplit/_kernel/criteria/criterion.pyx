"""Choose the accumulator for the current node, and turn its rows into that accumulator's items."""
cimport cython
from libc.math cimport INFINITY
from libc.string cimport memcpy

from ..base.blocks cimport allocate, new_array
from .bounds cimport SLACK_BITS
from .dataset cimport ABSOLUTE_ERROR, GINI, target_of, weight_of
from .encoding cimport (
    MEANS, MEDIANS, ROWS_AT_ONCE, SHARES, choose_scales, encode_sums, is_precise,
    lowest_tied_sums_gain, still_fits, tie_tolerance,
)
from .medians cimport most_masses
from .stats cimport centred

# "Rounding allowances" in docs/algorithm.md shows that each of these is enough.
cdef double TERM_DRIFT = 2.0 ** -50  # The running terms of COUNTS lose this much with each row.
cdef double SKLEARN_ROUNDING = 2.0 ** -48  # Its score is off by this, per unit of weight and class.
cdef double QUICK_NOISE = 2.0 ** -44


@cython.final
@cython.auto_pickle(False)
cdef class Criterion:
    def __cinit__(self, NodeStats stats not None):
        self.stats, self.data = stats, stats.data
        cdef Py_ssize_t n_outputs = self.data.n_outputs
        self.items = new_array(min(2 * self.data.n_samples + 64, 4096), sizeof(Item), "qq")
        if self.data.classifies and (self.data.n_labels > 2 or n_outputs > 1):
            self.left_counts = new_array(n_outputs * self.data.n_labels, sizeof(int64_t), "q")


cdef int choose_encoding(
    Criterion criterion, const Encoding* inherited, bint needs_sides
) except -1 nogil:
    """Prepare to search the node, and return whether it keeps the `inherited` encoding, if any.

    `needs_sides` asks for an accumulator that knows the cost of each side, not only the gain.
    """
    cdef Encoding* encoding = &criterion.encoding
    cdef Py_ssize_t n_classes = criterion.stats.n_classes
    cdef bint classifies = criterion.data.classifies, keeps = False
    cdef bint has_medians = criterion.data.impurity == ABSOLUTE_ERROR
    cdef bint has_one_mean = (
        criterion.data.n_outputs == 1 and not needs_sides and criterion.stats.cost > 0
        and (n_classes == 2 if classifies else not has_medians)
    )
    criterion.has_exact_counts = classifies and criterion.data.whole_weights and not needs_sides
    criterion.n_row_items = 0
    if inherited != NULL and inherited.n_classes == n_classes:
        keeps = inherited.accumulator != SUMS or (
            has_one_mean and still_fits(criterion.stats, inherited)
        )
    if keeps:
        encoding[0] = inherited[0]
    else:
        encoding.n_classes = n_classes
        if has_one_mean:
            choose_scales(criterion.stats, encoding)
        if has_one_mean and is_precise(criterion.stats, encoding):
            encoding.accumulator = SUMS
        elif classifies:
            # A pure node has one class, and nothing to count.
            encoding.accumulator = (
                COUNTS if criterion.has_exact_counts and not criterion.stats.is_pure else SHARES
            )
            criterion.has_exact_counts = encoding.accumulator == COUNTS
        else:
            # A pure node, which only `candidate_splits` searches, has no order of targets.
            encoding.accumulator = MEDIANS if has_medians and not criterion.stats.is_pure else MEANS
    set_units(criterion, criterion.stats)
    return keeps


cdef int set_units(Criterion criterion, NodeStats stats) except -1 nogil:
    cdef const Encoding* encoding = &criterion.encoding
    cdef double terms = 0, drift = 0, margin = tie_tolerance(stats) * stats.cost
    cdef Py_ssize_t i, n_outputs = stats.data.n_outputs
    criterion.gain_unit, criterion.base_gain = 1, stats.cost
    if encoding.accumulator == SUMS:
        criterion.gain_unit = 1 / encoding.amount_scale
        if not stats.data.logarithmic:
            criterion.gain_unit *= (
                encoding.weight_scale / encoding.amount_scale * (1 + (stats.data.impurity == GINI))
            )
        criterion.mean_origin = (
            encoding.centre * stats.y_scale * (encoding.amount_scale / encoding.weight_scale)
        )
    elif encoding.accumulator == COUNTS:
        if stats.data.logarithmic:
            extend_entropy_table(criterion)
        for i in range(stats.n_classes):
            terms += count_term(criterion, stats.class_weights[i])
        criterion.base_gain = -counts_score(criterion, terms, stats.weight)
        criterion.class_terms = terms
        if not has_exact_squares(criterion):
            drift = stats.n_rows * n_outputs * TERM_DRIFT * terms
    if criterion.has_exact_counts:
        margin = drift + stats.weight * n_outputs * (64 + stats.n_classes) * SKLEARN_ROUNDING
    criterion.margin = margin / criterion.gain_unit
    # With whole counts, a split that is not perfect falls short by a half or more.
    criterion.perfect_gain = INFINITY
    if criterion.margin < 0.1 or not criterion.has_exact_counts:
        criterion.perfect_gain = stats.cost / criterion.gain_unit
    return 0


cdef double lowest_tied_gain(Criterion criterion, double best_gain) noexcept nogil:
    cdef double unit = criterion.gain_unit
    if criterion.has_exact_counts or criterion.encoding.accumulator != SUMS:
        return best_gain - criterion.margin
    return lowest_tied_sums_gain(criterion.stats, best_gain * unit) / unit


cdef int extend_entropy_table(Criterion criterion) except -1 nogil:
    cdef Py_ssize_t count, most = 4 * criterion.data.n_samples + 1
    cdef Py_ssize_t size = <Py_ssize_t>min(criterion.stats.weight, 4.0 * criterion.stats.n_rows) + 1
    if criterion.entropy_table == NULL:
        criterion.entropy_table = <double*>allocate(criterion.data.arena, most, sizeof(double))
    for count in range(criterion.entropy_table_size, size):
        criterion.entropy_table[count] = count_term(criterion, count)
    criterion.entropy_table_size = max(size, criterion.entropy_table_size)
    return 0


cdef void set_total(Criterion criterion, Item total) noexcept nogil:
    """Finish preparing for SUMS, once the total of the node's items is known."""
    cdef const Encoding* encoding = &criterion.encoding
    cdef double unit = encoding.amount_scale / encoding.weight_scale, variance = 1
    cdef double mean = <double>total.amount / total.weight, lowest, highest
    criterion.total, criterion.mean = total, mean
    if criterion.data.classifies:
        criterion.reach_up = <double>(total.weight - total.amount) / total.weight
        criterion.reach_down = mean
    else:
        lowest, highest = criterion.stats.outputs[0].lowest, criterion.stats.outputs[0].highest
        criterion.reach_up = centred(highest, encoding.centre, encoding.y_scale) * unit - mean
        criterion.reach_down = mean - centred(lowest, encoding.centre, encoding.y_scale) * unit
    # A logarithmic gain is at most the squared-error gain over this variance.
    if criterion.data.logarithmic:
        variance = criterion.mean_origin + mean
        variance *= criterion.reach_up if criterion.data.classifies else 1
    criterion.quick_factor = variance * (1 - 2.0 ** -SLACK_BITS) / total.weight
    criterion.quick_noise = QUICK_NOISE * mean * total.amount / variance


cdef int reserve_items(Criterion criterion, Py_ssize_t n) except -1 nogil:
    """Make room for `n` items after those of the rows."""
    if criterion.n_row_items + n > criterion.items.shape[0]:
        replace_items(criterion, criterion.n_row_items + n + n // 4 + 64)
    return 0


cdef int replace_items(Criterion criterion, Py_ssize_t size) except -1 with gil:
    cdef Item[::1] items = new_array(size, sizeof(Item), "qq")
    memcpy(&items[0], &criterion.items[0], criterion.n_row_items * sizeof(Item))
    criterion.items = items
    return 0


cdef void encode_rows(
    Criterion criterion, const uint32_t* rows, Py_ssize_t n, Item* items
) noexcept nogil:
    """Write the items of some rows."""
    cdef Py_ssize_t i = 0, k, size, n_outputs = criterion.data.n_outputs
    cdef const uint32_t* labels
    cdef const int32_t* index_of_label
    cdef const double* weights = criterion.data.weights
    if criterion.encoding.accumulator == SUMS:
        while i < n:
            size = min(n - i, <Py_ssize_t>ROWS_AT_ONCE)
            encode_sums(criterion.data, criterion.encoding, rows + i, size, items + i)
            i += size
        return
    weights = weights if criterion.encoding.accumulator == COUNTS else NULL
    for k in range(n_outputs):
        labels = criterion.data.labels[k]
        index_of_label = criterion.stats.index_of_class + k * criterion.data.n_labels
        for i in range(n):
            items[i * n_outputs + k] = Item(
                1 if weights == NULL else <int64_t>weights[rows[i]], index_of_label[labels[rows[i]]]
            )


cdef int load_node(Criterion criterion) except -1 nogil:
    """Lay out what the accumulator needs of every row of the node, by position."""
    cdef Py_ssize_t size = criterion.stats.n_rows * criterion.data.n_outputs
    if criterion.data.classifies or criterion.encoding.accumulator == SUMS:
        reserve_items(criterion, size)
        encode_rows(criterion, criterion.stats.rows, criterion.stats.n_rows, &criterion.items[0])
        criterion.n_row_items = size
    if criterion.encoding.accumulator == SUMS:
        set_total(criterion, total_of_rows(criterion, criterion.stats))
    elif criterion.encoding.accumulator != COUNTS:
        load_floats(criterion, criterion.stats)
    return 0


cdef inline Item total_of_rows(Criterion criterion, NodeStats stats) noexcept nogil:
    cdef int64_t weight = <int64_t>stats.weight if stats.data.whole_weights else 0, amount = 0
    cdef Py_ssize_t i
    if criterion.has_exact_counts:
        i = stats.index_of_class[criterion.encoding.counted_label]
        return Item(weight, <int64_t>stats.class_weights[i])
    for i in range(stats.n_rows):
        amount += criterion.items[i].amount
    for i in range(0 if stats.data.whole_weights else stats.n_rows):
        weight += criterion.items[i].weight
    return Item(weight, amount)


cdef int load_floats(Criterion criterion, NodeStats stats) except -1 nogil:
    cdef Py_ssize_t i, k, n_outputs = stats.data.n_outputs
    if not criterion.has_float_arrays:
        make_float_arrays(criterion, stats.data)
    for i in range(stats.n_rows):
        criterion.row_weights[i] = weight_of(stats.data, stats.rows[i])
        for k in range(n_outputs if criterion.encoding.accumulator == MEANS else 0):
            criterion.row_targets[i * n_outputs + k] = centred(
                target_of(stats.data, stats.rows[i], k), stats.outputs[k].origin, stats.y_scale
            )
    return 0


cdef int make_float_arrays(Criterion criterion, Dataset data) except -1 with gil:
    cdef Py_ssize_t n = data.n_samples, n_outputs = data.n_outputs
    criterion.row_weights = new_array(n, sizeof(double), "d")
    criterion.right_sides = new_array(n, sizeof(Side), "ddd")
    if data.classifies:
        criterion.side_weights = new_array(n_outputs * data.n_labels, sizeof(double), "d")
        criterion.side_terms = new_array(n_outputs * data.n_labels, sizeof(double), "d")
        criterion.side_others = new_array(n_outputs, sizeof(double), "d")
        criterion.heaviest_class = new_array(n_outputs, sizeof(int32_t), "i")
    else:
        criterion.row_targets = new_array(n * n_outputs, sizeof(double), "d")
        criterion.side_means = new_array(n_outputs, sizeof(double), "d")
    if data.impurity == ABSOLUTE_ERROR:
        criterion.side_medians = <Median*>allocate(data.arena, n_outputs, sizeof(Median))
        criterion.median_masses = <Mass*>allocate(
            data.arena, n_outputs * most_masses(n), sizeof(Mass)
        )
    criterion.has_float_arrays = True
    return 0
