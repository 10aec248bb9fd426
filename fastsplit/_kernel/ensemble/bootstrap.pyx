"""What `np.random.RandomState(seed)` draws for a tree: its bootstrap rows and its own seed.

Making a `RandomState` takes longer than growing a small tree, and holds the GIL. NumPy has frozen
its stream, which is that of the Mersenne Twister MT19937 (Matsumoto and Nishimura, 1998).
"""
from libc.stdint cimport INT32_MAX, int32_t, uint32_t

from ..base.platform cimport bit_length

import numpy as np

cdef enum:
    N_WORDS = 624
    LAG = 397

cdef struct Twister:
    uint32_t[N_WORDS] state
    uint32_t[N_WORDS] words  # the latest block of output
    int n_used


cdef void start(Twister* twister, uint32_t seed) noexcept nogil:
    cdef int i
    for i in range(N_WORDS):
        twister.state[i] = seed
        seed = 1812433253U * (seed ^ (seed >> 30)) + <uint32_t>i + 1
    twister.n_used = N_WORDS


cdef inline uint32_t twist(uint32_t word, uint32_t following, uint32_t lagged) noexcept nogil:
    word = (word & 0x80000000U) | (following & 0x7fffffffU)
    return lagged ^ (word >> 1) ^ ((word & 1U) * 0x9908b0dfU)


cdef void refill(Twister* twister) noexcept nogil:
    cdef uint32_t* state = twister.state
    cdef uint32_t word
    cdef int i
    for i in range(N_WORDS - LAG):
        state[i] = twist(state[i], state[i + 1], state[i + LAG])
    for i in range(N_WORDS - LAG, N_WORDS - 1):
        state[i] = twist(state[i], state[i + 1], state[i + LAG - N_WORDS])
    state[N_WORDS - 1] = twist(state[N_WORDS - 1], state[0], state[LAG - 1])
    for i in range(N_WORDS):
        word = state[i] ^ (state[i] >> 11)
        word ^= (word << 7) & 0x9d2c5680U
        word ^= (word << 15) & 0xefc60000U
        twister.words[i] = word ^ (word >> 18)
    twister.n_used = 0


cdef inline uint32_t next_word(Twister* twister) noexcept nogil:
    if twister.n_used == N_WORDS:
        refill(twister)
    twister.n_used += 1
    return twister.words[twister.n_used - 1]


def draw_tree_seed(uint32_t seed):
    """`RandomState(seed).randint(2**31 - 1)`."""
    cdef Twister twister
    cdef uint32_t drawn = INT32_MAX
    start(&twister, seed)
    while drawn == INT32_MAX:
        drawn = next_word(&twister) & INT32_MAX
    return drawn


def count_uniform_draws(uint32_t seed, int32_t n_rows, Py_ssize_t n_draws):
    """How often `RandomState(seed).randint(n_rows, size=n_draws)` gives each row, as floats."""
    if n_rows < 1:
        raise ValueError("there are no rows to draw")
    counts = np.zeros(n_rows)
    cdef double[::1] count = counts
    cdef uint32_t[::1] rows = np.empty(n_draws, np.uint32)
    cdef uint32_t mask = (<uint32_t>1 << bit_length(n_rows - 1)) - 1
    cdef Py_ssize_t i = 0
    cdef Twister twister
    with nogil:
        start(&twister, seed)
        # NumPy masks each word, and skips it if it is still too large. A branch would mispredict.
        while i < n_draws:
            rows[i] = next_word(&twister) & mask
            i += rows[i] < <uint32_t>n_rows
        for i in range(n_draws):
            count[rows[i]] += 1
    return counts


def draw_points(uint32_t seed, Py_ssize_t n_draws):
    """`RandomState(seed).random_sample(n_draws)`: 27 bits of one word and 26 of the next."""
    points = np.empty(n_draws)
    cdef double[::1] point = points
    cdef double high
    cdef Py_ssize_t i
    cdef Twister twister
    with nogil:
        start(&twister, seed)
        for i in range(n_draws):
            high = next_word(&twister) >> 5
            point[i] = (high * 2.0**26 + (next_word(&twister) >> 6)) / 2.0**53
    return points


def count_points(const double[::1] points, const double[::1] ends):
    """How many points lie below each end and not below the one before. Both must ascend."""
    counts = np.zeros(ends.shape[0])
    cdef double[::1] count = counts
    cdef Py_ssize_t i = 0, row = 0, first = 0, is_below
    with nogil:
        # A merge without branches: each step moves on to the next point or to the next row.
        while i < points.shape[0] and row < ends.shape[0]:
            is_below = points[i] < ends[row]
            i += is_below
            count[row] = i - first
            row += 1 - is_below
            first += (i - first) & (is_below - 1)
    return counts
