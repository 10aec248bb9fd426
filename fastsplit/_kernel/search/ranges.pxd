# The range of a feature's ranks in the current node, and whether a split fits inside it.
from libc.stdint cimport UINT32_MAX, int32_t, uint8_t, uint16_t, uint32_t, uint64_t

from ..base.keys cimport rank_of
from ..base.platform cimport vectorised
from ..ranking.feature cimport Feature, rank_t, separable
from ..ranking.gather cimport LANES, gather, padded
from .entries cimport Entries, keys_of

cdef struct Range:
    uint32_t lowest
    uint32_t before_lowest  # The lowest rank above 0, less one. Rank 0 wraps around to the top.
    uint32_t highest


cdef inline bint differ(const Feature* feature, uint32_t low, uint32_t high) noexcept nogil:
    if feature.close_ranks == 0 or low < feature.has_missing:
        return high > low
    return separable(feature, low, high)


cdef inline void widen(Range* ranks, uint32_t rank) noexcept nogil:
    ranks.lowest, ranks.highest = min(ranks.lowest, rank), max(ranks.highest, rank)
    ranks.before_lowest = min(ranks.before_lowest, rank - 1U)


cdef inline Range range_of(Entries entries, int32_t j) noexcept nogil:
    cdef const Feature* feature = entries.stats.data.features + j
    cdef const uint32_t* rows = entries.stats.rows
    cdef Py_ssize_t i, n = entries.stats.n_rows
    cdef Range ranks = Range(UINT32_MAX, UINT32_MAX, 0)
    cdef const uint64_t* keys
    if feature.is_sparse:
        keys = keys_of(entries, j)
        for i in range(entries.counts[j]):
            widen(&ranks, rank_of(keys[i]))
        if entries.counts[j] < n:
            widen(&ranks, feature.usual_rank)
    else:
        widen_by_rows(&ranks, feature, rows, n)
    return ranks


cdef inline vectorised widen_by_rows(
    Range* found, const Feature* feature, const uint32_t* rows, Py_ssize_t n
) noexcept nogil:
    """This stops once the range is the table's, as it soon is for a feature of few values."""
    cdef int32_t gathered[4 * LANES]
    cdef Range ranks = found[0]
    cdef Py_ssize_t i, size
    while n > 0 and (
        ranks.lowest or ranks.before_lowest or ranks.highest + 1 < feature.n_ranks
    ):
        size = min(n, 4 * LANES)
        gather(feature[0], rows, size, gathered)
        for i in range(padded(size)):
            widen(&ranks, gathered[i])
        rows, n = rows + size, n - size
    found[0] = ranks


cdef inline bint sparse_feature_varies(Entries entries, int32_t j) noexcept nogil:
    cdef const Feature* feature = entries.stats.data.features + j
    cdef Py_ssize_t n = entries.counts[j]
    if n == 0 or n < entries.stats.n_rows and not feature.close_ranks:
        return n != 0
    cdef Range ranks = range_of(entries, j)
    return differ(feature, ranks.lowest, ranks.highest)


cdef inline bint dense_feature_varies(
    const Feature* feature, const uint32_t* rows, Py_ssize_t n
) noexcept nogil:
    """Unlike `range_of`, this stops at the first rows that differ."""
    if feature.coarse or feature.n_ranks == 1:
        return feature.coarse
    if feature.width == 1:
        return ranks_vary(feature, <const uint8_t*>feature.ranks, rows, n)
    if feature.width == 2:
        return ranks_vary(feature, <const uint16_t*>feature.ranks, rows, n)
    return ranks_vary(feature, <const uint32_t*>feature.ranks, rows, n)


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
