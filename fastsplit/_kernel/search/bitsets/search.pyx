"""Search the nodes of a subtree of up to 64 rows, where most of a full tree's nodes are.

Each feature is read once for the whole subtree. A node's splits are then ANDs of words, and all of
them are scored together, so that a node costs few branches and no sort.
"""
cimport cython
from libc.stdint cimport INT64_MIN, UINT64_MAX
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from ...base.blocks cimport allocate
from ...base.memory cimport reserve
from ...base.options cimport AUTOMATIC, BIT_SETS
from ...base.platform cimport count_ones, lowest_one, vectorised
from ...base.random cimport scramble
from ...base.threads cimport count_work
from ...criteria.dataset cimport GINI, SQUARED_ERROR, Dataset
from ...criteria.encoding cimport lowest_tied_sums_gain, tie_tolerance
from ...ranking.feature cimport separable
from ..candidates cimport SortedLists, choose_candidates, draw, threshold_seed, tie_order
from ..entries cimport BY_ROW, is_absent, start_entries
from ..node cimport sends_missing_left
from .columns cimport fill_column, first_rows
from .scores cimport (
    MOST_WEIGHT, WIDTH, as_score, from_score, n_vectors, score_classes, score_means,
)
from .splits cimport list_only_split, list_random_split, list_splits

cdef enum:
    MOST_SPLITS = 2 * MOST_ROWS  # Of one feature, with the missing rows on either side.
    UNREAD = 0  # In `column_of`. The columns are numbered from 1.


@cython.final
@cython.auto_pickle(False)
cdef class BitSets:
    def __cinit__(self, Candidates candidates not None):
        self.candidates, self.stats = candidates, candidates.stats

    def __dealloc__(self):
        free(self.memory.data)


cdef bint suits_bit_sets(NodeStats stats) noexcept nogil:
    """Whether the node that was just described may be the root of a small subtree."""
    return (
        stats.n_rows <= MOST_ROWS and stats.weight <= MOST_WEIGHT and stats.data.whole_weights
        and (stats.data.impurity == GINI or stats.data.impurity == SQUARED_ERROR)
        and stats.data.n_outputs == 1 and stats.data.most_categories == 0
        and not stats.data.options.is_constrained
        and (stats.data.options.feed == AUTOMATIC or stats.data.options.feed == BIT_SETS)
    )


cdef int start_subtree(BitSets sets, const Node* root, NodeRows* members) except -1 nogil:
    sets.n_rows = sets.stats.n_rows
    memcpy(sets.rows, sets.stats.rows, sets.n_rows * sizeof(uint32_t))
    members.rows, members.path_hash = first_rows(sets.n_rows), root.path_hash
    members.n_constant, members.n_varying[0], members.n_varying[1] = root.n_constant, 0, 0
    if sets.stats.data.options.draws_features:
        return forget_columns(sets, sets.stats.data)
    choose_candidates(sets.candidates, root, SortedLists(NULL, 0), False, True)
    return read_candidates(sets, members)


cdef int lay_out(BitSets sets, Py_ssize_t n_columns) except -1 nogil:
    """Only features that vary list splits, and a node takes at most `max_features` of those.

    A constant feature writes its splits before it takes them back, so there is room for one more.
    """
    cdef Py_ssize_t n = (min(n_columns, sets.stats.data.options.max_features) + 1) * MOST_SPLITS
    cdef size_t size = (n_columns + 1) * (sizeof(Column) + 2 * sizeof(Column*))
    sets.columns = <Column*>reserve(&sets.memory, size + 4 * n * sizeof(uint64_t))
    sets.varying[0] = <Column**>(sets.columns + n_columns + 1)
    sets.varying[1] = sets.varying[0] + n_columns
    sets.splits.lefts = <uint64_t*>(sets.varying[1] + n_columns)
    sets.splits.scores = <int64_t*>(sets.splits.lefts + n)
    sets.splits.columns = <Column**>(sets.splits.lefts + 2 * n)
    sets.tied, sets.n_columns = <int64_t*>(sets.splits.lefts + 3 * n), 0
    return 0


cdef int forget_columns(BitSets sets, Dataset data) except -1 nogil:
    """With draws, a feature is read when it is first drawn."""
    cdef Py_ssize_t i, size = data.n_features * sizeof(int32_t)
    if sets.column_of == NULL:
        sets.column_of = <int32_t*>memset(allocate(data.arena, size, 1), UNREAD, size)
    for i in range(1, sets.n_columns + 1):
        sets.column_of[sets.columns[i].index] = UNREAD
    if data.sparse is not None:
        start_entries(sets.candidates.entries, BY_ROW)
    return lay_out(sets, data.n_dense + sets.candidates.entries.n_present)


cdef int read_candidates(BitSets sets, NodeRows* root) except -1 nogil:
    cdef Py_ssize_t i
    cdef Column* column
    lay_out(sets, sets.candidates.n)
    for i in range(sets.candidates.n):
        column = add_column(sets, sets.candidates.features[i])
        sets.varying[column.has_one_split][root.n_varying[column.has_one_split]] = column
        root.n_varying[column.has_one_split] += 1
    return count_work(sets.stats.data.threads, sets.n_rows * sets.n_rows * sets.candidates.n)


cdef inline Column* add_column(BitSets sets, int32_t feature) noexcept nogil:
    sets.n_columns += 1
    cdef Column* column = sets.columns + sets.n_columns
    column.index = feature
    fill_column(column, sets.candidates.entries, sets.rows, sets.n_rows)
    return column


cdef void find_small_split(
    BitSets sets, NodeRows* node, uint32_t* rows, Split* split
) noexcept nogil:
    """Search the node that was just described, and move its left rows before its right rows.

    `node` is left as its children inherit it.
    """
    search(sets, node, rows, split)


cdef vectorised search(BitSets sets, NodeRows* node, uint32_t* rows, Split* split) noexcept nogil:
    cdef Py_ssize_t j, n = sets.stats.n_rows, least = sets.stats.data.options.min_samples_leaf
    sets.splits.rows, sets.splits.n, sets.left = node.rows, 0, 0
    sets.splits.bad_sizes = first_rows(least) | ~first_rows(n - least + 1)
    sets.candidates.node_hash = scramble(sets.stats.data.options.seed ^ node.path_hash)
    if sets.stats.data.options.draws_features:
        draw(sets.candidates, node.n_constant, list_drawn, <void*>sets)
        node.n_constant = sets.candidates.n_constant
    else:
        node.n_varying[0] = list_varying(sets, False, node.n_varying[0])
        node.n_varying[1] = list_varying(sets, True, node.n_varying[1])
    for j in range(<int>WIDTH):  # The padding sends no row left, which makes it invalid.
        sets.splits.lefts[sets.splits.n + j] = 0
    if sets.splits.n:
        choose_winner(sets, sets.stats, rows, split)


cdef inline bint list_drawn(void* context, int32_t feature, uint32_t* state) noexcept nogil:
    if is_absent((<BitSets>context).candidates.entries, feature):
        return False
    cdef int32_t index = (<BitSets>context).column_of[feature]
    if index == UNREAD:
        add_column(<BitSets>context, feature)
        index = (<BitSets>context).column_of[feature] = (<BitSets>context).n_columns
    cdef Column* column = (<BitSets>context).columns + index
    return list_column(<BitSets>context, column, column.has_one_split, state)


cdef inline int32_t list_varying(BitSets sets, bint has_one_split, int32_t n) noexcept nogil:
    """List the first `n` columns of one kind. Move those that vary to the front, and count them."""
    cdef Column** columns = sets.varying[has_one_split]
    cdef Column* column
    cdef int32_t i, n_varying = 0
    cdef uint32_t state = 0
    for i in range(n):
        column = columns[i]
        columns[i], columns[n_varying] = columns[n_varying], column
        if sets.candidates.thresholds != NULL:
            state = threshold_seed(sets.candidates, column.index)
        n_varying += list_column(sets, column, has_one_split, &state)
    return n_varying


cdef inline bint list_column(
    BitSets sets, Column* column, bint has_one_split, uint32_t* state
) noexcept nogil:
    """List the feature's splits, and return whether it varies in the node."""
    if sets.candidates.thresholds != NULL:
        return list_random_split(
            &sets.splits, column, sets.candidates.thresholds + column.index,
            sets.candidates.stats.data.options, state,
        )
    if has_one_split:
        return list_only_split(&sets.splits, column)
    return list_splits(&sets.splits, column)


cdef inline void choose_winner(
    BitSets sets, NodeStats stats, uint32_t* rows, Split* split
) noexcept nogil:
    cdef int64_t* scores = sets.splits.scores
    cdef Py_ssize_t i
    cdef double unit = 1
    cdef int64_t best, least
    sets.margin = tie_tolerance(stats) * stats.cost
    if stats.n_rows == 2 and stats.data.options.min_weight_leaf == 0:
        for i in range(n_vectors(&sets.splits) * WIDTH):  # Every split of two rows is perfect.
            scores[i] = 0 if stats.data.classifies else as_score(stats.cost)
    elif stats.data.classifies:
        score_classes(stats, &sets.splits)
    else:
        unit = score_means(stats, &sets.splits)
    while True:
        best = INT64_MIN
        for i in range(n_vectors(&sets.splits) * WIDTH):
            best = max(best, scores[i])
        if best == INT64_MIN:
            return
        if stats.data.classifies:
            least, split.gain = best, stats.cost - from_score(-best)
        else:
            split.gain = from_score(best) * unit
            least = as_score(max(lowest_tied_sums_gain(stats, split.gain) / unit, 0.0))
        i = first_of_tied(sets, least)
        if i < 0:
            return
        if divide_rows(sets, i, rows, split):
            sets.left = sets.splits.lefts[i]
            return
        for i in range(sets.splits.n):  # Drop all the forbidden splits at once: they may be many.
            if not divide_rows(sets, i, rows, split):
                scores[i] = INT64_MIN


cdef inline Py_ssize_t first_of_tied(BitSets sets, int64_t least) noexcept nogil:
    """Apply the tie rule to the splits that score at least so much. Return -1 if there are none."""
    cdef Py_ssize_t i, first = -1, n_tied = 0
    cdef const Column* column
    cdef uint64_t left, order, lowest = UINT64_MAX
    for i in range(sets.splits.n):
        sets.tied[n_tied] = i
        n_tied += sets.splits.scores[i] >= least
    if n_tied == 1:
        return sets.tied[0]
    for i in range(n_tied):
        column, left = sets.splits.columns[sets.tied[i]], sets.splits.lefts[sets.tied[i]]
        order = tie_order(
            sets.candidates, column.index, count_ones(left & ~column.missing),
            left & column.missing != 0,
        )
        first, lowest = sets.tied[i] if order < lowest else first, min(order, lowest)
    return first


cdef inline bint divide_rows(
    BitSets sets, Py_ssize_t i, uint32_t* rows, Split* split
) noexcept nogil:
    """Move the rows and fill in the split. Return false if scikit-learn's 1e-7 rule forbids it."""
    cdef const Column* column = sets.splits.columns[i]
    cdef uint64_t left = sets.splits.lefts[i]
    cdef uint64_t rest = left, missing = column.missing & sets.splits.rows
    cdef uint32_t rank, lower = 0, upper = ~(<uint32_t>0), skip = missing != 0
    while rest:
        rank = column.ranks[lowest_one(rest)]
        rows[0], lower = sets.rows[lowest_one(rest)], max(lower, rank)
        rest, rows = rest & (rest - 1), rows + 1
    rest = sets.splits.rows & ~left
    while rest:
        rank = column.ranks[lowest_one(rest)] - skip  # A missing row's rank wraps to the top.
        rows[0], upper = sets.rows[lowest_one(rest)], min(upper, rank)
        rest, rows = rest & (rest - 1), rows + 1
    split.feature, split.lower, split.upper = column.index, lower, upper + skip if ~upper else lower
    split.has_missing, split.missing_left = missing != 0, missing & left != 0
    sets.n_left = count_ones(left)
    split.missing_left = sends_missing_left(split, sets.n_left, sets.stats.n_rows)
    cdef bint is_drawn = sets.candidates.thresholds != NULL
    return is_drawn or split.upper == lower or separable(column.feature, lower, split.upper)
