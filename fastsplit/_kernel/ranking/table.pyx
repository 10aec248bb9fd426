"""A table in which each value is replaced by its rank within its feature."""
cimport cython
from cpython.buffer cimport PyBUF_RECORDS_RO, PyBuffer_Release, PyObject_GetBuffer
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport uint32_t
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from ..base.memory cimport reserve
from .bundles cimport LEAST_BUNDLED_ROWS, can_bundle, make_bundles
from .feature cimport (
    FLOAT32, FLOAT64, INTEGER, TIME, is_plain, rank_at, separable, take_ranks, value_of,
)
from .network cimport LANES, MOST_NETWORK_ROWS
from .ranker cimport Ranker
from .ranks cimport rank_neighbours
from .sparse cimport index_dummies, rank_sparse_columns

import numpy as np


@cython.final
@cython.auto_pickle(False)
cdef class Table:
    """`source` is a 2-D array or a list of columns: aligned, native float32, float64 or int64.

    `times` lists the int64 features in which the smallest integer means missing. Every feature
    must go through `rank` before the table is used. `source` may also be `SparseColumns`, which
    are ranked at once. `groups_close` forbids splits between float32 values that lie within 1e-7
    of each other in a node, as scikit-learn does.
    """

    def __init__(self, source, times=(), categorical=(), bint groups_close=False):
        cdef Py_ssize_t j
        self._groups_close = groups_close
        if isinstance(source, tuple):
            make_records(self, source.n_rows, len(source.indptr) - 1)
            self.sparse = rank_sparse_columns(source, self.features, &self._storage)
            list_dense_features(self)
            for j in range(self.n_dense):
                note_lowest(self.features + self.dense_features[j], self.n_rows)
            for j in range(self.n_features if groups_close else 0):
                set_close_ranks(self.features + j, self.n_rows)
            return
        self._source = source
        if isinstance(source, list):
            make_records(self, len(source[0]), len(source))
            for j in range(self.n_features):
                point_at(source[j], 1, self.features + j, self.n_rows)
        else:
            make_records(self, len(source), source.shape[1])
            point_at(source, 2, self.features, self.n_rows)
        reserve(&self._storage, self.n_features * 8 * self.n_rows)
        list_dense_features(self)
        for j in times:
            self.features[j].kind = TIME
        for j in categorical:
            self.features[j].categorical = True

    def __dealloc__(self):
        free(self._records.data)
        free(self._storage.data)

    def rank(self, Py_ssize_t start, Py_ssize_t end, bint wide=False, bint coarse=False):
        """Rank features `start` to `end`. Threads may do this for different features at once.

        `wide` keeps every rank in 32 bits. `coarse` spares the sort of a many-valued feature:
        see coarse.pyx. Only a `RootSearch` can use such a table.
        """
        cdef Ranker ranker = Ranker.__new__(Ranker)
        # Features are packed from the start of their share, so that unused pages stay untouched.
        ranker.free = <uint32_t*>self._storage.data + 2 * start * self.n_rows
        cdef Py_ssize_t j, n_together = 1
        if not isinstance(self._source, list):
            n_together = min((self.n_features + 1) // 2, max(8, min(self.n_features // 4, 16)))
            n_together = LANES if self.n_rows <= MOST_NETWORK_ROWS else n_together
        while start < end:
            n_together = min(n_together, end - start)
            with nogil:
                rank_neighbours(
                    ranker, self.features + start, n_together, self.n_rows, wide, coarse
                )
                for j in range(start, start + n_together):
                    note_lowest(self.features + j, self.n_rows)
                    if self._groups_close and not self.features[j].categorical:
                        set_close_ranks(self.features + j, self.n_rows)
            start += n_together
            PyErr_CheckSignals()

    def index_dummies(self):
        """Treat the features that nearly always have their lowest value as sparse."""
        self.sparse = index_dummies(self.features, self.n_features, self.n_rows)
        list_dense_features(self)

    def with_bundles(self):
        """The same table, but with its features of few values bundled, for quicker histograms."""
        cdef Py_ssize_t j
        if self.n_rows < LEAST_BUNDLED_ROWS or not any(
            [can_bundle(self.features + j) for j in range(self.n_features)]
        ):
            return self
        cdef Table twin = derive(self, self.n_rows)
        with nogil:
            make_bundles(twin.features, twin.n_features, twin.n_rows, &twin._storage)
        twin.bundles = <Feature*>twin._storage.data
        return twin

    def take(self, const uint32_t[::1] rows):
        """A table of some rows, with the same ranks. No feature may be sparse."""
        cdef Py_ssize_t j, n = rows.shape[0]
        cdef Table part = derive(self, n)
        cdef char* free_memory = <char*>reserve(&part._storage, self.n_features * (4 * n + 8))
        for j in range(self.n_features):
            take_ranks(part.features + j, &rows[0], n, &free_memory)
        return part

    def with_sorted_values(self):
        """The same table, but each feature's values lie in order, for quick binary searches."""
        cdef Table twin = derive(self, self.n_rows)
        cdef Py_ssize_t j, rank, size = 0
        cdef Feature* feature
        for j in range(self.n_features):
            size += self.features[j].n_ranks if self.features[j].row_of_rank != NULL else 0
        cdef double* values = <double*>reserve(&twin._storage, size * sizeof(double))
        for j in range(self.n_features):
            feature = twin.features + j
            if feature.row_of_rank != NULL:
                for rank in range(feature.n_ranks):
                    values[rank] = value_of(feature, rank)
                feature.values, feature.row_of_rank = <const char*>values, NULL
                feature.stride, feature.kind = sizeof(double), FLOAT64
                values += feature.n_ranks
        return twin

    def with_sorted_rows(self):
        """The same table, but each feature of many values also lists the rows in its order."""
        cdef Py_ssize_t j, n = self.n_rows
        features = [j for j in range(self.n_features) if has_wide_bins(self.features + j)]
        if not features:
            return self
        cdef Table twin = derive(self, n)
        cdef uint32_t* rows = <uint32_t*>reserve(&twin._storage, 4 * (len(features) + 1) * n + 8)
        cdef uint32_t* starts = rows + len(features) * n
        for j in features:
            with nogil:
                sort_by_counting(twin.features + j, n, starts, rows)
            twin.features[j].sorted_rows, rows = rows, rows + n
            PyErr_CheckSignals()
        return twin

    def n_distinct(self, Py_ssize_t j):
        return self.features[j].n_ranks - self.features[j].has_missing

    def is_categorical(self, Py_ssize_t j):
        return self.features[j].categorical != 0

    def has_missing(self, Py_ssize_t j):
        return self.features[j].has_missing != 0

    def value(self, Py_ssize_t j, Py_ssize_t rank):
        return value_of(self.features + j, rank)

    def row_of(self, Py_ssize_t j, Py_ssize_t rank):
        """A row that holds the value with this rank. The source must be dense."""
        return self.features[j].row_of_rank[rank]

    def rows_by_rank(self, Py_ssize_t j):
        """`row_of` for every rank."""
        return copy_out(self.features[j].row_of_rank, self.features[j].n_ranks, 4)

    def ranks(self, Py_ssize_t j):
        return copy_out(self.features[j].ranks, self.n_rows, self.features[j].width)


cdef int make_records(Table table, Py_ssize_t n_rows, Py_ssize_t n_features) except -1:
    table.n_rows, table.n_features = n_rows, n_features
    table.features = <Feature*>reserve(&table._records, n_features * (sizeof(Feature) + 4))
    table.dense_features = <int32_t*>(table.features + n_features)
    memset(table.features, 0, n_features * sizeof(Feature))
    return 0


cdef void list_dense_features(Table table) noexcept:
    cdef Py_ssize_t j
    table.n_dense = 0
    for j in range(table.n_features):
        if not table.features[j].is_sparse:
            table.features[j].slot, table.dense_features[table.n_dense] = table.n_dense, j
            table.n_dense += 1


cdef Table derive(Table table, Py_ssize_t n_rows):
    """A table whose features point into the memory of this one."""
    cdef Table derived = Table.__new__(Table)
    make_records(derived, n_rows, table.n_features)
    memcpy(derived.features, table.features, table.n_features * sizeof(Feature))
    derived.sparse, derived.bundles, derived._source = table.sparse, table.bundles, table
    list_dense_features(derived)
    return derived


cdef inline bint has_wide_bins(const Feature* feature) noexcept:
    """Whether histograms will often put several of its ranks in one bin."""
    return is_plain(feature) and feature.width > 1


cdef void sort_by_counting(
    const Feature* feature, Py_ssize_t n_rows, uint32_t* starts, uint32_t* rows
) noexcept nogil:
    cdef Py_ssize_t i
    memset(starts, 0, (feature.n_ranks + 1) * sizeof(uint32_t))
    for i in range(n_rows):
        starts[rank_at(feature, i) + 1] += 1
    for i in range(feature.n_ranks):
        starts[i + 1] += starts[i]
    for i in range(n_rows):
        rows[starts[rank_at(feature, i)]] = i
        starts[rank_at(feature, i)] += 1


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
        if code == b"g" and view.itemsize == 8:  # On Windows and macOS arm64 it is a double.
            code = b"d"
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
