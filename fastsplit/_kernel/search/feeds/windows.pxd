from libc.stdint cimport int32_t

from ...base.types cimport Feed, Window
from ...base.state cimport State


cdef int window_feed(State s, int32_t feature, Window window, Feed* feed) except -1 nogil
