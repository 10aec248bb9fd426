from .common cimport AUTOMATIC, Cut, Node
from .state cimport State


cdef int find_cut(State s, Node* node, Cut* cut) except -1 nogil
cdef int list_cuts(State s, Node* node) except -1 nogil
cdef bint worth_keeping(State s, const Node* node) noexcept nogil


cdef inline bint is_tiny(State s, Py_ssize_t n_rows) noexcept nogil:
    """With so few rows, an early column is likely to give the best cut that any could."""
    return n_rows <= 5 and s.strategy == AUTOMATIC
