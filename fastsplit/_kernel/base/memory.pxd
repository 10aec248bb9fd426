# Growable buffers that need no GIL until memory runs out.
from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.exc cimport PyErr_NoMemory
from libc.stdlib cimport realloc

cdef extern from "platform.h":
    void map_pages "fastsplit_map_pages"(void* data, size_t size) nogil
    void* realloc_huge "fastsplit_realloc_huge"(void* data, size_t size) nogil

cdef struct Buffer:
    void* data
    size_t size


cdef inline int raise_memory_error() except -1 with gil:
    PyErr_NoMemory()


cdef inline void* reserve(Buffer* buffer, size_t size) except NULL nogil:
    """Return the buffer's data, with room for `size` bytes and its contents kept."""
    cdef void* data
    if size >= buffer.size:
        size = max(size + 64, 2 * buffer.size)
        data = realloc(buffer.data, size) if size < 4_000_000 else realloc_huge(buffer.data, size)
        if data == NULL:
            raise_memory_error()
        buffer.data = data
        buffer.size = size
    return buffer.data


cdef inline void* address_of(array) except? NULL:
    """The data of a contiguous array, for a fraction of the cost of a memoryview of records."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_SIMPLE)
    PyBuffer_Release(&view)
    return view.buf
