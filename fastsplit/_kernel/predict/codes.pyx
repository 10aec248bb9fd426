"""Look numbers up among a feature's categories."""
from libc.math cimport NAN

from .nodes cimport value_t


def recode(value_t[:] values, const double[::1] categories):
    """Replace each value by its index in `categories`, which ascend, or by NaN if it has none."""
    cdef Py_ssize_t i, low, size, half, n = categories.shape[0]
    cdef double value, offset
    if n == 0:
        values[:] = NAN
        return
    with nogil:
        for i in range(values.shape[0]):
            value = values[i]
            offset = value - categories[0]
            # Categories are mostly consecutive integers, which need no search.
            low = <Py_ssize_t>offset if 0 <= offset < n else 0
            if categories[low] != value:
                low, size = 0, n
                while size > 1:
                    half = size // 2
                    low += half * (categories[low + half] <= value)
                    size -= half
            values[i] = low if categories[low] == value else NAN
