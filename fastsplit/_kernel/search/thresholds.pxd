# The random splitter's one split of each feature, drawn as scikit-learn draws it.
from libc.stdint cimport uint8_t, uint32_t

from ..base.floats cimport as_after_cast
from ..base.options cimport Options
from ..base.random cimport MOST_RANDOM, is_in_random_subset, next_random
from ..criteria.stats cimport NodeStats
from ..ranking.feature cimport Feature, rank_at, value_of
from .ranges cimport Range

cdef struct Threshold:
    double value  # For a categorical feature, the seed of the subset that goes left.
    uint32_t last_left  # The highest rank of the table whose value is at most the threshold.
    uint8_t has_missing
    uint8_t missing_left


cdef inline Threshold draw_between(
    double lowest, double highest, bint has_missing, Options options, uint32_t* state
) noexcept nogil:
    """The threshold is uniform between the node's lowest value and its highest."""
    cdef bint missing_left = False
    if has_missing and not options.draws_missing_side_last:
        missing_left = next_random(state) & 1
    cdef double value = (highest - lowest) * next_random(state) / <double>MOST_RANDOM + lowest
    if has_missing and options.draws_missing_side_last:
        missing_left = next_random(state) & 1
    if not value < highest:  # That includes an overflow, and infinite values.
        value = lowest
    if options.draws_for_float32:
        value = moved_for_float32(value, lowest, highest)
    return Threshold(value, 0, has_missing, missing_left)


cdef inline Threshold draw_threshold(
    const Feature* feature, Range ranks, Options options, uint32_t* state
) noexcept nogil:
    cdef bint has_missing = ranks.lowest < feature.has_missing
    cdef uint32_t half, rank = ranks.before_lowest + 1 if has_missing else ranks.lowest
    cdef uint32_t n_ranks = ranks.highest - rank
    cdef Threshold threshold = draw_between(
        value_of(feature, rank), value_of(feature, ranks.highest), has_missing, options, state
    )
    while n_ranks > 1:
        half = n_ranks // 2
        rank += half & -<uint32_t>(value_of(feature, rank + half) <= threshold.value)
        n_ranks -= half
    threshold.last_left = rank
    return threshold


cdef inline double moved_for_float32(double value, double lowest, double highest) noexcept nogil:
    """The value stays only if float32 cannot tell the node's values apart."""
    cdef double moved = as_after_cast(value)
    if not lowest <= moved < highest:
        moved = as_after_cast(<float>lowest)
    return moved if lowest <= moved and (moved < highest or lowest == highest) else value


cdef inline uint32_t goes_right(Threshold threshold, uint32_t rank) noexcept nogil:
    """If missing values go right, taking one off wraps their rank around to the top."""
    cdef uint32_t skip = threshold.has_missing & ~threshold.missing_left
    return rank - skip > threshold.last_left - skip


cdef inline Threshold draw_subset(
    const Feature* feature, NodeStats stats, Range ranks, uint32_t* state
) noexcept nogil:
    """Draw seeds until one parts the node's rows. The feature varies, so at least half do."""
    cdef bint has_missing = ranks.lowest < feature.has_missing
    cdef Threshold subset = Threshold(0, 0, has_missing, has_missing and next_random(state) & 1)
    cdef uint32_t first_side
    cdef Py_ssize_t i
    while True:
        subset.value = 1 + next_random(state) % (<uint32_t>MOST_RANDOM - 1)
        first_side = is_outside(subset, feature, stats.rows[0])
        for i in range(1, stats.n_rows):
            if is_outside(subset, feature, stats.rows[i]) != first_side:
                return subset


cdef inline uint32_t is_outside(
    Threshold subset, const Feature* feature, uint32_t row
) noexcept nogil:
    """Return 1 if the row's category goes right."""
    cdef uint32_t rank = rank_at(feature, row)
    if rank < feature.has_missing:
        return not subset.missing_left
    return not is_in_random_subset(<uint32_t>subset.value, <uint32_t>value_of(feature, rank))
