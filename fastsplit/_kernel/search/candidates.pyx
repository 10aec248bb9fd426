"""Choose the features to search in the current node."""
cimport cython
from libc.stdint cimport uint16_t
from libc.stdlib cimport qsort

from ..base.blocks cimport allocate
from ..base.keys cimport rank_of
from ..base.options cimport HIGHEST, SKLEARN
from ..ranking.feature cimport Feature, rank_at, rank_t, separable


@cython.final
@cython.auto_pickle(False)
cdef class Candidates:
    def __cinit__(self, NodeStats stats not None):
        cdef Py_ssize_t j, n = stats.data.n_features
        self.stats, self.random_state = stats, stats.data.options.seed
        self.features = <int32_t*>allocate(stats.data.arena, 3 * n, sizeof(int32_t))
        self.constants, self.permutation = self.features + n, self.features + 2 * n
        self.is_constant = <uint8_t*>allocate(stats.data.arena, n, 1)
        for j in range(n):
            self.permutation[j], self.is_constant[j] = j, False


cdef void choose_candidates(
    Candidates candidates, Py_ssize_t n_inherited, SortedLists lists, bint checks
) noexcept nogil:
    """Constant features are left out, and remembered for the node's descendants.

    Unless it `checks`, one may be left in where that cannot change the random draws.
    """
    cdef Py_ssize_t i
    cdef int tie_rule = candidates.stats.data.options.tie_rule
    if tie_rule == SKLEARN or not candidates.stats.data.options.searches_all_features:
        draw(candidates, n_inherited, lists)
        if tie_rule != SKLEARN:
            qsort(candidates.features, candidates.n, sizeof(int32_t), ascending)
    else:
        list_in_order(candidates, n_inherited, lists, checks)
    for i in range(candidates.n // 2 if tie_rule == HIGHEST else 0):
        swap(candidates.features, i, candidates.n - 1 - i)


cdef int ascending(const void* first, const void* second) noexcept nogil:
    return (<const int32_t*>first)[0] - (<const int32_t*>second)[0]


cdef inline void swap(int32_t* features, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
    features[i], features[j] = features[j], features[i]


cdef void list_in_order(
    Candidates candidates, Py_ssize_t n_inherited, SortedLists lists, bint checks
) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(n_inherited, candidates.n_constant):
        candidates.is_constant[candidates.constants[j]] = False
    candidates.n, candidates.n_constant = 0, n_inherited
    for j in range(candidates.stats.data.n_features):
        if candidates.is_constant[j]:
            continue
        if checks and not varies(candidates.stats, lists, j):
            candidates.is_constant[j] = True
            candidates.constants[candidates.n_constant] = j
            candidates.n_constant += 1
        else:
            candidates.features[candidates.n] = j
            candidates.n += 1


cdef inline uint32_t random_below(uint32_t* state, uint32_t bound) noexcept nogil:
    """scikit-learn's generator, a 32-bit xorshift."""
    cdef uint32_t bits = state[0] or 1
    bits ^= bits << 13
    bits ^= bits >> 17
    bits ^= bits << 5
    state[0] = bits
    return (bits & 0x7FFFFFFFU) % bound


cdef void draw(Candidates candidates, Py_ssize_t n_inherited, SortedLists lists) noexcept nogil:
    """Make scikit-learn's draws. The permutation carries over from node to node, in four parts:

    inherited constants | new constants | not drawn | candidates
    """
    cdef int32_t* order = candidates.permutation
    cdef int32_t* picks = candidates.features  # Each is read before a candidate takes its place.
    cdef Py_ssize_t i, n_picks, pick, n_found = 0, n_features = candidates.stats.data.n_features
    cdef Py_ssize_t n_constant = n_inherited, n_undrawn = n_features, n_idle = n_inherited
    cdef Py_ssize_t n_draws = candidates.stats.data.options.max_features
    cdef uint32_t state = candidates.random_state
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
            if varies(candidates.stats, lists, order[pick]):
                candidates.features[n_found] = order[pick]
                n_found += 1
                swap(order, pick, n_features - n_found)
            else:
                candidates.constants[n_constant] = order[pick]
                swap(order, pick, n_constant)
                n_constant += 1
        n_draws = 1  # Past max_features, drawing goes on only until a feature varies.
    candidates.n, candidates.n_constant, candidates.random_state = n_found, n_constant, state


cdef inline bint varies(NodeStats stats, SortedLists lists, Py_ssize_t j) noexcept nogil:
    cdef const Feature* feature = stats.data.features + j
    cdef const uint64_t* keys
    if lists.first != NULL and not feature.categorical:
        keys = lists.first + j * lists.stride
        return differ(feature, rank_of(keys[0]), rank_of(keys[stats.n_rows - 1]))
    cdef uint32_t first = rank_at(feature, stats.rows[0])
    cdef uint32_t last = rank_at(feature, stats.rows[stats.n_rows - 1])
    return max(first, last) - min(first, last) > feature.close_ranks or any_row_differs(
        feature, stats.rows, stats.n_rows
    )


cdef bint any_row_differs(
    const Feature* feature, const uint32_t* rows, Py_ssize_t n
) noexcept nogil:
    if feature.coarse or feature.n_ranks == 1:
        return feature.coarse
    if feature.width == 1:
        return ranks_vary(feature, <const uint8_t*>feature.ranks, rows, n)
    if feature.width == 2:
        return ranks_vary(feature, <const uint16_t*>feature.ranks, rows, n)
    return ranks_vary(feature, <const uint32_t*>feature.ranks, rows, n)


cdef inline bint differ(const Feature* feature, uint32_t low, uint32_t high) noexcept nogil:
    if feature.close_ranks == 0 or low < feature.has_missing:
        return high > low
    return separable(feature, low, high)


cdef inline bint ranks_vary(
    const Feature* feature, const rank_t* ranks, const uint32_t* rows, Py_ssize_t n
) noexcept nogil:
    cdef uint32_t low = ranks[rows[0]], high = low, rank
    cdef Py_ssize_t i
    for i in range(1, n):
        rank = ranks[rows[i]]
        if rank - low > high - low:
            low, high = min(low, rank), max(high, rank)
            if differ(feature, low, high):
                return True
    return False
