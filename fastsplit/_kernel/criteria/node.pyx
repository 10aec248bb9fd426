"""Make a node the current one: its weight, value, cost and whether it is pure."""
from libc.string cimport memset

from .classes cimport describe_classes
from ..base.types cimport SKLEARN, SQUARED_ERROR
from .sklearn_formulas cimport sklearn_impurity
from ..base.state cimport count_work
from .targets cimport describe_targets


cdef int describe(State s, Node* node) except -1 nogil:
    cdef Py_ssize_t i
    s.node_rows = s.rows + node.start
    s.n = node.end - node.start
    s.lowest_value = node.lowest_value
    s.highest_value = node.highest_value
    s.y_scale = 1
    if s.classifies:
        describe_classes(s, node)
    else:
        describe_targets(s, node.mean_guess)
    if s.is_pure:
        s.impurity = 0
    elif s.classifies and s.whole_weights and s.tie_rule == SKLEARN:
        s.impurity = sklearn_impurity(s, s.class_weights, s.weight)
    else:
        s.impurity = impurity_of(s, s.cost, s.weight)
    s.inverse_weights = s.n
    if not s.whole_weights:
        s.inverse_weights = 0
        for i in range(s.n):
            s.inverse_weights += 1 / s.data.weights[s.node_rows[i]]
    return count_work(s, 64 + s.n * s.n_outputs + s.class_capacity)


cdef double cost_in_scale(State s, double cost, double scale) noexcept nogil:
    """From the current node's scale of targets to another's."""
    if scale == s.y_scale or cost == 0:
        return cost
    cost *= scale / s.y_scale
    return cost * (scale / s.y_scale) if s.criterion == SQUARED_ERROR else cost


cdef void write_value(State s, double* value) noexcept nogil:
    cdef Py_ssize_t i
    if s.classifies:
        memset(value, 0, s.class_capacity * sizeof(double))
        for i in range(s.n_classes):
            value[s.classes[i]] = s.class_weights[i] / s.weight
    else:
        for i in range(s.n_outputs):
            value[i] = s.outputs[i].value
    if s.constrained:
        value[0] = min(max(value[0], s.lowest_value), s.highest_value)
        if s.class_capacity == 2:
            value[1] = 1 - value[0]
