from libc.math cimport M_LN2

from ..base.types cimport ENTROPY, SQUARED_ERROR, Node
from ..base.state cimport State


cdef int describe(State s, Node* node) except -1 nogil
cdef double cost_in_scale(State s, double cost, double scale) noexcept nogil
cdef void write_value(State s, double* value) noexcept nogil


cdef inline double impurity_of(State s, double cost, double weight) noexcept nogil:
    """From the current node's cost to scikit-learn's units."""
    cdef double impurity = cost / (weight * s.n_outputs)
    if s.criterion == ENTROPY:
        return impurity / M_LN2
    if s.y_scale == 1:
        return impurity
    impurity /= s.y_scale
    return impurity / s.y_scale if s.criterion == SQUARED_ERROR else impurity
