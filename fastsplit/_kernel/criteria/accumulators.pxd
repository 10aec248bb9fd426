# The accumulators: what the sweep keeps of one side while it moves items across. criterion.pxd says
# when each is used. Cython compiles the sweep once for each, so branches on the type cost nothing.
from libc.math cimport INFINITY, log
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from ..base.platform cimport prefetch
from .criterion cimport Criterion, Side, count_term
from .encoding cimport Item
from .impurities cimport class_cost, mean_gain
from .medians cimport Mass, absolute_error, add_to_median, lay_out_levels, median_value
from .stats cimport NodeStats, uncentred

cdef struct Counts:
    double weight
    double left_terms  # The sum of `count_term` over the classes.
    double right_terms

# The same, compiled apart for the usual case of Gini and one output.
cdef struct GiniCounts:
    double weight
    double left_terms
    double right_terms

cdef struct Shares:
    double weight
    double other_terms  # The terms of all classes but each output's heaviest in the node.

cdef struct Means:
    double weight
    double cost

cdef struct Medians:
    double weight

ctypedef fused counts_t:
    Counts
    GiniCounts

ctypedef fused add_only_t:
    Shares
    Means
    Medians

# The accumulator of SUMS is itself an `Item`.
ctypedef fused accumulator_t:
    Item
    Counts
    GiniCounts
    Shares
    Means
    Medians


cdef inline void clear(Criterion criterion, NodeStats stats, accumulator_t* side) noexcept nogil:
    cdef Py_ssize_t k, i, size
    cdef Mass* masses = criterion.median_masses
    side.weight = 0
    if accumulator_t is Item:
        side.amount = 0
    elif accumulator_t in counts_t:
        side.left_terms, side.right_terms = 0, criterion.class_terms
        for i in range(stats.n_classes):
            criterion.left_counts[i] = 0
    elif accumulator_t is Shares:
        side.other_terms = 0
        for k in range(stats.data.n_outputs):
            criterion.heaviest_class[k], criterion.side_others[k] = stats.output_starts[k], 0
            for i in range(stats.output_starts[k], stats.output_starts[k + 1]):
                criterion.side_weights[i] = criterion.side_terms[i] = 0
                if stats.class_weights[i] > stats.class_weights[criterion.heaviest_class[k]]:
                    criterion.heaviest_class[k] = <int32_t>i
    elif accumulator_t is Means:
        side.cost = 0
        for k in range(stats.data.n_outputs):
            criterion.side_means[k] = 0
    else:
        for k in range(stats.data.n_outputs):
            criterion.side_medians[k].targets = stats.sorted_targets + k * stats.n_rows
            criterion.side_medians[k].places = stats.target_places + k * stats.n_rows
            size = lay_out_levels(criterion.side_medians + k, stats.n_rows, masses)
            memset(masses, 0, size * sizeof(Mass))
            masses += size


cdef inline double weight_at(Criterion criterion, Py_ssize_t position) noexcept nogil:
    """Without weights, a long column is spared a cache miss for each row."""
    return 1 if criterion.data.weights == NULL else criterion.row_weights[position]


cdef inline void add(Criterion criterion, accumulator_t* side, Py_ssize_t position) noexcept nogil:
    """Move the row, or the merged rows, at this position to the side."""
    cdef Py_ssize_t k, n_outputs = 1 if accumulator_t is GiniCounts else criterion.data.n_outputs
    cdef Py_ssize_t first = position * n_outputs
    cdef double weight
    if accumulator_t is Item:
        side.weight += criterion.items[position].weight
        side.amount += criterion.items[position].amount
    elif accumulator_t in counts_t:
        side.weight += criterion.items[first].weight
        for k in range(n_outputs):
            add_count(criterion, side, criterion.items[first + k])
    elif accumulator_t is Means:
        add_means(criterion, side, first, weight_at(criterion, position))
    else:
        weight = weight_at(criterion, position)
        side.weight += weight
        for k in range(n_outputs):
            if accumulator_t is Shares:
                add_share(criterion, side, k, criterion.items[first + k].amount, weight)
            else:
                add_to_median(criterion.side_medians + k, position, weight)


cdef inline void add_count(Criterion criterion, counts_t* side, Item item) noexcept nogil:
    cdef double weight = item.weight, left = criterion.left_counts[item.amount]
    cdef double right = criterion.stats.class_weights[item.amount] - left
    criterion.left_counts[item.amount] += item.weight
    if counts_t is Counts and criterion.data.logarithmic:
        side.left_terms += count_term(criterion, left + weight) - count_term(criterion, left)
        side.right_terms += count_term(criterion, right - weight) - count_term(criterion, right)
    else:
        side.left_terms += weight * (2 * left + weight)
        side.right_terms -= weight * (2 * right - weight)


cdef inline void add_share(
    Criterion criterion, Shares* side, Py_ssize_t output, int64_t index, double weight
) noexcept nogil:
    """The heaviest class is kept out of the terms, as its own would cancel against the total."""
    cdef double term, total = criterion.side_weights[index] + weight
    criterion.side_weights[index] = total
    if index != criterion.heaviest_class[output]:
        term = log(total / criterion.stats.weight) if criterion.data.logarithmic else total
        term *= total
        criterion.side_others[output] += weight
        side.other_terms += term - criterion.side_terms[index]
        criterion.side_terms[index] = term


cdef inline void add_means(
    Criterion criterion, Means* side, Py_ssize_t first, double weight
) noexcept nogil:
    """Merging a row into a side costs what splitting it off again would gain."""
    cdef double total = side.weight + weight
    cdef double old_share = side.weight / total, new_share = weight / total
    cdef double* means = &criterion.side_means[0]
    cdef const double* targets = &criterion.row_targets[first]
    # Move from the heavier of the two, so that the rounding scales with the lighter.
    cdef const double* heavier = <const double*>means if new_share < 0.5 else targets
    cdef double share = new_share if new_share < 0.5 else -old_share
    cdef double step, mean, pull = weight * old_share, cost = 0, other_cost = 0
    cdef Py_ssize_t k
    if criterion.data.logarithmic:
        for k in range(criterion.data.n_outputs):
            step = targets[k] - means[k]
            means[k] = heavier[k] + step * share
            mean = criterion.stats.outputs[k].origin * criterion.stats.y_scale + means[k]
            side.cost += mean_gain(True, mean, weight, side.weight, step * pull)
    else:
        for k in range(criterion.data.n_outputs):
            step = targets[k] - means[k]
            means[k] = heavier[k] + step * share
            cost, other_cost = other_cost, cost + step * pull * step  # Two sums can overlap.
        side.cost += cost + other_cost
    side.weight = total


cdef inline Side summarise(
    Criterion criterion, NodeStats stats, add_only_t* side, bint needs_value
) noexcept nogil:
    cdef bint logarithmic = stats.data.logarithmic
    cdef double cost = 0, value = 0, log_weight
    cdef Py_ssize_t k
    if add_only_t is Shares:
        log_weight = log(side.weight / stats.weight) if logarithmic else 0
        cost = -side.other_terms / (1 if logarithmic else side.weight)
        for k in range(stats.data.n_outputs):
            value = criterion.side_weights[criterion.heaviest_class[k]]
            cost += class_cost(logarithmic, value, criterion.side_others[k], log_weight)
        cost, value = max(cost, 0.0), criterion.side_weights[0] / side.weight if needs_value else 0
    elif add_only_t is Means:
        cost, value = side.cost, criterion.side_means[0]
        for k in range(stats.data.n_outputs if logarithmic else 0):
            if criterion.side_means[k] == 0 and stats.outputs[k].origin == 0:
                cost = INFINITY  # Poisson forbids an all-zero side.
    else:
        for k in range(stats.data.n_outputs):
            cost += absolute_error(criterion.side_medians + k)
        value = median_value(criterion.side_medians) if needs_value else 0
    if needs_value and add_only_t is not Shares:
        value = uncentred(value, stats.outputs[0].origin, stats.y_scale)
    return Side(cost, side.weight, value)


cdef inline void prefetch_row(
    Criterion criterion, add_only_t* side, Py_ssize_t position
) noexcept nogil:
    """These accumulators' steps are too long for the processor to overlap their cache misses."""
    if criterion.data.weights != NULL:
        prefetch(&criterion.row_weights[position])
    if add_only_t is Shares:
        prefetch(&criterion.items[position * criterion.data.n_outputs])
    elif add_only_t is Means:
        prefetch(&criterion.row_targets[position * criterion.data.n_outputs])
    else:
        prefetch(criterion.side_medians.places + position)
