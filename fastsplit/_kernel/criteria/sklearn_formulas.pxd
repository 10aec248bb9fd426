# scikit-learn's floating-point impurities. Their rounding settles its ties, so the order of the
# operations matters.
from libc.math cimport log

from .stats cimport NodeStats


cdef inline double sklearn_gini(double squares, double total) noexcept nogil:
    """`squares` is the sum of the squared class weights."""
    return 1 - squares / (total * total)


cdef inline double sklearn_impurity(
    NodeStats stats, const double* weights, double total
) noexcept nogil:
    cdef double impurity = 0, squares, share
    cdef Py_ssize_t i, k
    for k in range(stats.data.n_outputs):
        squares = 0
        for i in range(stats.output_starts[k], stats.output_starts[k + 1]):
            if not stats.data.logarithmic:
                squares += weights[i] * weights[i]
            elif 0 < weights[i] < total:
                share = weights[i] / total
                impurity -= share * (log(share) / log(2.0))
        if not stats.data.logarithmic:
            impurity += sklearn_gini(squares, total)
    return impurity / stats.data.n_outputs


cdef inline double sklearn_proxy(
    double left_weight, double left_impurity, double right_weight, double right_impurity
) noexcept nogil:
    """What it compares a node's splits by."""
    return -right_weight * right_impurity - left_weight * left_impurity


cdef inline double sklearn_improvement(
    NodeStats stats, const double* left, const double* right, double left_weight
) noexcept nogil:
    """What it compares with `min_impurity_decrease`, and orders best-first growth by."""
    cdef double right_weight = stats.weight - left_weight
    return stats.weight / stats.data.total_weight * (
        stats.impurity
        - right_weight / stats.weight * sklearn_impurity(stats, right, right_weight)
        - left_weight / stats.weight * sklearn_impurity(stats, left, left_weight)
    )
