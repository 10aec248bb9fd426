"""Turn one of the kernel's buffers into a NumPy array, without a copy."""
cimport cython
from cpython.buffer cimport PyBuffer_FillInfo
from libc.stdlib cimport free, realloc

import numpy as np


@cython.final
@cython.auto_pickle(False)
cdef class Block:
    cdef Buffer memory

    def __getbuffer__(self, Py_buffer* view, int flags):
        PyBuffer_FillInfo(view, self, self.memory.data, self.memory.size, 0, flags)

    def __dealloc__(self):
        free(self.memory.data)


cdef give_away(Buffer* buffer, Py_ssize_t n, dtype):
    if n == 0:
        return np.empty(0, dtype)
    cdef Block block = Block.__new__(Block)
    cdef size_t size = n * np.dtype(dtype).itemsize
    cdef void* shrunk = realloc(buffer.data, size)
    block.memory.data, block.memory.size = buffer.data if shrunk == NULL else shrunk, size
    buffer.data, buffer.size = NULL, 0
    return np.frombuffer(block, dtype)
