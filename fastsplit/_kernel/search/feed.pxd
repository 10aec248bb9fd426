# The input of the sweep: one feature of one node, as keys in ascending order of rank.
#
# A key's position is the index of its item in the criterion. An item is one row, or the total of
# many rows between which no split needs trying. The files in feeds/ are the ways to make a feed.
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from ..base.keys cimport make_key, rank_of
from ..criteria.criterion cimport Criterion
from ..criteria.encoding cimport Item


cdef class Feed:
    cdef Criterion criterion
    cdef int32_t feature
    cdef uint64_t[::1] keys
    cdef Py_ssize_t n_reserved  # The presorted lists lie in keys[:n_reserved].
    cdef Py_ssize_t start, values_start, end  # The keys before `values_start` are of missing rows.
    cdef bint has_true_ranks  # False if the ranks only number bins or categories.
    # If it has them, row_counts[i] is the number of rows in the first i keys.
    cdef bint has_row_counts
    cdef int64_t[::1] row_counts
    cdef Py_ssize_t n_items


cdef int grow_arrays(Feed feed, Py_ssize_t n_keys, Py_ssize_t n_counts) except -1 nogil


cdef inline uint64_t* reserve_keys(Feed feed, Py_ssize_t n) except NULL nogil:
    """Room for `n` keys after the presorted lists. What was there before may be lost."""
    if feed.n_reserved + n >= feed.keys.shape[0]:
        grow_arrays(feed, n + 1, 0)
    return &feed.keys[feed.n_reserved]


cdef inline void feed_rows(
    Feed feed, int32_t feature, Py_ssize_t start, Py_ssize_t n
) noexcept nogil:
    """Feed keys that are in place already, one for each row."""
    feed.start, feed.end, feed.has_row_counts = start, start + n, False
    finish_feed(feed, feature)


cdef inline int start_feed(Feed feed, Py_ssize_t n_skipped, Py_ssize_t most) except -1 nogil:
    """Prepare to append up to `most` keys, after `n_skipped` keys of the caller's workspace."""
    reserve_keys(feed, n_skipped + most + 1)
    feed.start = feed.end = feed.n_reserved + n_skipped
    feed.n_items = feed.criterion.n_row_items
    feed.has_row_counts = feed.criterion.data.options.min_samples_leaf > 1
    if feed.has_row_counts:
        if most + 2 > feed.row_counts.shape[0]:
            grow_arrays(feed, 0, most + 2)
        feed.row_counts[0] = 0
    return 0


cdef inline void append_key(Feed feed, uint64_t key, int64_t n_rows, bint keeps) noexcept nogil:
    """`keeps` is hard to predict, so the key is written either way."""
    cdef Py_ssize_t i = feed.end - feed.start
    feed.keys[feed.end] = key
    if feed.has_row_counts:
        feed.row_counts[i + 1] = feed.row_counts[i] + n_rows
    feed.end += keeps


cdef inline void append_total(Feed feed, uint32_t rank, Item total, int64_t n_rows) noexcept nogil:
    """Append the total of some rows, unless there are none. The caller reserves the item."""
    feed.criterion.items[feed.n_items] = total
    append_key(feed, make_key(rank, feed.n_items), n_rows, total.weight > 0)
    feed.n_items += total.weight > 0


cdef inline void finish_feed(Feed feed, int32_t feature) noexcept nogil:
    cdef Py_ssize_t i = feed.start
    if feed.criterion.data.features[feature].has_missing:
        while i < feed.end and rank_of(feed.keys[i]) == 0:
            i += 1
    feed.feature, feed.values_start, feed.has_true_ranks = feature, i, True


cdef inline Py_ssize_t rows_before(Feed feed, Py_ssize_t i) noexcept nogil:
    return feed.row_counts[i - feed.start] if feed.has_row_counts else i - feed.start


cdef inline void append_rows(Feed feed, const uint64_t* keys, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i, first = feed.end - feed.start
    for i in range(n):
        feed.keys[feed.end + i] = keys[i]
    for i in range(n if feed.has_row_counts else 0):
        feed.row_counts[first + i + 1] = feed.row_counts[first] + i + 1
    feed.end += n
