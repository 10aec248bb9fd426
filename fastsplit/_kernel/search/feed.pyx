"""The memory of a feed."""
cimport cython
from libc.string cimport memcpy

from ..base.blocks cimport new_array


@cython.final
@cython.auto_pickle(False)
cdef class Feed:
    def __cinit__(self, Criterion criterion not None):
        self.criterion = criterion
        self.keys = new_array(min(2 * criterion.data.n_samples + 64, 4096), sizeof(uint64_t), "Q")
        if criterion.data.options.min_samples_leaf > 1:
            self.row_counts = new_array(64, sizeof(int64_t), "q")


cdef int grow_arrays(Feed feed, Py_ssize_t n_keys, Py_ssize_t n_counts) except -1 nogil:
    with gil:
        replace_arrays(feed, n_keys, n_counts)
    return 0


cdef int replace_arrays(Feed feed, Py_ssize_t n_keys, Py_ssize_t n_counts) except -1:
    cdef uint64_t[::1] keys
    if n_keys:
        keys = new_array(feed.n_reserved + n_keys + n_keys // 4, sizeof(uint64_t), "Q")
        memcpy(&keys[0], &feed.keys[0], min(feed.n_reserved, feed.keys.shape[0]) * sizeof(uint64_t))
        feed.keys = keys
    if n_counts:
        feed.row_counts = new_array(2 * n_counts, sizeof(int64_t), "q")
    return 0
