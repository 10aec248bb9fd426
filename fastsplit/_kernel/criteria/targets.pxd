from ..base.state cimport State


cdef int describe_targets(State s, double mean_guess) except -1 nogil
