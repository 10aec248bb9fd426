"""Place the thresholds of a grown tree, or of a list of splits."""
from libc.math cimport INFINITY, isinf, isnan
from libc.stdint cimport uint32_t

from ..base.floats cimport as_after_cast
from ..base.memory cimport address_of
from ..base.tree_node cimport TreeNode
from ..ranking.feature cimport Feature, value_of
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
    cdef Py_ssize_t i, n_listed = 0, n = len(nodes)
    inexpressible = np.empty(n, np.intp)
    cdef Py_ssize_t* ids = <Py_ssize_t*>address_of(inexpressible)
    with nogil:
        for i in range(n):
            if not place(&node[i].threshold, uppers[i], node[i].left < 0):
                ids[n_listed] = i
                n_listed += 1
    return [(node[ids[i]].feature, node[ids[i]].threshold) for i in range(n_listed)]


cdef inline bint place(double* threshold, double upper, bint is_leaf) noexcept nogil:
    """Replace the value below the split, and return whether float32 can express the result."""
    cdef double lower = threshold[0]
    cdef float short_lower = <float>lower, short_upper = <float>upper
    threshold[0] = midpoint(lower, upper)
    if (short_lower == lower) & (short_upper == upper) & ((lower != upper) | is_leaf):
        return True
    if isnan(upper):
        return True
    if lower == upper:  # The random splitter has placed it already.
        return as_after_cast(lower) == lower
    if short_lower < short_upper and not isinf(short_lower) and not isinf(short_upper):
        threshold[0] = as_after_cast(midpoint(short_lower, short_upper))
        return True
    return short_lower <= threshold[0] < short_upper and (isinf(upper) or not isinf(short_upper))
