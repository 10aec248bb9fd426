/* What Cython cannot say: compiler attributes, intrinsics, byte order and a system hint. */
#ifndef FASTSPLIT_PLATFORM_H
#define FASTSPLIT_PLATFORM_H
#include <stdint.h>
#include <stdlib.h>

/* Copies of a function for AVX-512 and AVX2, picked at run time. On Linux that needs glibc's ifunc.
   Clang cannot flatten such a function, and Clang 14 compiles its copies to nothing. */
#if defined(__x86_64__) && defined(__GLIBC__) && __GNUC__ >= 12
#define FASTSPLIT_VECTORISED \
    __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default"), flatten))
#define fastsplit_vector_bytes() \
    (__builtin_cpu_supports("x86-64-v4") ? 64 : __builtin_cpu_supports("x86-64-v3") ? 32 : 16)
#elif defined(__x86_64__) && (defined(__GLIBC__) || defined(__MINGW32__)) && __clang_major__ >= 15
#define FASTSPLIT_VECTORISED __attribute__((target_clones("avx512bw", "avx2", "default")))
#define fastsplit_vector_bytes() \
    (__builtin_cpu_supports("avx512bw") ? 64 : __builtin_cpu_supports("avx2") ? 32 : 16)
/* Cython's own definition adds `unused`, which Clang refuses beside `target_clones`. */
#undef CYTHON_INLINE
#define CYTHON_INLINE inline
#pragma clang diagnostic ignored "-Wunused-function"
#else
#define FASTSPLIT_VECTORISED
#define fastsplit_vector_bytes() 16
#endif

/* The number in the first `n` bytes of a 32-bit word, as it lies in memory. */
#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#define fastsplit_first_bytes(word, n) ((word) >> (32 - 8 * (n)))
#else
#define fastsplit_first_bytes(word, n) ((word) & (UINT32_MAX >> (32 - 8 * (n))))
#endif

#ifdef __GNUC__
#define fastsplit_prefetch(address) __builtin_prefetch(address)
static inline int fastsplit_bit_length(uint64_t value) {
    return 64 - __builtin_clzll(value | 1) - (value == 0);
}
#define fastsplit_count_ones __builtin_popcountll
#define fastsplit_lowest_one __builtin_ctzll
#else
#define fastsplit_prefetch(address) ((void)0)
static inline int fastsplit_bit_length(uint64_t value) {
    int bits = 0;
    for (; value; value >>= 1) bits++;
    return bits;
}
static inline int fastsplit_count_ones(uint64_t value) {
    value -= (value >> 1) & 0x5555555555555555;
    value = (value & 0x3333333333333333) + ((value >> 2) & 0x3333333333333333);
    value = (value + (value >> 4)) & 0x0F0F0F0F0F0F0F0F;
    return (int)((value * 0x0101010101010101) >> 56);
}
static inline int fastsplit_lowest_one(uint64_t value) {
    return fastsplit_count_ones(~value & (value - 1));
}
#endif

#ifdef __linux__
#include <sys/mman.h>
static inline void fastsplit_advise(void *data, size_t size, int advice) {
    uintptr_t offset = (uintptr_t)data & 4095;
    if (data != NULL) madvise((char *)data - offset, size + offset, advice);
}
/* Map a block that is about to be filled. That is twice as quick as a fault for each page. The
   advice is MADV_POPULATE_WRITE, which older headers lack and older kernels harmlessly refuse. */
static inline void fastsplit_map_pages(void *data, size_t size) {
    if (size >= (size_t)1 << 21) fastsplit_advise(data, size, MADV_HUGEPAGE);
    if (size >= (size_t)1 << 16) fastsplit_advise(data, size, 23);
}
/* realloc, on huge pages: faulting small ones in takes as long as a whole search. */
static inline void *fastsplit_realloc_huge(void *data, size_t size) {
    size_t huge = (size_t)1 << 21;
    if (data != NULL) {
        data = realloc(data, size);
    } else if (posix_memalign(&data, huge, size = (size + huge - 1) & ~(huge - 1)) != 0) {
        return NULL;
    }
    fastsplit_advise(data, size, MADV_HUGEPAGE);
    return data;
}
#else
#define fastsplit_map_pages(data, size) ((void)0)
#define fastsplit_realloc_huge realloc
#endif
#endif
