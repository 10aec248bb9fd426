"""Feeds from a histogram: its bins whole, or the rows of its open bins and the others merged."""
cimport cython
from libc.stdint cimport int64_t, uint16_t, uint64_t
from libc.string cimport memset

from ...base.blocks cimport allocate
from ...base.keys cimport make_key, position_of, rank_of
from ...base.platform cimport vectorised
from ...base.threads cimport count_work
from ...criteria.criterion cimport encode_rows, reserve_items
from ...criteria.dataset cimport Dataset
from ...criteria.encoding cimport SUMS
from ...criteria.stats cimport NodeStats
from ...ranking.coarse cimport sort_coarse_rows
from ...ranking.feature cimport rank_at, rank_t
from ...ranking.sparse cimport MOST_SPARSE_BINS
from ..feed cimport append_key, append_total, finish_feed, reserve_keys, start_feed
from .histogram cimport MOST_CHANNELS, bin_of, counts_rows, n_channels
from .open_bins cimport mark_open_bins
from .sorted cimport sort_by_rank

cdef enum:
    MOST_ROWS_LOOKED_UP = 32  # For each row of the node. A smaller node reads its own rows.
    RARELY = 24  # A branch that is taken once in so many times is well predicted.


@cython.final
@cython.auto_pickle(False)
cdef class Bins:
    def __cinit__(self, Feed feed not None):
        cdef Dataset data = feed.criterion.data
        self.feed = feed
        self.open_rows = <uint32_t*>allocate(data.arena, data.n_samples + 1, sizeof(uint32_t))
        self.is_open = <uint8_t*>allocate(data.arena, (1 << MOST_BIN_BITS) + 1, 1)
        self.sparse_cells = <Item*>allocate(data.arena, 3 * (MOST_SPARSE_BINS + 1), sizeof(Item))


cdef Item total_of(const Histogram* histogram) noexcept nogil:
    """The node's total, for SUMS."""
    cdef Item total = Item(0, 0)
    cdef const Item* cells = histogram.cells
    for _ in range(histogram.n_bins):
        total.weight += cells[0].weight + cells[1].weight
        total.amount += cells[0].amount + cells[1].amount
        cells += histogram.n_cells
    return total


cdef bint has_open_bin(
    Bins bins, int32_t feature, const Histogram* histogram, double lower_bound
) noexcept nogil:
    cdef bint has_missing = bins.feed.criterion.data.features[feature].has_missing
    return mark_open_bins(bins.feed.criterion, histogram, has_missing, lower_bound, NULL)


cdef inline void append_bin(Feed feed, uint32_t rank, const Item* cells) noexcept nogil:
    cdef Py_ssize_t k, n = n_channels(feed.criterion)
    cdef bint is_counted = counts_rows(feed.criterion.data)
    cdef int64_t n_rows = cells[n].weight if is_counted else 0
    cdef Item item
    if feed.criterion.encoding.accumulator == SUMS:
        item = Item(cells[0].weight + cells[1].weight, cells[0].amount + cells[1].amount)
        append_total(feed, rank, item, n_rows if is_counted else item.weight)
        return
    for k in range(n):
        # Counted rows go with the bin's first class. No split falls between its classes.
        item = Item(cells[k].weight, k)
        append_total(feed, rank, item, n_rows if is_counted else item.weight)
        n_rows *= item.weight == 0


cdef int edge_feed(Bins bins, int32_t feature, const Histogram* histogram) except -1 nogil:
    """Feed the splits at the edges of the bins."""
    cdef Py_ssize_t b, size = histogram.n_bins * n_channels(bins.feed.criterion) + 1
    reserve_items(bins.feed.criterion, size)
    start_feed(bins.feed, 0, size)
    for b in range(histogram.n_bins):
        append_bin(bins.feed, b, histogram.cells + b * histogram.n_cells)
    finish_feed(bins.feed, feature)
    bins.feed.has_true_ranks = is_exact(bins.feed.criterion.data.features + feature, histogram)
    return 0


cdef int open_bin_feed(
    Bins bins, int32_t feature, const Histogram* histogram, double lower_bound
) except -1 nogil:
    """Feed every split that may reach the lower bound. Return 0 if there is none.

    A run of closed bins takes the rank of the row next to it. The split that this hides, and the
    one whose ranks it falsifies, lie on edges of closed bins, and so are below the lower bound.
    """
    cdef const Feature* column = bins.feed.criterion.data.features + feature
    cdef Py_ssize_t i, b, size, first_item, done = 1
    cdef bint has_usual = False
    if not mark_open_bins(
        bins.feed.criterion, histogram, column.has_missing, lower_bound, bins.is_open
    ):
        return 0
    cdef Py_ssize_t n = look_up_open_rows(bins, bins.feed.criterion.stats, column, histogram)
    cdef bint are_sorted = n > 0
    if not are_sorted:
        n = list_open_rows(bins, bins.feed.criterion.stats, column, histogram, &has_usual)
    if n == 0:
        return 0
    size = n + histogram.n_bins * n_channels(bins.feed.criterion) + 1
    reserve_items(bins.feed.criterion, size)
    start_feed(bins.feed, n, size)
    cdef uint64_t* keys = reserve_keys(bins.feed, 2 * n)
    if are_sorted:
        for i in range(n):
            keys[i] = make_key(rank_at(column, bins.open_rows[i]), i)
    elif column.coarse:
        sort_coarse_rows(column, bins.open_rows, n, keys)
    else:
        sort_by_rank(column, bins.open_rows, n, keys, keys + n, False)
    first_item = bins.feed.n_items
    encode_rows(
        bins.feed.criterion, bins.open_rows, n - has_usual, &bins.feed.criterion.items[first_item]
    )
    bins.feed.n_items += n
    append_bin(bins.feed, 0, histogram.cells)
    for i in range(n):
        b = rank_of(keys[i])
        if column.coarse:
            b = rank_at(column, bins.open_rows[position_of(keys[i])])
        b = bin_of(b, histogram.shift)
        if b > done:
            append_run(bins.feed, histogram, done, b, rank_of(keys[i]))
        done = b + 1
        if has_usual and b == column.usual_rank:
            append_run(bins.feed, histogram, b, done, rank_of(keys[i]))
        else:
            append_key(bins.feed, keys[i] + first_item, 1, True)
    append_run(bins.feed, histogram, done, histogram.n_bins, rank_of(keys[n - 1]))
    finish_feed(bins.feed, feature)
    bins.n_opened += n
    return 1


cdef Py_ssize_t look_up_open_rows(
    Bins bins, NodeStats stats, const Feature* feature, const Histogram* histogram
) except -1 nogil:
    """Take the open bins' rows from the table's sorted rows, or return 0 if that is not quicker."""
    cdef Py_ssize_t i, start, end = 0, b = 1, n = 0, n_rows = stats.data.n_rows
    cdef const uint32_t* rows = feature.sorted_rows
    cdef uint32_t* found = bins.open_rows
    if rows == NULL or stats.n_rows * MOST_ROWS_LOOKED_UP < n_rows:
        return 0
    cdef const uint8_t* is_in_node = mark_node(bins, stats)
    while b < histogram.n_bins:
        if bins.is_open[b]:
            start = start_of_bin(feature, histogram.shift, b, end, n_rows)
            while b < histogram.n_bins and bins.is_open[b]:
                b += 1
            end = start_of_bin(feature, histogram.shift, b, start, n_rows)
            for i in range(start, end):
                found[n] = rows[i]
                n += is_in_node[rows[i]]
        b += 1
    count_work(stats.data.threads, stats.n_rows)
    return n


cdef inline Py_ssize_t start_of_bin(
    const Feature* feature, int shift, Py_ssize_t b, Py_ssize_t low, Py_ssize_t high
) noexcept nogil:
    """A binary search of the sorted rows."""
    cdef Py_ssize_t middle
    cdef bint is_before
    while low < high:
        middle = (low + high) >> 1
        is_before = bin_of(rank_at(feature, feature.sorted_rows[middle]), shift) < b
        low, high = middle + 1 if is_before else low, high if is_before else middle
    return low


cdef inline const uint8_t* mark_node(Bins bins, NodeStats stats) except NULL nogil:
    cdef Py_ssize_t i
    if bins.is_in_node == NULL:
        bins.is_in_node = <uint8_t*>allocate(stats.data.arena, stats.data.n_rows, 1)
    cdef uint8_t* is_in_node = bins.is_in_node
    cdef const uint32_t* rows = stats.rows
    if not bins.has_marked_node:
        memset(is_in_node, False, stats.data.n_rows)
        for i in range(stats.n_rows):
            is_in_node[rows[i]] = True
        bins.has_marked_node = True
    return is_in_node


cdef Py_ssize_t list_open_rows(
    Bins bins, NodeStats stats, const Feature* feature, const Histogram* histogram, bint* has_usual
) except -1 nogil:
    """The rows ascend, but for a last one that may stand for a coarse feature's usual value."""
    cdef Py_ssize_t n = 0
    cdef const uint32_t* row = stats.rows
    if feature.coarse and histogram.shift == 0:
        has_usual[0], bins.is_open[feature.usual_rank] = bins.is_open[feature.usual_rank], False
    if feature.width == 1:
        collect(stats, <const uint8_t*>feature.ranks, histogram, bins.is_open, bins.open_rows, &n)
    elif feature.width == 2:
        collect(stats, <const uint16_t*>feature.ranks, histogram, bins.is_open, bins.open_rows, &n)
    else:
        collect(stats, <const uint32_t*>feature.ranks, histogram, bins.is_open, bins.open_rows, &n)
    if has_usual[0]:
        while rank_at(feature, row[0]) != feature.usual_rank:
            row += 1
        bins.open_rows[n] = row[0]
    count_work(stats.data.threads, stats.n_rows)
    return n + has_usual[0]


cdef vectorised collect(
    NodeStats stats, const rank_t* ranks, const Histogram* histogram, const uint8_t* is_open,
    uint32_t* collected, Py_ssize_t* n_collected,
) noexcept nogil:
    cdef const uint32_t* rows = stats.rows
    cdef Py_ssize_t i, n = 0, n_open = 0, n_rows = stats.n_rows
    cdef int shift = histogram.shift
    for i in range(histogram.n_bins):
        n_open += is_open[i]
    if n_open * RARELY < histogram.n_bins:
        for i in range(n_rows):
            if is_open[bin_of(ranks[rows[i]], shift)]:
                collected[n] = rows[i]
                n += 1
    else:
        for i in range(n_rows):
            collected[n] = rows[i]
            n += is_open[bin_of(ranks[rows[i]], shift)]
    n_collected[0] = n


cdef void append_run(
    Feed feed, const Histogram* histogram, Py_ssize_t start, Py_ssize_t end, uint32_t rank
) noexcept nogil:
    """Append the bins from `start` to `end` as one."""
    cdef Item merged[MOST_CHANNELS + 1]
    cdef Py_ssize_t b, k
    cdef Item total
    for k in range(histogram.n_cells):
        total = Item(0, 0)
        for b in range(start, end):
            total.weight += histogram.cells[b * histogram.n_cells + k].weight
            total.amount += histogram.cells[b * histogram.n_cells + k].amount
        merged[k] = total
    append_bin(feed, rank, merged)
