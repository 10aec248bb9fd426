from .memory cimport Buffer


cdef class Arena:
    cdef void* newest


cdef void* allocate(Arena arena, size_t n, size_t item_size) except NULL nogil
cdef new_array(Py_ssize_t n, Py_ssize_t item_size, char* item_format)
cdef give_away(Buffer* buffer, Py_ssize_t n, dtype)
