# The screen's low-precision stand-in for a gain: excess ** 2 / (left weight * right weight).
#
# Its root is a seminorm of the items' amounts, so rounding them moves that root by at most
# `Scale.error`, whichever the cut.
from libc.math cimport ceil, sqrt, sqrtf
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from ..selection cimport set_floor
from ...base.state cimport State

# A float's bits: they order as it does, and compilers take their maxima in vectors. -1 is no cut.
ctypedef int32_t score_t

cdef struct Scale:
    double unit  # from the root of a gain to the root of a score
    float error
    float per_reach  # one over the most excess that a unit of weight can have
    int32_t weight
    int32_t least_weight


cdef inline Scale make_scale(State s, double step) noexcept nogil:
    """Amounts count in multiples of `step`. Those of classes are exact."""
    cdef double root = sqrt(s.weight), error = root * 2.0 ** -19 if s.classifies else 1
    cdef double reach = max(s.reach_up, s.reach_down)
    return Scale(
        1 / (root * step), error, 1 / (reach / step + 2 * error), <int32_t>s.weight,
        <int32_t>min(max(ceil(s.min_leaf_weight), <double>s.min_leaf), s.weight),
    )


cdef inline score_t as_score(float value) noexcept nogil:
    cdef score_t bits
    memcpy(&bits, &value, 4)
    return bits


cdef inline score_t score_cut(Scale scale, float excess, int32_t left) noexcept nogil:
    cdef int32_t right = scale.weight - left
    cdef float weights = <float>left * <float>right
    return as_score(excess * excess / weights) | -<int32_t>(min(left, right) < scale.least_weight)


cdef inline score_t bound_inside(
    Scale scale, float extreme, int32_t before, int32_t after
) noexcept nogil:
    """For cuts whose left weight is between two others, and whose excess is at most `extreme`."""
    cdef float weight = scale.weight
    cdef float least = max(min(before, scale.weight - after) + 1, scale.least_weight)
    least = min(max(least, extreme * scale.per_reach), weight / 2)
    return as_score(extreme * extreme / (least * (weight - least)))


cdef inline score_t raise_floor(State s, Scale scale, score_t best) noexcept nogil:
    """Take a cut's score as a known gain. Return the least score that may reach the floor."""
    cdef float score
    cdef double root
    memcpy(&score, &best, 4)
    if best >= 0:
        root = max(sqrtf(score) - scale.error, <float>0) / scale.unit
        if root * root > s.best_gain:
            s.best_gain = root * root
            set_floor(s, s.best_gain - s.slack)
    root = max(sqrt(max(s.floor, 0.0)) * scale.unit - scale.error, 0.0)
    return as_score(root * root)
