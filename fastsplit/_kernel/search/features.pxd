from ..base.types cimport Node
from ..base.state cimport State


cdef void choose_candidates(State s, const Node* node, bint check) noexcept nogil


cdef inline bint searches_all(State s) noexcept nogil:
    return s.max_features >= s.n_features
