# One call's work in one thread: the trees, the rows, where the answers go, and scratch memory.
from libc.stdint cimport int32_t, int64_t
from libc.stdlib cimport calloc

from ..base.memory cimport Buffer, raise_memory_error
from ..base.threads cimport Threads, count_work
from .nodes cimport FLOAT32, Rows, Tree, read_cell
from .output cimport Output

cdef enum:
    SUMS, ROW, COLUMNS, IN_USE, ENTRIES, COPIES, LEAVES, ORDER, GROUPS, WALKS, N_BUFFERS

# The indices of a CSR matrix. They may be in any order, and are checked as they are read.
cdef struct SparseIndex:
    const int64_t* starts  # NULL if X is dense
    const void* features
    bint is_int32
    Py_ssize_t n_entries
    bint adds_repeats  # Repeated entries add up, as in SciPy, or else raise NotImplementedError.

cdef struct Job:
    const Tree* trees
    Py_ssize_t n_trees
    Py_ssize_t n_nodes  # in all trees
    Rows rows  # If X is sparse, `data` holds its stored values.
    Py_ssize_t n_rows
    SparseIndex sparse
    Output out
    Buffer memory[N_BUFFERS]
    void* threads


cdef inline int count_steps(const Job* job, Py_ssize_t n_steps) except -1 nogil:
    """A step may wait for memory, so it counts as several of the kernel's units of work."""
    return count_work(<Threads>job.threads, 4 * n_steps)


cdef inline void* zeros(Buffer* buffer, size_t n, size_t size) except NULL nogil:
    """Allocate on the first call. With calloc, the system provides only the pages that are used."""
    if buffer.data == NULL:
        buffer.data = calloc(n, size)
        if buffer.data == NULL:
            raise_memory_error()
    return buffer.data


cdef inline int raise_damaged_matrix() except -1 with gil:
    raise ValueError("X is a damaged sparse matrix: its indices or indptr are out of range")


cdef inline int check_starts(const SparseIndex* X, Py_ssize_t n_rows) except -1 nogil:
    cdef Py_ssize_t row
    for row in range(n_rows):
        if not 0 <= X.starts[row] <= X.starts[row + 1] <= X.n_entries:
            raise_damaged_matrix()
    return 0


cdef inline Py_ssize_t feature_at(const Job* job, Py_ssize_t entry) except -1 nogil:
    cdef int64_t feature = (
        (<const int32_t*>job.sparse.features)[entry] if job.sparse.is_int32
        else (<const int64_t*>job.sparse.features)[entry]
    )
    if not 0 <= feature < job.rows.n_features:
        raise_damaged_matrix()
    return feature


cdef inline int add_entry(const Job* job, Py_ssize_t entry, double* cell) except -1 nogil:
    """Add a stored value to its cell, which starts at zero."""
    if cell[0] != 0 and not job.sparse.adds_repeats:
        with gil:
            raise NotImplementedError("X has repeated entries")
    cell[0] += read_cell(job.rows.data + entry * job.rows.feature_stride, job.rows.precision)
    if job.rows.precision == FLOAT32:
        cell[0] = <float>cell[0]
    return 0
