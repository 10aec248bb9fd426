from .job cimport Job


cdef int add_partial_dependence(Job* job, const Py_ssize_t* columns) except -1 nogil
