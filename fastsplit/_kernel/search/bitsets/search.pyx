"""Search the nodes of a subtree of up to 64 rows, where most of a full tree's nodes are.

Each feature is read once for the whole subtree. A node's splits are then ANDs of words, and all of
them are scored together, so that a node costs few branches and no sort.
"""
cimport cython
from libc.stdint cimport INT64_MIN, UINT64_MAX, int64_t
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
from ..candidates cimport SortedLists, choose_candidates, draw, precedence, threshold_seed
from ..entries cimport is_absent, start_entries
from ..feeds.words cimport LANES, padded
from ..ranges cimport Range, differ
from ..thresholds cimport draw_threshold
from .columns cimport first_rows, read_column
from .scores cimport MOST_WEIGHT, as_score, from_score, score_classes, score_means
from .splits cimport INDEX_BITS, list_only_split, list_splits, list_threshold, range_in

cdef enum:
    MOST_SPLITS = 2 * MOST_ROWS  # Of one feature, with the missing rows on either side.
    UNREAD = 0  # In `column_of`. The columns are numbered from 1.


@cython.final
@cython.auto_pickle(False)
cdef class BitSets:
    def __cinit__(self, Candidates candidates not None):
        self.candidates, self.stats = candidates, candidates.stats
        self.splits.tie_rule = candidates.tie_rule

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
        and min(stats.data.options.max_features, most_columns(stats.data)) * MOST_SPLITS
        < 1 << INDEX_BITS
    )


cdef inline Py_ssize_t most_columns(Dataset data) noexcept nogil:
    if data.sparse is None:
        return data.n_dense
    return min(data.n_features, data.n_dense + MOST_ROWS * data.sparse.longest_row)


cdef int start_subtree(BitSets sets, const Node* root, Subset* subset) except -1 nogil:
    sets.n_rows = sets.stats.n_rows
    memcpy(sets.rows, sets.stats.rows, sets.n_rows * sizeof(uint32_t))
    subset.rows, subset.path_hash = first_rows(sets.n_rows), root.path_hash
    subset.n_constant, subset.n_varying[0], subset.n_varying[1] = root.n_constant, 0, 0
    if sets.stats.data.options.draws_features:
        return forget_columns(sets, sets.stats.data)
    choose_candidates(sets.candidates, root, SortedLists(NULL, 0), False)
    return read_candidates(sets, subset)


cdef int lay_out(BitSets sets, Py_ssize_t n_columns) except -1 nogil:
    cdef Py_ssize_t n = min(n_columns, sets.stats.data.options.max_features) * MOST_SPLITS + LANES
    sets.columns = <Column*>reserve(&sets.memory, (n_columns + 1) * (sizeof(Column) + 16) + 32 * n)
    sets.varying[0] = <Column**>(sets.columns + n_columns + 1)
    sets.varying[1] = sets.varying[0] + n_columns
    sets.splits.lefts = <uint64_t*>(sets.varying[1] + n_columns)
    sets.splits.keys = sets.splits.lefts + n
    sets.splits.scores = <int64_t*>(sets.splits.lefts + 2 * n)
    sets.splits.columns = <Column**>(sets.splits.lefts + 3 * n)
    sets.n_columns = 0
    return 0


cdef int forget_columns(BitSets sets, Dataset data) except -1 nogil:
    """With draws, a feature is read when it is first drawn."""
    cdef Py_ssize_t i, size = data.n_features * sizeof(int32_t)
    if sets.column_of == NULL:
        sets.column_of = <int32_t*>memset(allocate(data.arena, size, 1), UNREAD, size)
    for i in range(1, sets.n_columns + 1):
        sets.column_of[sets.columns[i].index] = UNREAD
    if data.sparse is not None:
        start_entries(sets.candidates.entries, True)
    return lay_out(sets, data.n_dense + sets.candidates.entries.n_present)


cdef int read_candidates(BitSets sets, Subset* root) except -1 nogil:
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
    read_column(column, sets.candidates.entries, sets.rows, sets.n_rows)
    return column


cdef void find_small_split(BitSets sets, Subset* node, uint32_t* rows, Split* split) noexcept nogil:
    """Search the node that was just described, and move its left rows before its right rows.

    `node` is left as its children inherit it. The split's `left.weight` is its number of left rows.
    """
    search(sets, node, rows, split)


cdef vectorised search(BitSets sets, Subset* node, uint32_t* rows, Split* split) noexcept nogil:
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
    for j in range(<int>LANES):  # The padding sends no row left, which makes it invalid.
        sets.splits.lefts[sets.splits.n + j] = 0
    if choose_winner(sets, sets.stats, split):
        split.left.weight = divide_rows(sets, node.rows, rows)
        if not split.has_missing:
            split.missing_left = 2 * split.left.weight > n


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
    cdef uint32_t state
    for i in range(n):
        column = columns[i]
        columns[i], columns[n_varying] = columns[n_varying], column
        state = threshold_seed(sets.candidates, column.index)
        n_varying += list_column(sets, column, has_one_split, &state)
    return n_varying


cdef inline bint list_column(
    BitSets sets, Column* column, bint has_one_split, uint32_t* state
) noexcept nogil:
    """List the feature's splits, and return whether it varies in the node."""
    cdef uint32_t order = precedence(sets.candidates, column.index)
    cdef Range ranks
    if sets.candidates.thresholds == NULL:
        if has_one_split:
            return list_only_split(&sets.splits, column, order)
        return list_splits(&sets.splits, column, order)
    if sets.splits.rows & ~column.lowest == 0:
        return False
    ranks = range_in(column, sets.splits.rows)
    if not differ(column.feature, ranks.lowest, ranks.highest):
        return False
    sets.candidates.thresholds[column.index] = draw_threshold(column.feature, ranks, state)
    list_threshold(&sets.splits, column, order, sets.candidates.thresholds[column.index])
    return True


cdef inline bint choose_winner(BitSets sets, NodeStats stats, Split* split) noexcept nogil:
    cdef int64_t* scores = sets.splits.scores
    cdef const uint64_t* keys = sets.splits.keys
    cdef Py_ssize_t i, size = padded(sets.splits.n)
    cdef double unit = 1
    cdef int64_t best, least
    cdef uint64_t key
    if size == 0:
        return False
    sets.margin = tie_tolerance(stats) * stats.cost
    if stats.data.classifies:
        score_classes(stats, &sets.splits)
    else:
        unit = score_means(stats, &sets.splits)
    while True:
        best, key = INT64_MIN, UINT64_MAX
        for i in range(size):
            best = max(best, scores[i])
        if best == INT64_MIN:
            return False
        if stats.data.classifies:
            least, split.gain = best, stats.cost - from_score(-best)
        else:
            split.gain = from_score(best) * unit
            least = as_score(max(lowest_tied_sums_gain(stats, split.gain) / unit, 0.0))
        for i in range(size):
            key = min(key, keys[i] | -<uint64_t>(scores[i] < least))
        if describe_split(sets, key & ((1 << INDEX_BITS) - 1), split):
            return True
        scores[key & ((1 << INDEX_BITS) - 1)] = INT64_MIN


cdef inline bint describe_split(BitSets sets, Py_ssize_t i, Split* split) noexcept nogil:
    """Find the ranks on either side. Return false if scikit-learn's 1e-7 rule forbids the split."""
    cdef const Column* column = sets.splits.columns[i]
    cdef uint64_t left = sets.splits.lefts[i], missing = column.missing & sets.splits.rows
    cdef uint64_t rest = sets.splits.rows & ~missing
    cdef uint32_t rank, is_left, lower = 0, upper = ~(<uint32_t>0)
    while rest:
        rank, is_left = column.ranks[lowest_one(rest)], -<uint32_t>(left >> lowest_one(rest) & 1)
        lower, upper = max(lower, rank & is_left), min(upper, rank | is_left)
        rest &= rest - 1
    split.feature, split.lower, split.upper = column.index, lower, upper if ~upper else lower
    split.has_missing, split.missing_left = missing != 0, missing & left != 0
    cdef bint is_drawn = sets.candidates.thresholds != NULL
    if not (is_drawn or split.upper == lower or separable(column.feature, lower, upper)):
        return False
    sets.left = left
    return True


cdef inline Py_ssize_t divide_rows(BitSets sets, uint64_t rest, uint32_t* rows) noexcept nogil:
    cdef Py_ssize_t is_left, n_left = 0, end_right = count_ones(sets.left)
    cdef uint64_t left = sets.left
    while rest:
        is_left = left >> lowest_one(rest) & 1
        rows[end_right + ((n_left - end_right) & -is_left)] = sets.rows[lowest_one(rest)]
        n_left, end_right = n_left + is_left, end_right + 1 - is_left
        rest &= rest - 1
    return n_left
