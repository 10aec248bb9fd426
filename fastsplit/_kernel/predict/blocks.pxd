from .job cimport Job


cdef int predict(Job* job) except -1 nogil
