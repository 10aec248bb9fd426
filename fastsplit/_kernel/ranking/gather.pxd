# Copy some rows' ranks side by side, padded to whole vectors, for the loops that run in vectors.
from libc.stdint cimport int32_t, uint32_t

from .feature cimport Feature, rank_at

cdef enum:
    LANES = 16


cdef inline Py_ssize_t padded(Py_ssize_t n) noexcept nogil:
    return (n + LANES - 1) & -LANES


cdef inline void gather(
    Feature feature, const uint32_t* rows, Py_ssize_t n, int32_t* ranks
) noexcept nogil:
    """The padding repeats the first row."""
    cdef Py_ssize_t i
    cdef int32_t first = rank_at(&feature, rows[0])
    for i in range(LANES):
        ranks[padded(n) - LANES + i] = first
    ranks[n - 1] = rank_at(&feature, rows[n - 1])
    for i in range(n >> 1):
        ranks[2 * i] = rank_at(&feature, rows[2 * i])
        ranks[2 * i + 1] = rank_at(&feature, rows[2 * i + 1])
