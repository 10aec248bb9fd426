from ..base.types cimport Node
from ..base.state cimport State


cdef void describe_classes(State s, Node* node) noexcept nogil
cdef void weigh_classes(State s, Py_ssize_t n, double* weights) noexcept nogil
cdef double cost_of_classes(State s, const double* weights, double total) noexcept nogil
