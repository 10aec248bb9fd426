"""Owners of memory: arrays for typed memoryviews, and an arena for raw pointers.

The sweep's arrays are memoryviews, which the checked build bounds-checks. Other workspace is raw,
because making a view needs the GIL, and costs much beside a whole search of a few rows.
"""
cimport cython
from cpython.buffer cimport PyBuffer_FillInfo
from libc.stdlib cimport free

from .memory cimport reserve

import numpy as np

cdef enum:
    HEADER_BYTES = 64  # An arena's block starts with the address of the block before it.
    LEAST_UNMAPPED_BYTES = 1 << 17  # Freeing a larger block may take a slow call of the system.


@cython.final
@cython.auto_pickle(False)
cdef class Arena:
    """Frees everything that was allocated from it at once, when it is itself freed."""

    def __dealloc__(self):
        cdef void* block
        with nogil:
            while self.newest != NULL:
                block, self.newest = self.newest, (<void**>self.newest)[0]
                free(block)


cdef void* allocate(Arena arena, size_t n, size_t item_size) except NULL nogil:
    """Callers ask for the most that they can need. Pages that stay untouched cost nothing."""
    cdef Buffer block = Buffer(NULL, 0)
    (<void**>reserve(&block, HEADER_BYTES + n * item_size))[0] = arena.newest
    arena.newest = block.data
    return <char*>block.data + HEADER_BYTES


@cython.final
@cython.auto_pickle(False)
cdef class Array:
    cdef Buffer memory
    cdef Py_ssize_t length, item_size
    cdef char* item_format

    def __getbuffer__(self, Py_buffer* view, int flags):
        PyBuffer_FillInfo(view, self, self.memory.data, self.length * self.item_size, 0, flags)
        view.format, view.itemsize, view.shape = self.item_format, self.item_size, &self.length

    def __dealloc__(self):
        if self.memory.size < LEAST_UNMAPPED_BYTES:
            free(self.memory.data)
        else:
            with nogil:
                free(self.memory.data)


cdef new_array(Py_ssize_t n, Py_ssize_t item_size, char* item_format):
    """Like `np.empty`, but a view of it is several times quicker to make."""
    cdef Array array = Array.__new__(Array)
    reserve(&array.memory, n * item_size)
    array.length, array.item_size, array.item_format = n, item_size, item_format
    return array


cdef give_away(Buffer* buffer, Py_ssize_t n, dtype):
    """Turn the first `n` items of a buffer into a NumPy array, without a copy.

    It keeps its full size, so that once it is freed its pages can serve the next tree.
    """
    if n == 0:
        return np.empty(0, dtype)
    cdef Array array = Array.__new__(Array)
    array.length, array.item_size, array.item_format = n * np.dtype(dtype).itemsize, 1, "B"
    array.memory = buffer[0]
    buffer.data, buffer.size = NULL, 0
    return np.frombuffer(array, dtype)
