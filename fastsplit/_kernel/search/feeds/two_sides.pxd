# The random splitter's feed: rank 0 is the left side of the feature's one split, and 1 the right.
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t, uint64_t

from ...base.keys cimport make_key, position_of, rank_of
from ...criteria.criterion cimport can_merge_rows
from ...ranking.feature cimport Feature, rank_t
from ..entries cimport Entries
from ..feed cimport Feed
from ..thresholds cimport Threshold, goes_right, is_outside
from .sorted cimport feed_with_rest, reserve_workspace
from .sparse cimport copy_entries


cdef inline int two_sides_feed(
    Feed feed, Entries entries, int32_t j, Threshold threshold
) except -1 nogil:
    """If items can be merged, one side is listed, and the other is what remains of the node."""
    cdef const Feature* feature = entries.stats.data.features + j
    cdef bint merges = can_merge_rows(feed.criterion)
    cdef uint32_t rest = merges and feature.is_sparse and goes_right(threshold, feature.usual_rank)
    cdef uint64_t* keys = reserve_workspace(feed, entries.stats)
    cdef Py_ssize_t n = list_side(entries, j, threshold, 1 - rest if merges else 0, merges, keys)
    if not merges:
        n += list_side(entries, j, threshold, 1, False, keys + n)
    feed_with_rest(feed, entries.stats, j, keys, n, rest)
    feed.values_start, feed.has_true_ranks = feed.start, False
    return 0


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
    if feature.categorical:
        for i in range(n):
            keys[n_listed] = make_key(side, i)
            n_listed += is_outside(threshold, feature, rows[i]) == side
        return n_listed
    if feature.width == 1:
        return list_rows(<const uint8_t*>feature.ranks, rows, n, threshold, side, keys)
    if feature.width == 2:
        return list_rows(<const uint16_t*>feature.ranks, rows, n, threshold, side, keys)
    return list_rows(<const uint32_t*>feature.ranks, rows, n, threshold, side, keys)


cdef inline Py_ssize_t list_rows(
    const rank_t* ranks, const uint32_t* rows, Py_ssize_t n, Threshold threshold, uint32_t side,
    uint64_t* keys,
) noexcept nogil:
    cdef Py_ssize_t i, n_listed = 0
    for i in range(n):
        keys[n_listed] = make_key(side, i)
        n_listed += goes_right(threshold, ranks[rows[i]]) == side
    return n_listed
