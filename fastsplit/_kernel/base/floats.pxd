# Thresholds that mean the same to code which casts its rows to float32.
from libc.math cimport INFINITY, nextafter, nextafterf


cdef inline double as_after_cast(double threshold) noexcept nogil:
    """The threshold that sends each float64 where `threshold` sends its float32 rounding."""
    cdef float below = <float>threshold
    cdef double edge
    if below > threshold:
        below = nextafterf(below, -INFINITY)
    edge = <double>below / 2 + <double>nextafterf(below, INFINITY) / 2
    return edge if <float>edge == below else nextafter(edge, -INFINITY)
