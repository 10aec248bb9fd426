"""Search the current node: pick how to feed the sweep, sweep each column, then settle ties."""
from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from .buckets cimport bucket_feed, is_exact, refined_feed, total_of
from .categories cimport category_feed
from .ceilings cimport mark_alive
from .choice cimport set_floor, settle
from .common cimport (
    AUTOMATIC, BUCKETS, COUNTS, PAIR, PRESORT, SORT, Feed, Item, Strategy, bit_length,
)
from .criteria cimport pair_gain
from .features cimport choose_candidates, searches_all
from .feeds cimport list_start, may_imply, presort, row_feed, sort_by_column
from .items cimport choose_frame, load_node, set_total, tie_floor
from .state cimport FIND, ITEMS, LIST, SETTLE
from .sweep cimport sweep
from .totals cimport MOST_CHANNELS, Grid, fill_totals, grid_of, n_channels, release_totals

cdef enum:
    MOST_BUCKET_BITS = 10
    ROWS_PER_CELL = 8
    # Rows per channel from which buckets beat presorted lists, and a sort in the node.
    ROWS_TO_BEAT_PRESORT = 256
    ROWS_TO_BEAT_SORT = 64


cdef int find_cut(State s, Node* node, Cut* cut) except -1 nogil:
    """Return whether the node, which must be described and not pure, has a valid cut."""
    cdef bint tiny = is_tiny(s, s.n)
    cdef Strategy strategy
    cdef Py_ssize_t i
    node.presorted &= not tiny
    choose_candidates(s, node, not tiny)
    if s.n_candidates == 0:
        return 0
    if not choose_frame(s, node, False) or tiny:
        release_totals(s, node)
    if node.lists_imply and not may_imply(s):
        node.presorted = False  # `lists_imply` stays, so that its relatives keep their lists
    strategy = SORT if tiny else choose_strategy(s, node)
    start_search(s, -INFINITY)
    if strategy == BUCKETS:
        search_buckets(s, node)
    else:
        load_node(s)
        if strategy == PRESORT and not node.presorted:
            presort(s, node)
        if tiny and s.frame.accumulator == PAIR and not s.classifies:
            lower_ceiling(s)
        for i in range(s.n_candidates):
            sweep_candidate(s, node, i, s.cuts + i)
            if s.best_gain >= s.ceiling - s.slack / 16:
                # No later column can do better, and the earlier one wins a tie.
                return choose_winner(s, node, i + 1, cut, s.judged)
    return choose_winner(s, node, s.n_candidates, cut, False)


cdef int list_cuts(State s, Node* node) except -1 nogil:
    """Write down every valid cut of the first column."""
    choose_frame(s, node, True)
    load_node(s)
    s.candidates[0] = 0
    s.mode = LIST
    set_floor(s, -INFINITY)
    return sweep_candidate(s, node, 0, NULL)


cdef Strategy choose_strategy(State s, Node* node) noexcept nogil:
    cdef bint automatic = s.strategy == AUTOMATIC
    if node.totals != NULL:
        return BUCKETS
    if node.presorted:
        return PRESORT
    cdef bint presorts = s.may_presort and searches_all(s) and not node.lists_imply
    if automatic:
        # The lists take 8 bytes a cell, so a large tree leaves its first levels to the sort.
        presorts &= s.max_depth - node.depth >= 3 and (
            3 * s.n <= s.n_rows or s.n * s.n_features < 1 << 19
        )
    else:
        presorts &= s.strategy == PRESORT
    if has_ceilings(s) and (
        s.strategy == BUCKETS
        or automatic and not (presorts and node.is_hard_to_bound)
        and fills_buckets(s, s.n, ROWS_TO_BEAT_PRESORT if presorts else ROWS_TO_BEAT_SORT)
    ):
        node.bucket_bits = bit_length(s.n // (ROWS_PER_CELL * n_channels(s)))
        node.bucket_bits = min(max(node.bucket_bits, 2), MOST_BUCKET_BITS)
        if s.refine is not None:
            node.bucket_bits = 14  # one bucket for each coarse rank
        return BUCKETS
    return PRESORT if presorts else SORT


cdef inline bint has_ceilings(State s) noexcept nogil:
    return s.frame.accumulator == PAIR or (
        s.frame.accumulator == COUNTS and s.n_outputs == 1 and s.n_classes <= MOST_CHANNELS
    )


cdef inline bint fills_buckets(State s, Py_ssize_t n, Py_ssize_t rows_per_channel) noexcept nogil:
    return n >= min(rows_per_channel, 2 * s.most_ranks) * n_channels(s)


cdef bint worth_keeping(State s, const Node* node) noexcept nogil:
    """Whether a child has enough rows for its parent's buckets."""
    cdef Py_ssize_t n = node.end - node.start
    return s.strategy == BUCKETS or not node.is_hard_to_bound and fills_buckets(
        s, n, max(ROWS_TO_BEAT_PRESORT, 2 << node.bucket_bits)
    )


cdef inline void start_search(State s, double known_gain) noexcept nogil:
    s.mode = FIND
    s.best_gain = known_gain
    s.floor, s.pair_floor = -INFINITY, 0
    if known_gain > -INFINITY:
        set_floor(s, known_gain - s.slack)


cdef void lower_ceiling(State s) noexcept nogil:
    """No column can beat the best cut of the targets themselves."""
    cdef const Item* items = <const Item*>s.scratch[<int>ITEMS].data
    cdef Py_ssize_t i, j
    cdef double weight, amount
    cdef bint is_lower
    if s.n == 2 or not s.whole_weights:
        return
    s.ceiling = 0
    for i in range(s.n):
        weight = amount = 0
        for j in range(s.n):
            is_lower = s.data.targets[s.node_rows[j]] < s.data.targets[s.node_rows[i]]
            weight += is_lower * items[j].weight
            amount += is_lower * items[j].amount
        if weight > 0:
            s.ceiling = max(
                s.ceiling, pair_gain(s, weight, s.total.weight - weight, amount - s.mean * weight)
            )


cdef int sweep_candidate(State s, const Node* node, Py_ssize_t i, Cut* cut) except -1 nogil:
    cdef int32_t feature = s.candidates[i]
    cdef Feed feed
    cdef Grid grid
    s.cut = cut
    if s.mode == FIND:
        cut.gain = -INFINITY
    if s.data.columns[feature].categorical:
        category_feed(s, feature, &feed)
    elif node.totals != NULL:
        grid = grid_of(s, node, i)
        if is_exact(s, &grid, i):
            bucket_feed(s, node, i, &feed)
        elif not refined_feed(s, node, i, &feed):
            return 0
    elif node.presorted:
        feed = row_feed(s, feature, list_start(s, node, feature), node.lists_imply)
    else:
        sort_by_column(s, feature, s.node_rows, s.n, may_imply(s))
        feed = row_feed(s, feature, s.lists_end, may_imply(s))
    return sweep(s, &feed)


cdef int search_buckets(State s, Node* node) except -1 nogil:
    """Raise the floor with the cuts at bucket edges, then look inside the buckets that reach it."""
    cdef Py_ssize_t i
    cdef double found = -INFINITY
    cdef Cut edge
    cdef Feed feed
    cdef Grid grid
    s.n_refined = 0
    if node.totals == NULL:
        fill_totals(s, node)
    if s.has_categories:
        load_node(s)
    elif s.frame.accumulator == PAIR:
        grid = grid_of(s, node, 0)
        set_total(s, total_of(s, &grid))
    for i in range(s.n_candidates):
        grid = grid_of(s, node, i)
        s.cuts[i].gain = -INFINITY
        s.needs_refining[i] = False
        if s.data.columns[s.candidates[i]].categorical or is_exact(s, &grid, i):
            sweep_candidate(s, node, i, s.cuts + i)
        elif mark_alive(s, &grid, s.data.columns[s.candidates[i]].has_missing, NULL):
            s.needs_refining[i] = True
            s.cut = &edge
            edge.gain = -INFINITY
            bucket_feed(s, node, i, &feed)
            sweep(s, &feed)
    for i in range(s.n_candidates):
        if s.needs_refining[i]:
            sweep_candidate(s, node, i, s.cuts + i)
        found = max(found, s.cuts[i].gain)
    node.is_hard_to_bound = 2 * s.n_refined > s.n * s.n_candidates
    if found < s.best_gain - s.slack / 2 * s.judged:
        # The best edge was no valid cut: scikit-learn's rule joins the values around it.
        start_search(s, found)
        for i in range(s.n_candidates):
            sweep_candidate(s, node, i, s.cuts + i)
    return 0


cdef int choose_winner(
    State s, const Node* node, Py_ssize_t n_swept, Cut* winner, bint is_perfect
) except -1 nogil:
    cdef Py_ssize_t i, first = -1, n_tied = 0
    cdef double floor
    if s.best_gain == -INFINITY:
        return 0
    floor = tie_floor(s)
    for i in range(n_swept - 1, -1, -1):
        if s.cuts[i].gain >= floor:
            first = i
            n_tied += 1
    if is_perfect or not s.judged:
        n_swept = first + 1
    if not s.cuts[first].contested and (n_tied == 1 or n_swept == first + 1):
        winner[0] = s.cuts[first]
        return 1
    s.mode = SETTLE
    s.cut = winner
    winner.gain = -INFINITY
    set_floor(s, floor)
    for i in range(first, n_swept):
        if s.cuts[i].gain < floor:
            continue
        if s.frame.accumulator == PAIR and not s.cuts[i].contested:
            settle(s, s.cuts + i, NULL, s.cuts[i].left.weight)
        else:
            sweep_candidate(s, node, i, winner)
    return winner.gain > -INFINITY
