"""Choose the features to search in the current node, and the random splitter's thresholds."""
cimport cython
from libc.string cimport memcpy, memset

from ..base.blocks cimport allocate
from ..base.keys cimport rank_of
from ..criteria.dataset cimport Dataset
from ..ranking.feature cimport Feature, is_plain, rank_at
from .entries cimport BY_COLUMN, BY_ROW, QUICKER, Reading, read_column, start_entries
from .ranges cimport Range, dense_feature_varies, differ, range_of, sparse_feature_varies
from .thresholds cimport draw_subset, draw_threshold


@cython.final
@cython.auto_pickle(False)
cdef class Candidates:
    def __cinit__(self, Entries entries not None):
        cdef Dataset data = entries.stats.data
        cdef Py_ssize_t j, n = data.n_features
        self.entries, self.stats = entries, entries.stats
        self.tie_rule, self.random_state = data.options.tie_rule, data.options.seed
        self.features = <int32_t*>allocate(data.arena, n, 5 * sizeof(int32_t) + 1)
        self.others, self.constants = self.features + n, self.features + 2 * n
        self.permutation, self.draw_order = self.features + 3 * n, <uint32_t*>self.features + 4 * n
        self.is_constant = <uint8_t*>memset(self.features + 5 * n, False, n)
        for j in range(n if data.options.draws_features else 0):
            self.permutation[j] = j
        if data.options.random_splitter:
            self.thresholds = <Threshold*>allocate(data.arena, n, sizeof(Threshold))


cdef int choose_candidates(
    Candidates candidates, const Node* node, SortedLists lists, bint checks, bint lists_sparse
) except -1 nogil:
    """Constant features are left out, and remembered for the node's descendants.

    Unless it `checks`, one may be left in where that cannot change the random draws.
    """
    cdef bint draws = candidates.stats.data.options.draws_features
    cdef Reading reading = QUICKER if draws else BY_ROW if lists_sparse else BY_COLUMN
    candidates.n, candidates.n_plain, candidates.lists = 0, 0, lists
    candidates.node_hash = scramble(candidates.stats.data.options.seed ^ node.path_hash)
    if candidates.entries.index is not None:
        start_entries(candidates.entries, reading)
    if draws:
        draw(candidates, node.n_constant, append_if_varying, <void*>candidates)
    else:
        list_all(candidates, node.n_constant, checks or candidates.thresholds != NULL)
    if candidates.n > candidates.n_plain:
        memcpy(
            candidates.features + candidates.n_plain, candidates.others,
            (candidates.n - candidates.n_plain) * sizeof(int32_t),
        )
    return 0


cdef inline void append(Candidates candidates, int32_t feature) noexcept nogil:
    if is_plain(candidates.stats.data.features + feature):
        candidates.features[candidates.n_plain] = feature
        candidates.n_plain += 1
    else:
        candidates.others[candidates.n - candidates.n_plain] = feature
    candidates.n += 1


cdef void list_all(Candidates candidates, Py_ssize_t n_inherited, bint checks) noexcept nogil:
    """Without draws, a node costs nothing for the sparse features that have no entry in it."""
    cdef Py_ssize_t i
    cdef int32_t j
    cdef uint32_t state
    for i in range(n_inherited, candidates.n_constant):
        candidates.is_constant[candidates.constants[i]] = False
    candidates.n_constant = n_inherited
    for i in range(candidates.stats.data.n_dense):
        j = candidates.stats.data.dense_features[i]
        if candidates.is_constant[j]:
            continue
        state = threshold_seed(candidates, j)
        if checks and not examine(candidates, j, &state):
            candidates.is_constant[j] = True
            candidates.constants[candidates.n_constant] = j
            candidates.n_constant += 1
        else:
            append(candidates, j)
    for i in range(candidates.entries.n_present):
        j = candidates.entries.present[i]
        state = threshold_seed(candidates, j)
        if examine(candidates, j, &state):
            append(candidates, j)


cdef inline bint append_if_varying(void* context, int32_t j, uint32_t* state) noexcept nogil:
    if not examine(<Candidates>context, j, state):
        return False
    append(<Candidates>context, j)
    return True


cdef inline bint examine(Candidates candidates, int32_t j, uint32_t* state) noexcept nogil:
    """Return whether the feature varies. If so, the random splitter draws its threshold."""
    cdef const Feature* feature = candidates.stats.data.features + j
    cdef Range ranks
    if feature.is_sparse:
        if not candidates.entries.has_all_features:  # This spares a call in a hot loop.
            read_column(candidates.entries, j)
        if candidates.entries.counts[j] == 0 or candidates.thresholds == NULL:
            return sparse_feature_varies(candidates.entries, j)
    elif candidates.thresholds == NULL:
        return varies(candidates.stats, candidates.lists, feature)
    ranks = range_of(candidates.entries, j)
    if not differ(feature, ranks.lowest, ranks.highest):
        return False
    if feature.categorical:
        candidates.thresholds[j] = draw_subset(feature, candidates.stats, ranks, state)
    else:
        candidates.thresholds[j] = draw_threshold(
            feature, ranks, candidates.stats.data.options, state
        )
    return True


cdef inline bint varies(NodeStats stats, SortedLists lists, const Feature* feature) noexcept nogil:
    cdef const uint64_t* keys
    if lists.first != NULL and not feature.categorical:
        keys = lists.first + feature.slot * lists.stride
        return differ(feature, rank_of(keys[0]), rank_of(keys[stats.n_rows - 1]))
    cdef uint32_t first = rank_at(feature, stats.rows[0])
    cdef uint32_t last = rank_at(feature, stats.rows[stats.n_rows - 1])
    return max(first, last) - min(first, last) > feature.close_ranks or dense_feature_varies(
        feature, stats.rows, stats.n_rows
    )
