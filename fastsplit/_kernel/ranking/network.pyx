"""Sort many short features at once, each in its own lane of a vectorised sorting network.

A word holds the leading bits of a value above the number of its row. That leaves nearly equal
values out of order, which `read_lane` puts right.
"""
from libc.math cimport isfinite
from libc.stdint cimport UINT32_MAX, uint8_t, uint16_t, uint32_t, uint64_t

from ..base.keys cimport make_key, rank_of
from ..base.memory cimport reserve
from ..base.platform cimport bit_length, prefetch, vectorised
from .feature cimport rank_t
from .ranker cimport make_room, ordinal, read, sort_rows, write_ranks


cdef int rank_in_lanes(
    Ranker ranker, Feature* features, const float_t* values, Py_ssize_t n_features, Py_ssize_t n
) except -1 nogil:
    """Rank from two to LANES adjacent features of one array, which start at `values`."""
    cdef uint64_t* keys = <uint64_t*>reserve(&ranker.transposed, n * (8 + 4 * LANES) + 64)
    cdef uint32_t* words = <uint32_t*>((<size_t>(keys + n) + 63) & ~<size_t>63)
    cdef uint32_t closest[LANES]
    cdef uint32_t row_mask = (1 << bit_length(n - 1)) - 1
    cdef Feature* feature
    cdef Py_ssize_t j
    pack(values, features.stride, features[1].values - features.values, n_features, n, words)
    merge_exchange(words, n)
    compare_neighbours(words, n, closest)
    for j in range(n_features):
        feature, values = features + j, <const float_t*>features[j].values
        if closest[j] > row_mask:  # The leading bits tell all of its values apart.
            feature.n_ranks = n
            make_room(ranker, feature, n, False)
            if feature.width == 1:
                scatter_lane(words + j, row_mask, n, <uint8_t*>feature.ranks, feature.row_of_rank)
            else:
                scatter_lane(words + j, row_mask, n, <uint16_t*>feature.ranks, feature.row_of_rank)
        elif read_lane(feature, values, words + j, row_mask, n, keys):
            write_ranks(ranker, feature, n, False, keys, n, 0)
        else:
            sort_rows(ranker, feature, values, NULL, n)
            write_ranks(ranker, feature, n, False, ranker.packed, n, 0)
    return 0


cdef vectorised pack(
    const float_t* values, Py_ssize_t stride, Py_ssize_t step, Py_ssize_t n_features, Py_ssize_t n,
    uint32_t* words,
) noexcept nogil:
    # Distances from the first row keep the order, and spend no bits on a common offset.
    cdef float_t origins[LANES]
    cdef float_t spare[LANES]
    cdef const float_t* row
    cdef uint32_t i, value_mask = ~(<uint32_t>0) << bit_length(n - 1)
    cdef Py_ssize_t j
    for j in range(<int>LANES):
        origins[j] = spare[j] = 0
        if j < n_features and isfinite(read(values, step, j)):
            origins[j] = read(values, step, j)
    for i in range(n):
        row = <const float_t*>(<const char*>values + i * stride)
        # A cache line holds 8 or more cells, so this fetches the next features in either layout.
        for j in range(0, <int>LANES, 8):
            prefetch(<const char*>row + (LANES + j + i % 8) * step)
        if step != sizeof(float_t) or n_features < LANES:
            for j in range(n_features):
                spare[j] = read(row, step, j)
            row = spare
        for j in range(<int>LANES):
            words[j] = <uint32_t>ordinal(<float>(row[j] - origins[j])) & value_mask | i
        words += LANES


cdef vectorised merge_exchange(uint32_t* words, Py_ssize_t n) noexcept nogil:
    """Batcher's network for any number of rows: Knuth's Algorithm 5.2.2M."""
    cdef Py_ssize_t i, j, limit, distance, first, top = (1 << bit_length(n - 1)) // 2, bit = top
    cdef uint32_t low, high
    cdef uint32_t* lows
    while bit:
        limit, distance, first = top, bit, 0
        while distance:
            i = first
            while i + distance < n:
                lows = words + i * LANES
                for j in range(<int>LANES):
                    low, high = lows[j], lows[distance * LANES + j]
                    lows[j], lows[distance * LANES + j] = min(low, high), max(low, high)
                i += 1 + bit * ((i + 1) & bit != first)
            distance, limit, first = limit - bit, limit // 2, bit
        bit //= 2


cdef vectorised compare_neighbours(
    const uint32_t* words, Py_ssize_t n, uint32_t* closest
) noexcept nogil:
    """Find each lane's least XOR of two neighbouring words."""
    cdef uint32_t least[LANES]
    cdef Py_ssize_t i, j
    for j in range(<int>LANES):
        least[j] = UINT32_MAX
    for i in range(1, n):
        for j in range(<int>LANES):
            least[j] = min(least[j], words[i * LANES + j] ^ words[(i - 1) * LANES + j])
    for j in range(<int>LANES):
        closest[j] = least[j]


cdef inline void scatter_lane(
    const uint32_t* lane, uint32_t row_mask, Py_ssize_t n, rank_t* ranks, uint32_t* row_of_rank
) noexcept nogil:
    cdef Py_ssize_t rank
    cdef uint32_t row
    for rank in range(n):
        row = lane[rank * LANES] & row_mask
        ranks[row], row_of_rank[rank] = <rank_t>rank, row


cdef bint read_lane(
    Feature* feature, const float_t* values, uint32_t* lane, uint32_t row_mask, Py_ssize_t n,
    uint64_t* keys,
) noexcept nogil:
    """Write one lane's sorted keys. Give up if too many of its values share their leading bits."""
    cdef uint32_t word, previous = lane[0], rank = 0
    cdef uint64_t value, value_before
    cdef Py_ssize_t i = 1, n_swaps = 0, stride = feature.stride
    while i < n:
        word = lane[i * LANES]
        keys[i - 1] = make_key(rank, previous & row_mask)
        if word ^ previous > row_mask:
            rank += 1
        else:
            value = ordinal(read(values, stride, word & row_mask))
            value_before = ordinal(read(values, stride, previous & row_mask))
            if value < value_before:
                n_swaps += 1
                if n_swaps > n:
                    return False
                # Swap the two, and step back to compare the lower one with its new neighbour.
                lane[i * LANES], lane[(i - 1) * LANES] = previous, word
                i = max(i - 1, 1)
                previous, rank = lane[(i - 1) * LANES], rank_of(keys[i - 1])
                continue
            rank += value > value_before
        previous = word
        i += 1
    keys[n - 1], feature.n_ranks = make_key(rank, previous & row_mask), rank + 1
    return True
