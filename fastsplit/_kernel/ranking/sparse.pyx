"""Sparse features: those in which nearly every row has the same, usual rank.

The other rows are a feature's entries. They are stored twice, by column and by row, because a large
node is quicker to read in one way and a small node in the other. Any other feature is dense, and
has a rank for each row, whatever form X had.
"""
cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t, uint16_t

from ..base.keys cimport make_key, position_of, rank_of
from ..base.memory cimport reserve
from ..base.platform cimport bit_length, vectorised
from .feature cimport FLOAT32, FLOAT64, rank_at, rank_t
from .ranker cimport Ranker, width_for
from .ranks cimport rank_neighbours

import numpy as np

ctypedef fused float_t:
    float
    double

cdef enum:
    ROWS_PER_ENTRY = 16  # A feature is sparse if it has more rows than this for each entry.
    ENTRIES_PER_BIN = 16
    LEAST_DUMMIES = 8  # With fewer sparse features, the index of a dense table does not pay.


@cython.final
@cython.auto_pickle(False)
cdef class SparseIndex:
    def __cinit__(self, Py_ssize_t n_features, Py_ssize_t most_entries):
        self.column_starts = np.zeros(n_features + 1, np.int64)
        self.by_column = np.empty(most_entries + 1, np.uint64)


cdef SparseIndex rank_sparse_columns(source, Feature* features, Buffer* storage):
    """Rank every feature of a checked CSC matrix. The features keep no pointer into it."""
    counts = np.diff(source.indptr)
    is_dense = counts * ROWS_PER_ENTRY >= source.n_rows
    cdef SparseIndex index = SparseIndex(len(counts), counts.sum() - counts[is_dense].sum())
    n_values, n_dense = len(source.data) + 2 * len(counts), np.count_nonzero(is_dense)
    cdef char* free = <char*>reserve(
        storage, n_values * source.data.itemsize + n_dense * (4 * source.n_rows + 8) + 8
    )
    column = np.empty(counts.max() + 1, source.data.dtype)
    if column.itemsize == sizeof(float):
        rank_columns[float](index, source, source.data, column, features, free)
    else:
        rank_columns[double](index, source, source.data, column, features, free)
    return complete(index, features, source.n_rows) if n_dense < len(counts) else None


cdef int rank_columns(
    SparseIndex index, source, const float_t[::1] data, float_t[::1] column, Feature* features,
    char* free,
) except -1:
    """Rank each column's stored values together with one zero, which stands for the other rows."""
    cdef const int64_t[::1] starts = source.indptr
    cdef const int32_t[::1] rows = source.indices
    cdef uint32_t[::1] workspace = np.empty(2 * column.shape[0] + 2, np.uint32)
    cdef Ranker ranker = Ranker.__new__(Ranker)
    cdef Py_ssize_t i, j, n_stored, n_rows = source.n_rows
    cdef const int32_t* stored_rows
    cdef Feature* feature
    for j in range(starts.shape[0] - 1):
        feature, n_stored = features + j, starts[j + 1] - starts[j]
        stored_rows = &rows[starts[j]] if n_stored else NULL
        for i in range(n_stored):
            column[i] = data[starts[j] + i]
        column[n_stored] = 0
        feature.values, feature.stride = <const char*>&column[0], sizeof(float_t)
        feature.kind, ranker.free = FLOAT32 if float_t is float else FLOAT64, &workspace[0]
        rank_neighbours(ranker, feature, 1, min(n_stored + 1, n_rows), True, False)
        for i in range(feature.n_ranks):
            (<float_t*>free)[i] = column[feature.row_of_rank[i]]
        feature.values, feature.row_of_rank = free, NULL
        free += (feature.n_ranks * sizeof(float_t) + 7) & ~7
        feature.usual_rank = workspace[n_stored] if n_stored < n_rows else 0
        feature.is_sparse = n_stored * ROWS_PER_ENTRY < n_rows
        if feature.is_sparse:
            feature.ranks = NULL
            for i in range(n_stored):
                append_entry(index, workspace[i], stored_rows[i], feature.usual_rank)
        else:
            feature.ranks, feature.width = free, width_for(feature.n_ranks)
            free += (n_rows * feature.width + 7) & ~7
            if feature.width == 1:
                spread(feature, <uint8_t*>NULL, n_rows, &workspace[0], stored_rows, n_stored)
            elif feature.width == 2:
                spread(feature, <uint16_t*>NULL, n_rows, &workspace[0], stored_rows, n_stored)
            else:
                spread(feature, <uint32_t*>NULL, n_rows, &workspace[0], stored_rows, n_stored)
        index.column_starts[j + 1] = index.n_entries
        PyErr_CheckSignals()
    return 0


cdef inline void spread(
    Feature* feature, rank_t* ranks, Py_ssize_t n_rows,
    const uint32_t* stored_ranks, const int32_t* stored_rows, Py_ssize_t n_stored,
) noexcept nogil:
    """Give every row its rank. `ranks` comes in NULL: it only selects the width."""
    cdef Py_ssize_t i
    cdef rank_t usual = <rank_t>feature.usual_rank
    ranks = <rank_t*>feature.ranks
    for i in range(n_rows):
        ranks[i] = usual
    for i in range(n_stored):
        ranks[stored_rows[i]] = <rank_t>stored_ranks[i]


cdef inline void append_entry(
    SparseIndex index, uint32_t rank, Py_ssize_t row, uint32_t usual_rank
) noexcept nogil:
    index.by_column[index.n_entries] = make_key(rank, row)
    index.n_entries += rank != usual_rank


cdef SparseIndex index_dummies(Feature* features, Py_ssize_t n_features, Py_ssize_t n_rows):
    """Make the dense features sparse that nearly always have their lowest value, if many do."""
    cdef int64_t[::1] counts = np.zeros(n_features, np.int64)
    cdef Py_ssize_t j, n_sparse = 0, n_entries = 0
    for j in range(n_features):
        counts[j] = n_rows
        if features[j].mostly_lowest and not features[j].categorical:
            count_above_lowest(features + j, n_rows, &counts[j])
        if counts[j] * ROWS_PER_ENTRY < n_rows:
            n_sparse, n_entries = n_sparse + 1, n_entries + counts[j]
    if n_sparse < LEAST_DUMMIES:
        return None
    cdef SparseIndex index = SparseIndex(n_features, n_entries)
    for j in range(n_features):
        if counts[j] * ROWS_PER_ENTRY < n_rows:
            append_entries(index, features + j, n_rows)
            features[j].is_sparse, features[j].ranks = True, NULL
        index.column_starts[j + 1] = index.n_entries
        PyErr_CheckSignals()
    return complete(index, features, n_rows)


cdef vectorised count_above_lowest(
    const Feature* feature, Py_ssize_t n_rows, int64_t* count
) noexcept nogil:
    cdef Py_ssize_t row
    cdef uint32_t n = 0
    if feature.width == 1:
        for row in range(n_rows):
            n += (<const uint8_t*>feature.ranks)[row] != 0
    else:
        for row in range(n_rows):
            n += rank_at(feature, row) != 0
    count[0] = n


cdef void append_entries(
    SparseIndex index, const Feature* feature, Py_ssize_t n_rows
) noexcept nogil:
    """Most stretches of rows hold no entry, and one test of their bytes shows that."""
    cdef Py_ssize_t i, row, size, start = 0
    cdef const uint8_t* stretch
    cdef uint8_t any_bits
    while start < n_rows:
        size, any_bits = min(n_rows - start, 32), 0
        stretch = <const uint8_t*>feature.ranks + start * feature.width
        for i in range(size * feature.width):
            any_bits |= stretch[i]
        for row in range(start, start + size if any_bits else start):
            append_entry(index, rank_at(feature, row), row, 0)
        start += size


cdef SparseIndex complete(SparseIndex index, const Feature* features, Py_ssize_t n_rows):
    index_rows(index, n_rows)
    number_bins(index, features, index.column_starts.shape[0] - 1)
    return index


cdef int number_bins(SparseIndex index, const Feature* features, Py_ssize_t n_features) except -1:
    cdef Py_ssize_t j, n_entries, most, n_bins = 1
    index.bin_starts = np.ones(n_features + 1, np.uint32)
    index.bin_shifts = np.zeros(n_features, np.uint8)
    for j in range(n_features):
        n_entries = index.column_starts[j + 1] - index.column_starts[j]
        if n_entries and features[j].usual_rank:
            return 0
        if n_entries:
            most = min(n_entries // ENTRIES_PER_BIN + 1, <Py_ssize_t>MOST_SPARSE_BINS)
            index.bin_shifts[j] = bit_length((features[j].n_ranks - 2) // most)
            n_bins += ((features[j].n_ranks - 2) >> index.bin_shifts[j]) + 1
        index.bin_starts[j + 1] = n_bins
    index.n_bins = n_bins if n_bins < 1 << 31 else 0
    return 0


cdef int index_rows(SparseIndex index, Py_ssize_t n_rows) except -1:
    """Sort the entries by row, by counting."""
    cdef int64_t[::1] starts = np.zeros(n_rows + 2, np.int64)
    cdef Py_ssize_t i, j, row
    index.by_row, index.row_starts = np.empty(index.n_entries + 1, np.uint64), starts
    with nogil:
        for i in range(index.n_entries):
            starts[position_of(index.by_column[i]) + 2] += 1
        for row in range(n_rows):
            starts[row + 2] += starts[row + 1]
        for j in range(index.column_starts.shape[0] - 1):
            for i in range(index.column_starts[j], index.column_starts[j + 1]):
                row = position_of(index.by_column[i])
                index.by_row[starts[row + 1]] = make_key(rank_of(index.by_column[i]), j)
                starts[row + 1] += 1
    return 0
