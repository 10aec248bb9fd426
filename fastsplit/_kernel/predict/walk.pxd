from libc.stdint cimport int32_t

from ..base.memory cimport Buffer
from .job cimport Job
from .nodes cimport Rows, Tree

# One row on its way down one tree.
cdef struct Walk:
    const char* row
    int32_t node
    int32_t place  # in the array that receives its leaf


cdef int walk_one_tree(
    const Job* job, Rows rows, const Tree* tree, Walk* walks, Py_ssize_t n, int32_t* leaves
) except -1 nogil
cdef int predict_few_rows(Job* job) except -1 nogil
cdef int list_paths(Job* job, Py_ssize_t* starts, Buffer* path_nodes) except -1 nogil
