# The prefilter's way to total the rows on the left of a feature's splits, without a sort.
#
# A row's word is amount << 12 | weight, and its extra word is positive amount << 12 | 1, so that
# one addition serves two totals. Arrays are padded to whole vectors.
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint32_t

from ...base.platform cimport bit_length
from ...ranking.gather cimport LANES, padded

cdef enum:
    WEIGHT_BITS = 12
    WEIGHT_MASK = (1 << WEIGHT_BITS) - 1
    MOST_BITS = 9
    MOST_ENTRIES = (1 << MOST_BITS) + LANES

# Bin 0 holds the lowest rank alone: it is often the commonest, or means missing.
cdef struct Binning:
    uint32_t lowest
    int shift
    uint32_t n


cdef inline Binning total_by_bins(
    int32_t* ranks, const int64_t* both, Py_ssize_t n, int bits, int32_t* words, int32_t* extras
) noexcept nogil:
    """The running totals at the end of each bin. `both` is extra << 32, plus word."""
    cdef int64_t cells[MOST_ENTRIES]
    cdef int32_t lowest = INT32_MAX, highest = 0, start
    cdef int64_t total = <int64_t>1 << 31  # With this, a negative word borrows nothing.
    cdef Py_ssize_t i, n_bins
    cdef int shift
    for i in range(padded(n)):
        lowest, highest = min(lowest, ranks[i]), max(highest, ranks[i])
    shift = bit_length((highest - lowest) >> bits)
    start = lowest + 1 - (1 << shift)
    n_bins = ((<uint32_t>highest - start) >> shift) + 1
    for i in range(padded(n_bins)):
        cells[i] = 0
    for i in range(padded(n)):
        ranks[i] = (<uint32_t>ranks[i] - start) >> shift
    for i in range(n):
        cells[ranks[i]] += both[i]
    for i in range(padded(n_bins)):
        total += cells[i]
        cells[i] = total
    for i in range(padded(n_bins)):
        words[i], extras[i] = <int32_t>(<uint32_t>cells[i] ^ 0x80000000U), cells[i] >> 32
    return Binning(lowest, shift, n_bins)
