"""The range, mean or median, and cost of a node's regression targets."""
from libc.math cimport INFINITY, fabs, frexp, isfinite, ldexp
from libc.stdint cimport uint32_t, uint64_t

from ..base.types cimport ABSOLUTE_ERROR, POISSON, gathered, make_key, slot_of, vectorised
from .impurities cimport divergence
from ..base.memory cimport reserve
from ..base.sorting cimport sort_keys
from ..base.state cimport (
    MEDIAN_ORDER, TARGETS, Output, centred, count_work, labels_of, reserve_keys, uncentred,
    weight_of,
)

cdef enum:
    LANES = 32
    BLOCK = 512
    N_KNOWN_COUNTS = 64

cdef struct Moments:
    double weight
    double first
    double second
    double lowest
    double highest


cdef int describe_targets(State s, double mean_guess) except -1 nogil:
    cdef Py_ssize_t k
    cdef double half_range = 0
    cdef int exponent
    s.is_pure = True
    if s.n == 1:  # half of all nodes of a full tree
        s.weight, s.cost = weight_of(s, s.node_rows[0]), 0
        for k in range(s.n_outputs):
            s.outputs[k].value = s.data.targets[s.node_rows[0] * s.n_outputs + k]
            s.outputs[k].origin = s.outputs[k].value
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
    output.residue = offset - centred(output.value, centre, s.y_scale)
    output.origin = output.lowest if s.criterion == POISSON else output.value


cdef inline Moments moments(State s, Py_ssize_t k, double centre) noexcept nogil:
    cdef Moments sums = Moments(0, 0, 0, INFINITY, -INFINITY)
    cdef Py_ssize_t i, n_in_lanes = 0
    cdef double target, weight, deviation, moment
    if s.n >= 4 * LANES:
        n_in_lanes = s.n - s.n % LANES
        add_moments_in_lanes(s, k, centre, n_in_lanes, &sums)
    for i in range(n_in_lanes, s.n):
        target = s.data.targets[s.node_rows[i] * s.n_outputs + k]
        weight = weight_of(s, s.node_rows[i])
        deviation = centred(target, centre, s.y_scale)
        moment = weight * deviation
        merge(&sums, Moments(weight, moment, moment * deviation, target, target))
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
        targets = gathered(
            s.data.targets + k, s.n_outputs, s.node_rows + start, size, spare_targets
        )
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
    cdef double target, term
    cdef double known[N_KNOWN_COUNTS]  # targets are mostly small counts, and logarithms are slow
    cdef Py_ssize_t i, row, n_known = 0
    if s.n > N_KNOWN_COUNTS:
        n_known = <Py_ssize_t>min(s.outputs[k].highest + 1, <double>N_KNOWN_COUNTS)
    for i in range(n_known):
        known[i] = divergence(mean * s.y_scale, centred(i, mean, s.y_scale))
    for i in range(s.n):
        row = s.node_rows[i]
        target = s.data.targets[row * s.n_outputs + k]
        excess = centred(target, mean, s.y_scale)
        if target < n_known and <int>target == target:
            term = known[<int>target]
        else:
            term = divergence(mean * s.y_scale, excess)
        drift += weight_of(s, row) * excess
        cost += weight_of(s, row) * term
    # The last term makes up for the rounding of the mean.
    return max(cost - divergence(s.weight * (mean * s.y_scale), drift), 0.0)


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
