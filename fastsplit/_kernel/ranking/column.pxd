# One column as the search sees it.
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy

cdef extern from "platform.h":
    uint32_t first_bytes "fastsplit_first_bytes"(uint32_t word, int n) nogil

ctypedef fused stored_t:
    uint8_t
    uint16_t
    uint32_t
    double

cdef enum Kind:
    FLOAT32, FLOAT64, INTEGER, TIME

cdef struct Column:
    const char* values  # the caller's memory
    Py_ssize_t stride
    void* ranks  # by row, `width` bytes each
    uint32_t* row_of_rank
    uint32_t n_ranks
    uint32_t close_ranks  # ranks further apart than this are never grouped by `separable`
    Kind kind
    uint8_t width
    uint8_t has_missing  # if so, rank 0 means missing
    uint8_t categorical
    uint8_t mostly_lowest  # most rows seem to have rank 0
    uint8_t coarse  # ranks only number ranges of values


cdef inline uint32_t rank_at(const Column* column, Py_ssize_t row) noexcept nogil:
    """Reading four bytes spares a branch on the width. Other data always follows the ranks."""
    cdef uint32_t word
    memcpy(&word, <const char*>column.ranks + row * column.width, 4)
    return first_bytes(word, column.width)


cdef inline double value_of(const Column* column, uint32_t rank) noexcept nogil:
    cdef const char* address = column.values + column.row_of_rank[rank] * column.stride
    if column.kind == FLOAT32:
        return (<const float*>address)[0]
    if column.kind == FLOAT64:
        return (<const double*>address)[0]
    return <double>(<const int64_t*>address)[0]


cdef inline bint separable(const Column* column, uint32_t lower, uint32_t upper) noexcept nogil:
    """Whether a cut may pass between two ranks, under scikit-learn's 1e-7 rule if it is on."""
    cdef float reach
    if upper - lower > column.close_ranks:
        return True
    if upper == lower:
        return False
    reach = <float>value_of(column, lower) + <float>1e-7
    return value_of(column, upper) > reach


cdef inline void* take(
    const stored_t* cells, const uint32_t* rows, Py_ssize_t n, char** free
) noexcept nogil:
    cdef stored_t* taken = <stored_t*>free[0]
    cdef Py_ssize_t i
    for i in range(n):
        taken[i] = cells[rows[i]]
    free[0] += (n * sizeof(stored_t) + 7) & ~7
    return taken


cdef inline void take_ranks(
    Column* column, const uint32_t* rows, Py_ssize_t n, char** free
) noexcept nogil:
    """Point the column at a copy of some rows' ranks, made at `free`, which moves past it."""
    if column.width == 1:
        column.ranks = take(<const uint8_t*>column.ranks, rows, n, free)
    elif column.width == 2:
        column.ranks = take(<const uint16_t*>column.ranks, rows, n, free)
    else:
        column.ranks = take(<const uint32_t*>column.ranks, rows, n, free)
