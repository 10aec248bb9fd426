from .common cimport Node
from .state cimport State


cdef int describe(State s, Node* node) except -1 nogil
cdef double impurity_of(State s, double cost, double weight) noexcept nogil
cdef double cost_in_scale(State s, double cost, double scale) noexcept nogil
cdef void write_value(State s, double* value) noexcept nogil
