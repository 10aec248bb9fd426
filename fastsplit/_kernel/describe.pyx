"""Make a node the current one: its weight, value, cost and whether it is pure."""
from libc.math cimport INFINITY, M_LN2, fabs, frexp, isfinite, ldexp, log
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memset

from .common cimport (
    ABSOLUTE_ERROR, ENTROPY, POISSON, SKLEARN, SQUARED_ERROR, gathered, make_key, slot_of,
    vectorised,
)
from .criteria cimport class_cost, divergence
from .memory cimport reserve
from .mimic cimport sklearn_impurity
from .sorting cimport insertion_sort, sort_keys
from .state cimport (
    MEDIAN_ORDER, TARGETS, Output, centred, count_work, labels_of, reserve_keys, uncentred,
    weight_of,
)

cdef enum:
    LANES = 32
    BLOCK = 512

cdef struct Moments:
    double weight
    double first
    double second
    double lowest
    double highest


cdef int describe(State s, Node* node) except -1 nogil:
    cdef Py_ssize_t i
    s.node_rows = s.rows + node.start
    s.n = node.end - node.start
    s.lowest_value = node.lowest_value
    s.highest_value = node.highest_value
    s.y_scale = 1
    if s.classifies:
        describe_classes(s, node)
    else:
        describe_targets(s, node.mean_guess)
    if s.classifies and s.whole_weights and s.tie_rule == SKLEARN:
        s.impurity = sklearn_impurity(s, s.class_weights, s.weight)
    else:
        s.impurity = impurity_of(s, s.cost, s.weight)
    s.inverse_weights = s.n
    if not s.whole_weights:
        s.inverse_weights = 0
        for i in range(s.n):
            s.inverse_weights += 1 / s.data.weights[s.node_rows[i]]
    return count_work(s, 64 + s.n * s.n_outputs + s.class_capacity)


cdef double impurity_of(State s, double cost, double weight) noexcept nogil:
    """From the current node's cost to scikit-learn's units."""
    cdef double impurity = cost / (weight * s.n_outputs)
    if s.criterion == ENTROPY:
        return impurity / M_LN2
    if s.y_scale == 1:
        return impurity
    impurity /= s.y_scale
    return impurity / s.y_scale if s.criterion == SQUARED_ERROR else impurity


cdef double cost_in_scale(State s, double cost, double scale) noexcept nogil:
    """From the current node's scale of targets to another's."""
    if scale == s.y_scale or cost == 0:
        return cost
    cost *= scale / s.y_scale
    return cost * (scale / s.y_scale) if s.criterion == SQUARED_ERROR else cost


cdef void write_value(State s, double* value) noexcept nogil:
    cdef Py_ssize_t i
    if s.classifies:
        memset(value, 0, s.class_capacity * sizeof(double))
        for i in range(s.n_classes):
            value[s.classes[i]] = s.class_weights[i] / s.weight
    else:
        for i in range(s.n_outputs):
            value[i] = s.outputs[i].value
    if s.constrained:
        value[0] = min(max(value[0], s.lowest_value), s.highest_value)
        if s.class_capacity == 2:
            value[1] = 1 - value[0]


cdef void describe_classes(State s, Node* node) noexcept nogil:
    cdef Py_ssize_t i, k
    for i in range(s.n_classes):
        s.index_of_class[s.classes[i]] = -1
    s.n_classes = 0
    if node.label_weights[0] + node.label_weights[1] > 0:
        set_two_classes(s, node)
    elif s.class_capacity == 2 and s.n_outputs == 1:
        weigh_two_classes(s, node)
        set_two_classes(s, node)
    else:
        for k in range(s.n_outputs):
            find_classes(s, k)
        weigh_classes(s, s.n, s.class_weights)
    s.weight = 0
    for i in range(s.output_starts[1]):
        s.weight += s.class_weights[i]
    s.is_pure = s.n_classes == s.n_outputs
    s.cost = 0 if s.is_pure else cost_of_classes(s, s.class_weights, s.weight)


cdef void weigh_two_classes(State s, Node* node) noexcept nogil:
    cdef const uint32_t* labels = labels_of(s, 0)
    cdef const uint32_t* rows = s.node_rows
    cdef const double* weights = s.data.weights
    cdef Py_ssize_t i, n_ones = 0
    cdef double zeros = 0, ones = 0, weight_of_one
    if weights == NULL:
        for i in range(s.n):
            n_ones += labels[rows[i]]
        zeros, ones = s.n - n_ones, n_ones
    else:
        for i in range(s.n):
            weight_of_one = weights[rows[i]] * labels[rows[i]]
            ones += weight_of_one
            zeros += weights[rows[i]] - weight_of_one
    node.labels[0], node.labels[1] = 0, 1
    node.label_weights[0], node.label_weights[1] = zeros, ones


cdef inline void set_two_classes(State s, const Node* node) noexcept nogil:
    cdef Py_ssize_t i
    cdef bint present
    for i in range(2):
        present = node.label_weights[i] > 0
        s.classes[s.n_classes] = node.labels[i]
        s.class_weights[s.n_classes] = node.label_weights[i]
        s.index_of_class[node.labels[i]] = s.n_classes | (present - 1)
        s.n_classes += present
    s.output_starts[0] = 0
    s.output_starts[1] = s.n_classes


cdef void find_classes(State s, Py_ssize_t output) noexcept nogil:
    """Number the classes that are present, so that absent ones cost the search nothing."""
    cdef const uint32_t* labels = labels_of(s, output)
    cdef Py_ssize_t i, first = s.n_classes, end = first, offset = output * s.n_labels
    cdef uint64_t found
    for i in range(s.n):
        found = offset + labels[s.node_rows[i]]
        if s.index_of_class[found] < 0:
            s.index_of_class[found] = 0
            s.classes[end] = found
            end += 1
            if end - first == s.n_labels:
                break
    if (end - first) * (end - first) < 4 * s.n_labels:
        insertion_sort(s.classes + first, end - first)
    else:
        end = first
        for i in range(offset, offset + s.n_labels):
            if s.index_of_class[i] == 0:
                s.classes[end] = i
                end += 1
    for i in range(first, end):
        s.index_of_class[s.classes[i]] = i
    s.output_starts[output] = first
    s.output_starts[output + 1] = s.n_classes = end


cdef void weigh_classes(State s, Py_ssize_t n, double* weights) noexcept nogil:
    """Total the weights of the current node's first `n` rows by class."""
    cdef const uint32_t* labels
    cdef Py_ssize_t i, k, row
    memset(weights, 0, s.n_classes * sizeof(double))
    for k in range(s.n_outputs):
        labels = labels_of(s, k)
        for i in range(n):
            row = s.node_rows[i]
            weights[s.index_of_class[k * s.n_labels + labels[row]]] += weight_of(s, row)


cdef double cost_of_classes(State s, const double* weights, double total) noexcept nogil:
    cdef double cost = 0, others, share
    cdef Py_ssize_t i, k, heaviest
    for k in range(s.n_outputs):
        heaviest = s.output_starts[k]
        for i in range(heaviest, s.output_starts[k + 1]):
            heaviest = i if weights[i] > weights[heaviest] else heaviest
        others = 0
        for i in range(s.output_starts[k], s.output_starts[k + 1]):
            if i != heaviest and weights[i] > 0:
                others += weights[i]
                share = weights[i] / total
                cost -= weights[i] * (log(share) if s.logarithmic else share)
        cost += class_cost(s.logarithmic, weights[heaviest], others, 0)
    return cost


cdef int describe_targets(State s, double mean_guess) except -1 nogil:
    cdef Py_ssize_t k
    cdef double half_range = 0
    cdef int exponent
    s.is_pure = True
    if s.n == 1:  # half of all nodes of a full tree
        s.weight, s.cost = weight_of(s, s.node_rows[0]), 0
        for k in range(s.n_outputs):
            s.outputs[k].value = s.data.targets[s.node_rows[0] * s.n_outputs + k]
        return 0
    for k in range(s.n_outputs):
        measure(s, k, mean_guess if k == 0 else INFINITY)
        s.is_pure &= s.outputs[k].lowest == s.outputs[k].highest
        half_range = max(half_range, s.outputs[k].highest / 2 - s.outputs[k].lowest / 2)
    s.cost = 0
    if s.is_pure:
        return 0
    if not 1e-30 < half_range < 1e30:
        # Squares would overflow or vanish. A power of two rescales without rounding.
        frexp(max(half_range, 1e-300), &exponent)
        s.y_scale = ldexp(1, -exponent)
        for k in range(s.n_outputs):
            measure(s, k, INFINITY)
    for k in range(s.n_outputs):
        if s.criterion == ABSOLUTE_ERROR:
            s.cost += find_median(s, k)
        elif s.criterion == POISSON:
            s.cost += poisson_deviance(s, k)
        else:
            s.cost += s.outputs[k].squared_error
    return 0


cdef void measure(State s, Py_ssize_t k, double centre) noexcept nogil:
    """Find one output's range, mean and squared error, summing around a centre near the mean."""
    cdef Output* output = s.outputs + k
    cdef Moments sums
    cdef double offset = 0, value
    if not isfinite(centre) or s.n <= 2:
        centre = s.data.targets[s.node_rows[0] * s.n_outputs + k]
    for _ in range(4):
        centre = uncentred(offset, centre, s.y_scale)
        sums = moments(s, k, centre)
        offset = sums.first / sums.weight
        if sums.lowest == sums.highest or not offset * sums.first > 0.95 * sums.second:
            break
    s.weight = sums.weight
    output.lowest, output.highest = sums.lowest, sums.highest
    output.squared_error = max(sums.second - offset * sums.first, 0.0)
    # One division rounds the mean of whole numbers correctly; the second form cannot overflow.
    value = (centre * sums.weight + sums.first / s.y_scale) / sums.weight
    if not (s.whole_weights and isfinite(value)):
        value = uncentred(offset, centre, s.y_scale)
    output.value = min(max(value, sums.lowest), sums.highest)
    if sums.lowest == sums.highest:
        output.value, output.squared_error = sums.lowest, 0
    output.origin = output.lowest if s.criterion == POISSON else output.value


cdef inline Moments moments(State s, Py_ssize_t k, double centre) noexcept nogil:
    cdef Moments sums = Moments(0, 0, 0, INFINITY, -INFINITY)
    cdef Py_ssize_t i, n_in_lanes = 0
    cdef double target, weight, deviation
    if s.n >= 4 * LANES:
        n_in_lanes = s.n - s.n % LANES
        add_moments_in_lanes(s, k, centre, n_in_lanes, &sums)
    for i in range(n_in_lanes, s.n):
        target = s.data.targets[s.node_rows[i] * s.n_outputs + k]
        weight = weight_of(s, s.node_rows[i])
        deviation = centred(target, centre, s.y_scale)
        merge(&sums, Moments(weight, weight * deviation, weight * deviation * deviation, target, target))
    return sums


cdef vectorised add_moments_in_lanes(
    State s, Py_ssize_t k, double centre, Py_ssize_t n, Moments* sums
) noexcept nogil:
    """Independent sums, which the compiler may not make of one by itself."""
    cdef double spare_targets[BLOCK]
    cdef double spare_weights[BLOCK]
    cdef double lanes[5][LANES]
    cdef const double* targets
    cdef const double* weights = spare_weights
    cdef double deviation, scale = s.y_scale
    cdef Py_ssize_t i, j, size, start = 0
    for j in range(LANES):
        lanes[0][j] = lanes[1][j] = lanes[2][j] = 0
        lanes[3][j], lanes[4][j] = INFINITY, -INFINITY
    for i in range(min(n, BLOCK)):
        spare_weights[i] = 1
    while start < n:
        size = min(n - start, BLOCK)
        targets = gathered(s.data.targets + k, s.n_outputs, s.node_rows + start, size, spare_targets)
        if s.data.weights != NULL:
            weights = gathered(s.data.weights, 1, s.node_rows + start, size, spare_weights)
        for i in range(size // LANES):
            for j in range(LANES):
                deviation = centred(targets[i * LANES + j], centre, scale)
                lanes[0][j] += weights[i * LANES + j]
                lanes[1][j] += weights[i * LANES + j] * deviation
                lanes[2][j] += weights[i * LANES + j] * deviation * deviation
                lanes[3][j] = min(lanes[3][j], targets[i * LANES + j])
                lanes[4][j] = max(lanes[4][j], targets[i * LANES + j])
        start += size
    for j in range(LANES):
        merge(sums, Moments(lanes[0][j], lanes[1][j], lanes[2][j], lanes[3][j], lanes[4][j]))


cdef inline void merge(Moments* sums, Moments part) noexcept nogil:
    sums.weight += part.weight
    sums.first += part.first
    sums.second += part.second
    sums.lowest = min(sums.lowest, part.lowest)
    sums.highest = max(sums.highest, part.highest)


cdef double poisson_deviance(State s, Py_ssize_t k) noexcept nogil:
    cdef double mean = s.outputs[k].value, cost = 0, drift = 0, excess
    cdef Py_ssize_t i, row
    for i in range(s.n):
        row = s.node_rows[i]
        excess = centred(s.data.targets[row * s.n_outputs + k], mean, s.y_scale)
        drift += weight_of(s, row) * excess
        cost += weight_of(s, row) * divergence(mean * s.y_scale, excess)
    # The last term makes up for the rounding of the mean.
    return max(cost - divergence(s.weight * mean * s.y_scale, drift), 0.0)


cdef double find_median(State s, Py_ssize_t k) except -1 nogil:
    """Return the absolute error, and leave the order of the targets for the sweep."""
    cdef Py_ssize_t i, row, n = s.n, size = s.n * s.n_outputs
    cdef uint64_t* keys = reserve_keys(s, 2 * n)
    cdef double* targets = <double*>reserve(&s.scratch[<int>TARGETS], 8 * size) + k * n
    cdef uint32_t* places = <uint32_t*>reserve(&s.scratch[<int>MEDIAN_ORDER], 4 * size) + k * n
    cdef const uint32_t* ranks = labels_of(s, k)
    cdef double below = 0, cost = 0, half = s.weight / 2
    cdef double rounding = 0 if s.whole_weights else half * n * 2e-16
    cdef Py_ssize_t lower = 0, upper = 0
    for i in range(n):
        keys[i] = make_key(ranks[s.node_rows[i]], i)
    sort_keys(keys, keys + n, n)
    for i in range(n):
        row = s.node_rows[slot_of(keys[i])]
        places[slot_of(keys[i])] = i
        targets[i] = s.data.targets[row * s.n_outputs + k]
        lower = i if below < half - rounding else lower
        upper = i if below <= half + rounding else upper
        below += weight_of(s, row)
    s.outputs[k].origin = s.outputs[k].value = targets[lower]
    if targets[lower] != targets[upper]:
        s.outputs[k].value = targets[lower] / 2 + targets[upper] / 2
    for i in range(n):
        targets[i] = centred(targets[i], s.outputs[k].origin, s.y_scale)
        cost += weight_of(s, s.node_rows[slot_of(keys[i])]) * fabs(targets[i])
    count_work(s, 16 * n)
    return cost
