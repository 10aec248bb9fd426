"""Turn columns into ranks, each by the cheapest way that suits it."""
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t

from .coarse cimport rank_coarsely
from .column cimport FLOAT32, FLOAT64, INTEGER
from .few_values cimport rank_by_hashing, rank_small_integers
from ..base.memory cimport reserve
from .ranker cimport FEW, make_room, ordinal, read, scatter, sort_rows, value_t

cdef enum:
    MOST_HASHED = 8192
    BLOCK = 128


cdef int rank_neighbours(
    Ranker ranker, Column* columns, Py_ssize_t n_columns, Py_ssize_t n, bint wide, bint coarse
) except -1 nogil:
    """Rank some adjacent columns of one array."""
    if columns.kind == FLOAT32:
        return rank_typed[float](ranker, columns, NULL, n_columns, n, wide, coarse)
    if columns.kind == FLOAT64:
        return rank_typed[double](ranker, columns, NULL, n_columns, n, wide, coarse)
    return rank_typed[int64_t](ranker, columns, NULL, n_columns, n, wide, coarse)


cdef int rank_typed(
    Ranker ranker, Column* columns, value_t* copy, Py_ssize_t n_columns, Py_ssize_t n,
    bint wide, bint coarse,
) except -1 nogil:
    """`copy` comes in NULL: it only selects the type of the values."""
    cdef Py_ssize_t j, length = n | 16  # not a power of two, for the cache's sake
    ranker.stride = columns.stride
    if n_columns > 1 and columns[1].values - columns.values == sizeof(value_t):
        # Row-major: read each cache line once for all of these columns.
        copy = <value_t*>reserve(&ranker.transposed, n_columns * length * sizeof(value_t))
        transpose(<const value_t*>columns.values, columns.stride, n, n_columns, copy, length)
        ranker.stride = sizeof(value_t)
    for j in range(n_columns):
        rank_column(
            ranker, columns + j, <value_t*>columns[j].values if copy == NULL else copy + j * length,
            n, wide, coarse and not columns[j].categorical,
        )
    return 0


cdef void transpose(
    const value_t* values, Py_ssize_t stride, Py_ssize_t n, Py_ssize_t n_columns,
    value_t* copy, Py_ssize_t length,
) noexcept nogil:
    cdef Py_ssize_t i, j, k, end, start = 0
    while start < n:
        end = min(start + BLOCK, n)
        j = 0
        while j + 4 <= n_columns:
            for i in range(start, end):
                for k in range(4):
                    copy[(j + k) * length + i] = read(values + j + k, stride, i)
            j += 4
        for k in range(j, n_columns):
            for i in range(start, end):
                copy[k * length + i] = read(values + k, stride, i)
        start = end


cdef int rank_column(
    Ranker ranker, Column* column, const value_t* values, Py_ssize_t n, bint wide, bint coarse
) except -1 nogil:
    cdef Py_ssize_t most = min(n // 4, 256 if coarse else MOST_HASHED)
    if n <= FEW or not (
        ranker.stride == sizeof(value_t) and rank_small_integers(ranker, column, values, n, wide)
        or n >= 256 and rank_by_hashing(ranker, column, values, n, most, wide)
    ):
        if coarse and rank_coarsely(ranker, column, values, n):
            return 0
        sort_rows(ranker, column, values, NULL, n)
        make_room(ranker, column, n, wide)
        if column.width == 1:
            scatter(ranker.packed, n, <uint8_t*>column.ranks, column.row_of_rank)
        elif column.width == 2:
            scatter(ranker.packed, n, <uint16_t*>column.ranks, column.row_of_rank)
        else:
            scatter(ranker.packed, n, <uint32_t*>column.ranks, column.row_of_rank)
    column.has_missing = (
        column.kind != INTEGER and ordinal(read(values, ranker.stride, column.row_of_rank[0])) == 0
    )
    return 0
