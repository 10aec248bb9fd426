# The output of a prediction: each row's leaf in each tree, or the sum of those leaves' values.
from libc.math cimport fma
from libc.stdint cimport int32_t
from libc.string cimport memset

from ..base.memory cimport Buffer, reserve
from ..base.platform cimport prefetch, vectorised
from .nodes cimport Tree

cdef enum:
    CACHE_LINE = 64  # bytes
    ROWS_AHEAD = 8  # how early a wide value is fetched

cdef struct Output:
    char* data
    Py_ssize_t row_stride
    Py_ssize_t column_stride
    Py_ssize_t n_columns
    Py_ssize_t width  # the numbers in a leaf's value, or 0 to write the leaf's index
    double scale
    bint is_fused  # True to round a product and the sum after it only once
    # If this is not NULL, only each row's likeliest class is kept. `data` then holds the sums of
    # one block of rows, which starts at `first_row`.
    Py_ssize_t* winners
    Py_ssize_t first_row


cdef inline int open_block(
    Output* out, Py_ssize_t start, Py_ssize_t end, Buffer* memory
) except -1 nogil:
    if out.winners != NULL:
        out.data, out.first_row = <char*>reserve(memory, (end - start) * out.row_stride), start
        memset(out.data, 0, (end - start) * out.row_stride)
    return 0


cdef inline void close_block(const Output* out, Py_ssize_t end, double n_trees) noexcept nogil:
    """Pick the first class with the largest mean. Unequal sums may round to the same mean."""
    cdef const double* sums = <const double*>out.data
    cdef Py_ssize_t row, k, winner
    cdef double top
    if out.winners == NULL:
        return
    for row in range(out.first_row, end):
        if out.width == 2:
            winner = sums[1] / n_trees > sums[0] / n_trees
        else:
            winner, top, k = 0, sums[0], 1
            while k < out.width:
                if k + 3 < out.width and max(sums[k], sums[k + 1], sums[k + 2], sums[k + 3]) <= top:
                    k += 4
                    continue
                if sums[k] > top and sums[k] / n_trees > top / n_trees:
                    winner, top = k, sums[k]
                k += 1
        out.winners[row] = winner
        sums += out.width


cdef inline void write_leaves(
    const Output* out, const Tree* tree, Py_ssize_t index, Py_ssize_t start, Py_ssize_t n,
    const int32_t* leaves,
) noexcept nogil:
    cdef Py_ssize_t i, width = out.width, stride = out.row_stride
    cdef Py_ssize_t column = index * width % out.n_columns if width else index
    cdef char* first = out.data + (start - out.first_row) * stride + column * out.column_stride
    if width == 0:
        for i in range(n):
            (<Py_ssize_t*>(first + i * stride))[0] = leaves[i]
    elif width == 1 and out.is_fused:
        for i in range(n):
            total = <double*>(first + i * stride)
            total[0] = fma(out.scale, tree.values[leaves[i]], total[0])
    elif width == 1:
        add_values(first, stride, tree.values, 1, leaves, n, out.scale)
    elif width == 2:
        add_values(first, stride, tree.values, 2, leaves, n, out.scale)
    elif width == 3:
        add_values(first, stride, tree.values, 3, leaves, n, out.scale)
    else:
        add_wide_values(first, stride, tree.values, width, leaves, n, out.scale)


cdef inline void add_values(
    char* sums, Py_ssize_t stride, const double* values, Py_ssize_t width,
    const int32_t* leaves, Py_ssize_t n, double scale,
) noexcept nogil:
    cdef Py_ssize_t i, k
    for i in range(n):
        for k in range(width):
            (<double*>(sums + i * stride))[k] += scale * values[leaves[i] * width + k]


cdef inline vectorised add_wide_values(
    char* sums, Py_ssize_t stride, const double* values, Py_ssize_t width,
    const int32_t* leaves, Py_ssize_t n, double scale,
) noexcept nogil:
    cdef Py_ssize_t i, line
    cdef const char* later
    for i in range(n):
        later = <const char*>(values + leaves[min(i + ROWS_AHEAD, n - 1)] * width)
        for line in range(8 * width // CACHE_LINE + 1):
            prefetch(later + line * CACHE_LINE)
        add_values(sums + i * stride, stride, values, width, leaves + i, 1, scale)
