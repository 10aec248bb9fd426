from ...base.types cimport Feed, Item, Node
from ...base.state cimport State
from .histogram cimport Grid


cdef Item total_of(State s, const Grid* grid) noexcept nogil
cdef int bucket_feed(State s, const Node* node, Py_ssize_t candidate, Feed* feed) except -1 nogil
cdef int refined_feed(State s, const Node* node, Py_ssize_t candidate, Feed* feed) except -1 nogil


cdef inline bint is_exact(State s, const Grid* grid, Py_ssize_t candidate) noexcept nogil:
    """Whether each bucket holds a single value."""
    return grid.shift == 0 and not s.data.columns[s.candidates[candidate]].coarse
