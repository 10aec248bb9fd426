from libc.stdint cimport int32_t, uint32_t

from ..base.blocks cimport Arena
from ..base.options cimport Options
from ..base.threads cimport Threads
from ..ranking.feature cimport Feature
from ..ranking.sparse cimport SparseIndex

# This follows the order of the names in `_input/targets.py`.
cdef enum Impurity:
    GINI, ENTROPY, SQUARED_ERROR, POISSON, ABSOLUTE_ERROR

ctypedef fused cell_t:
    uint32_t
    double


cdef class Dataset:
    # These arrays are indexed by row. `grow/compaction.pxd` swaps them for a subtree's copies.
    cdef Py_ssize_t n_rows
    cdef const Feature* features
    cdef const uint32_t** labels  # For each output: the classes, or for medians the targets' ranks.
    cdef const double* targets  # Rows by outputs.
    cdef const double* weights  # NULL if all are one.
    cdef const uint32_t* table_rows  # Which row of the table each one is. NULL outside a copy.

    cdef SparseIndex sparse  # None if no feature is sparse.
    cdef const Feature* bundles
    cdef const int32_t* dense_features
    cdef Py_ssize_t n_dense

    cdef uint32_t* samples  # The rows that have weight. Each node is an ascending stretch of them.
    cdef Py_ssize_t n_samples, n_features, n_outputs, n_labels
    cdef Py_ssize_t most_ranks, most_categories  # Over the numeric and the categorical dense ones.
    cdef Py_ssize_t mean_ranks  # Of the dense features, counting at most 512 of each.
    cdef double total_weight
    cdef Impurity impurity
    cdef bint classifies, logarithmic, whole_weights, has_labels, has_coarse_ranks
    cdef bint mostly_lowest  # True if most dense features hold their lowest value in most rows.

    cdef Options options
    cdef Threads threads
    cdef Arena arena
    cdef object owners


cdef inline uint32_t table_row(Dataset data, uint32_t row) noexcept nogil:
    return row if data.table_rows == NULL else data.table_rows[row]


cdef inline double weight_of(Dataset data, Py_ssize_t row) noexcept nogil:
    return 1.0 if data.weights == NULL else data.weights[row]


cdef inline double target_of(Dataset data, Py_ssize_t row, Py_ssize_t output) noexcept nogil:
    return data.targets[row * data.n_outputs + output]


cdef inline const cell_t* gathered(
    const cell_t* cells, Py_ssize_t stride, const uint32_t* rows, Py_ssize_t n, cell_t* spare
) noexcept nogil:
    """The cells of some rows side by side, as vector instructions need them."""
    cdef Py_ssize_t i
    cdef uint32_t gaps = 0
    if stride == 1 and n > 8 and rows[n - 1] - rows[0] == n - 1:
        for i in range(n):
            gaps |= rows[i] - rows[0] - <uint32_t>i
        if gaps == 0:
            return cells + rows[0]
    for i in range(n):
        spare[i] = cells[rows[i] * stride]
    return spare
