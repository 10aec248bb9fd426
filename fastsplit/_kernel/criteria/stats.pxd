# The statistics of the node that is being searched. `describe.pyx` computes them.
#
# A node's cost is its impurity times its weight, summed over the outputs. A split's gain is the
# node's cost less the cost of its two sides.
from libc.math cimport M_LN2
from libc.stdint cimport int32_t, uint32_t, uint64_t

from .dataset cimport ENTROPY, SQUARED_ERROR, Dataset

# What a node learns from the split that made it.
cdef struct Inherited:
    double lowest_value  # Monotonic constraints above the node bound its value.
    double highest_value
    double mean_guess  # Infinite if there is none.
    uint32_t labels[2]  # If the parent had two classes: those, and their weights here.
    double label_weights[2]

# One output of a regression.
cdef struct Output:
    double lowest
    double highest
    double value
    double origin  # The MEANS and MEDIANS accumulators count targets from here.
    double residue  # The exact mean less `value`, times `y_scale`.
    double squared_error  # This is in units of `y_scale` too.


cdef class NodeStats:
    cdef Dataset data
    cdef const uint32_t* rows
    cdef Py_ssize_t n_rows
    cdef double weight, cost, impurity, lowest_value, highest_value
    cdef double inverse_weights  # The sum of 1 / weight over the rows, or more.
    cdef bint is_pure

    # For regression. `y_scale` is a power of two that keeps squares within the range of floats.
    cdef double y_scale
    cdef Output* outputs
    # For absolute error: each output's targets in ascending order, and each row's place in it.
    cdef double* sorted_targets
    cdef uint32_t* target_places
    cdef uint64_t* target_keys

    # For classification. The classes that are present are numbered from 0, over all outputs.
    cdef Py_ssize_t n_classes
    cdef double[::1] class_weights
    cdef uint64_t* classes  # Each is output * n_labels + label. They ascend.
    cdef int32_t* index_of_class  # The inverse of `classes`, and -1 for an absent class.
    cdef double* label_weights  # Workspace, by label. It is all zeros between uses.
    cdef int32_t* output_starts  # Each output's first class.


cdef inline double impurity_of(NodeStats stats, double cost, double weight) noexcept nogil:
    """Convert a cost in the node's units to an impurity in scikit-learn's."""
    cdef double impurity = cost / (weight * stats.data.n_outputs)
    if stats.data.impurity == ENTROPY:
        return impurity / M_LN2
    if stats.y_scale == 1:
        return impurity
    impurity /= stats.y_scale
    return impurity / stats.y_scale if stats.data.impurity == SQUARED_ERROR else impurity


cdef inline double cost_in_scale(NodeStats stats, double cost, double y_scale) noexcept nogil:
    """Convert a cost from the node's scale of targets to another node's."""
    if y_scale == stats.y_scale or cost == 0:
        return cost
    cost *= y_scale / stats.y_scale
    return cost * (y_scale / stats.y_scale) if stats.data.impurity == SQUARED_ERROR else cost


cdef inline double centred(double target, double centre, double scale) noexcept nogil:
    """(target - centre) * scale, in an order that cannot overflow."""
    cdef double shrink = min(scale, 1.0)
    return (target * shrink - centre * shrink) * max(scale, 1.0)


cdef inline double uncentred(double deviation, double centre, double scale) noexcept nogil:
    if scale == 1:
        return centre + deviation
    return (centre * scale + deviation) / scale if scale < 1 else centre + deviation / scale
