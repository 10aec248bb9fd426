# The range, mean or median, and cost of a node's regression targets.
from libc.math cimport INFINITY, fabs, frexp, isfinite, ldexp
from libc.stdint cimport uint32_t, uint64_t

from ..base.keys cimport make_key, position_of
from ..base.platform cimport vectorised
from ..base.sorting cimport sort_keys
from ..base.threads cimport count_work
from .dataset cimport ABSOLUTE_ERROR, POISSON, gathered, target_of, weight_of
from .impurities cimport divergence
from .stats cimport NodeStats, Output, centred, uncentred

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


cdef inline int describe_targets(NodeStats stats, double mean_guess) except -1 nogil:
    cdef Py_ssize_t k
    cdef double half_range = 0
    cdef int exponent
    stats.is_pure = True
    if stats.n_rows == 1:  # Half of the nodes of a full tree have one row.
        stats.weight, stats.cost = weight_of(stats.data, stats.rows[0]), 0
        for k in range(stats.data.n_outputs):
            stats.outputs[k].value = target_of(stats.data, stats.rows[0], k)
            stats.outputs[k].origin = stats.outputs[k].value
        return 0
    for k in range(stats.data.n_outputs):
        measure(stats, k, mean_guess if k == 0 else INFINITY)
        stats.is_pure &= stats.outputs[k].lowest == stats.outputs[k].highest
        half_range = max(half_range, stats.outputs[k].highest / 2 - stats.outputs[k].lowest / 2)
    stats.cost = 0
    if stats.is_pure:
        return 0
    if not 1e-30 < half_range < 1e30:
        # Squares would overflow or vanish. A power of two rescales without rounding.
        frexp(max(half_range, 1e-300), &exponent)
        stats.y_scale = ldexp(1, -exponent)
        for k in range(stats.data.n_outputs):
            measure(stats, k, INFINITY)
    for k in range(stats.data.n_outputs):
        if stats.data.impurity == ABSOLUTE_ERROR:
            stats.cost += find_median(stats, k)
        elif stats.data.impurity == POISSON:
            stats.cost += poisson_deviance(stats, k)
        else:
            stats.cost += stats.outputs[k].squared_error
    return 0


cdef inline void measure(NodeStats stats, Py_ssize_t k, double centre) noexcept nogil:
    """Find one output's range, mean and squared error, summing around a centre near the mean."""
    cdef Output* output = stats.outputs + k
    cdef Moments sums
    cdef double offset = 0, value
    if not isfinite(centre) or stats.n_rows <= 2:
        centre = target_of(stats.data, stats.rows[0], k)
    for _ in range(4):
        centre = uncentred(offset, centre, stats.y_scale)
        sums = moments(stats, k, centre)
        offset = sums.first / sums.weight
        # Measure again from the new mean if the subtraction below would cancel.
        if sums.lowest == sums.highest or not offset * sums.first > 0.95 * sums.second:
            break
    stats.weight = sums.weight
    output.lowest, output.highest = sums.lowest, sums.highest
    output.squared_error = max(sums.second - offset * sums.first, 0.0)
    # One division rounds the mean of whole numbers correctly; the second form cannot overflow.
    value = (centre * sums.weight + sums.first / stats.y_scale) / sums.weight
    if not (stats.data.whole_weights and isfinite(value)):
        value = uncentred(offset, centre, stats.y_scale)
    output.value = min(max(value, sums.lowest), sums.highest)
    if sums.lowest == sums.highest:
        output.value, output.squared_error = sums.lowest, 0
    output.residue = offset - centred(output.value, centre, stats.y_scale)
    output.origin = output.lowest if stats.data.impurity == POISSON else output.value


cdef inline Moments moments(NodeStats stats, Py_ssize_t k, double centre) noexcept nogil:
    cdef Moments sums = Moments(0, 0, 0, INFINITY, -INFINITY)
    cdef Py_ssize_t i, n_in_lanes = 0
    cdef double target, weight, deviation, moment
    if stats.n_rows >= 4 * LANES:
        n_in_lanes = stats.n_rows - stats.n_rows % LANES
        add_moments_in_lanes(stats, k, centre, n_in_lanes, &sums)
    for i in range(n_in_lanes, stats.n_rows):
        target = target_of(stats.data, stats.rows[i], k)
        weight = weight_of(stats.data, stats.rows[i])
        deviation = centred(target, centre, stats.y_scale)
        moment = weight * deviation
        merge(&sums, Moments(weight, moment, moment * deviation, target, target))
    return sums


cdef inline vectorised add_moments_in_lanes(
    NodeStats stats, Py_ssize_t k, double centre, Py_ssize_t n, Moments* sums
) noexcept nogil:
    """Keep LANES independent sums: the compiler may not reorder one sum to vectorise it."""
    cdef double spare_targets[BLOCK]
    cdef double spare_weights[BLOCK]
    cdef double lanes[5][LANES]
    cdef const double* targets
    cdef const double* weights = spare_weights
    cdef double deviation, scale = stats.y_scale
    cdef Py_ssize_t i, j, size, start = 0
    for j in range(LANES):
        lanes[0][j] = lanes[1][j] = lanes[2][j] = 0
        lanes[3][j], lanes[4][j] = INFINITY, -INFINITY
    for i in range(min(n, BLOCK)):
        spare_weights[i] = 1
    while start < n:
        size = min(n - start, BLOCK)
        targets = gathered(
            stats.data.targets + k, stats.data.n_outputs, stats.rows + start, size, spare_targets
        )
        if stats.data.weights != NULL:
            weights = gathered(stats.data.weights, 1, stats.rows + start, size, spare_weights)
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


cdef inline double poisson_deviance(NodeStats stats, Py_ssize_t k) noexcept nogil:
    cdef double mean = stats.outputs[k].value, cost = 0, drift = 0, excess
    cdef double target, term
    cdef double known[N_KNOWN_COUNTS]  # Targets are mostly small counts, and logarithms are slow.
    cdef Py_ssize_t i, row, n_known = 0
    if stats.n_rows > N_KNOWN_COUNTS:
        n_known = <Py_ssize_t>min(stats.outputs[k].highest + 1, <double>N_KNOWN_COUNTS)
    for i in range(n_known):
        known[i] = divergence(mean * stats.y_scale, centred(i, mean, stats.y_scale))
    for i in range(stats.n_rows):
        row = stats.rows[i]
        target = target_of(stats.data, row, k)
        excess = centred(target, mean, stats.y_scale)
        if target < n_known and <int>target == target:
            term = known[<int>target]
        else:
            term = divergence(mean * stats.y_scale, excess)
        drift += weight_of(stats.data, row) * excess
        cost += weight_of(stats.data, row) * term
    # The last term makes up for the rounding of the mean.
    return max(cost - divergence(stats.weight * (mean * stats.y_scale), drift), 0.0)


cdef inline double find_median(NodeStats stats, Py_ssize_t k) except -1 nogil:
    """Return the absolute error, and leave the order of the targets for the sweep."""
    cdef Py_ssize_t i, row, n = stats.n_rows
    cdef uint64_t* keys = stats.target_keys
    cdef double* targets = stats.sorted_targets + k * n
    cdef uint32_t* places = stats.target_places + k * n
    cdef const uint32_t* ranks = stats.data.labels[k]
    cdef double below = 0, cost = 0, half = stats.weight / 2
    cdef double rounding = 0 if stats.data.whole_weights else half * n * 2e-16
    cdef Py_ssize_t lower = 0, upper = 0
    for i in range(n):
        keys[i] = make_key(ranks[stats.rows[i]], i)
    sort_keys(keys, keys + n, n)
    count_work(stats.data.threads, 8 * n)
    for i in range(n):
        row = stats.rows[position_of(keys[i])]
        places[position_of(keys[i])] = i
        targets[i] = target_of(stats.data, row, k)
        lower = i if below < half - rounding else lower
        upper = i if below <= half + rounding else upper
        below += weight_of(stats.data, row)
        count_work(stats.data.threads, 8)
    stats.outputs[k].origin = stats.outputs[k].value = targets[lower]
    if targets[lower] != targets[upper]:
        stats.outputs[k].value = targets[lower] / 2 + targets[upper] / 2
    for i in range(n):
        targets[i] = centred(targets[i], stats.outputs[k].origin, stats.y_scale)
        cost += weight_of(stats.data, stats.rows[position_of(keys[i])]) * fabs(targets[i])
    return cost
