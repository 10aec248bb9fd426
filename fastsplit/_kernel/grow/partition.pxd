from libc.stdint cimport uint8_t

from ..base.types cimport Cut, Node
from ..base.state cimport State


cdef Py_ssize_t partition(State s, const Node* node, Cut* cut) except -1 nogil
cdef Py_ssize_t partition_by_mask(State s, const Node* node, const uint8_t* mask) except -1 nogil
cdef Node root_node(State s) noexcept nogil
