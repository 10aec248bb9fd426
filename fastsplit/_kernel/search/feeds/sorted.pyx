"""The plain feed: the node's rows, sorted by a feature.

Where most rows have the feature's lowest value, those are left out of the sort. Their total is the
node's total less the other rows'.
"""
from libc.stdint cimport int64_t, uint8_t, uint16_t

from ...base.keys cimport make_key, position_of, rank_of
from ...base.sorting cimport sort_keys
from ...base.threads cimport count_work
from ...criteria.criterion cimport Criterion, can_merge_rows, reserve_items
from ...criteria.encoding cimport SUMS, Item, less
from ...ranking.coarse cimport sort_coarse_rows
from ...ranking.feature cimport rank_t
from ..feed cimport append_key, append_rows, append_total, feed_rows, finish_feed, start_feed


cdef int sorted_feed(Feed feed, NodeStats stats, int32_t feature) except -1 nogil:
    cdef const Feature* column = stats.data.features + feature
    cdef Py_ssize_t n_omitted = 0, n = stats.n_rows
    cdef uint64_t* keys = reserve_workspace(feed, stats)
    if column.coarse:
        sort_coarse_rows(column, stats.rows, n, keys)
    else:
        n_omitted = sort_by_rank(
            column, stats.rows, n, keys, keys + n, can_merge_rows(feed.criterion)
        )
    count_work(stats.data.threads, n)
    return feed_with_rest(feed, stats, feature, keys + n_omitted, n - n_omitted, 0)


cdef Py_ssize_t sort_by_rank(
    const Feature* feature, const uint32_t* rows, Py_ssize_t n, uint64_t* keys, uint64_t* spare,
    bint omits_lowest,
) noexcept nogil:
    """Write the sorted keys of some rows. Return how many of the first were left unwritten."""
    cdef Py_ssize_t n_omitted
    omits_lowest &= feature.mostly_lowest
    if feature.width == 1:
        n_omitted = gather(<const uint8_t*>feature.ranks, rows, n, keys, omits_lowest)
    elif feature.width == 2:
        n_omitted = gather(<const uint16_t*>feature.ranks, rows, n, keys, omits_lowest)
    else:
        n_omitted = gather(<const uint32_t*>feature.ranks, rows, n, keys, omits_lowest)
    sort_keys(keys + n_omitted, spare, n - n_omitted)
    return n_omitted


cdef inline Py_ssize_t gather(
    const rank_t* ranks, const uint32_t* rows, Py_ssize_t n, uint64_t* keys, bint omits_lowest
) noexcept nogil:
    cdef Py_ssize_t i, first = n
    cdef uint32_t rank
    if not omits_lowest:
        for i in range(n):
            keys[i] = make_key(ranks[rows[i]], i)
        return 0
    for i in range(n - 1, -1, -1):
        rank = ranks[rows[i]]
        keys[first - 1] = make_key(rank, i)
        first -= rank != 0
    return first


cdef int feed_with_rest(
    Feed feed, NodeStats stats, int32_t feature, const uint64_t* keys, Py_ssize_t n,
    uint32_t rank_of_rest,
) except -1 nogil:
    """Feed some sorted keys, and the total of the node's other rows, which all have one rank.

    The keys lie in a presorted list, or in the first half of `reserve_workspace`.
    """
    cdef Py_ssize_t i, n_below = 0, n_rest = stats.n_rows - n
    cdef Item total = Item(0, 0)
    if n_rest == 0:
        feed_rows(feed, feature, keys - &feed.keys[0], n)
        return 0
    while n_below < n and rank_of(keys[n_below]) < rank_of_rest:
        n_below += 1
    start_feed(feed, stats.n_rows, n + stats.n_classes + 2)
    reserve_items(feed.criterion, (stats.n_classes + 2) * stats.data.n_outputs)
    append_rows(feed, keys, n_below)
    if feed.criterion.encoding.accumulator != SUMS:
        append_other_classes(feed, feed.criterion, stats, keys, n, rank_of_rest)
    else:
        for i in range(n):
            total.weight += feed.criterion.items[position_of(keys[i])].weight
            total.amount += feed.criterion.items[position_of(keys[i])].amount
        append_total(feed, rank_of_rest, less(feed.criterion.total, total), n_rest)
        if n > 0 and n_below == 0 and rank_of(keys[0]) == rank_of(keys[n - 1]):
            append_total(feed, rank_of(keys[0]), total, n)  # A dummy's ones are a total too.
            n = 0
    append_rows(feed, keys + n_below, n - n_below)
    finish_feed(feed, feature)
    return 0


cdef inline void append_other_classes(
    Feed feed, Criterion criterion, NodeStats stats, const uint64_t* kept, Py_ssize_t n_kept,
    uint32_t rank,
) noexcept nogil:
    """Append the classes of the rows that are not kept. Key p has each output's p-th class."""
    cdef Py_ssize_t i, k, p, n_outputs = stats.data.n_outputs, n_rows = stats.n_rows - n_kept
    cdef Py_ssize_t most = 0
    cdef Item item
    for i in range(stats.n_classes):
        criterion.left_counts[i] = <int64_t>stats.class_weights[i]
    for k in range(n_outputs):
        most = max(most, stats.output_starts[k + 1] - stats.output_starts[k])
        for i in range(n_kept):
            item = criterion.items[position_of(kept[i]) * n_outputs + k]
            criterion.left_counts[item.amount] -= item.weight
    for p in range(most):
        for k in range(n_outputs):
            i = min(stats.output_starts[k] + p, stats.output_starts[k + 1] - 1)
            criterion.items[(stats.n_rows + p) * n_outputs + k] = Item(criterion.left_counts[i], i)
            criterion.left_counts[i] = 0
        append_key(feed, make_key(rank, stats.n_rows + p), n_rows if p == 0 else 0, True)
