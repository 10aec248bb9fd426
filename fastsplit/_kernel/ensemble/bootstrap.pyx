"""A bootstrap's rows, from NumPy's bit generator: its own bounded draws mispredict a branch."""
from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.stdint cimport INT32_MAX, int32_t, uint32_t

from ..base.types cimport bit_length
from ..base.memory cimport address_of

import numpy as np

# The start of NumPy's documented bitgen_t, so that the build needs none of its headers.
cdef struct BitGenerator:
    void* state
    void* next_uint64
    uint32_t (*next_uint32)(void*) noexcept nogil


def draw_rows(bit_generator, uint32_t n_rows, Py_ssize_t n_draws):
    """What `RandomState` would give for `randint(n_rows, size=n_draws)` and `randint(2**31 - 1)`,
    each from this same state. Both mask 32-bit words, and skip those that are then too large.

    No other thread may use the generator.
    """
    if not 0 < n_rows <= INT32_MAX or n_draws < 0:
        raise ValueError("the number of rows or draws is out of range")
    capsule = bit_generator.capsule
    cdef BitGenerator bits = (<BitGenerator*>PyCapsule_GetPointer(capsule, "BitGenerator"))[0]
    rows = np.empty(<size_t>n_draws + 1, np.int32)
    cdef uint32_t* row = <uint32_t*>address_of(rows)
    cdef uint32_t word, seed = INT32_MAX, mask = (<uint32_t>1 << bit_length(n_rows - 1)) - 1
    cdef Py_ssize_t n = 0
    with nogil:
        while seed == INT32_MAX:
            word = bits.next_uint32(bits.state)
            seed, row[n] = word & INT32_MAX, word & mask
            n += (row[n] < n_rows) & (n < n_draws)
        while n < n_draws:
            row[n] = bits.next_uint32(bits.state) & mask
            n += row[n] < n_rows
    return rows[:n_draws], seed


def count_rows(const int32_t[::1] rows, Py_ssize_t n_rows):
    """How often each row was drawn, as floats."""
    counts = np.zeros(n_rows, np.uint32)  # half the cache of floats
    cdef uint32_t* count = <uint32_t*>address_of(counts)
    cdef Py_ssize_t i
    with nogil:
        for i in range(rows.shape[0]):
            count[rows[i]] += 1
    return counts.astype(float)


def count_points(const double[::1] points, const double[::1] ends):
    """How many points lie below each end and not below the one before. Both must ascend."""
    counts = np.zeros(ends.shape[0])
    cdef double* count = <double*>address_of(counts)
    cdef Py_ssize_t i = 0, row = 0, first = 0, is_below
    with nogil:
        while i < points.shape[0] and row < ends.shape[0]:
            is_below = points[i] < ends[row]
            i += is_below
            count[row] = i - first
            row += 1 - is_below
            first += (i - first) & (is_below - 1)
    return counts
