"""Choose the columns to search in the current node, in the order that wins ties."""
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t
from libc.stdlib cimport qsort
from libc.string cimport memcpy

from .column cimport Column, rank_at, separable
from .common cimport HIGHEST, SKLEARN, rank_of, rank_t
from .feeds cimport list_start
from .mimic cimport random_below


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
    """scikit-learn's draws. The permutation carries over from node to node, in five parts:

    inherited constants drawn | not drawn | new constants | not drawn | candidates
    """
    cdef int32_t* order = s.feature_order
    cdef Py_ssize_t n_redrawn = 0, n_new = 0, n_open = s.n_features, n_draws = 0, pick
    cdef Py_ssize_t n_inherited = node.n_constant
    cdef uint32_t state = s.random_state
    while n_inherited + n_new < n_open and (n_draws < s.max_features or s.n_candidates == 0):
        n_draws += 1
        pick = n_redrawn + random_below(&state, n_open - n_new - n_redrawn)
        if pick < n_inherited:
            swap(order, pick, n_redrawn)
            n_redrawn += 1
        elif varies(s, node, order[pick + n_new]):
            n_open -= 1
            swap(order, pick + n_new, n_open)
            s.candidates[s.n_candidates] = order[n_open]
            s.n_candidates += 1
        else:
            swap(order, pick + n_new, n_inherited + n_new)
            n_new += 1
    if n_inherited + n_new:
        memcpy(order, s.constant_features, n_inherited * sizeof(int32_t))
        memcpy(s.constant_features + n_inherited, order + n_inherited, n_new * sizeof(int32_t))
    s.n_constant = n_inherited + n_new
    s.random_state = state


cdef inline bint varies(State s, const Node* node, int32_t feature) noexcept nogil:
    cdef const Column* column = s.data.columns + feature
    cdef Py_ssize_t start
    cdef uint32_t first, last
    if node.presorted and not column.categorical:
        start = list_start(s, node, feature)
        return differ(column, rank_of(s.keys[start]), rank_of(s.keys[start + s.n - 1]))
    first, last = rank_at(column, s.node_rows[0]), rank_at(column, s.node_rows[s.n - 1])
    return max(first, last) - min(first, last) > column.window or any_row_differs(s, column)


cdef bint any_row_differs(State s, const Column* column) noexcept nogil:
    if column.coarse or column.n_ranks == 1:
        return column.coarse
    if column.width == 1:
        return ranks_vary(column, <const uint8_t*>column.ranks, s.node_rows, s.n)
    if column.width == 2:
        return ranks_vary(column, <const uint16_t*>column.ranks, s.node_rows, s.n)
    return ranks_vary(column, <const uint32_t*>column.ranks, s.node_rows, s.n)


cdef inline bint differ(const Column* column, uint32_t low, uint32_t high) noexcept nogil:
    if column.window == 0 or low < column.has_missing:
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
