from .feed cimport Feed
from .selection cimport Selection


cdef int sweep(Feed feed, Selection selection) except -1 nogil
