# A key packs a rank and a position into one integer, so that sorting keys sorts rows by a feature.
#
# A rank is the index of a value among its feature's distinct values; missing values come first.
# A position is the index of a row within the node that is being searched.
from libc.stdint cimport uint32_t, uint64_t


cdef inline uint64_t make_key(uint64_t rank, uint64_t position) noexcept nogil:
    return rank << 32 | position


cdef inline uint32_t rank_of(uint64_t key) noexcept nogil:
    return <uint32_t>(key >> 32)


cdef inline uint32_t position_of(uint64_t key) noexcept nogil:
    return <uint32_t>key
