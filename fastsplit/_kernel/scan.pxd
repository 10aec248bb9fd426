from libc.stdint cimport uint32_t

from .packed cimport LANES, Packed
from .stored cimport Rows

cdef extern from *:
    """
    #include <stdlib.h>
    #if defined(__x86_64__) && defined(__GLIBC__) && __GNUC__ >= 12
    #define fastsplit_has_wide_vectors() (__builtin_cpu_supports("x86-64-v3") != 0)
    #else
    #define fastsplit_has_wide_vectors() 0
    #endif
    """
    # Whether `vectorised` functions run on AVX2 or better. If not, a scan is slower than a walk.
    bint has_wide_vectors "fastsplit_has_wide_vectors"() noexcept nogil

# One column of up to LANES rows, copied when a cut first needs it.
cdef struct Strip:
    double values[LANES]
    Py_ssize_t first_row  # -1 until then


cdef void scan_top(
    const Packed* tree, const Rows* rows, bint is_float32, Py_ssize_t first_row, Py_ssize_t n,
    Strip* strips, uint32_t* at,
) noexcept nogil
