/* What Cython cannot say: a compiler attribute, an intrinsic and a system hint. */
#ifndef FASTSPLIT_PLATFORM_H
#define FASTSPLIT_PLATFORM_H
#include <stdint.h>
#include <stdlib.h>

/* Copies of a function for AVX-512 and AVX2, picked at load time. That needs glibc's ifunc. */
#if defined(__x86_64__) && defined(__GLIBC__) && __GNUC__ >= 12
#define FASTSPLIT_VECTORISED \
    __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default"), flatten))
#else
#define FASTSPLIT_VECTORISED
#endif

#ifdef __GNUC__
#define fastsplit_prefetch(address) __builtin_prefetch(address)
#else
#define fastsplit_prefetch(address) ((void)0)
#endif

#ifdef __linux__
#include <sys/mman.h>
/* Whole pages, so that the mapping stays in one piece and realloc can move it without a copy. */
#define fastsplit_ask_huge_pages(data, size) \
    madvise((void *)((uintptr_t)(data) & ~(uintptr_t)4095), \
            (size) + ((uintptr_t)(data) & 4095), MADV_HUGEPAGE)
#else
#define fastsplit_ask_huge_pages(data, size) ((void)0)
#endif
#endif
