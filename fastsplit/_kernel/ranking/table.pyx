"""A table in which each value is replaced by its rank within its feature."""
cimport cython
from cpython.buffer cimport PyBUF_RECORDS_RO, PyBuffer_Release, PyObject_GetBuffer
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport uint32_t
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from .feature cimport FLOAT32, FLOAT64, INTEGER, TIME, rank_at, separable, take_ranks
from ..base.memory cimport reserve
from .ranker cimport Ranker
from .ranks cimport rank_neighbours

import numpy as np


@cython.final
@cython.auto_pickle(False)
cdef class Table:
    """`source` is a 2-D array or a list of columns: aligned, native float32, float64 or int64.

    `times` lists the int64 features in which the smallest integer means missing. Every feature
    must go through `rank` before the table is used.
    """

    def __init__(self, source, times=(), categorical=()):
        cdef Py_ssize_t j
        cdef bint is_list = isinstance(source, list)
        self._source = source
        self.n_rows = len(source[0] if is_list else source)
        self.n_features = len(source) if is_list else source.shape[1]
        self.features = <Feature*>reserve(
            &self._storage, self.n_features * (sizeof(Feature) + 8 * self.n_rows)
        )
        memset(self.features, 0, self.n_features * sizeof(Feature))
        if is_list:
            for j in range(self.n_features):
                point_at(source[j], 1, self.features + j, self.n_rows)
        else:
            point_at(source, 2, self.features, self.n_rows)
        for j in times:
            self.features[j].kind = TIME
        for j in categorical:
            self.features[j].categorical = True

    def __dealloc__(self):
        free(self._storage.data)

    def rank(self, Py_ssize_t start, Py_ssize_t end, bint wide=False, bint coarse=False):
        """Rank features `start` to `end`. Threads may do this for different features at once.

        `wide` keeps every rank in 32 bits. `coarse` spares the sort of a many-valued feature:
        see coarse.pyx. Only a `RootSearch` can use such a table.
        """
        cdef Ranker ranker = Ranker.__new__(Ranker)
        # Features are packed from the start of their share, so that unused pages stay untouched.
        ranker.free = <uint32_t*>(self.features + self.n_features) + 2 * start * self.n_rows
        cdef Py_ssize_t j, n_together = 1
        if not isinstance(self._source, list):
            n_together = min((self.n_features + 1) // 2, 8)
        while start < end:
            n_together = min(n_together, end - start)
            with nogil:
                rank_neighbours(
                    ranker, self.features + start, n_together, self.n_rows, wide, coarse
                )
            for j in range(start, start + n_together):
                note_lowest(self.features + j, self.n_rows)
            start += n_together
            PyErr_CheckSignals()

    def take(self, const uint32_t[::1] rows):
        """A table of some rows, which must include each value, with the same ranks."""
        cdef Table part = Table.__new__(Table)
        cdef Py_ssize_t j, n = rows.shape[0], size = self.n_features * sizeof(Feature)
        part.n_rows, part.n_features, part._source = n, self.n_features, self._source
        cdef char* free_memory = <char*>reserve(
            &part._storage, size + self.n_features * (8 * n + 16)
        )
        part.features = <Feature*>memcpy(free_memory, self.features, size)
        free_memory += size
        for j in range(self.n_features):
            take_ranks(part.features + j, &rows[0], n, &free_memory)
            size = 4 * part.features[j].n_ranks
            part.features[j].row_of_rank = <uint32_t*>memcpy(
                free_memory, self.features[j].row_of_rank, size
            )
            free_memory += size
        return part

    def group_like_sklearn(self):
        """Forbid splits between float32 values that lie within 1e-7 of each other in a node."""
        cdef Py_ssize_t j
        for j in range(self.n_features):
            if not self.features[j].categorical:
                set_close_ranks(self.features + j, self.n_rows)

    def n_distinct(self, Py_ssize_t j):
        return self.features[j].n_ranks - self.features[j].has_missing

    def has_missing(self, Py_ssize_t j):
        return self.features[j].has_missing != 0

    def row_of(self, Py_ssize_t j, Py_ssize_t rank):
        """A row that holds the value with this rank."""
        return self.features[j].row_of_rank[rank]

    def rows_by_rank(self, Py_ssize_t j):
        """`row_of` for every rank."""
        return copy_out(self.features[j].row_of_rank, self.features[j].n_ranks, 4)

    def ranks(self, Py_ssize_t j):
        return copy_out(self.features[j].ranks, self.n_rows, self.features[j].width)


cdef copy_out(void* data, Py_ssize_t n, int width):
    return np.frombuffer((<char*>data)[:n * width], f"u{width}")


cdef int point_at(array, int ndim, Feature* features, Py_ssize_t n_rows) except -1:
    """Point one feature at each column of the array."""
    cdef Py_buffer view
    cdef Py_ssize_t j
    cdef char code
    PyObject_GetBuffer(array, &view, PyBUF_RECORDS_RO)
    try:
        code = view.format[0]
        if view.ndim != ndim or view.shape[0] != n_rows or n_rows == 0 or not (
            code in b"fd" or code in b"lq" and view.itemsize == 8
        ):
            raise TypeError("a table takes columns of one length: float32, float64 or int64")
        for j in range(view.shape[1] if view.ndim == 2 else 1):
            features[j].values = <char*>view.buf + j * view.strides[view.ndim - 1]
            features[j].stride = view.strides[0]
            features[j].kind = FLOAT32 if code == b"f" else FLOAT64 if code == b"d" else INTEGER
    finally:
        PyBuffer_Release(&view)
    return 0


cdef void note_lowest(Feature* feature, Py_ssize_t n_rows) noexcept nogil:
    cdef Py_ssize_t i, n_lowest = 0, n_sampled = min(n_rows, 32)
    for i in range(n_sampled):
        n_lowest += rank_at(feature, i * (n_rows // n_sampled)) == 0
    feature.mostly_lowest = 5 * n_lowest >= 3 * n_sampled and not feature.coarse


cdef void set_close_ranks(Feature* feature, Py_ssize_t n_rows) noexcept nogil:
    """Find a step such that ranks at neighbouring multiples of it are all separable.

    Two ranks that are over 2 * step - 2 apart span a whole step, so they are separable too.
    """
    cdef Py_ssize_t step = 1 if feature.n_ranks <= min(max(n_rows // 4, 16), 4096) else 16
    cdef Py_ssize_t rank = feature.has_missing
    feature.close_ranks = feature.n_ranks
    while rank + step < feature.n_ranks:
        if separable(feature, rank, rank + step):
            rank += step
        else:
            step *= 4
            rank = feature.has_missing
    feature.close_ranks = min(2 * step - 2, feature.n_ranks)
