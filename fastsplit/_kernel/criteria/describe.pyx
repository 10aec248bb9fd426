"""Compute a node's statistics: its weight, value, cost and whether it is pure."""
from libc.string cimport memset

from ..base.threads cimport count_work
from .classes cimport describe_classes
from .sklearn_formulas cimport sklearn_impurity, uses_sklearn_formulas
from .stats cimport impurity_of
from .targets cimport describe_targets


cdef int describe(
    NodeStats stats, const uint32_t* rows, Py_ssize_t n_rows, const Inherited* inherited
) except -1 nogil:
    """A node is pure when its targets are equal, never because its impurity is small."""
    cdef Py_ssize_t i, n_outputs = stats.data.n_outputs
    stats.rows, stats.n_rows, stats.y_scale = rows, n_rows, 1
    stats.lowest_value, stats.highest_value = inherited.lowest_value, inherited.highest_value
    if stats.data.classifies:
        describe_classes(stats, inherited[0])
    else:
        describe_targets(stats, inherited.mean_guess)
    if stats.is_pure:
        stats.impurity = 0
    elif uses_sklearn_formulas(stats):
        stats.impurity = sklearn_impurity(stats, &stats.class_weights[0], stats.weight)
    else:
        stats.impurity = impurity_of(stats, stats.cost, stats.weight)
    stats.inverse_weights = n_rows
    if not stats.data.whole_weights:
        stats.inverse_weights = 0
        for i in range(n_rows):
            stats.inverse_weights += 1 / stats.data.weights[rows[i]]
    return count_work(stats.data.threads, 64 + (n_rows + stats.data.n_labels) * n_outputs)


cdef void write_value(NodeStats stats, double* value) noexcept nogil:
    """Write the node's class fractions, means or medians, within its monotonic bounds."""
    cdef Py_ssize_t i, size = stats.data.n_outputs * stats.data.n_labels
    if stats.data.classifies:
        memset(value, 0, size * sizeof(double))
        for i in range(stats.n_classes):
            value[stats.classes[i]] = stats.class_weights[i] / stats.weight
    else:
        for i in range(size):
            value[i] = stats.outputs[i].value
    if stats.data.options.is_constrained:
        value[0] = min(max(value[0], stats.lowest_value), stats.highest_value)
        if size == 2:
            value[1] = 1 - value[0]
