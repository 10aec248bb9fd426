"""Place the thresholds of a grown tree, or of a list of splits."""
from libc.math cimport INFINITY, isinf, isnan, nextafter, nextafterf
from libc.stdint cimport uint32_t

from ..ranking.feature cimport Feature, value_of
from ..base.tree_node cimport TreeNode
from ..base.memory cimport address_of
from ..ranking.table cimport Table

import numpy as np


cpdef inline double midpoint(double lower, double upper) noexcept nogil:
    """Halfway, or `lower` where that is not below `upper`. An upper of NaN gives inf."""
    cdef double middle = lower / 2 + upper / 2
    if isnan(upper):
        return INFINITY
    cdef double[2] choices = [lower, middle]  # A branch here would be hard to predict.
    return choices[(lower <= middle) & (middle < upper)]


def fill_midpoints(double[:] lower, const double[:] upper):
    """Overwrite `lower`."""
    cdef Py_ssize_t i
    with nogil:
        for i in range(min(lower.shape[0], upper.shape[0])):
            lower[i] = midpoint(lower[i], upper[i])


def midpoints_of_ranks(Table table not None, const uint32_t[::1] lower, const uint32_t[::1] upper):
    """For splits of the first feature, whose values must be exact as floats."""
    cdef const Feature* feature = table.features
    cdef Py_ssize_t i, n = min(lower.shape[0], upper.shape[0])
    thresholds = np.empty(n)
    cdef double* out = <double*>address_of(thresholds)
    with nogil:
        # The reads are scattered. In a loop of their own, many are in flight at once.
        for i in range(n):
            out[i] = value_of(feature, lower[i])
        for i in range(n):
            out[i] = midpoint(
                out[i],
                out[i + 1] if i + 1 < n and lower[i + 1] == upper[i]
                else value_of(feature, upper[i]),
            )
    return thresholds


cdef inline double as_after_cast(double threshold) noexcept nogil:
    """The threshold that sends each float64 where `threshold` sends its float32 rounding."""
    cdef float below = <float>threshold
    cdef double edge
    if below > threshold:
        below = nextafterf(below, -INFINITY)
    edge = <double>below / 2 + <double>nextafterf(below, INFINITY) / 2
    return edge if <float>edge == below else nextafter(edge, -INFINITY)


def follow_float32_cast(double[:] thresholds):
    cdef Py_ssize_t i
    for i in range(thresholds.shape[0]):
        if not isinf(thresholds[i]):
            thresholds[i] = as_after_cast(thresholds[i])


def place_for_float32(nodes, upper_values):
    """Place thresholds so that tools which cast to float32 send rows the same way.

    Return (feature, threshold) for each split where that cannot be done.
    """
    cdef TreeNode* node = <TreeNode*>address_of(nodes)
    cdef const double* uppers = <const double*>address_of(upper_values)
    cdef double lower, upper
    cdef float short_lower, short_upper
    cdef Py_ssize_t i, n = len(nodes)
    cdef list inexpressible = []
    with nogil:
        for i in range(n):
            lower, upper = node[i].threshold, uppers[i]
            short_lower, short_upper = <float>lower, <float>upper
            node[i].threshold = midpoint(lower, upper)
            if (short_lower == lower) & (short_upper == upper) | isnan(upper):
                continue
            if short_lower < short_upper and not isinf(short_lower) and not isinf(short_upper):
                node[i].threshold = as_after_cast(midpoint(short_lower, short_upper))
            elif not short_lower <= node[i].threshold < short_upper or (
                isinf(short_upper) and not isinf(upper)
            ):
                with gil:
                    inexpressible.append((node[i].feature, node[i].threshold))
    return inexpressible
