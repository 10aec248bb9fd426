from libc.stdint cimport uint32_t

from ..base.types cimport Item, Node
from ..base.state cimport State


cdef int choose_frame(State s, Node* node, bint listing) except -1 nogil
cdef void load_items(State s, const uint32_t* rows, Py_ssize_t n, Item* items) noexcept nogil
cdef int load_node(State s) except -1 nogil
cdef void set_total(State s, Item total) noexcept nogil
cdef double tie_floor(State s) noexcept nogil
