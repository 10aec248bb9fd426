# Random numbers: scikit-learn's generator, and a hash for choices that need no sequence.
from libc.stdint cimport uint32_t

cdef enum:
    MOST_RANDOM = 0x7FFFFFFF


cdef inline uint32_t next_random(uint32_t* state) noexcept nogil:
    """A 32-bit xorshift, whose state must not be 0. The result is at most MOST_RANDOM."""
    cdef uint32_t bits = state[0]
    bits ^= bits << 13
    bits ^= bits >> 17
    bits ^= bits << 5
    state[0] = bits
    return bits & <uint32_t>MOST_RANDOM


cdef inline uint32_t scramble(uint32_t bits) noexcept nogil:
    """Every step can be undone, so different inputs never give the same result."""
    bits = (bits ^ bits >> 16) * 0x85EBCA6BU
    bits = (bits ^ bits >> 13) * 0xC2B2AE35U
    return bits ^ bits >> 16


cdef inline bint is_in_random_subset(uint32_t seed, uint32_t code) noexcept nogil:
    """Whether a split of scikit-learn's random splitter sends this category to the left.

    It stores only the seed, and takes the lowest bit of Chris Wellons's "lowbias32" hash.
    """
    cdef uint32_t bits = seed ^ code
    bits = (bits ^ bits >> 16) * 0x7FEB352DU
    bits = (bits ^ bits >> 15) * 0x846CA68BU
    return (bits ^ bits >> 16) & 1
