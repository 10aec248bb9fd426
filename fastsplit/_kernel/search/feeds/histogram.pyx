"""Build a node's histograms: the totals of its items in bins of neighbouring ranks."""
cimport cython
from libc.stdint cimport int64_t, uint16_t
from libc.stdlib cimport free
from libc.string cimport memset

from ...base.blocks cimport allocate
from ...base.keys cimport position_of, rank_of
from ...base.memory cimport reserve
from ...base.options cimport HISTOGRAM
from ...base.platform cimport vectorised
from ...base.threads cimport count_work
from ...criteria.criterion cimport encode_rows
from ...criteria.dataset cimport table_row
from ...criteria.encoding cimport less
from ...ranking.bundles cimport LEAST_BUNDLED_ROWS, MOST_BUNDLE_RANKS, MOST_MEMBER_RANKS
from ...ranking.feature cimport rank_at, rank_t
from ...ranking.sparse cimport SparseIndex

cdef enum:
    BLOCK = 2048  # The items of this many rows are made at a time.
    GROUP = 4  # This many features share a pass, so that their updates overlap.
    MOST_BUNDLED_CHANNELS = 4  # With more, the histograms of bundles outgrow the cache.
    LEAST_SHARED_WORK = 1 << 19  # For fewer updates, waking threads costs more than it saves.


@cython.final
@cython.auto_pickle(False)
cdef class Histograms:
    """A pool of memory for the histograms of the nodes that wait to be searched."""

    def __cinit__(self, Criterion criterion not None, Candidates candidates not None):
        self.data, self.criterion, self.candidates = criterion.data, criterion, candidates
        self.tasks = <Task*>allocate(self.data.arena, self.data.n_dense, sizeof(Task))

    def __dealloc__(self):
        cdef int i
        for i in range(<int>MOST_BLOCKS):
            free(self.blocks[i].data)
        free(self.bundle_cells.data)


cdef inline Py_ssize_t n_sparse_cells(Histograms pool, const Node* node) noexcept nogil:
    return pool.data.sparse.n_bins * cells_per_bin(pool.criterion) if node.has_sparse_bins else 0


cdef int acquire_block(Histograms pool, Node* node, bint is_optional) except -1 nogil:
    """Return 0 if an optional block would take the pool past about one byte for each cell of X."""
    cdef Py_ssize_t i, chosen = -1, n_free = 0, n_features = pool.data.n_dense
    cdef Py_ssize_t size = cells_per_feature(pool, node.bin_bits) * sizeof(Item)
    size *= n_features if pool.data.options.searches_all_features else pool.candidates.n_plain
    size += n_sparse_cells(pool, node) * sizeof(Item)
    cdef Py_ssize_t held = size, most = pool.data.n_samples * n_features
    most += 8 * pool.data.sparse.n_entries if node.has_sparse_bins else 0
    for i in range(<int>MOST_BLOCKS - 1, -1, -1):
        if pool.in_use[i]:
            held += pool.blocks[i].size
        else:
            chosen = i
            n_free += 1
    if is_optional and (n_free < 3 or held > max(1 << 22, most)):
        return 0
    node.histograms = <Item*>reserve(&pool.blocks[chosen], size)
    pool.in_use[chosen] = True
    return 1


cdef void release_histograms(Histograms pool, Node* node) noexcept nogil:
    cdef Py_ssize_t i = 0
    if node.histograms != NULL:
        while pool.blocks[i].data != node.histograms:
            i += 1
        pool.in_use[i] = False
        node.histograms = NULL


cdef int build_histograms(Histograms pool, Node* node) except -1 nogil:
    acquire_block(pool, node, False)
    return fill(pool, node)


cdef int pass_to_children(Histograms pool, Node* node, Node* smaller, Node* larger) except -1 nogil:
    """Build the smaller child's histograms. The larger child's are the parent's less those."""
    cdef Py_ssize_t j
    cdef Histogram whole, part
    smaller.encoding = larger.encoding = pool.criterion.encoding
    if not acquire_block(pool, smaller, True):
        return 0
    fill(pool, smaller)
    for j in range(pool.candidates.n_plain):
        whole, part = histogram_of(pool, node, j), histogram_of(pool, smaller, j)
        subtract(whole.cells, part.cells, whole.n_bins * whole.n_cells)
    subtract(sparse_cells(pool, node), sparse_cells(pool, smaller), n_sparse_cells(pool, node))
    larger.histograms, node.histograms = node.histograms, NULL
    return 0


cdef vectorised subtract(Item* whole, const Item* part, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        whole[i] = less(whole[i], part[i])


cdef inline const Feature* candidate_at(Histograms pool, Py_ssize_t j) noexcept nogil:
    return pool.data.features + pool.candidates.features[j]


cdef int fill(Histograms pool, const Node* node) except -1 nogil:
    cdef Py_ssize_t first = 0, n = node.end - node.start, n_threads = pool.data.threads.n_threads
    cdef Py_ssize_t step = max(GROUP * n_threads, (1 << 25) // n)
    cdef bint uses_bundles = (
        pool.data.options.searches_all_features
        and n_channels(pool.criterion) <= MOST_BUNDLED_CHANNELS
        and (n >= LEAST_BUNDLED_ROWS or pool.data.options.feed == HISTOGRAM)
    )
    cdef Py_ssize_t j, n_tasks = list_tasks(pool, node, uses_bundles)
    while first < n_tasks:
        step = min(step, n_tasks - first)
        if n_threads > 1 and n * step >= LEAST_SHARED_WORK:
            fill_in_threads(pool, node[0], first, step)
        else:
            fill_tasks(pool, node, first, first + step)
        count_work(pool.data.threads, n * step)
        first += step
    for j in range(pool.candidates.n_plain if uses_bundles else 0):
        if candidate_at(pool, j).bundle:
            unbundle(pool, candidate_at(pool, j), histogram_of(pool, node, j))
    return fill_sparse(pool, pool.data.sparse, node) if node.has_sparse_bins else 0


cdef Py_ssize_t list_tasks(Histograms pool, const Node* node, bint uses_bundles) except -1 nogil:
    cdef Py_ssize_t j, n_bundles = 0, n_tasks = 0
    for j in range(pool.candidates.n_plain):
        if uses_bundles and candidate_at(pool, j).bundle:
            n_bundles = max(n_bundles, candidate_at(pool, j).bundle)
        else:
            pool.tasks[n_tasks] = Task(candidate_at(pool, j), histogram_of(pool, node, j))
            n_tasks += 1
    reserve(&pool.bundle_cells, n_bundles * cells_per_bundle(pool) * sizeof(Item))
    for j in range(1, n_bundles + 1):
        pool.tasks[n_tasks + j - 1] = Task(pool.data.bundles + j, bundle_histogram(pool, j))
    return n_tasks + n_bundles


cdef inline Py_ssize_t cells_per_bundle(Histograms pool) noexcept nogil:
    return MOST_BUNDLE_RANKS * cells_per_bin(pool.criterion) | 4


cdef inline Histogram bundle_histogram(Histograms pool, Py_ssize_t bundle) noexcept nogil:
    cdef Item* cells = <Item*>pool.bundle_cells.data + (bundle - 1) * cells_per_bundle(pool)
    return Histogram(0, pool.data.bundles[bundle].n_ranks, cells_per_bin(pool.criterion), cells)


cdef vectorised unbundle(Histograms pool, const Feature* feature, Histogram own) noexcept nogil:
    """Total the bundle's bins by the feature's digit."""
    cdef Histogram joint = bundle_histogram(pool, feature.bundle)
    cdef Py_ssize_t i, k, rank = 0, start = 0
    cdef Item total
    memset(own.cells, 0, own.n_bins * own.n_cells * sizeof(Item))
    while start < joint.n_bins:
        for k in range(own.n_cells):
            total = Item(0, 0)
            for i in range(start, start + feature.bundle_stride):
                add_item(&total, joint.cells[i * own.n_cells + k])
            add_item(own.cells + bin_of(rank, own.shift) * own.n_cells + k, total)
        start, rank = start + feature.bundle_stride, rank + 1 if rank + 1 < feature.n_ranks else 0


cdef int fill_sparse(Histograms pool, SparseIndex index, const Node* node) except -1 nogil:
    cdef Item items[BLOCK]
    cdef Item* cells = sparse_cells(pool, node)
    cdef Py_ssize_t i, k, b, j, n, row, n_cells = cells_per_bin(pool.criterion), start = node.start
    cdef const uint32_t* rows
    memset(cells, 0, n_sparse_cells(pool, node) * sizeof(Item))
    while start < node.end:
        rows, n = pool.data.samples + start, min(BLOCK, node.end - start)
        start += n
        encode_rows(pool.criterion, rows, n, items)
        add_by_channel(cells, items, n, True)
        if n_cells > 2:
            cells[2].weight += n
        for i in range(n):
            row = table_row(pool.data, rows[i])
            for k in range(index.row_starts[row], index.row_starts[row + 1]):
                j = position_of(index.by_row[k])
                b = index.bin_starts[j] + ((rank_of(index.by_row[k]) - 1) >> index.bin_shifts[j])
                add_item(cells + b * n_cells + channel_of(items[i], True), items[i])
                if n_cells > 2:
                    cells[b * n_cells + 2].weight += 1
        count_work(pool.data.threads, n * (1 + index.n_entries // index.row_starts.shape[0]))
    return 0


cdef int fill_in_threads(
    Histograms pool, Node node, Py_ssize_t first, Py_ssize_t n
) except -1 with gil:
    cdef Py_ssize_t n_parts = min(pool.data.threads.n_threads, n)

    def fill_part(Py_ssize_t i):
        with nogil:
            fill_tasks(pool, &node, first + n * i // n_parts, first + n * (i + 1) // n_parts)

    others = pool.data.threads.pool.map(fill_part, range(1, n_parts))
    fill_part(0)
    list(others)
    return 0


cdef void fill_tasks(
    Histograms pool, const Node* node, Py_ssize_t first, Py_ssize_t end
) noexcept nogil:
    cdef Item items[BLOCK]
    cdef Item node_total[MOST_CHANNELS]
    cdef Py_ssize_t j, n, start = node.start
    cdef const uint32_t* rows
    cdef Histogram histogram
    cdef bint any_skips = False
    memset(node_total, 0, sizeof(node_total))
    for j in range(first, end):
        histogram = pool.tasks[j].histogram
        memset(histogram.cells, 0, histogram.n_bins * histogram.n_cells * sizeof(Item))
        any_skips |= skips_lowest(pool.tasks[j].feature)
    while start < node.end:
        rows, n = pool.data.samples + start, min(BLOCK, node.end - start)
        start += n
        encode_rows(pool.criterion, rows, n, items)
        add_block(pool, first, end, rows, items, n, <const uint8_t*>NULL)
        add_block(pool, first, end, rows, items, n, <const uint16_t*>NULL)
        add_block(pool, first, end, rows, items, n, <const uint32_t*>NULL)
        if counts_rows(pool.data):
            count_block(pool, first, end, rows, n)
        if any_skips:
            add_by_channel(node_total, items, n, pool.criterion.encoding.accumulator == SUMS)
    for j in range(first, end):
        if skips_lowest(pool.tasks[j].feature):
            fill_lowest(pool.tasks[j].histogram, node_total, n_channels(pool.criterion))


cdef inline bint skips_lowest(const Feature* feature) noexcept nogil:
    return feature.mostly_lowest and feature.n_ranks > MOST_MEMBER_RANKS


cdef inline Py_ssize_t channel_of(Item item, bint by_sign) noexcept nogil:
    return item.amount > 0 if by_sign else item.amount


cdef inline void add_item(Item* cell, Item item) noexcept nogil:
    cell.weight += item.weight
    cell.amount += item.amount


cdef vectorised add_by_channel(
    Item* cells, const Item* items, Py_ssize_t n, bint by_sign
) noexcept nogil:
    cdef int64_t weight = 0, amount = 0, positive_weight = 0, positive_amount = 0
    cdef Py_ssize_t i
    if not by_sign:
        for i in range(n):
            add_item(cells + items[i].amount, items[i])
        return
    for i in range(n):
        weight += items[i].weight
        amount += items[i].amount
        positive_weight += items[i].weight & -<int64_t>(items[i].amount > 0)
        positive_amount += max(items[i].amount, <int64_t>0)
    add_item(cells, Item(weight - positive_weight, amount - positive_amount))
    add_item(cells + 1, Item(positive_weight, positive_amount))


cdef void fill_lowest(Histogram histogram, const Item* node_total, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t b, k
    cdef Item rest
    for k in range(n):
        rest = node_total[k]
        for b in range(1, histogram.n_bins):
            rest = less(rest, histogram.cells[b * histogram.n_cells + k])
        histogram.cells[k] = rest


cdef inline void add_above_lowest(
    Histogram histogram, const rank_t* ranks, const uint32_t* rows, const Item* items,
    Py_ssize_t n, bint by_sign,
) noexcept nogil:
    """Updates of one cell wait for each other, so the crowded bin 0 is left to `fill_lowest`."""
    cdef uint16_t above[BLOCK]
    cdef Py_ssize_t i, b, n_above = 0
    cdef Item item
    for i in range(n):
        above[n_above] = i
        n_above += ranks[rows[i]] != 0
    for i in range(n_above):
        item, b = items[above[i]], bin_of(ranks[rows[above[i]]], histogram.shift)
        add_item(histogram.cells + b * histogram.n_cells + channel_of(item, by_sign), item)


cdef vectorised add_block(
    Histograms pool, Py_ssize_t first, Py_ssize_t end,
    const uint32_t* rows, const Item* items, Py_ssize_t n, const rank_t* width,
) noexcept nogil:
    """Add some rows to the histograms of the tasks whose ranks have the type of `width`."""
    cdef const rank_t* ranks[GROUP]
    cdef Histogram group[GROUP]
    cdef const Feature* feature
    cdef Py_ssize_t j, size = 0
    cdef bint by_sign = pool.criterion.encoding.accumulator == SUMS, shifts = False
    for j in range(first, end):
        feature = pool.tasks[j].feature
        if feature.width == sizeof(width[0]):
            ranks[size], group[size] = <const rank_t*>feature.ranks, pool.tasks[j].histogram
            if skips_lowest(feature):
                add_above_lowest(group[size], ranks[size], rows, items, n, by_sign)
            else:
                shifts |= group[size].shift != 0
                size += 1
        if size == GROUP or j == end - 1 and size:
            # Constant arguments give each usual case a loop of its own.
            if not by_sign or group[0].n_cells != 2:
                add_rows(group, ranks, size, rows, items, n, by_sign, group[0].n_cells, True)
            elif size == 4 and not shifts:
                add_rows(group, ranks, 4, rows, items, n, True, 2, False)
            elif size == 4:
                add_rows(group, ranks, 4, rows, items, n, True, 2, True)
            elif size == 3:
                add_rows(group, ranks, 3, rows, items, n, True, 2, True)
            elif size == 2:
                add_rows(group, ranks, 2, rows, items, n, True, 2, True)
            else:
                add_rows(group, ranks, 1, rows, items, n, True, 2, True)
            size, shifts = 0, False


cdef inline void add_rows(
    const Histogram* group, const rank_t** ranks, int size,
    const uint32_t* rows, const Item* items, Py_ssize_t n, bint by_sign, Py_ssize_t n_cells,
    bint shifts,
) noexcept nogil:
    cdef Py_ssize_t i, j, row, channel, b
    cdef Item item
    for i in range(n):
        row, item = rows[i], items[i]
        channel = channel_of(item, by_sign)
        for j in range(GROUP):
            if j < size:
                b = bin_of(ranks[j][row], group[j].shift if shifts else 0)
                add_item(group[j].cells + channel + b * n_cells, item)


cdef void count_block(
    Histograms pool, Py_ssize_t first, Py_ssize_t end, const uint32_t* rows, Py_ssize_t n
) noexcept nogil:
    cdef Py_ssize_t i, j, b
    cdef Histogram histogram
    for j in range(first, end):
        histogram = pool.tasks[j].histogram
        for i in range(n):
            b = bin_of(rank_at(pool.tasks[j].feature, rows[i]), histogram.shift)
            histogram.cells[(b + 1) * histogram.n_cells - 1].weight += 1
