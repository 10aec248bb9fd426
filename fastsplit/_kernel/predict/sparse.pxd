# CSR rows are copied, a few at a time, into a dense block that holds zeros between uses.
#
# Indices are checked here, as they are read. They may be in any order, and duplicates add up.
from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.stdlib cimport calloc

from ..base.memory cimport Buffer, raise_memory_error, reserve
from .nodes cimport Rows

ctypedef fused index_t:
    int32_t
    int64_t

cdef struct SparseRows:
    const int64_t* starts
    const void* indices
    const void* values
    Py_ssize_t n_entries
    bint is_int32
    bint is_float32
    Buffer* written  # the places in the block that `clear_rows` must reset
    Py_ssize_t n_written


cdef inline void* zeros(Buffer* unused, size_t n, size_t size) except NULL nogil:
    """With calloc, unlike memset, the system provides only the pages that are touched."""
    unused.data = calloc(n, size)
    if unused.data == NULL:
        raise_memory_error()
    return unused.data


cdef inline int raise_damaged() except -1 with gil:
    raise ValueError("X is a damaged sparse matrix: its indices or indptr are out of range")


cdef inline int scatter_rows(
    SparseRows* X, Py_ssize_t start, Py_ssize_t end, const Rows* block
) except -1 nogil:
    cdef Py_ssize_t row
    for row in range(start, end):
        if not 0 <= X.starts[row] <= X.starts[row + 1] <= X.n_entries:
            raise_damaged()
    reserve(X.written, (X.starts[end] - X.starts[start]) * sizeof(Py_ssize_t))
    if X.is_int32:
        return scatter(X, <const int32_t*>X.indices, start, end, block)
    return scatter(X, <const int64_t*>X.indices, start, end, block)


cdef inline int scatter(
    SparseRows* X, const index_t* indices, Py_ssize_t row, Py_ssize_t end, const Rows* block
) except -1 nogil:
    cdef Py_ssize_t* kept = <Py_ssize_t*>X.written.data
    cdef const uint32_t* columns = block.columns
    cdef double* cells = <double*>block.data
    cdef Py_ssize_t i, entry, column, n = 0, first = row, n_features = block.n_features
    # The entries of unused features are dropped first, as a branch on that would be mispredicted.
    for entry in range(X.starts[row], X.starts[end]):
        if <size_t>indices[entry] >= <size_t>n_features:
            raise_damaged()
        kept[n] = entry
        n += columns == NULL or columns[indices[entry]] != 0
    for i in range(n):
        entry = kept[i]
        while entry >= X.starts[row + 1]:
            row += 1
        column = indices[entry] if columns == NULL else columns[indices[entry]]
        kept[i] = column * (block.feature_stride // sizeof(double)) + row - first
        if X.is_float32:
            cells[kept[i]] = <float>(cells[kept[i]] + (<const float*>X.values)[entry])
        else:
            cells[kept[i]] += (<const double*>X.values)[entry]
    X.n_written = n
    return 0


cdef inline void clear_rows(const SparseRows* X, const Rows* block) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(X.n_written):
        (<double*>block.data)[(<const Py_ssize_t*>X.written.data)[i]] = 0
