"""Sort many short features at once, each in its own lane of a vectorised sorting network.

A word holds the leading bits of a value above the number of its row. That leaves nearly equal
values out of order, which `read_lane` puts right.
"""
from libc.math cimport isfinite

from ..base.keys cimport make_key, rank_of
from ..base.platform cimport bit_length, prefetch, vectorised
from .ranker cimport ordinal, read


cdef void sort_lanes(
    const float_t* values, const Feature* features, Py_ssize_t n_features, Py_ssize_t n,
    uint32_t* words,
) noexcept nogil:
    """Sort adjacent features of one array, which start at `values`, into `n` by LANES words."""
    pack(values, features.stride, features[1].values - features.values, n_features, n, words)
    merge_exchange(words, n)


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
        if step == sizeof(float_t) and n_features == LANES:
            for j in range(0, <int>LANES, 8):
                prefetch(row + LANES + j)  # The next features are read soon, and rows lie apart.
        else:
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


cdef bint read_lane(
    Feature* feature, const float_t* values, uint32_t* lane, Py_ssize_t n, uint64_t* keys
) noexcept nogil:
    """Write one lane's sorted keys. Give up if too many of its values share their leading bits."""
    cdef uint32_t word, previous = lane[0], row_mask = (1 << bit_length(n - 1)) - 1, rank = 0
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
