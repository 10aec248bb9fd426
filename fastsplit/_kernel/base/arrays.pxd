from .memory cimport Buffer


cdef give_away(Buffer* buffer, Py_ssize_t n, dtype)
