"""Choose the columns to search in the current node, in the order that wins ties."""
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t
from libc.stdlib cimport qsort

from ..ranking.column cimport Column, rank_at, separable
from ..base.types cimport HIGHEST, SKLEARN, rank_of, rank_t
from .feeds.sorted cimport list_start
from ..criteria.sklearn_formulas cimport random_below


cdef void choose_candidates(State s, const Node* node, bint check) noexcept nogil:
    """Constant columns are left out, and remembered for the node's descendants.

    Without `check`, one may be left in where that cannot change the draws.
    """
    cdef Py_ssize_t i, n
    s.n_candidates = 0
    if s.tie_rule == SKLEARN or not searches_all(s):
        draw(s, node)
        if s.tie_rule != SKLEARN:
            qsort(s.candidates, s.n_candidates, sizeof(int32_t), ascending)
    else:
        list_in_order(s, node, check)
    if s.tie_rule == HIGHEST:
        n = s.n_candidates
        for i in range(n // 2):
            swap(s.candidates, i, n - 1 - i)


cdef int ascending(const void* first, const void* second) noexcept nogil:
    return (<const int32_t*>first)[0] - (<const int32_t*>second)[0]


cdef inline void swap(int32_t* features, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
    features[i], features[j] = features[j], features[i]


cdef void list_in_order(State s, const Node* node, bint check) noexcept nogil:
    cdef Py_ssize_t j, n_inherited = node.n_constant
    for j in range(n_inherited, s.n_constant):
        s.is_constant[s.constant_features[j]] = False
    s.n_constant = n_inherited
    for j in range(s.n_features):
        if s.is_constant[j]:
            continue
        if check and not varies(s, node, j):
            s.is_constant[j] = True
            s.constant_features[s.n_constant] = j
            s.n_constant += 1
        else:
            s.candidates[s.n_candidates] = j
            s.n_candidates += 1


cdef void draw(State s, const Node* node) noexcept nogil:
    """scikit-learn's draws. The permutation carries over from node to node, in four parts:

    inherited constants | new constants | not drawn | candidates
    """
    cdef int32_t* order = s.feature_order
    cdef int32_t* picks = s.candidates  # each is read before a candidate takes its place
    cdef Py_ssize_t n_inherited = node.n_constant, n_constant = n_inherited
    cdef Py_ssize_t i, n_picks, pick, n_found = 0, n_features = s.n_features
    cdef Py_ssize_t n_undrawn = n_features, n_idle = n_inherited, n_draws = s.max_features
    cdef uint32_t state = s.random_state
    while n_found == 0 and n_undrawn > n_idle:
        # Drawing an inherited constant only uses up a draw, so no branch is needed to skip it.
        n_picks = 0
        while n_undrawn > n_idle and n_draws > 0:
            picks[n_picks] = pick = <Py_ssize_t>random_below(&state, n_undrawn) - n_idle
            n_picks += pick >= 0
            n_idle -= pick < 0
            n_undrawn -= 1
            n_draws -= 1
        for i in range(n_picks):
            pick = n_constant + picks[i]
            if varies(s, node, order[pick]):
                s.candidates[n_found] = order[pick]
                n_found += 1
                swap(order, pick, n_features - n_found)
            else:
                s.constant_features[n_constant] = order[pick]
                swap(order, pick, n_constant)
                n_constant += 1
        n_draws = 1
    s.n_candidates, s.n_constant, s.random_state = n_found, n_constant, state


cdef inline bint varies(State s, const Node* node, int32_t feature) noexcept nogil:
    cdef const Column* column = s.data.columns + feature
    cdef Py_ssize_t start
    cdef uint32_t first, last
    if node.presorted and not column.categorical:
        start = list_start(s, node, feature)
        return differ(column, rank_of(s.keys[start]), rank_of(s.keys[start + s.n - 1]))
    first, last = rank_at(column, s.node_rows[0]), rank_at(column, s.node_rows[s.n - 1])
    return max(first, last) - min(first, last) > column.close_ranks or any_row_differs(s, column)


cdef bint any_row_differs(State s, const Column* column) noexcept nogil:
    if column.coarse or column.n_ranks == 1:
        return column.coarse
    if column.width == 1:
        return ranks_vary(column, <const uint8_t*>column.ranks, s.node_rows, s.n)
    if column.width == 2:
        return ranks_vary(column, <const uint16_t*>column.ranks, s.node_rows, s.n)
    return ranks_vary(column, <const uint32_t*>column.ranks, s.node_rows, s.n)


cdef inline bint differ(const Column* column, uint32_t low, uint32_t high) noexcept nogil:
    if column.close_ranks == 0 or low < column.has_missing:
        return high > low
    return separable(column, low, high)


cdef inline bint ranks_vary(
    const Column* column, const rank_t* ranks, const uint32_t* rows, Py_ssize_t n
) noexcept nogil:
    cdef uint32_t low = ranks[rows[0]], high = low, rank
    cdef Py_ssize_t i
    for i in range(1, n):
        rank = ranks[rows[i]]
        if rank - low > high - low:
            low, high = min(low, rank), max(high, rank)
            if differ(column, low, high):
                return True
    return False
