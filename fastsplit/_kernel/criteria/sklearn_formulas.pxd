# What scikit-learn's trees depend on beyond the mathematics: its random numbers, and its
# floating-point impurities, whose rounding settles its ties. The order of operations matters.
from libc.math cimport log
from libc.stdint cimport uint32_t

from ..base.state cimport State


cdef inline uint32_t random_below(uint32_t* state, uint32_t bound) noexcept nogil:
    cdef uint32_t bits = state[0] or 1
    bits ^= bits << 13
    bits ^= bits >> 17
    bits ^= bits << 5
    state[0] = bits
    return (bits & 0x7FFFFFFFU) % bound


cdef inline double sklearn_impurity(State s, const double* weights, double total) noexcept nogil:
    cdef double impurity = 0, squares, share
    cdef Py_ssize_t i, k
    for k in range(s.n_outputs):
        squares = 0
        for i in range(s.output_starts[k], s.output_starts[k + 1]):
            if not s.logarithmic:
                squares += weights[i] * weights[i]
            elif 0 < weights[i] < total:
                share = weights[i] / total
                impurity -= share * (log(share) / log(2.0))
        if not s.logarithmic:
            impurity += 1 - squares / (total * total)
    return impurity / s.n_outputs


cdef inline double sklearn_merit(
    State s, const double* left, const double* right, double left_weight
) noexcept nogil:
    cdef double right_weight = s.weight - left_weight
    return (
        -right_weight * sklearn_impurity(s, right, right_weight)
        - left_weight * sklearn_impurity(s, left, left_weight)
    )


cdef inline double sklearn_improvement(
    State s, const double* left, const double* right, double left_weight
) noexcept nogil:
    cdef double right_weight = s.weight - left_weight
    return s.weight / s.total_weight * (
        s.impurity
        - right_weight / s.weight * sklearn_impurity(s, right, right_weight)
        - left_weight / s.weight * sklearn_impurity(s, left, left_weight)
    )
