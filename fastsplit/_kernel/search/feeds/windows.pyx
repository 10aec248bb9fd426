"""A feed of what the screen leaves of a column."""
from libc.stdint cimport int64_t, uint32_t, uint64_t

from ...base.types cimport Item, make_key, slot_of, vectorised
from .sorted cimport make_feed
from ...base.memory cimport reserve
from ...base.sorting cimport sort_keys
from ...base.state cimport FEED_ROWS, ITEMS, SPARE_ROWS, reserve_keys
from .tallies cimport LANES, gather, padded

# The rows up to some rank, and the ranks on either side of a window.
cdef struct Run:
    Item total
    uint32_t highest
    uint32_t lowest_above


cdef int window_feed(State s, int32_t feature, Window window, Feed* feed) except -1 nogil:
    """Its keys are the missing rows, those below, each row inside, and those above."""
    cdef Py_ssize_t i, n = s.n, size = padded(n), n_inside = 0, start = 2, end
    cdef Item* items = <Item*>reserve(&s.scratch[<int>ITEMS], (n + LANES + 3) * sizeof(Item))
    cdef int32_t* ranks = <int32_t*>reserve(&s.scratch[<int>SPARE_ROWS], 4 * size)
    cdef uint64_t* keys = reserve_keys(s, 2 * n + 4)
    cdef bint has_missing = s.data.columns[feature].has_missing
    cdef Run below, missing = Run(Item(0, 0), 0, 0)
    gather(s.data.columns[feature], s.node_rows, n, ranks)
    total_run(ranks, items, n, window, &below)
    if has_missing:
        total_run(ranks, items, n, Window(True, 0, 0), &missing)
    cdef Item above = less(s.total, below.total)
    if window.last > window.after:
        for i in range(n):
            keys[2 + n_inside] = make_key(ranks[i], i)
            n_inside += <uint32_t>(ranks[i] - window.after - 1) < window.last - window.after
        sort_keys(keys + 2, keys + n + 3, n_inside)
        for i in range(n_inside):
            above = less(above, items[slot_of(keys[2 + i])])
    items[n], items[n + 1], items[n + 2] = missing.total, less(below.total, missing.total), above
    keys[1] = make_key(below.highest, n + 1)
    start -= below.total.weight > missing.total.weight
    keys[start - 1] = make_key(0, n)
    start -= missing.total.weight > 0
    keys[2 + n_inside] = make_key(below.lowest_above, n + 2)
    end = 2 + n_inside + (above.weight > 0)
    feed[0] = make_feed(s, feature, s.lists_end + start, end - start, items)
    if s.min_leaf > 1:
        feed.n_rows = count_rows(s, ranks, window, start, end)
    return 0


cdef inline Item less(Item whole, Item part) noexcept nogil:
    return Item(whole.weight - part.weight, whole.amount - part.amount)


cdef vectorised total_run(
    const int32_t* ranks, const Item* items, Py_ssize_t n, Window window, Run* run
) noexcept nogil:
    cdef int64_t weight = 0, amount = 0, mask
    cdef uint32_t rank, highest = 0, gap = ~(<uint32_t>0)
    cdef Py_ssize_t i
    for i in range(padded(n)):
        rank = ranks[i]
        mask = -<int32_t>((rank <= window.after) & (<int32_t>i < <int32_t>n))
        weight += items[i].weight & mask
        amount += items[i].amount & mask
        highest = max(highest, rank & <uint32_t>mask)
        gap = min(gap, <uint32_t>(rank - window.last - 1))  # lower ranks wrap around
    run[0] = Run(Item(weight, amount), highest, window.last + 1 + gap)


cdef const int64_t* count_rows(
    State s, const int32_t* ranks, Window window, Py_ssize_t start, Py_ssize_t end
) except NULL nogil:
    cdef int64_t* n_rows = <int64_t*>reserve(&s.scratch[<int>FEED_ROWS], (s.n + 4) * 8)
    cdef Py_ssize_t i, n_below = 0, n_lowest = 0
    for i in range(s.n):
        n_below += <uint32_t>ranks[i] <= window.after
        n_lowest += ranks[i] == 0
    for i in range(start + 1, end):
        n_rows[i - start] = n_lowest if i == 1 else n_below + i - 2
    n_rows[0], n_rows[end - start] = 0, s.n
    return n_rows
