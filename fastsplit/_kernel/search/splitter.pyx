"""Search the current node: feed each column to the sweep, then settle ties."""
from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from .feeds.histogram_feed cimport bucket_feed, is_exact, refined_feed, total_of
from .feeds.categories cimport category_feed
from ..criteria.bounds cimport mark_alive
from .selection cimport set_floor, settle
from ..base.types cimport BUCKETS, PAIR, PRESORT, SCREEN, SORT, Feed, Item, Strategy
from ..criteria.impurities cimport pair_gain
from .features cimport choose_candidates
from .feeds.sorted cimport list_start, may_imply, presort, row_feed, sort_by_column
from ..criteria.items cimport choose_frame, load_node, set_total, tie_floor
from .feeds.prefilter cimport screen
from ..base.state cimport FIND, ITEMS, LIST, SETTLE
from .strategy cimport choose_strategy, is_tiny
from .sweep cimport sweep
from .feeds.histogram cimport Grid, fill_totals, grid_of, release_totals
from .feeds.windows cimport window_feed


cdef int find_cut(State s, Node* node, Cut* cut) except -1 nogil:
    """Return whether the node, which must be described and not pure, has a valid cut."""
    cdef bint tiny = is_tiny(s, s.n)
    cdef Strategy strategy
    cdef Py_ssize_t i, n_screened = 0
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
    s.screened = strategy == SCREEN
    if strategy == BUCKETS:
        search_buckets(s, node)
        return choose_winner(s, node, s.n_candidates, cut, False)
    load_node(s)
    if strategy == PRESORT and not node.presorted:
        presort(s, node)
    if tiny and s.frame.accumulator == PAIR and not s.classifies:
        lower_ceiling(s)
    for i in range(s.n_candidates):
        if s.screened and i == n_screened:
            n_screened = screen(s, i)
        if s.screened and not s.windows[i].is_open:
            s.cuts[i].gain = -INFINITY
            continue
        sweep_candidate(s, node, i, s.cuts + i)
        if s.best_gain >= s.ceiling - s.slack / 16:
            # No later column can do better, and the earlier one wins a tie.
            return choose_winner(s, node, i + 1, cut, s.judged)
    if s.screened:
        confirm_floor(s, node, 0)
    return choose_winner(s, node, s.n_candidates, cut, False)


cdef int list_cuts(State s, Node* node) except -1 nogil:
    """Write down every valid cut of the first column."""
    choose_frame(s, node, True)
    load_node(s)
    s.candidates[0] = 0
    s.mode, s.screened = LIST, False
    set_floor(s, -INFINITY)
    return sweep_candidate(s, node, 0, NULL)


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
    elif s.screened:
        window_feed(s, feature, s.windows[i], &feed)
    elif node.presorted:
        feed = row_feed(s, feature, list_start(s, node, feature), node.lists_imply)
    else:
        sort_by_column(s, feature, s.node_rows, s.n, may_imply(s))
        feed = row_feed(s, feature, s.lists_end, may_imply(s))
    return sweep(s, &feed)


cdef int search_buckets(State s, Node* node) except -1 nogil:
    """Raise the floor with the cuts at bucket edges, then look inside the buckets that reach it."""
    cdef Py_ssize_t i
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
    node.is_hard_to_bound = 2 * s.n_refined > s.n * s.n_candidates
    return confirm_floor(s, node, s.slack / 2 * s.judged)


cdef inline int confirm_floor(State s, const Node* node, double rounding) except -1 nogil:
    """Search again if the floor came from no valid cut: scikit-learn's rule joins its values."""
    cdef double found = -INFINITY
    cdef Py_ssize_t i
    for i in range(s.n_candidates):
        found = max(found, s.cuts[i].gain)
    if found < s.best_gain - rounding:
        s.screened = False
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
