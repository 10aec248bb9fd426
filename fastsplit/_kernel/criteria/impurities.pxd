# The formulas of the criteria, on plain numbers.
#
# Gini is the squared error of each class's 0/1 indicator, and entropy is its Poisson deviance, so
# two formulas serve four criteria. Logarithms are natural until an impurity is reported.
#
# A split's excess is the total target of its left side, less that side's weight times the node's
# mean. The right side's excess is minus that.
from libc.math cimport fabs, log, log1p

ctypedef fused real_t:
    float
    double


cdef inline real_t squared_gain(real_t left, real_t right, real_t excess) noexcept nogil:
    """The squared error that a split removes. `left` and `right` are the sides' weights."""
    return excess * excess * (left + right) / (left * right)


cdef inline double scaled_purity(
    double left, double right, double left_squares, double right_squares
) noexcept nogil:
    """The two sides' weight less their Gini cost, times left * right, which spares a division.

    The squares are each side's sum of squared class weights.
    """
    return left_squares * right + right_squares * left


cdef inline double divergence(double expected, double excess) noexcept nogil:
    """s * log(s / expected) - excess, where s = expected + excess, to full precision."""
    cdef double t, u
    if excess == 0:
        return 0
    t = excess / expected
    if fabs(t) < 0.2:
        # log(1 + t) = 2 * atanh(u), with the leading terms cancelled by hand.
        u = t / (2 + t)
        t = u * u
        return excess * u + 2 * (expected + excess) * u * t * (
            1 / 3. + t * (1 / 5. + t * (1 / 7. + t * (1 / 9. + t * (
                1 / 11. + t * (1 / 13. + t * (1 / 15.))))))
        )
    if t <= -1:
        return expected
    if t > 1e300:
        return excess * (log(excess) - log(max(expected, 5e-324)) - 1)
    return (expected + excess) * log(1 + t) - excess


cdef inline double mean_gain(
    bint logarithmic, double mean, double left, double right, double excess
) noexcept nogil:
    """The squared error or the Poisson deviance that a split removes from one target."""
    if logarithmic:
        return divergence(left * mean, excess) + divergence(right * mean, -excess)
    return squared_gain(left, right, excess)


cdef inline double class_cost(
    bint logarithmic, double heaviest, double others, double log_weight
) noexcept nogil:
    """One output's cost, but for the terms of the lighter classes. Nothing here cancels."""
    cdef double weight = heaviest + others
    if others == 0:
        return 0
    if not logarithmic:
        return others * ((weight + heaviest) / weight)
    return others * log_weight + (heaviest * log1p(others / heaviest) if heaviest > 0 else 0)
