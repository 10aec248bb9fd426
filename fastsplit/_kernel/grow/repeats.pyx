"""Find the rows that agree in every feature and label, where few combinations are possible."""
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t

from ..base.memory cimport address_of
from ..base.platform cimport vectorised
from ..base.tree_node cimport TreeNode
from ..ranking.feature cimport Feature, is_plain, rank_t
from ..ranking.table cimport Table

import numpy as np


def find_groups(Table table not None, Table labels not None):
    """Return each row's group and one row of each group, or None if rows need not repeat.

    Missing values and categories give None too: their side of a split depends on counts of rows.
    """
    cdef const Feature* feature
    cdef Py_ssize_t j, k, row, n_combinations = 1, n_groups = 0, n = table.n_rows
    for j in range(table.n_features + labels.n_features):
        k = j - table.n_features
        feature = table.features + j if k < 0 else labels.features + k
        n_combinations *= feature.n_ranks
        if n_combinations > n or feature.has_missing or not is_plain(feature):
            return None
    groups, rows = np.zeros(n, np.int32), np.empty(n_combinations + 1, np.uint32)
    cdef int32_t[::1] group = groups
    cdef uint32_t[::1] first_row = rows
    cdef int32_t[::1] group_of = np.full(n_combinations, -1, np.int32)
    with nogil:
        for j in range(table.n_features):
            append_feature(table.features + j, &group[0], n)
        for j in range(labels.n_features):
            append_feature(labels.features + j, &group[0], n)
        for row in range(n):
            if group_of[group[row]] < 0:
                group_of[group[row]], first_row[n_groups] = n_groups, row
                n_groups += 1
            group[row] = group_of[group[row]]
    return groups, rows[:n_groups]


cdef void append_feature(const Feature* feature, int32_t* numbers, Py_ssize_t n) noexcept nogil:
    if feature.width == 1:
        append_digit(<const uint8_t*>feature.ranks, feature.n_ranks, numbers, n)
    elif feature.width == 2:
        append_digit(<const uint16_t*>feature.ranks, feature.n_ranks, numbers, n)
    else:
        append_digit(<const uint32_t*>feature.ranks, feature.n_ranks, numbers, n)


cdef vectorised append_digit(
    const rank_t* digits, int32_t base, int32_t* numbers, Py_ssize_t n
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        numbers[i] = numbers[i] * base + digits[i]


def total_groups(const int32_t[::1] groups, Py_ssize_t n_groups, const double[::1] weights):
    """By group: its weight, and its rows that have any. `weights` are whole, or None."""
    totals = np.zeros((n_groups, 2))
    cdef double[:, ::1] view = totals
    cdef Py_ssize_t row
    cdef double weight
    with nogil:
        for row in range(groups.shape[0]):
            weight = 1 if weights is None else weights[row]
            view[groups[row], 0] += weight
            view[groups[row], 1] += min(weight, 1.0)
    return totals.T.copy()


def recount(nodes, const double[::1] rows_in_leaf):
    """Make a tree that was grown on groups count rows."""
    cdef TreeNode* node = <TreeNode*>address_of(nodes)
    cdef Py_ssize_t i, n_left, n_right
    for i in range(len(nodes) - 1, -1, -1):
        if node[i].left < 0:
            node[i].n_rows = <Py_ssize_t>rows_in_leaf[i]
        else:
            n_left, n_right = node[node[i].left].n_rows, node[node[i].right].n_rows
            node[i].n_rows, node[i].missing_left = n_left + n_right, n_left > n_right
