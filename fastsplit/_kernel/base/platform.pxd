# The compiler attributes and intrinsics of platform.h.
from libc.stdint cimport uint32_t, uint64_t

cdef extern from "platform.h":
    # A function with this return type is also compiled for AVX2 and AVX-512.
    ctypedef void vectorised "FASTSPLIT_VECTORISED void"
    # The width of the vectors that `vectorised` functions use on this processor.
    int vector_bytes "fastsplit_vector_bytes"() nogil
    void prefetch "fastsplit_prefetch"(const void* address) nogil
    int bit_length "fastsplit_bit_length"(uint64_t value) nogil
    # The number of set bits. On x86-64 it is one instruction only in a `vectorised` function.
    int count_ones "fastsplit_count_ones"(uint64_t value) nogil
    # The position of the lowest set bit. The value must not be zero.
    int lowest_one "fastsplit_lowest_one"(uint64_t value) nogil
    uint32_t first_bytes "fastsplit_first_bytes"(uint32_t word, int n) nogil
