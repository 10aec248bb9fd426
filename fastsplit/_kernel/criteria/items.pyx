"""Choose the accumulator for the current node, and turn its rows into that accumulator's items."""
from libc.math cimport INFINITY, fabs, log, sqrt
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy

from ..base.types cimport (
    ABSOLUTE_ERROR, COUNTS, GINI, MEANS, MEDIANS, PAIR, POISSON, SHARES, Frame, gathered,
    vectorised,
)
from .impurities cimport count_term, counts_merit
from ..base.memory cimport reserve
from ..base.state cimport (
    ENTROPY_TABLE, ITEMS, TARGETS, WEIGHTS, at_least_one, centred, labels_of, weight_of,
)

cdef enum:
    BLOCK = 256

cdef double TWO_TO_61 = 2.0 ** 61


cdef inline double rounding_bound(State s) noexcept nogil:
    """How close two gains may be, relative to the node's cost, before they count as tied."""
    return 2.0 ** -41 + s.n * (2.0 ** -55 if s.whole_weights else 2.0 ** -50)


cdef double tie_floor(State s) noexcept nogil:
    """The lowest gain that ties with the best."""
    if s.judged or s.frame.accumulator != PAIR:
        return s.best_gain - s.slack
    # A pair's error shrinks with the root of its gain, which matters for weak cuts of many rows.
    return s.best_gain - s.slack * sqrt(min(s.best_gain * s.gain_unit / s.cost, 1.0)) - (
        s.slack * rounding_bound(s)
    )


cdef int choose_frame(State s, Node* node, bint listing) except -1 nogil:
    """Return whether the node keeps the frame that its bucket totals were made in."""
    cdef bint kept = False, paired = s.n_outputs == 1 and not listing and s.cost > 0 and (
        s.n_classes == 2 if s.classifies else s.criterion != ABSOLUTE_ERROR
    )
    cdef bint has_medians
    s.judged = s.classifies and s.whole_weights and not listing
    if node.totals != NULL and node.frame.n_classes == s.n_classes:
        kept = node.frame.accumulator != PAIR or paired and still_fits(s, &node.frame)
    if kept:
        s.frame = node.frame
    else:
        s.frame.n_classes = s.n_classes
        if paired:
            fit_pair_frame(s, &s.frame)
        if paired and is_precise(s, &s.frame):
            s.frame.accumulator = PAIR
        elif s.classifies:
            s.frame.accumulator = COUNTS if s.judged else SHARES
        else:
            # A pure node, which only a listing searches, has no order of targets and needs none.
            has_medians = s.criterion == ABSOLUTE_ERROR and not s.is_pure
            s.frame.accumulator = MEDIANS if has_medians else MEANS
    set_units(s)
    return kept


cdef inline double power_of_two_below(double value) noexcept nogil:
    cdef uint64_t bits
    memcpy(&bits, &value, 8)
    bits &= <uint64_t>0x7FF << 52
    memcpy(&value, &bits, 8)
    return value


cdef void fit_pair_frame(State s, Frame* frame) noexcept nogil:
    """Use nearly all of 64 bits for the totals."""
    cdef double offset
    frame.weight_scale = 1 if s.whole_weights else power_of_two_below(TWO_TO_61 / s.weight)
    frame.y_scale = s.y_scale
    if s.classifies:
        frame.counted_label = s.classes[s.class_weights[1] <= s.class_weights[0]]
        frame.centre = 0
        frame.amount_scale = frame.weight_scale
        return
    # Left uncentred, an all-zero side has a total of exactly zero, and Poisson can forbid it.
    frame.centre = 0 if has_forbidden_sides(s) else s.outputs[0].value
    offset = mean_in(s, frame)
    frame.amount_scale = power_of_two_below(TWO_TO_61 / (
        sqrt(s.weight) * sqrt(s.outputs[0].squared_error) + s.weight * fabs(offset)
    ))


cdef inline double mean_in(State s, const Frame* frame) noexcept nogil:
    return centred(s.outputs[0].value, frame.centre, s.y_scale) + s.outputs[0].residue


cdef inline bint has_forbidden_sides(State s) noexcept nogil:
    return s.criterion == POISSON and s.outputs[0].lowest == 0


cdef bint is_precise(State s, const Frame* frame) noexcept nogil:
    """Whether rounding to integers moves no gain by more than a part of the rounding bound."""
    cdef double squared_error, mean, reach, step, error
    if s.judged:
        return True
    if s.classifies:
        squared_error = s.class_weights[0] * (s.class_weights[1] / s.weight)
        mean = s.class_weights[s.index_of_class[frame.counted_label]] / s.weight
        reach = 1
    else:
        squared_error = s.outputs[0].squared_error
        mean = mean_in(s, frame)
        reach = centred(s.outputs[0].highest, s.outputs[0].lowest, s.y_scale)
    step = 1 / frame.amount_scale + (0 if s.whole_weights else reach / frame.weight_scale)
    error = step * sqrt(s.inverse_weights) + 2.0 ** -51 * fabs(mean) * sqrt(s.weight)
    return step > 0 and error < rounding_bound(s) / 8 * sqrt(squared_error)


cdef bint still_fits(State s, const Frame* frame) noexcept nogil:
    cdef double offset
    if not s.classifies:
        if frame.y_scale != s.y_scale:
            return False
        # Bucket ceilings loosen as the mean leaves the centre.
        offset = mean_in(s, frame)
        if has_forbidden_sides(s):
            return frame.centre == 0 and is_precise(s, frame)
        if offset * offset * s.weight > s.outputs[0].squared_error:
            return False
    return is_precise(s, frame)


cdef int set_units(State s) except -1 nogil:
    cdef Frame* frame = &s.frame
    cdef double terms = 0, drift = 0
    cdef Py_ssize_t i
    s.gain_unit = 1
    s.base_gain = s.cost
    if frame.accumulator == PAIR:
        s.gain_unit = 1 / frame.amount_scale
        if not s.logarithmic:
            s.gain_unit *= frame.weight_scale / frame.amount_scale * (1 + (s.criterion == GINI))
        s.mean_origin = frame.centre * s.y_scale * (frame.amount_scale / frame.weight_scale)
    elif frame.accumulator == COUNTS:
        if s.logarithmic:
            extend_entropy_table(s)
        for i in range(s.n_classes):
            terms += count_term(s, s.class_weights[i])
        s.base_gain = -counts_merit(s, terms, s.weight)
        s.class_terms = terms
        # The running terms are exact for Gini while they fit a float's 53 bits.
        if s.logarithmic or terms > 2.0 ** 52:
            drift = s.n * s.n_outputs * 2.0 ** -50 * terms
    if s.judged:
        # Wide enough for scikit-learn's rounding too. The judge decides within it.
        s.slack = drift + s.weight * s.n_outputs * (64 + s.n_classes) * 2.0 ** -48
    else:
        s.slack = rounding_bound(s) * s.cost
    s.slack /= s.gain_unit
    s.ceiling = s.cost / s.gain_unit if s.slack < 0.1 or not s.judged else INFINITY
    return 0


cdef int extend_entropy_table(State s) except -1 nogil:
    cdef Py_ssize_t count, size = <Py_ssize_t>min(s.weight, 4.0 * s.n) + 1
    cdef double* table = <double*>reserve(&s.scratch[<int>ENTROPY_TABLE], 8 * size)
    for count in range(s.entropy_table_size, size):
        table[count] = count * log(count) if count else 0
    s.entropy_table = table
    s.entropy_table_size = max(size, s.entropy_table_size)
    return 0


cdef void set_total(State s, Item total) noexcept nogil:
    """Finish setting up for PAIR, once the total of the node's items is known."""
    cdef double unit = s.frame.amount_scale / s.frame.weight_scale, variance = 1
    s.total = total
    s.mean = <double>total.amount / total.weight
    if s.classifies:
        s.reach_up = <double>(total.weight - total.amount) / total.weight
        s.reach_down = s.mean
    else:
        s.reach_up = centred(s.outputs[0].highest, s.frame.centre, s.y_scale) * unit - s.mean
        s.reach_down = s.mean - centred(s.outputs[0].lowest, s.frame.centre, s.y_scale) * unit
    # A logarithmic gain is at most the squared-error gain over this variance.
    if s.logarithmic:
        variance = (s.mean_origin + s.mean) * (s.reach_up if s.classifies else 1)
    s.pair_factor = variance * (1 - 2.0 ** -20) / total.weight
    s.pair_noise = 2.0 ** -44 * s.mean * total.amount / variance


cdef void load_items(State s, const uint32_t* rows, Py_ssize_t n, Item* items) noexcept nogil:
    """Write the items of some ascending rows: one per output for classes."""
    cdef Py_ssize_t start = 0
    if s.frame.accumulator != PAIR:
        load_classes(s, rows, n, items)
        return
    while start < n:
        load_pairs(s, rows + start, min(n - start, BLOCK), items + start)
        start += BLOCK


cdef vectorised load_pairs(State s, const uint32_t* rows, Py_ssize_t n, Item* items) noexcept nogil:
    cdef double spare_weights[BLOCK]
    cdef double spare_targets[BLOCK]
    cdef uint32_t spare_labels[BLOCK]
    cdef const double* weights = NULL
    cdef const double* targets = NULL
    cdef const uint32_t* labels = NULL
    cdef Py_ssize_t i
    if s.data.weights != NULL:
        weights = gathered(s.data.weights, 1, rows, n, spare_weights)
    if s.classifies:
        labels = gathered(labels_of(s, 0), 1, rows, n, spare_labels)
    else:
        targets = gathered(s.data.targets, 1, rows, n, spare_targets)
    # Four calls, for four loops without a branch.
    if s.classifies and weights == NULL:
        make_pairs(s.frame, False, True, weights, labels, targets, n, items)
    elif s.classifies:
        make_pairs(s.frame, True, True, weights, labels, targets, n, items)
    elif weights == NULL:
        make_pairs(s.frame, False, False, weights, labels, targets, n, items)
    else:
        make_pairs(s.frame, True, False, weights, labels, targets, n, items)
    if s.criterion == POISSON and s.frame.centre == 0:
        for i in range(n):
            items[i].amount += (items[i].amount == 0) & (targets[i] > 0)


cdef inline void make_pairs(
    Frame frame, bint weighted, bint classifies,
    const double* weights, const uint32_t* labels, const double* targets, Py_ssize_t n, Item* items,
) noexcept nogil:
    cdef int64_t weight
    cdef double deviation
    cdef Py_ssize_t i
    for i in range(n):
        items[i].weight = weight = at_least_one(weights[i] * frame.weight_scale) if weighted else 1
        if classifies:
            items[i].amount = weight & -<int64_t>(labels[i] == frame.counted_label)
        else:
            deviation = centred(targets[i], frame.centre, frame.y_scale)
            items[i].amount = <int64_t>(
                (weights[i] * deviation if weighted else deviation) * frame.amount_scale
            )


cdef void load_classes(State s, const uint32_t* rows, Py_ssize_t n, Item* items) noexcept nogil:
    cdef const uint32_t* labels
    cdef const int32_t* index_of_label
    cdef const double* weights = s.data.weights if s.frame.accumulator == COUNTS else NULL
    cdef Py_ssize_t i, k, stride = s.n_outputs
    for k in range(stride):
        labels = labels_of(s, k)
        index_of_label = s.index_of_class + k * s.n_labels
        for i in range(n):
            items[i * stride + k] = Item(
                1 if weights == NULL else <int64_t>weights[rows[i]], index_of_label[labels[rows[i]]]
            )


cdef inline Item total_of_pairs(State s, const Item* items) noexcept nogil:
    cdef int64_t weight = <int64_t>s.weight if s.whole_weights else 0, amount = 0
    cdef Py_ssize_t i
    if s.judged:
        return Item(weight, <int64_t>s.class_weights[s.index_of_class[s.frame.counted_label]])
    for i in range(s.n):
        amount += items[i].amount
    for i in range(0 if s.whole_weights else s.n):
        weight += items[i].weight
    return Item(weight, amount)


cdef int load_node(State s) except -1 nogil:
    """Lay out what the accumulator needs of every row of the node, by slot."""
    cdef Py_ssize_t i, k, size = s.n * s.n_outputs
    cdef double* weights
    cdef double* targets
    cdef Item* items
    if s.frame.accumulator == MEANS:
        targets = <double*>reserve(&s.scratch[<int>TARGETS], 8 * size)
        for i in range(s.n):
            for k in range(s.n_outputs):
                targets[i * s.n_outputs + k] = centred(
                    s.data.targets[s.node_rows[i] * s.n_outputs + k], s.outputs[k].origin, s.y_scale
                )
    elif s.frame.accumulator != MEDIANS:
        items = <Item*>reserve(&s.scratch[<int>ITEMS], size * sizeof(Item))
        load_items(s, s.node_rows, s.n, items)
        if s.frame.accumulator == PAIR:
            set_total(s, total_of_pairs(s, items))
    if s.frame.accumulator != PAIR and s.frame.accumulator != COUNTS:
        weights = <double*>reserve(&s.scratch[<int>WEIGHTS], 8 * s.n)
        for i in range(s.n):
            weights[i] = weight_of(s, s.node_rows[i])
    return 0
