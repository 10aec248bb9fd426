from ...base.state cimport State


cdef Py_ssize_t screen(State s, Py_ssize_t first) except -1 nogil
