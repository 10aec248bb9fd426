# One column of the table as the search sees it: the rank of each row's value.
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy

from ..base.platform cimport first_bytes

ctypedef fused rank_t:
    uint8_t
    uint16_t
    uint32_t

ctypedef fused stored_t:
    uint8_t
    uint16_t
    uint32_t
    double

cdef enum Kind:
    FLOAT32, FLOAT64, INTEGER, TIME

cdef struct Feature:
    const char* values  # By row in the caller's array, or by rank if `row_of_rank` is NULL.
    Py_ssize_t stride
    void* ranks  # There is one for each row, of `width` bytes. A sparse feature has none.
    uint32_t* row_of_rank
    const uint32_t* sorted_rows  # All rows in order of rank, or NULL.
    uint32_t n_ranks
    uint32_t close_ranks  # Ranks that are further apart than this are always `separable`.
    uint32_t usual_rank  # Of a sparse or a coarse feature: see sparse.pyx and coarse.pyx.
    uint32_t slot  # Of a dense feature: its place among the dense ones.
    uint32_t bundle  # The number of its bundle, or 0: see bundles.pxd.
    Kind kind
    uint8_t bundle_stride
    uint8_t width
    uint8_t has_missing  # If this is true, rank 0 means missing.
    uint8_t categorical
    uint8_t is_sparse
    uint8_t mostly_lowest  # True if most rows of a sample have rank 0.
    uint8_t coarse  # True if the ranks only number ranges of values: see coarse.pyx.


cdef inline bint is_plain(const Feature* feature) noexcept nogil:
    return not (feature.categorical | feature.is_sparse)


cdef inline uint32_t rank_at(const Feature* feature, Py_ssize_t row) noexcept nogil:
    """Reading four bytes spares a branch on the width. It is safe as ranks never end a block."""
    cdef uint32_t word
    memcpy(&word, <const char*>feature.ranks + row * feature.width, 4)
    return first_bytes(word, feature.width)


cdef inline double value_of(const Feature* feature, uint32_t rank) noexcept nogil:
    cdef Py_ssize_t index = rank if feature.row_of_rank == NULL else feature.row_of_rank[rank]
    cdef const char* address = feature.values + index * feature.stride
    if feature.kind == FLOAT32:
        return (<const float*>address)[0]
    if feature.kind == FLOAT64:
        return (<const double*>address)[0]
    return <double>(<const int64_t*>address)[0]


cdef inline bint separable(const Feature* feature, uint32_t lower, uint32_t upper) noexcept nogil:
    """Whether a split may fall between two ranks. scikit-learn forbids it within 1e-7."""
    cdef float limit
    if upper - lower > feature.close_ranks:
        return True
    if upper == lower:
        return False
    limit = <float>value_of(feature, lower) + <float>1e-7
    return value_of(feature, upper) > limit


cdef inline void* take(
    const stored_t* cells, const uint32_t* rows, Py_ssize_t n, char** free
) noexcept nogil:
    """Copy some rows' cells to `free`, and move `free` past them."""
    cdef stored_t* taken = <stored_t*>free[0]
    cdef Py_ssize_t i
    for i in range(n):
        taken[i] = cells[rows[i]]
    free[0] += (n * sizeof(stored_t) + 7) & ~7
    return taken


cdef inline void take_ranks(
    Feature* feature, const uint32_t* rows, Py_ssize_t n, char** free
) noexcept nogil:
    """Point the feature at a copy of some rows' ranks, made as by `take`."""
    feature.sorted_rows, feature.bundle = NULL, 0
    if feature.width == 1:
        feature.ranks = take(<const uint8_t*>feature.ranks, rows, n, free)
    elif feature.width == 2:
        feature.ranks = take(<const uint16_t*>feature.ranks, rows, n, free)
    else:
        feature.ranks = take(<const uint32_t*>feature.ranks, rows, n, free)
