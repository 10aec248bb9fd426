"""Search the current node: feed each candidate feature to the sweep, then break ties."""
cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport UINT32_MAX, int32_t, uint32_t

from ..base.blocks cimport allocate
from ..base.options cimport HISTOGRAM, PREFILTER, PRESORTED, SORTED
from ..base.threads cimport count_work
from ..criteria.criterion cimport (
    can_merge_rows, choose_encoding, load_node, lowest_tied_gain, set_total,
)
from ..criteria.dataset cimport ABSOLUTE_ERROR, SQUARED_ERROR
from ..criteria.encoding cimport SUMS
from ..ranking.feature cimport is_plain
from .candidates cimport choose_candidates, precedence
from .feature_bounds cimport bound_feed, has_feature_bounds, load_vectors
from .feeds.bins cimport edge_feed, has_open_bin, is_exact, open_bin_feed, total_of
from .feeds.categories cimport category_feed
from .feeds.histogram cimport (
    Histogram, build_histograms, histogram_of, release_histograms, sparse_cells,
)
from .feeds.prefilter cimport filter_candidates
from .feeds.presorted cimport lists_of, presort, presorted_feed
from .feeds.sorted cimport sorted_feed
from .feeds.sparse cimport sparse_feed
from .feeds.sparse_bins cimport entry_feed, next_open_feature, sparse_histogram
from .feeds.two_sides cimport two_sides_feed
from .feeds.windows cimport window_feed
from .selection cimport (
    BREAK_TIE, FIND_BEST, LIST_ALL, break_tie, can_score_exactly, note_gain, set_lower_bound,
    start_selection,
)
from .strategy cimport choose_feed, is_tiny, sparse_bins_pay
from .sweep cimport sweep


@cython.final
@cython.auto_pickle(False)
cdef class Splitter:
    """The parts of one thread's search.

    Making a workspace costs as much as searching a few rows, so none is made that cannot be used.
    """

    def __cinit__(self, Dataset data not None, bint grows_tree=True):
        self.data = data
        self.stats = NodeStats.__new__(NodeStats, data)
        self.criterion = Criterion.__new__(Criterion, self.stats)
        self.entries = Entries.__new__(Entries, self.stats)
        self.candidates = Candidates.__new__(Candidates, self.entries)
        self.feed = Feed.__new__(Feed, self.criterion)
        self.selection = Selection.__new__(Selection, self.criterion, self.candidates)
        self.prefilter = Prefilter.__new__(Prefilter, self.candidates, self.selection)
        if grows_tree or data.most_categories:
            self.categories = Categories.__new__(Categories, self.feed)
        if grows_tree:
            self.presorted = Presorted.__new__(Presorted, self.feed, self.candidates)
            self.bit_sets = BitSets.__new__(BitSets, self.candidates)
        if data.impurity == ABSOLUTE_ERROR or data.impurity == SQUARED_ERROR:
            self.feature_bounds = FeatureBounds.__new__(FeatureBounds, self.criterion)
        self.best_splits = <Split*>allocate(data.arena, data.n_features, sizeof(Split))


cdef int prepare_histograms(Splitter splitter) except -1 with gil:
    splitter.histograms = Histograms.__new__(Histograms, splitter.criterion, splitter.candidates)
    splitter.has_open_bins = <uint8_t*>allocate(splitter.data.arena, splitter.data.n_dense, 1)
    splitter.bins = Bins.__new__(Bins, splitter.feed)
    return 0


cdef int find_split(Splitter splitter, Node* node, Split* split) except -1 nogil:
    """Return whether the node, which must have been described, has a valid split."""
    cdef bint tiny = is_tiny(splitter.data, node.end - node.start)
    node.is_presorted &= not tiny
    if not choose_encoding(
        splitter.criterion, &node.encoding if node.histograms != NULL else NULL, False
    ) or tiny:
        release_histograms(splitter.histograms, node)
    if node.histograms == NULL:
        node.has_sparse_bins = (
            splitter.criterion.encoding.accumulator == SUMS and sparse_bins_pay(splitter.data, node)
        )
    # Looking for constant features reads the rows, which inherited histograms do not. Best-first
    # growth forgets the constants, so there a child may need the histogram of every feature.
    cdef bint checks = not (tiny or node.histograms != NULL or splitter.data.options.max_leaf_nodes)
    choose_candidates(
        splitter.candidates, node, lists_of(splitter.presorted, node), checks,
        not node.has_sparse_bins,
    )
    if node.lists_omit_lowest and not can_merge_rows(splitter.criterion):
        node.is_presorted = False  # Its descendants will not overwrite the lists of its relatives.
    splitter.feed_kind = SORTED
    if not (splitter.candidates.n_plain or node.has_sparse_bins):
        release_histograms(splitter.histograms, node)
        if splitter.candidates.n == 0:
            return 0
    elif not splitter.data.options.random_splitter:
        if not tiny:
            splitter.feed_kind = choose_feed(splitter.criterion, node, splitter.may_presort)
        splitter.nodes_by_feed[<int>splitter.feed_kind] += 1
    start_selection(splitter.selection, FIND_BEST)
    if splitter.feed_kind == HISTOGRAM:
        return search_histograms(splitter, node, split)
    return search_rows(splitter, node, split)


cdef int list_splits(Splitter splitter, Node* node) except -1 nogil:
    """Write every valid split of the first feature to the selection's listing."""
    cdef Split unused
    choose_encoding(splitter.criterion, NULL, True)
    load_node(splitter.criterion)
    splitter.candidates.features[0], splitter.feed_kind = 0, SORTED
    splitter.candidates.n_plain = is_plain(splitter.data.features)
    start_selection(splitter.selection, LIST_ALL)
    return sweep_candidate(splitter, node, 0, &unused)


cdef int sweep_candidate(
    Splitter splitter, const Node* node, Py_ssize_t i, Split* best
) except -1 nogil:
    splitter.selection.best = best
    if splitter.selection.mode == FIND_BEST:
        best.gain = -INFINITY
    return feed_candidate(splitter, node, i) and sweep(splitter.feed, splitter.selection)


cdef inline int feed_candidate(Splitter splitter, const Node* node, Py_ssize_t i) except -1 nogil:
    """Make the candidate's feed, or return 0 if none of its splits can reach the lower bound."""
    cdef int32_t feature = splitter.candidates.features[i]
    cdef Histogram histogram
    if splitter.data.options.random_splitter:
        two_sides_feed(
            splitter.feed, splitter.entries, feature, splitter.candidates.thresholds[feature]
        )
    elif splitter.data.features[feature].is_sparse and node.has_sparse_bins:
        histogram = sparse_histogram(
            splitter.criterion, splitter.data.sparse, sparse_cells(splitter.histograms, node),
            feature, splitter.bins.sparse_cells,
        )
        if histogram.shift == 0:
            edge_feed(splitter.bins, feature, &histogram)
        elif has_open_bin(splitter.bins, feature, &histogram, splitter.selection.lower_bound):
            entry_feed(
                splitter.feed, splitter.entries, feature, &histogram, splitter.bins.open_rows
            )
        else:
            return 0
    elif splitter.data.features[feature].is_sparse:
        sparse_feed(splitter.feed, splitter.entries, feature)
    elif splitter.data.features[feature].categorical:
        category_feed(splitter.categories, feature)
    elif splitter.feed_kind == HISTOGRAM:
        histogram = histogram_of(splitter.histograms, node, i)
        if is_exact(splitter.data.features + feature, &histogram):
            edge_feed(splitter.bins, feature, &histogram)
        elif not open_bin_feed(splitter.bins, feature, &histogram, splitter.selection.lower_bound):
            return 0
    elif splitter.feed_kind == PREFILTER:
        if not splitter.prefilter.windows[i].is_open:
            return 0
        window_feed(
            splitter.feed, splitter.stats, feature, splitter.prefilter.windows[i],
            splitter.prefilter.workspace,
        )
    elif splitter.feed_kind == PRESORTED:
        presorted_feed(splitter.presorted, node, feature)
    else:
        sorted_feed(splitter.feed, splitter.stats, feature)
    return 1


cdef inline int search_rows(Splitter splitter, Node* node, Split* split) except -1 nogil:
    cdef Py_ssize_t i, n_filtered = 0
    cdef double perfect_gain = splitter.criterion.perfect_gain - splitter.criterion.margin / 16
    cdef uint32_t order, perfect_order = UINT32_MAX
    load_node(splitter.criterion)
    if splitter.feed_kind == PRESORTED and not node.is_presorted:
        presort(splitter.presorted, node)
    if splitter.candidates.n > 1 and has_feature_bounds(splitter.criterion):
        return search_by_bounds(splitter, node, split)
    for i in range(splitter.candidates.n):
        order = precedence(splitter.candidates, splitter.candidates.features[i])
        if order > perfect_order:  # It cannot beat a perfect split, and would lose a tie with it.
            splitter.best_splits[i].gain = -INFINITY
            continue
        if splitter.feed_kind == PREFILTER and n_filtered <= i < splitter.candidates.n_plain:
            n_filtered = filter_candidates(splitter.prefilter, i)
        sweep_candidate(splitter, node, i, splitter.best_splits + i)
        if splitter.best_splits[i].gain >= perfect_gain:
            perfect_order = order
    if splitter.feed_kind == PREFILTER:
        confirm_lower_bound(splitter, node, 0)
    return choose_winner(splitter, node, split)


cdef int search_by_bounds(Splitter splitter, const Node* node, Split* split) except -1 nogil:
    """Sweep the feature with the highest upper bound, and then those that may still reach it."""
    cdef Split* splits = splitter.best_splits  # Each gain is a bound until its feature is swept.
    cdef Py_ssize_t i, first = 0
    load_vectors(splitter.feature_bounds)
    for i in range(splitter.candidates.n):
        feed_candidate(splitter, node, i)
        splits[i].gain = bound_feed(splitter.feature_bounds, splitter.feed)
        first = i if splits[i].gain > splits[first].gain else first
        count_work(splitter.data.threads, splitter.stats.n_rows * splitter.data.n_outputs)
    sweep_candidate(splitter, node, first, splits + first)
    for i in range(splitter.candidates.n):
        if splits[i].gain < splitter.selection.lower_bound:
            splits[i].gain = -INFINITY
        elif i != first:
            sweep_candidate(splitter, node, i, splits + i)
    return choose_winner(splitter, node, split)


cdef int search_histograms(Splitter splitter, Node* node, Split* split) except -1 nogil:
    """Raise the lower bound with the splits at the bins' edges, then look inside the open bins."""
    cdef Py_ssize_t i, n = splitter.candidates.n_plain
    cdef int32_t feature
    cdef Split edge
    cdef Histogram histogram
    if splitter.bins is None:
        prepare_histograms(splitter)
    splitter.bins.n_opened, splitter.bins.has_marked_node = 0, False
    if node.histograms == NULL:
        build_histograms(splitter.histograms, node)
    if splitter.candidates.n > n:
        load_node(splitter.criterion)
    elif splitter.criterion.encoding.accumulator == SUMS:
        if node.has_sparse_bins:
            histogram = Histogram(0, 1, 2, sparse_cells(splitter.histograms, node))
        else:
            histogram = histogram_of(splitter.histograms, node, 0)
        set_total(splitter.criterion, total_of(&histogram))
    for i in range(n):
        feature = splitter.candidates.features[i]
        histogram = histogram_of(splitter.histograms, node, i)
        splitter.best_splits[i].gain, splitter.has_open_bins[i] = -INFINITY, False
        if is_exact(splitter.data.features + feature, &histogram):
            sweep_candidate(splitter, node, i, splitter.best_splits + i)
        elif has_open_bin(splitter.bins, feature, &histogram, splitter.selection.lower_bound):
            splitter.has_open_bins[i] = True
            edge.gain, splitter.selection.best = -INFINITY, &edge
            edge_feed(splitter.bins, feature, &histogram)
            sweep(splitter.feed, splitter.selection)
    for i in range(n, splitter.candidates.n):
        sweep_candidate(splitter, node, i, splitter.best_splits + i)
    for i in range(n):
        if splitter.has_open_bins[i]:
            sweep_candidate(splitter, node, i, splitter.best_splits + i)
    node.is_hard_to_bound = 2 * splitter.bins.n_opened > splitter.stats.n_rows * n
    confirm_lower_bound(
        splitter, node, splitter.criterion.margin / 2 if splitter.criterion.has_exact_counts else 0
    )
    if node.has_sparse_bins:
        search_sparse_bins(splitter, node)
    return choose_winner(splitter, node, split)


cdef int search_sparse_bins(Splitter splitter, const Node* node) except -1 nogil:
    """A sparse feature becomes a candidate only if its totals may reach the lower bound."""
    cdef Py_ssize_t i, feature = -1
    while True:
        feature = next_open_feature(
            splitter.criterion, splitter.data.sparse, sparse_cells(splitter.histograms, node),
            feature + 1, splitter.selection.quick_bound,
        )
        if feature == splitter.data.n_features:
            return 0
        i = splitter.candidates.n
        splitter.candidates.features[i], splitter.candidates.n = feature, i + 1
        sweep_candidate(splitter, node, i, splitter.best_splits + i)


cdef int confirm_lower_bound(Splitter splitter, const Node* node, double rounding) except -1 nogil:
    """Search again if the bound came from a split that scikit-learn's 1e-7 rule then forbade."""
    cdef double found = -INFINITY
    cdef Py_ssize_t i
    for i in range(splitter.candidates.n):
        found = max(found, splitter.best_splits[i].gain)
    if found < splitter.selection.best_gain - rounding:
        if splitter.feed_kind == PREFILTER:
            splitter.feed_kind = SORTED
        start_selection(splitter.selection, FIND_BEST)
        note_gain(splitter.selection, found)
        for i in range(splitter.candidates.n):
            sweep_candidate(splitter, node, i, splitter.best_splits + i)
    return 0


cdef int choose_winner(Splitter splitter, const Node* node, Split* winner) except -1 nogil:
    """Choose among the candidates' best splits."""
    cdef const Split* splits = splitter.best_splits
    cdef Py_ssize_t i, first = -1, n_tied = 0, n_swept = splitter.candidates.n
    if splitter.selection.best_gain == -INFINITY:
        return 0
    cdef double least = lowest_tied_gain(splitter.criterion, splitter.selection.best_gain)
    for i in range(n_swept):
        if splits[i].gain >= least:
            n_tied += 1
            if n_tied == 1 or precedence(splitter.candidates, splits[i].feature) < precedence(
                splitter.candidates, splits[first].feature
            ):
                first = i
    if n_tied > 1 and splitter.criterion.has_exact_counts:
        first = 0
    elif splits[first].is_contested:
        n_swept = first + 1  # Without exact counts, precedence alone settles a tie of features.
    else:
        winner[0] = splits[first]
        return 1
    winner.gain, splitter.selection.best, splitter.selection.mode = -INFINITY, winner, BREAK_TIE
    set_lower_bound(splitter.selection, least)
    for i in range(first, n_swept):
        if splits[i].gain < least:
            continue
        if not splits[i].is_contested and can_score_exactly(splitter.criterion):
            break_tie(splitter.selection, splits + i)
        else:
            sweep_candidate(splitter, node, i, winner)
    return winner.gain > -INFINITY
