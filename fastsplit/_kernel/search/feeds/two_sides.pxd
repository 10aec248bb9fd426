# The random splitter's feed: rank 0 is the left side of the feature's one split, and 1 the right.
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from ...base.keys cimport make_key, position_of, rank_of
from ...base.platform cimport vectorised
from ...criteria.criterion cimport Criterion, can_merge_rows, reserve_items
from ...criteria.encoding cimport ROWS_AT_ONCE, SUMS, Item, less
from ...criteria.stats cimport NodeStats
from ...ranking.feature cimport Feature, is_plain, rank_at
from ...ranking.gather cimport gather
from ..entries cimport Entries
from ..feed cimport Feed, append_total, finish_feed, start_feed
from ..thresholds cimport Threshold, goes_right, is_outside
from .sorted cimport feed_with_rest, reserve_workspace
from .sparse cimport copy_entries


cdef inline int two_sides_feed(
    Feed feed, Entries entries, int32_t j, Threshold threshold
) except -1 nogil:
    cdef const Feature* feature = entries.stats.data.features + j
    cdef bint merges = can_merge_rows(feed.criterion)
    cdef uint32_t rest = merges and feature.is_sparse and goes_right(threshold, feature.usual_rank)
    cdef uint64_t* keys = reserve_workspace(feed, entries.stats)
    cdef Py_ssize_t n
    if merges and is_plain(feature) and entries.stats.data.n_outputs == 1:
        feed_totals(feed, entries.stats, j, threshold)
    else:
        # If items can be merged, one side is listed, and the other is what remains of the node.
        n = list_side(entries, j, threshold, 1 - rest if merges else 0, merges, keys)
        if not merges:
            n += list_side(entries, j, threshold, 1, False, keys + n)
        feed_with_rest(feed, entries.stats, j, keys, n, rest)
    feed.values_start, feed.has_true_ranks = feed.start, False
    return 0


cdef inline int feed_totals(
    Feed feed, NodeStats stats, int32_t j, Threshold threshold
) except -1 nogil:
    """Feed the total of each side, or of each class on each side."""
    cdef Py_ssize_t k, side, n_right
    cdef int64_t count, n_rows
    cdef Item right
    reserve_items(feed.criterion, 2 * stats.n_classes + 3)
    start_feed(feed, 0, 2 * stats.n_classes + 3)
    total_right_side(feed.criterion, stats, j, threshold, &right, &n_right)
    for side in range(2):
        n_rows = n_right if side else stats.n_rows - n_right
        if feed.criterion.encoding.accumulator == SUMS:
            append_total(feed, side, right if side else less(feed.criterion.total, right), n_rows)
            continue
        for k in range(stats.n_classes):
            count = feed.criterion.left_counts[k]
            count = count if side else <int64_t>stats.class_weights[k] - count
            append_total(feed, side, Item(count, k), n_rows)
            n_rows *= count == 0  # The rows are counted with the side's first class.
    finish_feed(feed, j)
    return 0


cdef inline vectorised total_right_side(
    Criterion criterion, NodeStats stats, int32_t j, Threshold threshold, Item* total,
    Py_ssize_t* n_rows,
) noexcept nogil:
    """For COUNTS, the totals go to the sweep's class counts, which it does not need yet."""
    cdef int32_t masks[ROWS_AT_ONCE]
    cdef const Item* items = &criterion.items[0]
    cdef bint has_sums = criterion.encoding.accumulator == SUMS
    cdef int64_t weight = 0, amount = 0
    cdef int32_t n_right = 0
    cdef Py_ssize_t i, size, start = 0
    for i in range(0 if has_sums else stats.n_classes):
        criterion.left_counts[i] = 0
    while start < stats.n_rows:
        size = min(stats.n_rows - start, <Py_ssize_t>ROWS_AT_ONCE)
        gather(stats.data.features[j], stats.rows + start, size, masks)
        for i in range(size):
            masks[i] = -<int32_t>goes_right(threshold, masks[i])
            n_right -= masks[i]
        for i in range(size if has_sums else 0):
            weight += items[i].weight & masks[i]
            amount += items[i].amount & masks[i]
        for i in range(0 if has_sums else size):
            criterion.left_counts[items[i].amount] += items[i].weight & masks[i]
        start, items = start + size, items + size
    total[0], n_rows[0] = Item(weight, amount), n_right


cdef inline Py_ssize_t list_side(
    Entries entries, int32_t j, Threshold threshold, uint32_t side, bint omits_usual, uint64_t* keys
) noexcept nogil:
    cdef const Feature* feature = entries.stats.data.features + j
    cdef const uint32_t* rows = entries.stats.rows
    cdef Py_ssize_t i, n_listed = 0, n = entries.stats.n_rows
    cdef uint64_t key
    if feature.is_sparse:
        for i in range(copy_entries(entries, j, omits_usual, keys)):
            key = keys[i]
            keys[n_listed] = make_key(side, position_of(key))
            n_listed += goes_right(threshold, rank_of(key)) == side
        return n_listed
    for i in range(n):
        keys[n_listed] = make_key(side, i)
        if feature.categorical:
            n_listed += is_outside(threshold, feature, rows[i]) == side
        else:
            n_listed += goes_right(threshold, rank_at(feature, rows[i])) == side
    return n_listed
