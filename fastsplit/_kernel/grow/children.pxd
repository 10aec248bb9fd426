from ..base.types cimport Cut, Node
from ..base.state cimport State


cdef int make_children(
    State s, Node* node, const Cut* cut, Py_ssize_t n_left, Node* left, Node* right
) except -1 nogil
