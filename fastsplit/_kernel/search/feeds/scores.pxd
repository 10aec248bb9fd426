# The prefilter's float32 scores. A score is a gain, in units of the prefilter's rounded amounts.
#
# The root of a gain is a seminorm of the amounts, so rounding those moves the root by at most
# `Scale.error`, whichever the split. "The prefilter" in docs/algorithm.md derives that.
from libc.math cimport ceil, sqrt, sqrtf
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from ...criteria.bounds cimport gain_bound
from ...criteria.criterion cimport Criterion
from ...criteria.impurities cimport squared_gain
from ..selection cimport Selection, note_gain

# A float's bits, which order as it does and whose maximum compilers vectorise. -1 is no split.
ctypedef int32_t score_t

cdef struct Scale:
    double unit  # The root of a gain, times this, is the root of a score.
    float error
    float weight_per_excess  # A side needs at least this much weight for each unit of excess.
    int32_t weight
    int32_t least_weight


cdef inline Scale make_scale(Criterion criterion, double step) noexcept nogil:
    """Amounts count in multiples of `step`. Those of classes are exact."""
    cdef double weight = criterion.stats.weight, root = sqrt(weight)
    cdef double error = root * 2.0 ** -19 if criterion.data.classifies else 1
    cdef double reach = max(criterion.reach_up, criterion.reach_down) / step + 2 * error
    cdef double least = ceil(criterion.data.options.min_weight_leaf)
    least = min(max(least, <double>criterion.data.options.min_samples_leaf), weight)
    return Scale(1 / step, error * root, 1 / reach, <int32_t>weight, <int32_t>least)


cdef inline score_t as_score(float value) noexcept nogil:
    cdef score_t bits
    memcpy(&bits, &value, 4)
    return bits


cdef inline score_t score_edge(Scale scale, float excess, int32_t left) noexcept nogil:
    cdef int32_t right = scale.weight - left
    cdef score_t score = as_score(squared_gain(<float>left, <float>right, excess))
    return score | -<int32_t>(min(left, right) < scale.least_weight)


cdef inline score_t bound_inside(
    Scale scale, float excess, int32_t before, int32_t after
) noexcept nogil:
    """Bound the splits whose left weight is between two others, up to this size of excess."""
    cdef float left = max(before + 1, scale.least_weight)
    cdef float right = max(scale.weight - after + 1, scale.least_weight)
    return as_score(gain_bound(
        False, <float>0, excess, left, right, scale.weight_per_excess, scale.weight_per_excess
    ))


cdef inline score_t least_score(Selection selection, Scale scale, score_t best) noexcept nogil:
    """Note the gain that the best score proves. Return the least score that may still tie."""
    cdef float score
    cdef double root
    memcpy(&score, &best, 4)
    if best >= 0:
        root = max(sqrtf(score) - scale.error, <float>0) / scale.unit
        note_gain(selection, root * root)
    root = max(sqrt(max(selection.lower_bound, 0.0)) * scale.unit - scale.error, 0.0)
    return as_score(root * root)
