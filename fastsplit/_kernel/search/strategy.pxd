# Which feed suits a node. All give the same cut, so these are only rules of thumb from timings.
from ..base.types cimport (
    AUTOMATIC, BUCKETS, COUNTS, PAIR, PRESORT, SCREEN, SORT, Node, Strategy, bit_length,
)
from .features cimport searches_all
from ..base.state cimport State
from .feeds.tallies cimport LOW
from .feeds.histogram cimport MOST_CHANNELS, n_channels

cdef enum:
    MOST_BUCKET_BITS = 10
    ROWS_PER_CELL = 8
    # Rows per channel from which buckets beat presorted lists, and a sort in the node.
    ROWS_TO_BEAT_PRESORT = 256
    ROWS_TO_BEAT_SORT = 64
    ALWAYS_SCREENED = 64
    MOST_SCREENED = 2048


cdef inline bint is_tiny(State s, Py_ssize_t n_rows) noexcept nogil:
    """With so few rows, an early column is likely to give the best cut that any could."""
    return n_rows <= 4 and s.strategy == AUTOMATIC


cdef inline Strategy choose_strategy(State s, Node* node) noexcept nogil:
    cdef bint automatic = s.strategy == AUTOMATIC
    if node.totals != NULL:
        return BUCKETS
    if node.presorted:
        return PRESORT
    if can_screen(s) and s.weight <= LOW and (
        s.strategy == SCREEN or automatic and s.n <= most_screened(s)
    ):
        return SCREEN
    cdef bint presorts = s.may_presort and searches_all(s) and not node.lists_imply
    if automatic:
        # The lists take 8 bytes a cell, so a large tree leaves its first levels to the sort.
        presorts &= s.max_depth - node.depth >= 3 and (
            3 * s.n <= s.n_rows or s.n * s.n_features < 1 << 19
        ) and not screens_later(s)
    else:
        presorts &= s.strategy == PRESORT
    if has_ceilings(s) and (
        s.strategy == BUCKETS
        or automatic and not (presorts and node.is_hard_to_bound)
        and fills_buckets(s, s.n, ROWS_TO_BEAT_PRESORT if presorts else ROWS_TO_BEAT_SORT)
    ):
        node.bucket_bits = bit_length(s.n // (ROWS_PER_CELL * n_channels(s)))
        node.bucket_bits = min(max(node.bucket_bits, 2), MOST_BUCKET_BITS)
        if s.refine is not None:
            node.bucket_bits = 14  # one bucket for each coarse rank
        return BUCKETS
    return PRESORT if presorts else SORT


cdef inline bint worth_keeping(State s, const Node* node) noexcept nogil:
    """Whether a child has enough rows for its parent's buckets."""
    cdef Py_ssize_t n = node.end - node.start
    return s.strategy == BUCKETS or (
        not node.is_hard_to_bound
        and fills_buckets(s, n, max(ROWS_TO_BEAT_PRESORT, 2 << node.bucket_bits))
        and not (n <= most_screened(s) and screens_later(s))
    )


cdef inline bint can_screen(State s) noexcept nogil:
    return (
        s.frame.accumulator == PAIR and s.whole_weights and not s.logarithmic
        and not s.constrained and s.refine is None
    )


cdef inline bint screens_later(State s) noexcept nogil:
    """Whether the node's small descendants will be screened: their weight must fit a word."""
    return can_screen(s) and not s.mostly_lowest and s.weight * ALWAYS_SCREENED <= LOW * s.n


cdef inline Py_ssize_t most_screened(State s) noexcept nogil:
    """The screen reads every cell. The other feeds gain more from few values and from zeros."""
    if s.mostly_lowest:
        return ALWAYS_SCREENED
    return min(max(4 * s.most_ranks, <Py_ssize_t>ALWAYS_SCREENED), <Py_ssize_t>MOST_SCREENED)


cdef inline bint has_ceilings(State s) noexcept nogil:
    return s.frame.accumulator == PAIR or (
        s.frame.accumulator == COUNTS and s.n_outputs == 1 and s.n_classes <= MOST_CHANNELS
    )


cdef inline bint fills_buckets(State s, Py_ssize_t n, Py_ssize_t rows_per_channel) noexcept nogil:
    return n >= min(rows_per_channel, 2 * s.most_ranks) * n_channels(s)
