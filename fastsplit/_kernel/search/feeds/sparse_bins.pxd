# Histograms of sparse features. A node's are filled from its rows' entries, or found by
# subtraction, and then most features need neither their entries nor a sweep.
#
# They lie side by side, without the bin of the usual rank: that is the node's total less the rest.
from libc.math cimport fabs
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcpy

from ...base.keys cimport make_key, position_of, rank_of
from ...base.sorting cimport sort_keys
from ...criteria.bounds cimport sums_may_reach
from ...criteria.criterion cimport Criterion, encode_rows, reserve_items
from ...criteria.encoding cimport Item, less
from ...ranking.sparse cimport SparseIndex
from ..entries cimport Entries, keys_of, read_column
from ..feed cimport Feed, append_rows, append_total, finish_feed, reserve_keys, start_feed
from .histogram cimport Histogram, cells_per_bin


cdef inline Py_ssize_t next_open_feature(
    Criterion criterion, SparseIndex index, const Item* cells, Py_ssize_t j, double quick_bound
) noexcept nogil:
    """The first feature from `j` on that one look at its totals cannot rule out.

    "Sparse features" in docs/algorithm.md derives the test.
    """
    cdef Py_ssize_t b, first, end, n_cells = cells_per_bin(criterion)
    cdef double weight = criterion.total.weight, mean = criterion.mean, excess
    cdef double reach = max(criterion.reach_up, criterion.reach_down)
    cdef Item total
    cdef int64_t positive
    for j in range(j, criterion.data.n_features):
        first, end = index.bin_starts[j], index.bin_starts[j + 1]
        total, positive = Item(0, 0), 0
        for b in range(first, end):
            total.weight += cells[b * n_cells].weight + cells[b * n_cells + 1].weight
            total.amount += cells[b * n_cells].amount + cells[b * n_cells + 1].amount
            positive += cells[b * n_cells + 1].amount
        if total.weight == 0:
            continue
        if end - first == 1 and index.bin_shifts[j] == 0:
            if sums_may_reach(total, True, mean, weight, quick_bound):
                return j
        else:
            excess = max(positive, positive - total.amount) + fabs(mean) * total.weight
            if excess * reach >= quick_bound * (criterion.total.weight - total.weight):
                return j
    return criterion.data.n_features


cdef inline Histogram sparse_histogram(
    Criterion criterion, SparseIndex index, const Item* cells, int32_t j, Item* copy
) noexcept nogil:
    """Copy one feature's bins, and put the bin of the usual rank before them."""
    cdef Py_ssize_t b, k, n_cells = cells_per_bin(criterion)
    cdef Py_ssize_t n_bins = index.bin_starts[j + 1] - index.bin_starts[j] + 1
    memcpy(copy, cells, n_cells * sizeof(Item))
    cells += index.bin_starts[j] * n_cells
    memcpy(copy + n_cells, cells, (n_bins - 1) * n_cells * sizeof(Item))
    for b in range(1, n_bins):
        for k in range(n_cells):
            copy[k] = less(copy[k], copy[b * n_cells + k])
    return Histogram(index.bin_shifts[j], n_bins, n_cells, copy)


cdef inline int entry_feed(
    Feed feed, Entries entries, int32_t j, const Histogram* histogram, uint32_t* rows
) except -1 nogil:
    """Feed the usual rank's bin, and each entry. The node's other rows need no items."""
    read_column(entries, j)
    cdef Py_ssize_t i, n = entries.counts[j]
    cdef const Item* cells = histogram.cells
    reserve_items(feed.criterion, n + 1)
    start_feed(feed, 2 * n, n + 1)
    cdef uint64_t* keys = reserve_keys(feed, 2 * n)
    for i in range(n):
        rows[i] = entries.stats.rows[position_of(keys_of(entries, j)[i])]
        keys[i] = make_key(rank_of(keys_of(entries, j)[i]), feed.n_items + i)
    encode_rows(feed.criterion, rows, n, &feed.criterion.items[feed.n_items])
    feed.n_items += n
    sort_keys(keys, keys + n, n)
    append_total(
        feed, 0, Item(cells[0].weight + cells[1].weight, cells[0].amount + cells[1].amount),
        entries.stats.n_rows - n,
    )
    append_rows(feed, keys, n)
    finish_feed(feed, j)
    return 0
