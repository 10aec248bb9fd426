"""Predict with finished trees: a few rows walk the trees in place, and many walk packed copies."""
cimport cython
from cpython.buffer cimport PyBUF_RECORDS_RO, PyBuffer_Release, PyObject_GetBuffer
from cpython.exc cimport PyErr_CheckSignals
from cpython.object cimport PyObject, PyObject_TypeCheck, PyTypeObject
from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.stdlib cimport free
from libc.string cimport memset

from ..base.platform cimport vector_bytes
from ..base.memory cimport Buffer, address_of, reserve
from .packed cimport BATCH, PackedTree, pack, packed_size, walk_packed
from .scan cimport Column, scan_top
from .sparse cimport SparseRows, clear_rows, scatter_rows, zeros
from .output cimport Output, close_block, write_leaves, open_block
from .nodes cimport (
    LEAF, SET_SIZE, SET_WORDS, Node, Rows, Tree, node_at, goes_right, is_valid_split, larger_child,
    missing_go_right,
)

import numpy as np

cdef enum:
    TREES, PLACES, COPIES, SUMS, COLUMNS, BLOCK, WRITTEN, N_BUFFERS

cdef enum:
    MOST_FEATURES = 1 << 30  # a packed node has 30 bits for its feature
    CACHE_BYTES = 1 << 19  # packed trees of this size in all, or of the next each, count as small
    SMALL_TREE_BYTES = 1 << 15
    LARGE_BLOCK = 1 << 13  # rows
    SMALL_BLOCK = 16
    MOST_SUMS = 1 << 15  # in a block of rows
    MOST_CELLS = 1 << 20  # in a dense copy of sparse rows
    WORK_BETWEEN_CHECKS = 1 << 25  # nodes down a tree between checks for Ctrl-C

# The last fields of scikit-learn's `Tree` object, as its _tree.pxd declares them.
cdef struct TreeFields:
    Py_ssize_t node_count
    Py_ssize_t capacity
    const char* nodes
    const double* value
    Py_ssize_t value_stride

cdef tuple INDEX_TYPES = (np.dtype(np.int32), np.dtype(np.int64))
cdef tuple VALUE_TYPES = (np.dtype(np.float32), np.dtype(np.float64))


@cython.final
@cython.auto_pickle(False)
cdef class Predictor:
    """Reads trees from their owners' memory. Make one with `of_arrays` or `of_sklearn_trees`.

    `n_categories` has an entry for each feature, which is -1 if it is numeric. Codes run from 0 to
    n - 1, and other values count as missing. X is a matrix, or CSR rows as a tuple of indptr,
    indices, data and the number of features.
    """

    cdef object owners  # of the memory that `trees` points into
    cdef Buffer trees
    cdef const int64_t[::1] n_categories
    cdef Py_ssize_t n_nodes
    cdef readonly Py_ssize_t n_trees, width

    @staticmethod
    def of_arrays(nodes, values, exceptions, n_categories):
        if len(nodes) == 0 or len(values) != len(nodes) or values.dtype != float:
            raise ValueError("the tree's nodes and values differ in shape")
        cdef Predictor self = Predictor()
        cdef Tree* tree = <Tree*>reserve(&self.trees, sizeof(Tree))
        tree[0] = layout_of(nodes.dtype)
        tree.nodes, tree.values = <char*>address_of(nodes), <double*>address_of(values)
        tree.n_nodes = self.n_nodes = len(nodes)
        self.n_trees, self.width, self.n_categories = 1, values[0].size, n_categories
        self.owners = nodes, values, n_categories is None or make_left_sets(tree, exceptions)
        return self

    @staticmethod
    def of_sklearn_trees(list trees, type tree_class, node_dtype, n_categories):
        """Asking each tree for its arrays would take longer than predicting a row, so this reads
        the objects' fields. The first tree's arrays confirm where those fields lie.
        """
        cdef Predictor self = Predictor()
        cdef Tree* tree = <Tree*>reserve(&self.trees, len(trees) * sizeof(Tree))
        cdef Tree layout = layout_of(node_dtype)
        cdef Py_ssize_t offset = tree_class.__basicsize__ - sizeof(TreeFields)
        cdef const TreeFields* fields
        self.owners, self.n_categories = trees[:], n_categories
        for owner in trees:
            if not PyObject_TypeCheck(owner, <PyTypeObject*>tree_class):
                raise TypeError(f"tree_ must be a scikit-learn Tree, not {type(owner)}")
            fields = <TreeFields*>(<char*><PyObject*>owner + offset)
            if not 0 < fields.node_count <= fields.capacity:
                raise ValueError("the tree is damaged: it counts more nodes than it holds, or none")
            if self.n_trees and fields.value_stride != self.width:
                raise ValueError("the trees' values differ in shape")
            layout.nodes, layout.values = fields.nodes, fields.value
            layout.n_nodes, layout.left_sets = fields.node_count, fields.nodes + sizeof(Node)
            tree[self.n_trees], self.width = layout, fields.value_stride
            self.n_trees += 1
            self.n_nodes += layout.n_nodes
        if not trees:
            raise ValueError("the model has no trees")
        state = tree_class.__getstate__(trees[0])
        if tree.nodes != address_of(state["nodes"]) or tree.values != address_of(state["values"]):
            raise RuntimeError("this scikit-learn's Tree is not laid out as fastsplit expects")
        return self

    def __dealloc__(self):
        free(self.trees.data)

    def apply(self, X, Py_ssize_t[:, :] out not None):
        """Write the leaf of each row in each tree."""
        if out.shape[0] != count_rows(X) or out.shape[1] != self.n_trees:
            raise ValueError("out has the wrong shape")
        if out.shape[0]:
            predict(
                self, X, Output(<char*>&out[0, 0], out.strides[0], out.strides[1], 0, 0, 0, NULL, 0)
            )

    def add_values(self, X, double[:, ::1] out not None, double scale=1):
        """Add `scale` times each row's leaf values, tree by tree.

        Where `out` is wider than a value, trees take turns at its columns, as in boosting.
        """
        if out.shape[0] != count_rows(X) or not self.width or out.shape[1] % self.width:
            raise ValueError("out has the wrong shape")
        cdef Py_ssize_t n_columns = out.shape[1], step = out.strides[0]
        if out.shape[0] and n_columns:
            predict(
                self, X, Output(<char*>&out[0, 0], step, 8, n_columns, self.width, scale, NULL, 0)
            )

    def vote(self, X, Py_ssize_t[::1] out not None):
        """Write the place of the largest entry in each row's mean leaf value."""
        if out.shape[0] != count_rows(X) or self.width == 0:
            raise ValueError("out has the wrong shape")
        if out.shape[0]:
            predict(self, X, Output(NULL, 8 * self.width, 8, self.width, self.width, 1, &out[0], 0))


cdef Tree layout_of(record) except *:
    cdef Tree tree
    memset(&tree, 0, sizeof(Tree))
    fields = record.fields
    tree.stride = tree.set_stride = record.itemsize
    tree.missing_offset = fields["missing_go_to_left"][1]
    tree.size_offset = fields["n_node_samples"][1]
    tree.kind_offset = fields["split_kind"][1] if "split_kind" in fields else 0
    return tree


cdef make_left_sets(Tree* tree, exceptions):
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


cdef SparseRows read_sparse(const int64_t[::1] starts, indices, values, Buffer* written) except *:
    if indices.dtype not in INDEX_TYPES or values.dtype not in VALUE_TYPES:
        raise TypeError("X must have int32 or int64 indices, and float32 or float64 values")
    return SparseRows(
        &starts[0], address_of(indices), address_of(values), min(indices.size, values.size),
        indices.itemsize == 4, values.itemsize == 4, written, 0,
    )


cdef int predict(Predictor predictor, X, Output out) except -1:
    cdef Py_buffer view
    cdef Rows rows
    cdef SparseRows entries
    cdef SparseRows* sparse = NULL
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
        if not 0 < rows.n_features < MOST_FEATURES:
            raise ValueError("X must have at least one feature, and fewer than 2**30")
        if predictor.n_categories is not None:
            if predictor.n_categories.shape[0] != rows.n_features:
                raise ValueError("X has the wrong number of columns")
            rows.n_categories = &predictor.n_categories[0]
        with nogil:
            if packing_pays(predictor, &rows, n_rows, sparse != NULL):
                intact = predict_packed(predictor, rows, sparse, is_float32, n_rows, &out, memory)
            else:
                open_block(&out, 0, n_rows, memory + SUMS)
                if sparse == NULL:
                    intact = predict_in_place(predictor, rows, is_float32, 0, n_rows, &out)
                else:
                    intact = predict_one_by_one(predictor, rows, sparse, n_rows, &out, memory)
                close_block(&out, n_rows, predictor.n_trees)
    finally:
        PyBuffer_Release(&view)
        for i in range(<int>N_BUFFERS):
            free(memory[i].data)
    if not intact:
        raise ValueError(
            "the tree is damaged: a node has an invalid child or feature. Trees with random subsets"
            " of categories, or with other categorical features, need scikit-learn's own class"
        )
    return 0


cdef bint packing_pays(
    Predictor predictor, const Rows* rows, Py_ssize_t n_rows, bint is_sparse
) noexcept nogil:
    """The factors are measured: packing a node costs about as much as one step in place."""
    cdef const Tree* tree = <const Tree*>predictor.trees.data
    cdef Py_ssize_t node = 0, depth = 0
    if n_rows * predictor.n_trees >= 64 * predictor.n_trees + predictor.n_nodes // 4:
        return True
    # Trees of sparse data are long chains, so that even a few rows take many steps.
    while is_sparse and n_rows >= 8 and is_valid_split(tree, node, rows):
        node, depth = larger_child(tree, node), depth + 1
    return n_rows * predictor.n_trees * depth > 3 * predictor.n_nodes


cdef int check_interrupt() except -1 with gil:
    return PyErr_CheckSignals()


cdef int predict_packed(
    Predictor predictor, Rows rows, SparseRows* sparse, bint is_float32, Py_ssize_t n_rows,
    Output* out, Buffer* memory,
) except -1 nogil:
    cdef const Tree* originals = <const Tree*>predictor.trees.data
    cdef const char* data = rows.data
    cdef uint32_t at[BATCH]
    cdef int32_t leaves[BATCH]
    cdef Py_ssize_t t, n, row, start = 0, end, work = 0
    cdef Py_ssize_t size = predictor.n_trees * sizeof(PackedTree)
    for t in range(predictor.n_trees):
        size += packed_size(originals + t, &rows)
    cdef PackedTree* trees = <PackedTree*>reserve(memory + TREES, size)
    cdef char* free_memory = <char*>(trees + predictor.n_trees)
    # Small trees all stay in the cache. A large one stays there while many rows go through it.
    cdef Py_ssize_t block = max(<Py_ssize_t>LARGE_BLOCK, predictor.n_nodes // predictor.n_trees)
    if size < max(<Py_ssize_t>CACHE_BYTES, predictor.n_trees * SMALL_TREE_BYTES):
        block = min(<Py_ssize_t>BATCH, SMALL_BLOCK + MOST_SUMS // (out.width + 1))
    # A scan pays only with wide vectors, and if several splits read each feature that it copies.
    cdef bint may_scan = vector_bytes() > 16 and (
        sparse != NULL or rows.n_features <= 32
        or block <= BATCH and rows.n_features <= min(2 * predictor.n_trees, 256)
    )
    cdef Py_ssize_t n_copies = rows.n_features if may_scan and sparse == NULL else 0
    cdef Column* copies = <Column*>reserve(memory + COPIES, n_copies * sizeof(Column))
    for t in range(n_copies):
        copies[t].first_row = -1
    if sparse != NULL:
        rows.columns = <uint32_t*>zeros(memory + COLUMNS, rows.n_features, sizeof(uint32_t))
    for t in range(predictor.n_trees):
        if not pack(originals + t, &rows, may_scan, free_memory, memory + PLACES, trees + t):
            return 0
        free_memory += packed_size(originals + t, &rows)
    if sparse != NULL:
        # The dense copy is stored by feature, because most sparse rows take the same path.
        block = min(block, n_rows, SMALL_BLOCK + MOST_CELLS // (rows.n_columns + 1))
        rows.feature_stride = 8 * (block | 8)  # a power of two would cause cache conflicts
        data = <char*>zeros(memory + BLOCK, rows.n_columns + 1, rows.feature_stride)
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
                n = min(BATCH, end - row)
                rows.data = data + (row if sparse == NULL else row - start) * rows.row_stride
                if trees[t].n_scanned:
                    scan_top(trees + t, &rows, is_float32, row, n, copies, at)
                walk_packed(trees + t, &rows, is_float32, n, at, leaves)
                write_leaves(out, originals + t, t, row, n, leaves)
                row += n
            work += (end - start) * (1 + trees[t].depth + trees[t].n_scanned // 8)
            if work > WORK_BETWEEN_CHECKS:
                work = 0
                check_interrupt()
        if sparse != NULL:
            clear_rows(sparse, &whole)
        close_block(out, end, predictor.n_trees)
        start = end
    return 1


cdef int predict_one_by_one(
    Predictor predictor, Rows rows, SparseRows* sparse, Py_ssize_t n_rows, const Output* out,
    Buffer* memory,
) except -1 nogil:
    """Walk sparse rows that are too few to pay for finding the features that the trees use."""
    cdef Py_ssize_t row
    rows.data = <char*>zeros(memory + BLOCK, rows.n_features, sizeof(double))
    for row in range(n_rows):
        scatter_rows(sparse, row, row + 1, &rows)
        if not predict_in_place(predictor, rows, False, row, 1, out):
            return 0
        clear_rows(sparse, &rows)
    return 1


cdef int predict_in_place(
    Predictor predictor, Rows rows, bint is_float32, Py_ssize_t first_row, Py_ssize_t n_rows,
    const Output* out,
) except -1 nogil:
    """A batch holds pairs of a row and a tree, so that even one row's loads overlap."""
    cdef const Tree* originals = <const Tree*>predictor.trees.data
    cdef const Tree* trees[BATCH]
    cdef const char* row_data[BATCH]
    cdef int32_t leaves[BATCH]
    cdef Py_ssize_t i, t, n, n_together, start, first = 0
    while first < predictor.n_trees:
        n_together = min(predictor.n_trees - first, max(BATCH // n_rows, 1))
        start = 0
        while start < n_rows:
            n = min(BATCH, n_rows - start)
            for t in range(n_together):
                for i in range(n):
                    trees[t * n + i] = originals + first + t
                    row_data[t * n + i] = rows.data + (start + i) * rows.row_stride
            if not walk_in_place(trees, row_data, n * n_together, &rows, is_float32, leaves):
                return 0
            for t in range(n_together):
                write_leaves(out, trees[t * n], first + t, first_row + start, n, leaves + t * n)
            start += n
        first += n_together
    return 1


cdef bint walk_in_place(
    const Tree** trees, const char** row_data, Py_ssize_t n, const Rows* rows, bint is_float32,
    int32_t* at,
) noexcept nogil:
    cdef int32_t active[BATCH]
    cdef Py_ssize_t i, walk, node, n_left
    cdef const Node* split
    cdef const char* cell
    cdef double value
    for i in range(n):
        at[i], active[i] = 0, i
    while n:
        n_left = 0
        for i in range(n):
            walk = active[i]
            active[n_left] = walk
            n_left += node_at(trees[walk], at[walk]).children[0] != LEAF
        n = n_left
        for i in range(n):
            walk = active[i]
            node = at[walk]
            if not is_valid_split(trees[walk], node, rows):
                return False
            split = node_at(trees[walk], node)
            cell = row_data[walk] + split.feature * rows.feature_stride
            value = (<const float*>cell)[0] if is_float32 else (<const double*>cell)[0]
            at[walk] = split.children[goes_right(trees[walk], node, value, rows)]
    return True
