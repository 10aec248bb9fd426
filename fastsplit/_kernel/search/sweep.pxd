from ..base.types cimport Feed
from ..base.state cimport State


cdef int sweep(State s, const Feed* feed) except -1 nogil
