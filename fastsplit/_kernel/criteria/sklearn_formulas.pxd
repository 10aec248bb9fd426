# scikit-learn's floating-point impurities. Their rounding settles its ties, so the order of the
# operations matters, and so does whether its compiler fused each product with the sum after it.
from libc.math cimport fma, log

from ..base.options cimport SKLEARN
from .stats cimport NodeStats


cdef inline bint uses_sklearn_formulas(NodeStats stats) noexcept nogil:
    return (
        stats.data.classifies and stats.data.whole_weights
        and stats.data.options.tie_rule == SKLEARN
    )


cdef inline double multiply_add(bint fuses, double a, double b, double c) noexcept nogil:
    """a * b + c, rounded once or twice as in the installed scikit-learn."""
    return fma(a, b, c) if fuses else a * b + c


cdef inline double sklearn_gini(double squares, double total) noexcept nogil:
    """`squares` is the sum of the squared class weights."""
    return 1 - squares / (total * total)


cdef inline double sklearn_impurity(
    NodeStats stats, const double* weights, double total
) noexcept nogil:
    cdef bint fuses = stats.data.options.fused_multiply_add
    cdef double impurity = 0, squares, share
    cdef Py_ssize_t i, k
    for k in range(stats.data.n_outputs):
        squares = 0
        for i in range(stats.output_starts[k], stats.output_starts[k + 1]):
            if not stats.data.logarithmic:
                squares = multiply_add(fuses, weights[i], weights[i], squares)
            elif 0 < weights[i] < total:
                share = weights[i] / total
                impurity = multiply_add(fuses, -share, log(share) / log(2.0), impurity)
        if not stats.data.logarithmic:
            impurity += sklearn_gini(squares, total)
    return impurity / stats.data.n_outputs


cdef inline double sklearn_proxy(
    bint fuses, double left_weight, double left_impurity, double right_weight, double right_impurity
) noexcept nogil:
    """What it compares a node's splits by."""
    return multiply_add(fuses, -right_weight, right_impurity, -left_weight * left_impurity)


cdef inline double sklearn_improvement(
    NodeStats stats, const double* left, const double* right, double left_weight
) noexcept nogil:
    """What it compares with `min_impurity_decrease`, and orders best-first growth by."""
    cdef bint fuses = stats.data.options.fused_multiply_add
    cdef double right_weight = stats.weight - left_weight
    cdef double gain = multiply_add(
        fuses, -right_weight / stats.weight, sklearn_impurity(stats, right, right_weight),
        stats.impurity,
    )
    gain = multiply_add(
        fuses, -left_weight / stats.weight, sklearn_impurity(stats, left, left_weight), gain
    )
    return stats.weight / stats.data.total_weight * gain
