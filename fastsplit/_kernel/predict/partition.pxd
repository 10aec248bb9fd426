from libc.stdint cimport int32_t

from .columns cimport Block
from .job cimport Job
from .nodes cimport Tree

cdef enum:
    RARE = 64  # A sparse feature is rare if it is stored in at most one row of this many.


cdef int partition_rows(Job* job, Block* block, const Tree* tree, int32_t* leaves) except -1 nogil
