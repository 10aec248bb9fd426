from ..base.types cimport Cut, Node
from ..base.state cimport State


cdef int find_cut(State s, Node* node, Cut* cut) except -1 nogil
cdef int list_cuts(State s, Node* node) except -1 nogil
