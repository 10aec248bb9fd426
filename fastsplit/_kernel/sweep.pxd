from .common cimport Feed
from .state cimport State


cdef int sweep(State s, const Feed* feed) except -1 nogil
