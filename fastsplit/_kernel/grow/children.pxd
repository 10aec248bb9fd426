# Make the children of a partitioned node, and hand them what saves them work.
from libc.math cimport INFINITY, isfinite
from libc.stdint cimport uint32_t

from ..base.options cimport direction_of
from ..criteria.criterion cimport Criterion, sums_value
from ..criteria.dataset cimport ABSOLUTE_ERROR, weight_of
from ..criteria.encoding cimport SUMS, Item, less
from ..criteria.stats cimport Inherited, NodeStats, centred, uncentred
from ..search.bitsets.columns cimport MOST_ROWS
from ..search.feeds.histogram cimport pass_to_children, release_histograms
from ..search.feeds.presorted cimport partition_lists
from ..search.node cimport Node, Split, child_hash
from ..search.splitter cimport Splitter
from ..search.strategy cimport is_tiny, keeps_histograms


cdef inline void make_children(
    Splitter splitter, const Node* node, const Split* split, Py_ssize_t n_left,
    Node* left, Node* right,
) noexcept nogil:
    left[0] = node[0]
    left.depth += 1
    left.histograms = NULL
    left.inherited.mean_guess = INFINITY
    left.inherited.label_weights[0] = left.inherited.label_weights[1] = 0
    # The known constants are a stack, which only depth-first growth keeps valid.
    left.n_constant = 0 if splitter.data.options.max_leaf_nodes else splitter.candidates.n_constant
    right[0] = left[0]
    left.end = right.start = node.start + n_left
    left.is_left, right.is_left = True, False
    left.path_hash = child_hash(node.path_hash, True)
    right.path_hash = child_hash(node.path_hash, False)
    if direction_of(splitter.data.options, split.feature) != 0:
        bound_values(splitter.stats, split, n_left, &left.inherited, &right.inherited)
    if splitter.criterion.encoding.accumulator == SUMS:
        note_total(splitter.criterion, split.left, &left.inherited)
        note_total(splitter.criterion, less(splitter.criterion.total, split.left), &right.inherited)


cdef inline int pass_feeds(
    Splitter splitter, Node* node, const uint32_t* destinations, Node* left, Node* right
) except -1 nogil:
    """Give the children the node's presorted lists or histograms, if they will be searched."""
    cdef Py_ssize_t n_left = left.end - left.start
    cdef Node* smaller = left if n_left <= right.end - right.start else right
    cdef Node* larger = right if smaller == left else left
    if left.depth >= splitter.data.options.max_depth:
        return 0
    if is_tiny(splitter.data, larger.end - larger.start):
        return 0
    if node.is_presorted:
        partition_lists(splitter.presorted, node, destinations, n_left)
    elif (
        node.histograms != NULL and splitter.data.options.searches_all_features
        and keeps_histograms(splitter.criterion, larger)
    ):
        pass_to_children(splitter.histograms, node, smaller, larger)
        if not keeps_histograms(splitter.criterion, smaller):
            release_histograms(splitter.histograms, smaller)
    return 0


cdef inline void bound_values(
    NodeStats stats, const Split* split, Py_ssize_t n_left, Inherited* left, Inherited* right
) noexcept nogil:
    """Under a monotonic constraint, each side's subtree stays on its own side of the middle."""
    cdef double middle = split.middle
    if not stats.data.classifies and stats.data.impurity != ABSOLUTE_ERROR:
        middle = mean_of(stats, 0, n_left) / 2 + mean_of(stats, n_left, stats.n_rows) / 2
    middle = min(max(middle, stats.lowest_value), stats.highest_value)
    if direction_of(stats.data.options, split.feature) > 0:
        left.highest_value = right.lowest_value = middle
    else:
        left.lowest_value = right.highest_value = middle


cdef inline double mean_of(NodeStats stats, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    """This reads the rows again, because the last bits of the sweep's mean depend on the feed."""
    cdef double weight = 0, total = 0, centre = stats.outputs[0].lowest
    cdef Py_ssize_t i, row
    for i in range(start, end):
        row = stats.rows[i]
        weight += weight_of(stats.data, row)
        total += weight_of(stats.data, row) * centred(
            stats.data.targets[row], centre, stats.y_scale
        )
    return uncentred(total / weight, centre, stats.y_scale)


cdef inline void note_total(Criterion criterion, Item total, Inherited* child) noexcept nogil:
    cdef int counted
    cdef double mean, big
    if criterion.has_exact_counts:
        counted = criterion.stats.index_of_class[criterion.encoding.counted_label]
        child.labels[0], child.labels[1] = criterion.stats.classes[0], criterion.stats.classes[1]
        child.label_weights[counted] = total.amount
        child.label_weights[1 - counted] = total.weight - total.amount
    elif not criterion.data.classifies and criterion.stats.n_rows > MOST_ROWS:
        # A guess of few bits makes sums of whole numbers exact, and is the same from every feed.
        # The nodes of a small subtree get none, so neither do these small nodes.
        mean = sums_value(criterion, total)
        big = (criterion.stats.outputs[0].highest - criterion.stats.outputs[0].lowest) * 2.0 ** 40
        child.mean_guess = (mean + big) - big if isfinite(mean + big) else INFINITY
