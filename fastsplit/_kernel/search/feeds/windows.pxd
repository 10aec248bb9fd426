# The feed of what the prefilter leaves of a feature.
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from ...base.keys cimport make_key, position_of
from ...base.platform cimport vectorised
from ...base.sorting cimport sort_keys
from ...criteria.criterion cimport reserve_items
from ...criteria.encoding cimport Item, less
from ...criteria.stats cimport NodeStats
from ...ranking.gather cimport LANES, gather, padded
from ..feed cimport Feed, append_rows, append_total, finish_feed, reserve_keys, start_feed

# Only the splits that follow the ranks from `after` to `last` may reach the lower bound.
cdef struct Window:
    bint is_open
    uint32_t after
    uint32_t last

# The rows up to a window's first rank, and the ranks on either side of the window.
cdef struct Below:
    Item total
    int64_t n_rows
    uint32_t highest
    uint32_t lowest_above


cdef inline int window_feed(
    Feed feed, NodeStats stats, int32_t feature, Window window, int32_t* ranks
) except -1 nogil:
    """Feed the missing rows, the rows below the window, each row inside, and the rows above."""
    cdef Py_ssize_t i, n = stats.n_rows, n_inside = 0
    cdef Below below, missing = Below(Item(0, 0), 0, 0, 0)
    reserve_items(feed.criterion, LANES + 4)
    start_feed(feed, n + 1, n + 4)
    cdef uint64_t* keys = reserve_keys(feed, 2 * n)
    cdef const Item* items = &feed.criterion.items[0]
    gather(stats.data.features[feature], stats.rows, n, ranks)
    total_below(ranks, items, n, window, &below)
    if stats.data.features[feature].has_missing:
        total_below(ranks, items, n, Window(True, 0, 0), &missing)
    cdef Item above = less(feed.criterion.total, below.total)
    if window.last > window.after:
        for i in range(n):
            keys[n_inside] = make_key(ranks[i], i)
            n_inside += <uint32_t>(ranks[i] - window.after - 1) < window.last - window.after
        sort_keys(keys, keys + n, n_inside)
        for i in range(n_inside):
            above = less(above, items[position_of(keys[i])])
    append_total(feed, 0, missing.total, missing.n_rows)
    below.n_rows -= missing.n_rows
    append_total(feed, below.highest, less(below.total, missing.total), below.n_rows)
    append_rows(feed, keys, n_inside)
    append_total(feed, below.lowest_above, above, n - missing.n_rows - below.n_rows - n_inside)
    finish_feed(feed, feature)
    return 0


cdef inline vectorised total_below(
    const int32_t* ranks, const Item* items, Py_ssize_t n, Window window, Below* below
) noexcept nogil:
    cdef int64_t weight = 0, amount = 0, mask
    cdef uint32_t rank, highest = 0, n_rows = 0, gap = ~(<uint32_t>0)
    cdef Py_ssize_t i
    for i in range(padded(n)):
        rank = ranks[i]
        mask = -<int32_t>((rank <= window.after) & (<int32_t>i < <int32_t>n))
        weight += items[i].weight & mask
        amount += items[i].amount & mask
        n_rows -= <uint32_t>mask
        highest = max(highest, rank & <uint32_t>mask)
        gap = min(gap, <uint32_t>(rank - window.last - 1))  # Lower ranks wrap around to the top.
    below[0] = Below(Item(weight, amount), n_rows, highest, window.last + 1 + gap)
