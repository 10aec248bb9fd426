# The limits that keep a node from splitting.
from libc.float cimport DBL_EPSILON

from ..base.options cimport Options
from ..criteria.classes cimport weigh_classes
from ..criteria.sklearn_formulas cimport sklearn_improvement, uses_sklearn_formulas
from ..criteria.stats cimport NodeStats, impurity_of


cdef inline bint may_split(NodeStats stats, Options options, Py_ssize_t depth) noexcept nogil:
    return (
        not stats.is_pure and depth < options.max_depth
        and stats.n_rows >= options.min_samples_split
        and stats.weight >= 2 * options.min_weight_leaf
    )


cdef inline bint gains_enough(
    NodeStats stats, double gain, double margin, Py_ssize_t n_left, double* counts
) noexcept nogil:
    """Test a partitioned node's gain against `min_impurity_decrease`. `counts` is workspace."""
    cdef double least = stats.data.options.min_impurity_decrease
    if least == 0 and gain > margin:
        return True
    if uses_sklearn_formulas(stats):
        return improvement(stats, n_left, counts) + DBL_EPSILON >= least
    return impurity_of(stats, max(gain, 0.0) + margin, stats.data.total_weight) >= least


cdef inline double improvement(NodeStats stats, Py_ssize_t n_left, double* left) noexcept nogil:
    cdef double* right = left + stats.n_classes
    cdef double left_weight = 0
    cdef Py_ssize_t i
    weigh_classes(stats, n_left, left)
    for i in range(stats.n_classes):
        right[i] = stats.class_weights[i] - left[i]
        left_weight += left[i] if i < stats.output_starts[1] else 0
    return sklearn_improvement(stats, left, right, left_weight)
