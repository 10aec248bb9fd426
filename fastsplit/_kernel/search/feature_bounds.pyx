"""An upper bound on a feature's best gain, for the criteria whose sweep is slow.

Each row becomes a vector of 32-bit integers, and a side's total of those bounds its cost. That is
many times quicker than the sweep, which then skips most features. "Bounds on whole features" in
docs/algorithm.md derives the two bounds.
"""
cimport cython
from libc.math cimport INFINITY, fabs, sqrt
from libc.stdint cimport INT32_MAX
from libc.stdlib cimport free
from libc.string cimport memset

from ..base.keys cimport position_of, rank_of
from ..base.memory cimport reserve
from ..base.platform cimport vectorised
from ..base.threads cimport count_work
from ..criteria.bounds cimport SLACK_BITS
from ..criteria.encoding cimport MEANS, MEDIANS
from ..criteria.impurities cimport squared_gain
from ..criteria.stats cimport NodeStats

cdef enum:
    LANES = 8
    N_QUANTILES = 16
    MOST_TOTAL = 1 << 30
    ROWS_BETWEEN_CHECKS = 4096


@cython.final
@cython.auto_pickle(False)
cdef class FeatureBounds:
    def __cinit__(self, Criterion criterion not None):
        self.criterion = criterion

    def __dealloc__(self):
        free(self.memory.data)


cdef bint has_feature_bounds(Criterion criterion) noexcept nogil:
    if criterion.data.options.random_splitter or criterion.stats.n_rows == 2:
        return False  # Each feature has only one split.
    if criterion.encoding.accumulator == MEDIANS:
        return criterion.data.n_outputs == 1 and criterion.stats.cost > 0
    return (
        criterion.encoding.accumulator == MEANS and criterion.data.whole_weights
        and not criterion.data.logarithmic and criterion.stats.cost > 0
    )


cdef int load_vectors(FeatureBounds bounds) except -1 nogil:
    """The criterion must have loaded the node."""
    cdef Py_ssize_t end, start = 0, n = bounds.criterion.stats.n_rows
    bounds.width = N_QUANTILES
    if bounds.criterion.encoding.accumulator == MEANS:
        bounds.width = (bounds.criterion.data.n_outputs + LANES - 1) & -LANES
    bounds.vectors = <int32_t*>reserve(&bounds.memory, (n + 2) * bounds.width * sizeof(int32_t))
    bounds.total = <int32_t*>memset(bounds.vectors + n * bounds.width, 0, 4 * bounds.width)
    bounds.left = bounds.total + bounds.width
    while start < n:
        end = min(start + ROWS_BETWEEN_CHECKS, n)
        if bounds.criterion.encoding.accumulator == MEANS:
            load_amounts(bounds, bounds.criterion, bounds.criterion.stats, start, end)
        else:
            load_distances(bounds, bounds.criterion, bounds.criterion.stats, start, end)
        count_work(bounds.criterion.data.threads, (end - start) * bounds.width)
        start = end
    return 0


cdef vectorised load_amounts(
    FeatureBounds bounds, Criterion criterion, NodeStats stats, Py_ssize_t start, Py_ssize_t end
) noexcept nogil:
    """A row's vector is its weight times each target's distance from the exact mean."""
    cdef Py_ssize_t i, k, n_outputs = stats.data.n_outputs, width = bounds.width
    cdef const double* targets = &criterion.row_targets[0]
    cdef int32_t* vectors = bounds.vectors
    cdef double factor
    bounds.scale = MOST_TOTAL / (sqrt(stats.weight) * sqrt(stats.cost))
    for i in range(start, end):
        factor = criterion.row_weights[i] * bounds.scale
        for k in range(LANES):
            vectors[(i + 1) * width - LANES + k] = 0
        for k in range(n_outputs):
            vectors[i * width + k] = <int32_t>(
                (targets[i * n_outputs + k] - stats.outputs[k].residue) * factor
            )


cdef vectorised load_distances(
    FeatureBounds bounds, Criterion criterion, NodeStats stats, Py_ssize_t start, Py_ssize_t end
) noexcept nogil:
    """A row's vector is its weighted distance to each quantile, or 0 for the two around it."""
    cdef double quantiles[N_QUANTILES + 2]
    cdef int32_t total[N_QUANTILES]
    cdef const double* targets = stats.sorted_targets
    cdef int32_t* vector
    cdef Py_ssize_t i, q, n = stats.n_rows
    cdef double target, factor
    cdef bint is_near
    for q in range(<int>N_QUANTILES):
        quantiles[q + 1], total[q] = targets[q * (n - 1) // (N_QUANTILES - 1)], 0
    quantiles[0], quantiles[N_QUANTILES + 1] = targets[0], targets[n - 1]
    bounds.scale = MOST_TOTAL / (stats.weight * (targets[n - 1] - targets[0]))
    for i in range(start, end):
        target, factor = targets[stats.target_places[i]], criterion.row_weights[i] * bounds.scale
        vector = bounds.vectors + i * N_QUANTILES
        for q in range(<int>N_QUANTILES):
            is_near = (quantiles[q] < target) & (target < quantiles[q + 2])
            vector[q] = <int32_t>(0 if is_near else fabs(target - quantiles[q + 1]) * factor)
            total[q] += vector[q]
    for q in range(<int>N_QUANTILES):
        bounds.total[q] += total[q]


cdef double bound_feed(FeatureBounds bounds, Feed feed) noexcept nogil:
    cdef double bound = -INFINITY
    cdef int missing_left
    for missing_left in range(1 + (feed.values_start > feed.start)):
        if bounds.criterion.encoding.accumulator == MEANS:
            bound_means(bounds, feed, feed.start if missing_left else feed.values_start, &bound)
        else:
            bound_medians(bounds, feed, feed.start if missing_left else feed.values_start, &bound)
    return bound


cdef inline Py_ssize_t end_of_lefts(Feed feed, Py_ssize_t start) noexcept nogil:
    """The last key can be on the left only if missing rows are on the right."""
    return feed.end - (start == feed.start)


cdef inline bint ends_rank(Feed feed, Py_ssize_t i) noexcept nogil:
    return i + 1 == feed.end or rank_of(feed.keys[i] ^ feed.keys[i + 1]) != 0


cdef vectorised bound_means(
    FeatureBounds bounds, Feed feed, Py_ssize_t start, double* bound
) noexcept nogil:
    cdef float lanes[LANES]
    cdef int32_t* left = <int32_t*>memset(bounds.left, 0, bounds.width * sizeof(int32_t))
    cdef const int32_t* vector
    cdef double squares, weight = 0, best = 0, total_weight = bounds.criterion.stats.weight
    cdef Py_ssize_t i, j, k, width = bounds.width, n = feed.end - feed.start
    for i in range(start, end_of_lefts(feed, start)):
        vector = bounds.vectors + position_of(feed.keys[i]) * width
        weight += bounds.criterion.row_weights[position_of(feed.keys[i])]
        for k in range(width & -LANES):
            left[k] += vector[k]
        if not ends_rank(feed, i):
            continue
        for j in range(<int>LANES):
            lanes[j] = 0
        for k in range(width // LANES):
            for j in range(<int>LANES):
                lanes[j] += <float>left[k * LANES + j] * <float>left[k * LANES + j]
        squares = (
            (lanes[0] + lanes[1]) + (lanes[2] + lanes[3])
            + ((lanes[4] + lanes[5]) + (lanes[6] + lanes[7]))
        )
        best = max(best, squares * squared_gain[double](weight, total_weight - weight, 1))
    # The first factor allows for float32, and the second term for the truncation of the vectors.
    cdef double root = sqrt(best * (1 + (16 + width) * 2.0 ** -23))
    bound[0] = max(bound[0], ((root + n * sqrt(2.0 * width)) / bounds.scale) ** 2)


cdef vectorised bound_medians(
    FeatureBounds bounds, Feed feed, Py_ssize_t start, double* bound
) noexcept nogil:
    cdef int32_t left[N_QUANTILES]
    cdef const int32_t* vector
    cdef const int32_t* total = bounds.total
    cdef int32_t left_cost, right_cost, least = INT32_MAX
    cdef Py_ssize_t i, q
    for q in range(<int>N_QUANTILES):
        left[q] = 0
    for i in range(start, end_of_lefts(feed, start)):
        vector = bounds.vectors + <Py_ssize_t>position_of(feed.keys[i]) * N_QUANTILES
        for q in range(<int>N_QUANTILES):
            left[q] += vector[q]
        if ends_rank(feed, i):
            left_cost = right_cost = INT32_MAX
            for q in range(<int>N_QUANTILES):
                left_cost, right_cost = min(left_cost, left[q]), min(right_cost, total[q] - left[q])
            least = min(least, left_cost + right_cost)
    cdef double cost = bounds.criterion.stats.cost * (1 + 2.0 ** -SLACK_BITS)
    bound[0] = max(bound[0], cost - least / bounds.scale)
