from libc.stdint cimport uint64_t

from .stats cimport NodeStats

# A split's score, where higher is better: a mixed fraction if `uses_fractions`, or else `rounded`.
cdef struct ExactScore:
    double rounded
    uint64_t whole
    uint64_t numerator
    uint64_t denominator


cdef ExactScore score_squares(
    NodeStats stats, double left_weight, double left_squares, double right_squares
) noexcept nogil
cdef ExactScore score_counts(
    NodeStats stats, double left_weight, const double* left, const double* right
) noexcept nogil
cdef int compare(NodeStats stats, ExactScore first, ExactScore second) noexcept nogil
