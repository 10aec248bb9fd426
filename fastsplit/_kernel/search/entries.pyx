"""The entries that sparse features have in the current node, as keys of a rank and a position."""
cimport cython

from ..base.keys cimport make_key, position_of, rank_of
from ..base.threads cimport count_work
from ..criteria.dataset cimport table_row

import numpy as np

cdef enum:
    # Reading a row, or one entry by row, takes as long as testing this many entries of a column.
    ROW_COST = 8
    ENTRY_COST = 3


@cython.final
@cython.auto_pickle(False)
cdef class Entries:
    def __cinit__(self, NodeStats stats not None):
        cdef Py_ssize_t i
        self.stats, self.index = stats, stats.data.sparse
        if self.index is not None:
            self.keys = np.empty(self.index.n_entries + 1, np.uint64)
            self.counts = np.zeros(stats.data.n_features, np.uint32)
            for i in range(stats.data.n_dense):
                self.counts[stats.data.dense_features[i]] = 1
            self.present = np.empty(stats.data.n_features + 1, np.int32)
            self.marks = np.full(stats.data.n_rows, -1, np.int64)


cdef int start_entries(Entries entries, Reading reading) except -1 nogil:
    cdef Py_ssize_t i, n = entries.stats.n_rows, n_features = entries.stats.data.n_features
    cdef double n_entries = entries.index.n_entries
    cdef double by_row = n * (ROW_COST + ENTRY_COST * n_entries / entries.marks.shape[0])
    cdef double by_column = n + n_entries * entries.stats.data.options.max_features / n_features
    for i in range(entries.n_present):
        entries.counts[entries.present[i]] = 0
    entries.n_present, entries.has_marks = 0, False
    entries.has_all_features = reading == BY_ROW or reading == QUICKER and by_row < by_column
    if entries.has_all_features:
        read_rows(entries, entries.stats.rows, n)
        return count_work(entries.stats.data.threads, <Py_ssize_t>by_row)
    return count_work(entries.stats.data.threads, <Py_ssize_t>by_column)


cdef void mark_rows(Entries entries, const uint32_t* rows, Py_ssize_t n) noexcept nogil:
    cdef const uint32_t* table_rows = entries.stats.data.table_rows
    cdef int64_t* marks = &entries.marks[0]
    cdef Py_ssize_t i, first = entries.next_mark
    for i in range(n):
        marks[rows[i] if table_rows == NULL else table_rows[rows[i]]] = first + i
    entries.first_mark, entries.next_mark, entries.has_marks = first, first + n, True


cdef void read_rows(Entries entries, const uint32_t* rows, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i, k, row, n_present = 0
    cdef uint32_t feature, count
    cdef uint64_t entry
    for i in range(n):
        row = table_row(entries.stats.data, rows[i])
        for k in range(entries.index.row_starts[row], entries.index.row_starts[row + 1]):
            entry = entries.index.by_row[k]
            feature = position_of(entry)
            count = entries.counts[feature]
            entries.keys[entries.index.column_starts[feature] + count] = make_key(rank_of(entry), i)
            entries.counts[feature], entries.present[n_present] = count + 1, feature
            n_present += count == 0
    entries.n_present = n_present


cdef void read_column(Entries entries, int32_t feature) noexcept nogil:
    """Make sure that the feature's entries have been read."""
    if entries.has_all_features or entries.counts[feature]:
        return
    if not entries.has_marks:
        mark_rows(entries, entries.stats.rows, entries.stats.n_rows)
    cdef Py_ssize_t k, start = entries.index.column_starts[feature], end = start
    cdef int64_t position, first_mark = entries.first_mark
    cdef uint64_t entry
    for k in range(start, entries.index.column_starts[feature + 1]):
        entry = entries.index.by_column[k]
        position = entries.marks[position_of(entry)] - first_mark
        entries.keys[end] = make_key(rank_of(entry), position)
        end += position >= 0
    entries.counts[feature], entries.present[entries.n_present] = end - start, feature
    entries.n_present += end > start
