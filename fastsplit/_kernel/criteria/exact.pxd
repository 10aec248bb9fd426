from ..base.state cimport State, Verdict


cdef void assess(State s, const double* left, double left_weight, Verdict* verdict) noexcept nogil
cdef int compare(State s, const Verdict* first, const Verdict* second) noexcept nogil
