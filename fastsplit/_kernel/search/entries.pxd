from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from ..criteria.stats cimport NodeStats
from ..ranking.sparse cimport SparseIndex

# How to read a node's entries: all at once, each feature's when it is needed, or the quicker way.
cdef enum Reading:
    BY_ROW, BY_COLUMN, QUICKER


cdef class Entries:
    cdef NodeStats stats
    cdef SparseIndex index
    cdef uint64_t[::1] keys  # Each feature's start where its column does, and ascend by position.
    cdef uint32_t[::1] counts  # By feature. That of a dense one is always 1.
    cdef int32_t[::1] present  # The features whose count is not zero.
    cdef Py_ssize_t n_present
    cdef bint has_all_features  # If false, each feature's entries wait for `read_column`.
    # A row is in the node if its mark is at least `first_mark`. The difference is its position.
    cdef int64_t[::1] marks
    cdef int64_t first_mark, next_mark
    cdef bint has_marks


cdef int start_entries(Entries entries, Reading reading) except -1 nogil
cdef void read_column(Entries entries, int32_t feature) noexcept nogil


cdef inline bint is_absent(Entries entries, int32_t feature) noexcept nogil:
    """Whether this is a sparse feature without an entry, once all entries have been read."""
    return entries.index is not None and entries.counts[feature] == 0


cdef inline uint64_t* keys_of(Entries entries, int32_t feature) noexcept nogil:
    return &entries.keys[entries.index.column_starts[feature]]
