"""Sort a node's keys by rank, without the GIL and without branching on the data."""
from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from .keys cimport rank_of
from .platform cimport bit_length, vectorised

cdef enum:
    LANES = 32
    SMALL_BITS = 7
    SMALL = 1 << SMALL_BITS
    MOST_DIGIT_BITS = 11


cdef void sort_keys(uint64_t* keys, uint64_t* spare, Py_ssize_t n) noexcept nogil:
    """Sort keys whose positions ascend. `spare` is workspace of the same size."""
    cdef uint32_t low = ~(<uint32_t>0), high = 0
    cdef Py_ssize_t i
    if n <= 4:
        sort_four(keys, n)
        return
    for i in range(n):
        low = min(low, rank_of(keys[i]))
        high = max(high, rank_of(keys[i]))
    if high <= low:
        return
    if n <= SMALL and high - low < 1 << (31 - SMALL_BITS):
        sort_by_counting_smaller(keys, spare, n, low)
    else:
        sort_by_digits(keys, spare, n, low, bit_length(high - low))


cdef inline void order(uint64_t* keys, int first, int second) noexcept nogil:
    keys[first], keys[second] = min(keys[first], keys[second]), max(keys[first], keys[second])


cdef inline void sort_four(uint64_t* keys, Py_ssize_t n) noexcept nogil:
    if n >= 2:
        order(keys, 0, 1)
    if n == 3:
        order(keys, 1, 2)
        order(keys, 0, 1)
    elif n == 4:
        order(keys, 2, 3)
        order(keys, 0, 2)
        order(keys, 1, 3)
        order(keys, 1, 2)


cdef vectorised sort_by_counting_smaller(
    uint64_t* keys, uint64_t* spare, Py_ssize_t n, uint32_t low
) noexcept nogil:
    """A key's place is the number of smaller keys. That is quadratic, but it runs in vectors."""
    cdef int32_t short_keys[SMALL + LANES]
    cdef int32_t place[LANES]
    cdef Py_ssize_t i, j, first = 0
    for i in range(LANES):
        short_keys[n + i] = 0
    for i in range(n):
        spare[i] = keys[i]
        short_keys[i] = (rank_of(keys[i]) - low) << SMALL_BITS | i
    while first < n:
        for j in range(LANES):
            place[j] = 0
        for i in range(n):
            for j in range(LANES):
                place[j] += short_keys[i] < short_keys[first + j]
        for j in range(min(LANES, n - first)):
            keys[place[j]] = spare[first + j]
        first += LANES


cdef void sort_by_digits(
    uint64_t* keys, uint64_t* spare, Py_ssize_t n, uint32_t low, int bits
) noexcept nogil:
    """A radix sort, from the least significant digit up."""
    cdef uint32_t starts[1 << MOST_DIGIT_BITS]
    cdef int widest = min(MOST_DIGIT_BITS, bit_length(n) + 1)
    cdef int n_passes = (bits + widest - 1) // widest
    cdef int digit_bits = (bits + n_passes - 1) // n_passes, shift = 0
    cdef uint32_t mask = (1 << digit_bits) - 1, total, count, digit
    cdef uint64_t* source = keys
    cdef uint64_t* target = spare
    cdef Py_ssize_t i
    while shift < bits:
        memset(starts, 0, (mask + 1) * sizeof(uint32_t))
        for i in range(n):
            starts[(rank_of(source[i]) - low) >> shift & mask] += 1
        total = 0
        for i in range(mask + 1):
            count = starts[i]
            starts[i] = total
            total += count
        for i in range(n):
            digit = (rank_of(source[i]) - low) >> shift & mask
            target[starts[digit]] = source[i]
            starts[digit] += 1
        source, target = target, source
        shift += digit_bits
    if source != keys:
        memcpy(keys, source, n * sizeof(uint64_t))
