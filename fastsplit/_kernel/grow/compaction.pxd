from ..base.types cimport Node
from ..base.state cimport State


cdef int compact_if_sparse(State s, const Node* node) except -1 nogil
cdef void leave_copies_before(State s, Py_ssize_t position) noexcept nogil
