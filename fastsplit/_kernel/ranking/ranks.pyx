"""Turn features into ranks, each by the cheapest way that suits it."""
from libc.math cimport floor
from libc.stdint cimport int64_t

from ..base.memory cimport reserve
from ..base.platform cimport prefetch
from .coarse cimport rank_coarsely
from .feature cimport FLOAT32, FLOAT64, INTEGER
from .few_values cimport rank_around_mode, rank_by_hashing, rank_small_integers
from .network cimport MOST_NETWORK_ROWS, float_t, rank_in_lanes
from .ranker cimport FEW, ordinal, read, sort_rows, value_t, write_ranks

cdef enum:
    MOST_HASHED = 8192
    MANY_ROWS = 2048
    BLOCK = 128
    LEAST_LANES = 8


cdef int rank_neighbours(
    Ranker ranker, Feature* features, Py_ssize_t n_features, Py_ssize_t n, bint wide, bint coarse
) except -1 nogil:
    """Rank some adjacent features of one array."""
    if features.kind == FLOAT32:
        return rank_typed[float](ranker, features, NULL, n_features, n, wide, coarse)
    if features.kind == FLOAT64:
        return rank_typed[double](ranker, features, NULL, n_features, n, wide, coarse)
    return rank_typed[int64_t](ranker, features, NULL, n_features, n, wide, coarse)


cdef int rank_typed(
    Ranker ranker, Feature* features, value_t* copy, Py_ssize_t n_features, Py_ssize_t n,
    bint wide, bint coarse,
) except -1 nogil:
    """`copy` comes in NULL: it only selects the type of the values."""
    cdef Py_ssize_t j, length = n | 16  # A power of two would crowd the cache.
    cdef const value_t* values
    ranker.stride = features.stride
    if value_t is not int64_t:
        values = <const value_t*>features.values
        if n <= MOST_NETWORK_ROWS and not (coarse or wide) and has_fractions(
            features, values, n_features
        ):
            rank_in_lanes(ranker, features, values, n_features, n)
            for j in range(n_features):
                note_missing(features + j, <const value_t*>features[j].values, ranker.stride)
            return 0
    if n_features > 1 and features[1].values - features.values == sizeof(value_t):
        # The array is row-major, so read each cache line once for all of these features.
        copy = <value_t*>reserve(&ranker.transposed, n_features * length * sizeof(value_t))
        transpose(<const value_t*>features.values, features.stride, n, n_features, copy, length)
        ranker.stride = sizeof(value_t)
    for j in range(n_features):
        values = <const value_t*>features[j].values if copy == NULL else copy + j * length
        rank_feature(ranker, features + j, values, n, wide, coarse and not features[j].categorical)
    return 0


cdef bint has_fractions(
    const Feature* features, const float_t* values, Py_ssize_t n_features
) noexcept nogil:
    """Whether the first row shows enough features that `rank_small_integers` would refuse."""
    cdef Py_ssize_t j, n_fractions = 0
    cdef float_t value
    for j in range(n_features):
        value = read(values, features[j].values - features.values, 1)
        n_fractions += value > floor(value)
    return n_fractions >= LEAST_LANES


cdef void transpose(
    const value_t* values, Py_ssize_t stride, Py_ssize_t n, Py_ssize_t n_features,
    value_t* copy, Py_ssize_t length,
) noexcept nogil:
    cdef Py_ssize_t i, j, k, end, start = 0
    cdef Py_ssize_t ahead = n_features if n <= MOST_NETWORK_ROWS else 0  # Else the cache is full.
    while start < n:
        end = min(start + BLOCK, n)
        j = 0
        while j + 4 <= n_features:
            for i in range(start, end):
                prefetch(<const char*>(values + j + ahead) + i * stride)
                for k in range(4):
                    copy[(j + k) * length + i] = read(values + j + k, stride, i)
            j += 4
        for k in range(j, n_features):
            for i in range(start, end):
                copy[k * length + i] = read(values + k, stride, i)
        start = end


cdef int rank_feature(
    Ranker ranker, Feature* feature, const value_t* values, Py_ssize_t n, bint wide, bint coarse
) except -1 nogil:
    cdef Py_ssize_t most = min(n // 4, 1024 if coarse else MOST_HASHED)
    if n <= FEW or not (
        ranker.stride == sizeof(value_t) and rank_small_integers(ranker, feature, values, n, wide)
        or n >= 256 and rank_by_hashing(ranker, feature, values, n, most, wide)
    ):
        if coarse and rank_coarsely(ranker, feature, values, n):
            return 0
        if n < MANY_ROWS or not rank_around_mode(ranker, feature, values, n, wide):
            sort_rows(ranker, feature, values, NULL, n)
            write_ranks(ranker, feature, n, wide, ranker.packed, n, 0)
    note_missing(feature, values, ranker.stride)
    return 0


cdef void note_missing(Feature* feature, const value_t* values, Py_ssize_t stride) noexcept nogil:
    cdef value_t lowest = read(values, stride, feature.row_of_rank[0])
    feature.has_missing = feature.kind != INTEGER and ordinal(lowest) == 0
