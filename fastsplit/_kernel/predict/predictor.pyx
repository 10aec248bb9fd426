"""Send rows down finished trees: in place for a few rows, through packed copies for many."""
cimport cython
from cpython.buffer cimport PyBUF_RECORDS_RO, PyBuffer_Release, PyObject_GetBuffer
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.stdlib cimport free
from libc.string cimport memset

from ..base.types cimport vector_bytes
from ..base.memory cimport Buffer, address_of, reserve
from .packed cimport LANES, Packed, pack, packed_size, walk_packed
from .scan cimport Strip, scan_top
from .scatter cimport Sparse, clear_rows, scatter_rows, zeros
from .sink cimport Sink, close_block, deliver, open_block
from .stored cimport (
    SET_SIZE, SET_WORDS, Fork, Rows, Stored, fork_at, goes_right, is_sound, larger_child,
    missing_go_right,
)

import numpy as np

cdef enum:
    TREES, PLACES, STRIPS, SUMS, SLOTS, BLOCK, WRITTEN, N_BUFFERS

cdef tuple INDEX_TYPES = (np.dtype(np.int32), np.dtype(np.int64))
cdef tuple VALUE_TYPES = (np.dtype(np.float32), np.dtype(np.float64))


@cython.final
@cython.auto_pickle(False)
cdef class Predictor:
    """`trees` holds (node records, node values, exceptions) for each tree.

    Exceptions are None for scikit-learn's records, which hold their own sets of categories.
    `n_categories` is by column: codes are 0 to n - 1, and others count as missing. -1 is numeric.
    X is a matrix, or CSR rows as (indptr, indices, data, number of columns).
    """

    cdef list arrays
    cdef Buffer stored
    cdef const int64_t[::1] n_categories
    cdef Py_ssize_t n_nodes
    cdef readonly Py_ssize_t n_trees, width

    def __cinit__(self, list trees, n_categories=None):
        cdef Stored* tree = <Stored*>reserve(&self.stored, len(trees) * sizeof(Stored))
        memset(tree, 0, len(trees) * sizeof(Stored))
        self.arrays = trees[:]
        self.n_categories = n_categories
        self.n_trees = len(trees)
        self.width = trees[0][1][0].size
        for nodes, values, exceptions in trees:
            if len(nodes) == 0 or values.size != len(nodes) * self.width or values.dtype != float:
                raise ValueError("the trees' values differ in shape")
            tree.nodes, tree.values = <char*>address_of(nodes), <double*>address_of(values)
            tree.n_nodes, tree.stride = len(nodes), nodes.itemsize
            tree.missing_offset = nodes.dtype.fields["missing_go_to_left"][1]
            tree.size_offset = nodes.dtype.fields["n_node_samples"][1]
            if n_categories is not None and exceptions is None:
                tree.left_sets = tree.nodes + <Py_ssize_t>nodes.dtype.fields["left_cat_bitset"][1]
                tree.set_stride = tree.stride
            elif n_categories is not None:
                self.arrays.append(make_left_sets(tree, exceptions))
            if "split_kind" in nodes.dtype.fields:
                check_kinds(tree, nodes.dtype.fields["split_kind"][1], self.n_categories)
            self.n_nodes += tree.n_nodes
            tree += 1

    def __dealloc__(self):
        free(self.stored.data)

    def apply(self, X, Py_ssize_t[:, :] out not None):
        """Write the leaf of each row in each tree."""
        if out.shape[0] != count_rows(X) or out.shape[1] != self.n_trees:
            raise ValueError("out has the wrong shape")
        if out.shape[0]:
            visit(
                self, X, Sink(<char*>&out[0, 0], out.strides[0], out.strides[1], 0, 0, 0, NULL, 0)
            )

    def add_values(self, X, double[:, ::1] out not None, double scale=1):
        """Add `scale` times each row's leaf values, tree by tree.

        Where `out` is wider than a value, trees take turns at its columns, as in boosting.
        """
        if out.shape[0] != count_rows(X) or out.shape[1] % self.width or out.shape[1] == 0:
            raise ValueError("out has the wrong shape")
        cdef Py_ssize_t n_columns = out.shape[1], step = out.strides[0]
        if out.shape[0]:
            visit(self, X, Sink(<char*>&out[0, 0], step, 8, n_columns, self.width, scale, NULL, 0))

    def vote(self, X, Py_ssize_t[::1] out not None):
        """Write the place of the largest entry in each row's mean leaf value."""
        if out.shape[0] != count_rows(X) or self.width == 0:
            raise ValueError("out has the wrong shape")
        if out.shape[0]:
            visit(self, X, Sink(NULL, 8 * self.width, 8, self.width, self.width, 1, &out[0], 0))


cdef check_kinds(const Stored* tree, Py_ssize_t offset, const int64_t[::1] n_categories):
    """We tell a cut's kind by its column, and scikit-learn by a byte: 0 numeric, 1 a set."""
    cdef Py_ssize_t node, n_columns = 0 if n_categories is None else n_categories.shape[0]
    cdef const Fork* fork
    cdef char kind
    for node in range(tree.n_nodes):
        fork, kind = fork_at(tree, node), tree.nodes[node * tree.stride + offset]
        if fork.children[0] != -1 and kind != (
            0 <= fork.feature < n_columns and n_categories[fork.feature] >= 0
        ):
            raise ValueError(
                "the model holds a tree with random subsets of categories, or trees that differ in"
                " which columns are categorical: predict with scikit-learn's own class"
            )


cdef make_left_sets(Stored* tree, exceptions):
    """Return the arrays that the tree then points into."""
    sets = np.empty((tree.n_nodes, SET_WORDS), np.uint32)
    is_low = (exceptions & 0xFFFFFFFF) < SET_SIZE
    high = exceptions[~is_low]
    cdef uint32_t[:, ::1] words = sets
    cdef const int64_t[::1] low = exceptions[is_low]
    cdef Py_ssize_t i
    for i in range(tree.n_nodes):
        memset(&words[i, 0], missing_go_right(tree, i) - 1, 4 * SET_WORDS)
    for i in range(low.shape[0]):
        words[low[i] >> 32, (low[i] & 0xFF) >> 5] ^= <uint32_t>1 << (low[i] & 31)
    tree.left_sets, tree.set_stride = <char*>address_of(sets), 4 * SET_WORDS
    tree.exceptions, tree.n_exceptions = <int64_t*>address_of(high), len(high)
    return sets, high


cdef Py_ssize_t count_rows(X) except? -1:
    return len(X[0]) - 1 if type(X) is tuple else len(X)


cdef Sparse read_sparse(const int64_t[::1] starts, indices, values, Buffer* written) except *:
    if indices.dtype not in INDEX_TYPES or values.dtype not in VALUE_TYPES:
        raise TypeError("X must have int32 or int64 indices, and float32 or float64 values")
    return Sparse(
        &starts[0], address_of(indices), address_of(values), min(indices.size, values.size),
        indices.itemsize == 4, values.itemsize == 4, written, 0,
    )


cdef int visit(Predictor predictor, X, Sink out) except -1:
    cdef Py_buffer view
    cdef Rows rows
    cdef Sparse entries
    cdef Sparse* sparse = NULL
    cdef Buffer memory[N_BUFFERS]
    cdef bint intact, is_float32 = False
    cdef Py_ssize_t i, n_rows = count_rows(X)
    memset(memory, 0, sizeof(memory))
    memset(&view, 0, sizeof(view))
    try:
        if type(X) is tuple:
            entries, sparse = read_sparse(X[0], X[1], X[2], memory + WRITTEN), &entries
            rows = Rows(NULL, 8, 8, X[3], NULL, NULL, 0)
        else:
            PyObject_GetBuffer(X, &view, PyBUF_RECORDS_RO)
            if view.ndim != 2 or view.format[0] not in b"fd":
                raise TypeError("X must be an aligned float32 or float64 matrix")
            is_float32 = view.itemsize == 4
            rows = Rows(
                <char*>view.buf, view.strides[0], view.strides[1], view.shape[1], NULL, NULL, 0
            )
        if not 0 < rows.n_columns < 1 << 30:
            raise ValueError("X must have at least one column, and fewer than 2**30")
        if predictor.n_categories is not None:
            if predictor.n_categories.shape[0] != rows.n_columns:
                raise ValueError("X has the wrong number of columns")
            rows.n_categories = &predictor.n_categories[0]
        with nogil:
            if packing_pays(predictor, &rows, n_rows, sparse != NULL):
                intact = visit_packed(predictor, rows, sparse, is_float32, n_rows, &out, memory)
            else:
                open_block(&out, 0, n_rows, memory + SUMS)
                if sparse == NULL:
                    intact = visit_in_place(predictor, rows, is_float32, 0, n_rows, &out)
                else:
                    intact = visit_one_by_one(predictor, rows, sparse, n_rows, &out, memory)
                close_block(&out, n_rows, predictor.n_trees)
    finally:
        PyBuffer_Release(&view)
        for i in range(<int>N_BUFFERS):
            free(memory[i].data)
    if not intact:
        raise ValueError("the tree is damaged: a node has an invalid child or feature")
    return 0


cdef bint packing_pays(
    Predictor predictor, const Rows* rows, Py_ssize_t n_rows, bint is_sparse
) noexcept nogil:
    cdef const Stored* tree = <const Stored*>predictor.stored.data
    cdef Py_ssize_t node = 0, depth = 0
    if n_rows * predictor.n_trees >= 64 * predictor.n_trees + predictor.n_nodes // 4:
        return True
    # Trees of sparse data are long chains, so that even a few rows take many steps.
    while is_sparse and n_rows >= 8 and is_sound(tree, node, rows):
        node, depth = larger_child(tree, node), depth + 1
    return n_rows * predictor.n_trees * depth > 3 * predictor.n_nodes


cdef int check_interrupt() except -1 with gil:
    return PyErr_CheckSignals()


cdef int visit_packed(
    Predictor predictor, Rows rows, Sparse* sparse, bint is_float32, Py_ssize_t n_rows, Sink* out,
    Buffer* memory,
) except -1 nogil:
    cdef const Stored* stored = <const Stored*>predictor.stored.data
    cdef const char* data = rows.data
    cdef uint32_t at[LANES]
    cdef int32_t leaves[LANES]
    cdef Py_ssize_t t, n, row, start = 0, end, work = 0, size = predictor.n_trees * sizeof(Packed)
    for t in range(predictor.n_trees):
        size += packed_size(stored + t, &rows)
    cdef Packed* trees = <Packed*>reserve(memory + TREES, size)
    cdef char* free_memory = <char*>(trees + predictor.n_trees)
    # Keep in the cache whichever is smaller: all trees, or else one tree for many rows.
    cdef Py_ssize_t block = max(1 << 13, predictor.n_nodes // predictor.n_trees)
    if size < max(1 << 19, predictor.n_trees << 15):
        block = max(16, min(<Py_ssize_t>LANES, (1 << 15) // (out.width + 1)))  # and their sums
    # A scan pays only with wide vectors, and if several cuts read each column that it copies.
    cdef bint may_scan = vector_bytes() > 16 and (
        sparse != NULL or rows.n_columns <= 32
        or block <= LANES and rows.n_columns <= min(2 * predictor.n_trees, 256)
    )
    cdef Py_ssize_t n_strips = rows.n_columns if may_scan and sparse == NULL else 0
    cdef Strip* strips = <Strip*>reserve(memory + STRIPS, n_strips * sizeof(Strip))
    for t in range(n_strips):
        strips[t].first_row = -1
    if sparse != NULL:
        rows.slots = <uint32_t*>zeros(memory + SLOTS, rows.n_columns, sizeof(uint32_t))
    for t in range(predictor.n_trees):
        if not pack(stored + t, &rows, may_scan, free_memory, memory + PLACES, trees + t):
            return 0
        free_memory += packed_size(stored + t, &rows)
    if sparse != NULL:
        # Only the columns that the trees use, each in one piece: most rows take the same path.
        block = min(block, n_rows, max(16, (1 << 20) // (rows.n_slots + 1)))
        rows.column_stride = 8 * (block | 8)  # not a power of two, which would crowd the cache
        data = <char*>zeros(memory + BLOCK, rows.n_slots + 1, rows.column_stride)
    cdef Rows whole = rows
    whole.data = data
    while start < n_rows:
        end = min(start + block, n_rows)
        open_block(out, start, end, memory + SUMS)
        if sparse != NULL:
            scatter_rows(sparse, start, end, &whole)
        for t in range(predictor.n_trees):
            row = start
            while row < end:
                n = min(LANES, end - row)
                rows.data = data + (row if sparse == NULL else row - start) * rows.row_stride
                if trees[t].n_scanned:
                    scan_top(trees + t, &rows, is_float32, row, n, strips, at)
                walk_packed(trees + t, &rows, is_float32, n, at, leaves)
                deliver(out, stored + t, t, row, n, leaves)
                row += n
            work += (end - start) * (1 + trees[t].depth + trees[t].n_scanned // 8)
            if work > 1 << 25:
                work = 0
                check_interrupt()
        if sparse != NULL:
            clear_rows(sparse, &whole)
        close_block(out, end, predictor.n_trees)
        start = end
    return 1


cdef int visit_one_by_one(
    Predictor predictor, Rows rows, Sparse* sparse, Py_ssize_t n_rows, const Sink* out, Buffer* memory
) except -1 nogil:
    """For too few sparse rows to pay for finding the columns that the trees use."""
    cdef Py_ssize_t row
    rows.data = <char*>zeros(memory + BLOCK, rows.n_columns, sizeof(double))
    for row in range(n_rows):
        scatter_rows(sparse, row, row + 1, &rows)
        if not visit_in_place(predictor, rows, False, row, 1, out):
            return 0
        clear_rows(sparse, &rows)
    return 1


cdef int visit_in_place(
    Predictor predictor, Rows rows, bint is_float32, Py_ssize_t first_row, Py_ssize_t n_rows,
    const Sink* out,
) except -1 nogil:
    """Lanes are rows times trees, so that even one row has many walks in flight."""
    cdef const Stored* stored = <const Stored*>predictor.stored.data
    cdef const Stored* trees[LANES]
    cdef const char* row_data[LANES]
    cdef int32_t leaves[LANES]
    cdef Py_ssize_t i, t, n, n_together, start, first = 0
    while first < predictor.n_trees:
        n_together = min(predictor.n_trees - first, max(LANES // n_rows, 1))
        start = 0
        while start < n_rows:
            n = min(LANES, n_rows - start)
            for t in range(n_together):
                for i in range(n):
                    trees[t * n + i] = stored + first + t
                    row_data[t * n + i] = rows.data + (start + i) * rows.row_stride
            if not walk_in_place(trees, row_data, n * n_together, &rows, is_float32, leaves):
                return 0
            for t in range(n_together):
                deliver(out, stored + first + t, first + t, first_row + start, n, leaves + t * n)
            start += n
        first += n_together
    return 1


cdef bint walk_in_place(
    const Stored** trees, const char** row_data, Py_ssize_t n, const Rows* rows, bint is_float32,
    int32_t* at,
) noexcept nogil:
    cdef int32_t active[LANES]
    cdef Py_ssize_t i, lane, node, n_left
    cdef const Fork* fork
    cdef const char* cell
    cdef double value
    for i in range(n):
        at[i], active[i] = 0, i
    while n:
        n_left = 0
        for i in range(n):
            lane = active[i]
            active[n_left] = lane
            n_left += fork_at(trees[lane], at[lane]).children[0] != -1
        n = n_left
        for i in range(n):
            lane = active[i]
            node = at[lane]
            if not is_sound(trees[lane], node, rows):
                return False
            fork = fork_at(trees[lane], node)
            cell = row_data[lane] + fork.feature * rows.column_stride
            value = (<const float*>cell)[0] if is_float32 else (<const double*>cell)[0]
            at[lane] = fork.children[goes_right(trees[lane], node, value, rows)]
    return True
