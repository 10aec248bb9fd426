# The feed of a sparse feature: its entries, sorted, and the other rows at its usual rank.
from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.string cimport memcpy

from ...base.keys cimport make_key, position_of
from ...base.sorting cimport sort_keys
from ...criteria.criterion cimport can_merge_rows
from ..entries cimport Entries, keys_of
from ..feed cimport Feed
from .sorted cimport feed_with_rest, reserve_workspace


cdef inline int sparse_feed(Feed feed, Entries entries, int32_t feature) except -1 nogil:
    cdef uint64_t* keys = reserve_workspace(feed, entries.stats)
    cdef Py_ssize_t n = copy_entries(entries, feature, can_merge_rows(feed.criterion), keys)
    sort_keys(keys, keys + n, n)
    return feed_with_rest(
        feed, entries.stats, feature, keys, n, entries.stats.data.features[feature].usual_rank
    )


cdef inline Py_ssize_t copy_entries(
    Entries entries, int32_t feature, bint omits_usual, uint64_t* keys
) noexcept nogil:
    """Write keys in order of position, for the entries or for all rows. Return their number."""
    cdef const uint64_t* stored = keys_of(entries, feature)
    cdef uint32_t usual = entries.stats.data.features[feature].usual_rank
    cdef Py_ssize_t i, n = entries.counts[feature]
    if omits_usual:
        memcpy(keys, stored, n * sizeof(uint64_t))
        return n
    for i in range(entries.stats.n_rows):
        keys[i] = make_key(usual, i)
    for i in range(n):
        keys[position_of(stored[i])] = stored[i]
    return entries.stats.n_rows
