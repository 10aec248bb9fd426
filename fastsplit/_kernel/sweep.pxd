from .common cimport Cut, Feed
from .state cimport State

# A row of `candidate_splits`. All doubles, so that NumPy reads it as a matrix.
cdef struct Listed:
    double lower
    double upper
    double missing_left
    double n_left
    double impurity_left
    double impurity_right
    double impurity
    double gain


cdef int sweep(State s, const Feed* feed) except -1 nogil
cdef void settle(State s, const Cut* cut, const double* left, double left_weight) noexcept nogil


cdef inline void set_floor(State s, double floor) noexcept nogil:
    s.floor = floor
    s.pair_floor = floor * s.pair_factor if floor > s.pair_noise else 0
