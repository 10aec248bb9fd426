"""Feeds from bucket totals: whole buckets, or the rows of those that may hold the best cut."""
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from ...criteria.bounds cimport mark_alive
from ...ranking.column cimport Column, rank_at
from ...base.types cimport PAIR, make_key, rank_of, rank_t, slot_of, vectorised
from .sorted cimport make_feed, sort_by_column
from ...criteria.items cimport load_items
from ...base.memory cimport reserve
from ...base.state cimport ALIVE, FEED_ITEMS, FEED_ROWS, SPARE_ROWS, count_work, reserve_keys
from .histogram cimport bucket_of, counts_rows, grid_of, n_channels

cdef struct Builder:
    uint64_t* keys
    Item* items
    int64_t* n_rows  # NULL unless a leaf size needs them
    Py_ssize_t n_keys
    Py_ssize_t n_items


cdef Item total_of(State s, const Grid* grid) noexcept nogil:
    cdef Item total = Item(0, 0)
    cdef const Item* cells = grid.cells
    for _ in range(grid.n_buckets):
        total.weight += cells[0].weight + cells[1].weight
        total.amount += cells[0].amount + cells[1].amount
        cells += grid.n_cells
    return total


cdef int start_feed(
    State s, const Grid* grid, Py_ssize_t n_single, Builder* builder
) except -1 nogil:
    """Make room for `n_single` rows' sorted keys, then a feed of them and of merged buckets."""
    cdef Py_ssize_t size = n_single + grid.n_buckets * n_channels(s) + 1
    builder.keys = reserve_keys(s, n_single + size) + n_single
    builder.items = <Item*>reserve(
        &s.scratch[<int>FEED_ITEMS], (size + grid.n_cells) * sizeof(Item)
    )
    builder.n_rows = NULL
    if s.min_leaf > 1:
        builder.n_rows = <int64_t*>reserve(&s.scratch[<int>FEED_ROWS], (size + 1) * 8)
        builder.n_rows[0] = 0
    builder.n_keys = 0
    builder.n_items = n_single
    return size


cdef inline void emit(Builder* builder, uint32_t rank, Item item, int64_t n_rows) noexcept nogil:
    builder.keys[builder.n_keys] = make_key(rank, builder.n_items)
    builder.items[builder.n_items] = item
    if builder.n_rows != NULL:
        builder.n_rows[builder.n_keys + 1] = builder.n_rows[builder.n_keys] + n_rows
    builder.n_keys += item.weight > 0
    builder.n_items += item.weight > 0


cdef inline void emit_cells(
    State s, Builder* builder, uint32_t rank, const Item* cells
) noexcept nogil:
    cdef Py_ssize_t k, n = n_channels(s)
    cdef int64_t n_rows = cells[n].weight if counts_rows(s) else 0
    cdef Item item
    if s.frame.accumulator == PAIR:
        item = Item(cells[0].weight + cells[1].weight, cells[0].amount + cells[1].amount)
        emit(builder, rank, item, n_rows or item.weight)
        return
    for k in range(n):
        # Counted rows go with the bucket's first class. No cut falls between its classes.
        item = Item(cells[k].weight, k)
        emit(builder, rank, item, item.weight if s.data.weights == NULL else n_rows)
        n_rows *= cells[k].weight == 0


cdef int bucket_feed(State s, const Node* node, Py_ssize_t candidate, Feed* feed) except -1 nogil:
    """A feed of the cuts at the edges of buckets."""
    cdef Grid grid = grid_of(s, node, candidate)
    cdef Builder builder
    cdef Py_ssize_t b
    start_feed(s, &grid, 0, &builder)
    for b in range(grid.n_buckets):
        emit_cells(s, &builder, b, grid.cells + b * grid.n_cells)
    feed[0] = make_feed(s, s.candidates[candidate], s.lists_end, builder.n_keys, builder.items)
    feed.n_rows = builder.n_rows
    feed.true_ranks = is_exact(s, &grid, candidate)
    return 0


cdef int refined_feed(State s, const Node* node, Py_ssize_t candidate, Feed* feed) except -1 nogil:
    """A feed of all cuts that may reach the floor. Return 0 if there are none.

    A run of dead buckets shares the rank of its neighbour. The cut that this hides, and the one
    whose ranks it falsifies, lie on edges of dead buckets and so are below the floor.
    """
    cdef Grid grid = grid_of(s, node, candidate)
    cdef const Column* column = s.data.columns + s.candidates[candidate]
    cdef uint8_t* alive = <uint8_t*>reserve(&s.scratch[<int>ALIVE], grid.n_buckets)
    cdef uint32_t* rows = <uint32_t*>reserve(&s.scratch[<int>SPARE_ROWS], 4 * (s.n + 1))
    cdef Py_ssize_t i, n = 0, size, bucket, done = 1
    cdef Builder builder
    cdef const uint64_t* single
    if not mark_alive(s, &grid, column.has_missing, alive):
        return 0
    if column.width == 1:
        collect(s, <const uint8_t*>column.ranks, &grid, alive, rows, &n)
    elif column.width == 2:
        collect(s, <const uint16_t*>column.ranks, &grid, alive, rows, &n)
    else:
        collect(s, <const uint32_t*>column.ranks, &grid, alive, rows, &n)
    # Room first: growing the keys later would lose the sorted ones.
    reserve_keys(s, 2 * n + grid.n_buckets * n_channels(s) + 1)
    sort_by_column(s, s.candidates[candidate], rows, n, False)
    size = start_feed(s, &grid, n, &builder)
    single = builder.keys - n
    load_items(s, rows, n, builder.items)
    emit_cells(s, &builder, 0, grid.cells)
    for i in range(n):
        bucket = bucket_of(
            rank_at(column, rows[slot_of(single[i])]) if column.coarse else rank_of(single[i]),
            grid.shift,
        )
        if bucket > done:
            emit_run(s, &builder, &grid, done, bucket, rank_of(single[i]), builder.items + size)
        done = bucket + 1
        builder.keys[builder.n_keys] = single[i]
        if builder.n_rows != NULL:
            builder.n_rows[builder.n_keys + 1] = builder.n_rows[builder.n_keys] + 1
        builder.n_keys += 1
    emit_run(s, &builder, &grid, done, grid.n_buckets, rank_of(single[n - 1]), builder.items + size)
    feed[0] = make_feed(s, s.candidates[candidate], s.lists_end + n, builder.n_keys, builder.items)
    feed.n_rows = builder.n_rows
    s.n_refined += n
    count_work(s, s.n)
    return 1


cdef vectorised collect(
    State s, const rank_t* ranks, const Grid* grid, const uint8_t* alive, uint32_t* collected,
    Py_ssize_t* n_collected,
) noexcept nogil:
    cdef const uint32_t* rows = s.node_rows
    cdef Py_ssize_t i, n = 0, n_alive = 0, n_rows = s.n
    cdef int shift = grid.shift
    for i in range(grid.n_buckets):
        n_alive += alive[i]
    if 24 * n_alive < grid.n_buckets:  # so few that a branch is well predicted
        for i in range(n_rows):
            if alive[bucket_of(ranks[rows[i]], shift)]:
                collected[n] = rows[i]
                n += 1
    else:
        for i in range(n_rows):
            collected[n] = rows[i]
            n += alive[bucket_of(ranks[rows[i]], shift)]
    n_collected[0] = n


cdef void emit_run(
    State s, Builder* builder, const Grid* grid, Py_ssize_t start, Py_ssize_t end,
    uint32_t rank, Item* merged,
) noexcept nogil:
    cdef Py_ssize_t b, k
    cdef Item total
    for k in range(grid.n_cells):
        total = Item(0, 0)
        for b in range(start, end):
            total.weight += grid.cells[b * grid.n_cells + k].weight
            total.amount += grid.cells[b * grid.n_cells + k].amount
        merged[k] = total
    emit_cells(s, builder, rank, merged)
