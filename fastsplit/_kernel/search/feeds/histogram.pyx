"""Total a node's items per bucket of adjacent ranks, for each candidate column."""
from libc.stdint cimport int64_t, uint8_t, uint16_t
from libc.string cimport memset

from ...ranking.column cimport rank_at
from ...base.types cimport rank_t, vectorised
from ...criteria.items cimport load_items
from ...base.memory cimport reserve
from ...base.state cimport MOST_TOTALS, count_work

cdef enum:
    BLOCK = 2048  # rows whose items are made at a time
    GROUP = 4  # columns per pass: they share the loads, and their updates overlap
    SHARED_WORK = 1 << 19  # below this many updates, waking threads costs more than it saves


cdef Py_ssize_t totals_size(State s, int bits) noexcept nogil:
    cdef Py_ssize_t n_columns = s.n_features if searches_all(s) else s.n_candidates
    return n_columns * cells_per_column(s, bits) * sizeof(Item)


cdef int acquire_totals(State s, Node* node, bint optional) except -1 nogil:
    """Return 0 if an optional block would take the nodes' blocks past their share of memory."""
    cdef Py_ssize_t i, size = totals_size(s, node.bucket_bits), held = size, free = -1, n_free = 0
    for i in range(<int>MOST_TOTALS - 1, -1, -1):
        if s.totals_in_use[i]:
            held += s.totals[i].size
        else:
            free = i
            n_free += 1
    if optional and (n_free < 3 or held > max(1 << 22, s.n_rows * s.n_features)):
        return 0
    node.totals = <Item*>reserve(&s.totals[free], size)
    s.totals_in_use[free] = True
    return 1


cdef void release_totals(State s, Node* node) noexcept nogil:
    cdef Py_ssize_t i = 0
    if node.totals != NULL:
        while s.totals[i].data != node.totals:
            i += 1
        s.totals_in_use[i] = False
        node.totals = NULL


cdef int fill_totals(State s, Node* node) except -1 nogil:
    acquire_totals(s, node, False)
    return total_rows(s, node)


cdef int pass_on_totals(State s, Node* node, Node* smaller, Node* larger) except -1 nogil:
    """Total the smaller child's rows. The larger child's totals are then a difference."""
    cdef Py_ssize_t i, j
    cdef Grid whole, part
    smaller.bucket_bits = larger.bucket_bits = node.bucket_bits
    smaller.frame = larger.frame = s.frame
    if not acquire_totals(s, smaller, True):
        return 0
    total_rows(s, smaller)
    for j in range(s.n_candidates):
        if not s.data.columns[s.candidates[j]].categorical:
            whole, part = grid_of(s, node, j), grid_of(s, smaller, j)
            for i in range(whole.n_buckets * whole.n_cells):
                whole.cells[i].weight -= part.cells[i].weight
                whole.cells[i].amount -= part.cells[i].amount
    larger.totals, node.totals = node.totals, NULL
    return 0


cdef int total_rows(State s, const Node* node) except -1 nogil:
    cdef Py_ssize_t first = 0, n = node.end - node.start
    cdef Py_ssize_t step = max(GROUP * s.n_threads, (1 << 25) // n)
    while first < s.n_candidates:
        step = min(step, s.n_candidates - first)
        if s.n_threads > 1 and n * step >= SHARED_WORK:
            share_columns(s, node, first, first + step)
        else:
            total_columns(s, node, first, first + step)
        count_work(s, n * step)
        first += step
    return 0


cdef int share_columns(
    State s, const Node* node, Py_ssize_t first, Py_ssize_t end
) except -1 with gil:
    cdef Node copy = node[0]

    def total_part(Py_ssize_t part_first, Py_ssize_t part_end):
        with nogil:
            total_columns(s, &copy, first + part_first, first + part_end)

    s.team.share(total_part, end - first)
    return 0


cdef void total_columns(
    State s, const Node* node, Py_ssize_t first, Py_ssize_t end
) noexcept nogil:
    cdef Item items[BLOCK]
    cdef Item whole[MOST_CHANNELS]
    cdef Py_ssize_t j, n, start = node.start
    cdef Grid grid
    cdef bint skips_lowest = False
    memset(whole, 0, sizeof(whole))
    for j in range(first, end):
        if not s.data.columns[s.candidates[j]].categorical:
            grid = grid_of(s, node, j)
            memset(grid.cells, 0, grid.n_buckets * grid.n_cells * sizeof(Item))
            skips_lowest |= s.data.columns[s.candidates[j]].mostly_lowest
    while start < node.end:
        n = min(BLOCK, node.end - start)
        load_items(s, s.rows + start, n, items)
        total_block(s, node, first, end, s.rows + start, items, n, <const uint8_t*>NULL)
        total_block(s, node, first, end, s.rows + start, items, n, <const uint16_t*>NULL)
        total_block(s, node, first, end, s.rows + start, items, n, <const uint32_t*>NULL)
        if counts_rows(s):
            count_block(s, node, first, end, s.rows + start, n)
        if skips_lowest:
            add_by_channel(whole, items, n, s.frame.accumulator == PAIR)
        start += n
    for j in range(first, end):
        if s.data.columns[s.candidates[j]].mostly_lowest:
            if not s.data.columns[s.candidates[j]].categorical:
                fill_lowest(grid_of(s, node, j), whole, n_channels(s))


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


cdef void fill_lowest(Grid grid, const Item* whole, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t b, k
    cdef int64_t weight, amount
    for k in range(n):
        weight, amount = whole[k].weight, whole[k].amount
        for b in range(1, grid.n_buckets):
            weight -= grid.cells[b * grid.n_cells + k].weight
        for b in range(1, grid.n_buckets):
            amount -= grid.cells[b * grid.n_cells + k].amount
        grid.cells[k] = Item(weight, amount)


cdef inline void add_above_lowest(
    Grid grid, const rank_t* ranks, const uint32_t* rows, const Item* items, Py_ssize_t n,
    bint by_sign,
) noexcept nogil:
    """Updates of one cell wait for each other, so `fill_lowest` finds the crowded one instead."""
    cdef uint16_t slots[BLOCK]
    cdef Py_ssize_t i, bucket, n_above = 0
    cdef Item item
    for i in range(n):
        slots[n_above] = i
        n_above += ranks[rows[i]] != 0
    for i in range(n_above):
        item, bucket = items[slots[i]], bucket_of(ranks[rows[slots[i]]], grid.shift)
        add_item(grid.cells + bucket * grid.n_cells + channel_of(item, by_sign), item)


cdef vectorised total_block(
    State s, const Node* node, Py_ssize_t first, Py_ssize_t end,
    const uint32_t* rows, const Item* items, Py_ssize_t n, const rank_t* width,
) noexcept nogil:
    """Add some rows to the candidates whose ranks are of the type of `width`."""
    cdef const void* ranks[GROUP]
    cdef Grid grids[GROUP]
    cdef Py_ssize_t j, size = 0
    cdef bint paired = s.frame.accumulator == PAIR and not counts_rows(s)
    for j in range(first, end):
        if (
            s.data.columns[s.candidates[j]].width == sizeof(width[0])
            and not s.data.columns[s.candidates[j]].categorical
        ):
            ranks[size] = s.data.columns[s.candidates[j]].ranks
            grids[size] = grid_of(s, node, j)
            if s.data.columns[s.candidates[j]].mostly_lowest:
                add_above_lowest(
                    grids[size], <const rank_t*>ranks[size], rows, items, n,
                    s.frame.accumulator == PAIR,
                )
            else:
                size += 1
        if size == GROUP or j == end - 1 and size:
            # Constant arguments give each usual case a loop of its own.
            if not paired:
                add_rows(
                    grids, <const rank_t**>ranks, size, rows, items, n,
                    s.frame.accumulator == PAIR, grids[0].n_cells,
                )
            elif size == 4:
                add_rows(grids, <const rank_t**>ranks, 4, rows, items, n, True, 2)
            elif size == 3:
                add_rows(grids, <const rank_t**>ranks, 3, rows, items, n, True, 2)
            elif size == 2:
                add_rows(grids, <const rank_t**>ranks, 2, rows, items, n, True, 2)
            else:
                add_rows(grids, <const rank_t**>ranks, 1, rows, items, n, True, 2)
            size = 0


cdef inline void add_rows(
    const Grid* grids, const rank_t** ranks, int size,
    const uint32_t* rows, const Item* items, Py_ssize_t n, bint by_sign, Py_ssize_t n_cells,
) noexcept nogil:
    cdef Py_ssize_t i, j, row, channel
    cdef Item item
    cdef Item* cell
    for i in range(n):
        row, item = rows[i], items[i]
        channel = channel_of(item, by_sign)
        for j in range(GROUP):
            if j < size:
                cell = grids[j].cells + channel + bucket_of(ranks[j][row], grids[j].shift) * n_cells
                add_item(cell, item)


cdef void count_block(
    State s, const Node* node, Py_ssize_t first, Py_ssize_t end, const uint32_t* rows, Py_ssize_t n
) noexcept nogil:
    cdef Py_ssize_t i, j, bucket
    cdef Grid grid
    for j in range(first, end):
        if not s.data.columns[s.candidates[j]].categorical:
            grid = grid_of(s, node, j)
            for i in range(n):
                bucket = bucket_of(rank_at(s.data.columns + s.candidates[j], rows[i]), grid.shift)
                grid.cells[(bucket + 1) * grid.n_cells - 1].weight += 1
