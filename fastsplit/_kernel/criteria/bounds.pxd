from libc.stdint cimport uint8_t

from ..base.state cimport State
from ..search.feeds.histogram cimport Grid


cdef int mark_alive(State s, const Grid* grid, bint has_missing, uint8_t* alive) except -1 nogil
