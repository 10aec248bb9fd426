from libc.stdint cimport int32_t, int64_t

from ..candidates cimport Candidates
from ..selection cimport Selection
from .windows cimport Window

cdef enum:
    FEATURES_AT_ONCE = 32


cdef class Prefilter:
    cdef Candidates candidates
    cdef Selection selection
    cdef Window* windows  # By candidate.
    cdef int64_t* both_words  # By position: the extra word << 32, plus the word.
    cdef int32_t* workspace


cdef Py_ssize_t filter_candidates(Prefilter prefilter, Py_ssize_t first) except -1 nogil
