# Which feed suits a node. All give the same split, so these are only rules of thumb from timings.
from ..base.options cimport AUTOMATIC, HISTOGRAM, PREFILTER, PRESORTED, SORTED, FeedKind
from ..base.platform cimport bit_length
from ..criteria.criterion cimport Criterion
from ..criteria.dataset cimport Dataset
from ..criteria.encoding cimport COUNTS, SUMS
from .feeds.bins cimport MOST_BIN_BITS
from .feeds.histogram cimport MOST_CHANNELS, n_channels
from .feeds.words cimport WEIGHT_MASK
from .node cimport Node

cdef enum:
    USUAL_BIN_BITS = 10
    ROWS_PER_CELL = 8
    BINS_PER_ENTRY = 4
    # From this many rows for each channel, histograms beat presorted lists, and a sort.
    ROWS_TO_BEAT_PRESORTED = 256
    ROWS_TO_BEAT_SORTED = 64
    ALWAYS_PREFILTERED = 64
    MOST_PREFILTERED = 2048


cdef inline bint is_tiny(Dataset data, Py_ssize_t n_rows) noexcept nogil:
    """With so few rows, an early feature is likely to give a perfect split."""
    return n_rows <= 4 and data.options.feed == AUTOMATIC


cdef inline FeedKind choose_feed(Criterion criterion, Node* node, bint may_presort) noexcept nogil:
    cdef FeedKind wanted = criterion.data.options.feed
    cdef Py_ssize_t n = node.end - node.start
    cdef bint automatic = wanted == AUTOMATIC
    if node.histograms != NULL:
        return HISTOGRAM
    if node.is_presorted:
        return PRESORTED
    if node.has_sparse_bins:
        return size_bins(criterion, node)
    if can_prefilter(criterion) and criterion.stats.weight <= WEIGHT_MASK and (
        wanted == PREFILTER or automatic and n <= most_prefiltered(criterion.data)
    ):
        return PREFILTER
    may_presort &= criterion.data.options.searches_all_features and not node.lists_omit_lowest
    may_presort &= presorting_pays(criterion, node) if automatic else wanted == PRESORTED
    if has_upper_bound(criterion) and (
        wanted == HISTOGRAM
        or automatic and not (may_presort and node.is_hard_to_bound)
        and fills_bins(criterion, n, ROWS_TO_BEAT_PRESORTED if may_presort else ROWS_TO_BEAT_SORTED)
    ):
        return size_bins(criterion, node)
    return PRESORTED if may_presort else SORTED


cdef inline FeedKind size_bins(Criterion criterion, Node* node) noexcept nogil:
    node.bin_bits = bit_length((node.end - node.start) // (ROWS_PER_CELL * n_channels(criterion)))
    node.bin_bits = min(max(node.bin_bits, 2), USUAL_BIN_BITS)
    if criterion.data.has_coarse_ranks:
        node.bin_bits = MOST_BIN_BITS  # Each coarse rank gets its own bin.
    return HISTOGRAM


cdef inline bint sparse_bins_pay(Dataset data, const Node* node) noexcept nogil:
    """Whether the node's entries fill the sparse features' bins. The encoding must be SUMS too."""
    cdef double n = node.end - node.start
    if (
        data.sparse is None or data.sparse.n_bins == 0 or node.is_presorted
        or data.options.draws_features or data.options.random_splitter
    ):
        return False
    return data.options.feed == HISTOGRAM or (
        data.options.feed == AUTOMATIC and n >= ROWS_TO_BEAT_PRESORTED
        and n * data.sparse.n_entries * BINS_PER_ENTRY
        >= (data.sparse.n_bins + data.n_features / 4.0) * data.sparse.row_starts.shape[0]
    )


cdef inline bint presorting_pays(Criterion criterion, const Node* node) noexcept nogil:
    """The lists take 8 bytes for each cell, so a large tree does without in its first levels."""
    cdef Py_ssize_t n = node.end - node.start
    return (
        criterion.data.options.max_depth - node.depth >= 3 and not prefilters_later(criterion)
        and (3 * n <= criterion.data.n_samples or n * criterion.data.n_dense < 1 << 19)
    )


cdef inline bint keeps_histograms(Criterion criterion, const Node* child) noexcept nogil:
    """Whether a child has enough rows for its parent's bins."""
    cdef Py_ssize_t n = child.end - child.start
    if child.has_sparse_bins:
        return sparse_bins_pay(criterion.data, child)
    return criterion.data.options.feed == HISTOGRAM or (
        not child.is_hard_to_bound
        and fills_bins(criterion, n, max(ROWS_TO_BEAT_PRESORTED, 2 << child.bin_bits))
        and not (n <= most_prefiltered(criterion.data) and prefilters_later(criterion))
    )


cdef inline bint can_prefilter(Criterion criterion) noexcept nogil:
    return (
        criterion.encoding.accumulator == SUMS and criterion.data.whole_weights
        and not criterion.data.logarithmic and not criterion.data.options.is_constrained
        and not criterion.data.has_coarse_ranks
    )


cdef inline bint prefilters_later(Criterion criterion) noexcept nogil:
    """Whether the node's small descendants will be prefiltered: their weight must fit a word."""
    return (
        can_prefilter(criterion) and not criterion.data.mostly_lowest
        and criterion.stats.weight * ALWAYS_PREFILTERED <= WEIGHT_MASK * criterion.stats.n_rows
    )


cdef inline Py_ssize_t most_prefiltered(Dataset data) noexcept nogil:
    """The prefilter reads every cell. The other feeds gain more from few values and from zeros."""
    cdef Py_ssize_t n_rows = 0 if data.mostly_lowest else 4 * data.mean_ranks
    return min(max(n_rows, <Py_ssize_t>ALWAYS_PREFILTERED), <Py_ssize_t>MOST_PREFILTERED)


cdef inline bint has_upper_bound(Criterion criterion) noexcept nogil:
    return criterion.encoding.accumulator == SUMS or (
        criterion.encoding.accumulator == COUNTS and criterion.data.n_outputs == 1
        and criterion.encoding.n_classes <= MOST_CHANNELS
    )


cdef inline bint fills_bins(
    Criterion criterion, Py_ssize_t n_rows, Py_ssize_t rows_per_channel
) noexcept nogil:
    return n_rows >= min(rows_per_channel, 2 * criterion.data.mean_ranks) * n_channels(criterion)
