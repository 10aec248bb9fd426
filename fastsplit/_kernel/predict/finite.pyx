"""scikit-learn's check of X, without its copy in float32."""
from libc.math cimport INFINITY, fabsf

from ..base.memory cimport address_of
from ..base.platform cimport vectorised
from .nodes cimport value_t


cdef vectorised look(
    const value_t* values, Py_ssize_t n, int* has_infinity, int* has_nan
) noexcept nogil:
    cdef int infinite = 0, missing = 0
    cdef Py_ssize_t i
    for i in range(n):
        infinite |= fabsf(<float>values[i]) == <float>INFINITY
        missing |= <float>values[i] != <float>values[i]
    has_infinity[0], has_nan[0] = infinite, missing


def find_non_finite(values):
    """Whether contiguous, aligned floats hold an infinity once cast to float32, and a NaN."""
    cdef const void* data = address_of(values)
    cdef Py_ssize_t n = values.size, itemsize = values.itemsize
    cdef int has_infinity = 0, has_nan = 0
    with nogil:
        if itemsize == 4:
            look(<const float*>data, n, &has_infinity, &has_nan)
        elif itemsize == 8:
            look(<const double*>data, n, &has_infinity, &has_nan)
    return bool(has_infinity), bool(has_nan)
