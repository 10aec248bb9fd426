from libc.stdint cimport uint8_t

from .state cimport State
from .totals cimport Grid


cdef int mark_alive(State s, const Grid* grid, bint has_missing, uint8_t* alive) except -1 nogil
