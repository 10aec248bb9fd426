"""The kernel's entry for prediction: it reads trees and X, and starts a job."""
cimport cython
from cpython.buffer cimport PyBUF_RECORDS_RO, PyBuffer_Release, PyObject_GetBuffer
from cpython.object cimport PyObject, PyObject_TypeCheck, PyTypeObject
from libc.stdint cimport INT32_MAX, int64_t, uint32_t
from libc.stdlib cimport free
from libc.string cimport memset

from ..base.blocks cimport give_away
from ..base.memory cimport Buffer, address_of, reserve
from ..base.threads cimport Threads
from .blocks cimport predict
from .dependence cimport add_partial_dependence
from .job cimport N_BUFFERS, Job, SparseIndex, check_starts
from .nodes cimport (
    FLOAT32, FLOAT64, LEAF, ROUNDED, SET_SIZE, SET_WORDS, Node, Rows, Tree, goes_right,
    is_categorical, is_valid_split, missing_go_right, node_at, raise_damaged_tree,
)
from .output cimport Output
from .walk cimport list_paths

import numpy as np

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
    indices, data and the number of features. A call in one of a `team`'s threads stops with it.
    """

    cdef list owners  # of the memory that `trees` points into
    cdef Buffer trees
    cdef const int64_t[::1] n_categories
    cdef Py_ssize_t n_nodes
    cdef Py_ssize_t last_feature  # of those given to `map_features`
    cdef readonly Py_ssize_t n_trees, width
    # To get scikit-learn's bits: cast X to float32 and raise NotImplementedError for repeated
    # sparse entries; and fuse products with sums, if its compiler did.
    cdef public bint reads_as_sklearn, is_fused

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
        self.owners = [nodes, values, n_categories is None or make_left_sets(tree, exceptions)]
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
            if not 0 < fields.node_count <= min(fields.capacity, INT32_MAX):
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

    def replace_values(self, const double[::1] values not None, list sizes):
        """Give each node one other number as its value. `sizes` has each tree's share of them."""
        cdef Tree* trees = <Tree*>self.trees.data
        cdef Py_ssize_t t, start = 0
        if len(values) != self.n_nodes or sizes != [trees[t].n_nodes for t in range(self.n_trees)]:
            raise NotImplementedError("there must be one value for each node")
        self.owners.append(values)
        self.width = 1
        for t in range(self.n_trees):
            trees[t].values = &values[start]
            start += trees[t].n_nodes

    def map_features(self, const Py_ssize_t[:, ::1] features not None):
        """Say, for each tree, which features of X it was fitted on."""
        cdef Tree* trees = <Tree*>self.trees.data
        cdef Py_ssize_t t
        if len(features) != self.n_trees or self.n_categories is not None or np.min(features) < 0:
            raise ValueError("each tree must have a list of numeric features")
        self.owners.append(features)
        self.last_feature = np.max(features)
        for t in range(self.n_trees):
            trees[t].features, trees[t].n_features = &features[t, 0], features.shape[1]

    def categorical_splits(self):
        """Each such node of the first tree, with whether each category goes left there."""
        if self.n_categories is None:
            return []
        cdef const Tree* tree = <Tree*>self.trees.data
        cdef Rows rows = Rows(NULL, FLOAT64, 0, 0, len(self.n_categories), &self.n_categories[0])
        cdef Py_ssize_t node
        splits = []
        for node in range(tree.n_nodes):
            if node_at(tree, node).children[0] == LEAF:
                continue
            if not is_valid_split(tree, node, &rows):
                raise_damaged_tree()
            if is_categorical(&rows, node_at(tree, node).feature):
                codes = range(rows.n_categories[node_at(tree, node).feature])
                splits.append((node, ~np.array([goes_right(tree, node, c, &rows) for c in codes])))
        return splits

    def apply(self, X, Py_ssize_t[:, :] out not None, team=None):
        """Write the leaf of each row in each tree."""
        if out.shape[0] != count_rows(X) or out.shape[1] != self.n_trees:
            raise ValueError("out has the wrong shape")
        if out.shape[0]:
            run(self, X, output(<char*>&out[0, 0], out.strides[0], out.strides[1], 0, 0, 0), team)

    def add_values(self, X, double[:, ::1] out not None, team=None, double scale=1):
        """Add `scale` times each row's leaf values, tree by tree.

        Where `out` is wider than a value, trees take turns at its columns, as in boosting.
        """
        cdef Py_ssize_t n = out.shape[1], width = self.width
        if out.shape[0] != count_rows(X) or not 0 < width <= n or n % width:
            raise ValueError("out has the wrong shape")
        if out.shape[0]:
            run(self, X, output(<char*>&out[0, 0], out.strides[0], 8, n, width, scale), team)

    def vote(self, X, Py_ssize_t[::1] out not None, team=None):
        """Write the place of the largest entry in each row's mean leaf value."""
        cdef Output sums = output(NULL, 8 * self.width, 8, self.width, self.width, 1)
        if out.shape[0] != count_rows(X) or self.width == 0:
            raise ValueError("out has the wrong shape")
        if out.shape[0]:
            sums.winners = &out[0]
            run(self, X, sums, team)

    def paths(self, X):
        """The indices and indptr of a CSR matrix of the nodes that each row passes in all trees."""
        cdef Buffer nodes = Buffer(NULL, 0)
        starts = np.zeros(count_rows(X) + 1, np.intp)
        try:
            run(self, X, output(<char*>address_of(starts), 0, 0, 0, 0, 0), None, &nodes)
            return give_away(&nodes, starts[len(starts) - 1], np.intp), starts
        finally:
            free(nodes.data)

    def partial_dependence(self, grid, features, Py_ssize_t n_features, Py_ssize_t n_sums):
        """Sum over trees for each row of `grid`, which has a column for each of `features`.

        Trees take turns at the `n_sums` columns of the result.
        """
        if grid.shape[1:] != (len(features),) or self.width != 1 or n_sums < 1:
            raise ValueError("partial dependence needs one output, and a column for each feature")
        columns, sums = np.full(n_features, -1, np.intp), np.zeros((len(grid), n_sums))
        columns[features[::-1]] = np.arange(len(features))[::-1]  # The first of repeats counts.
        run(self, grid, output(<char*>address_of(sums), 0, 0, n_sums, 1, 1), None, NULL, columns)
        return sums


cdef inline Output output(
    char* data, Py_ssize_t row_stride, Py_ssize_t column_stride, Py_ssize_t n_columns,
    Py_ssize_t width, double scale,
) noexcept:
    return Output(data, row_stride, column_stride, n_columns, width, scale, False, NULL, 0)


cdef Tree layout_of(record) except *:
    cdef Tree tree
    memset(&tree, 0, sizeof(Tree))
    fields = record.fields
    tree.stride = tree.set_stride = record.itemsize
    tree.missing_offset = fields["missing_go_to_left"][1]
    tree.weight_offset = fields["weighted_n_node_samples"][1]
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


cdef int read_sparse(tuple X, Job* job) except -1:
    starts, indices, values, n_features = X
    if starts.dtype != np.int64 or indices.dtype not in INDEX_TYPES:
        raise TypeError("X must have an int64 indptr, and int32 or int64 indices")
    if values.dtype not in VALUE_TYPES:
        raise TypeError("X must have float32 or float64 values")
    job.rows.data, job.rows.feature_stride = <char*>address_of(values), values.itemsize
    job.rows.precision = FLOAT32 if values.itemsize == 4 else FLOAT64
    job.rows.n_features = n_features
    job.sparse = SparseIndex(
        <int64_t*>address_of(starts), address_of(indices), indices.itemsize == 4,
        min(indices.size, values.size), True,
    )
    return check_starts(&job.sparse, job.n_rows)


cdef int read_dense(X, Py_buffer* view, Job* job) except -1:
    PyObject_GetBuffer(X, view, PyBUF_RECORDS_RO)
    # On Windows and macOS arm64, a long double ("g") is a double.
    if view.ndim != 2 or view.format[0] not in b"fdg" or view.itemsize > 8:
        raise TypeError("X must be an aligned float32 or float64 matrix")
    job.rows.data, job.rows.n_features = <char*>view.buf, view.shape[1]
    job.rows.precision = FLOAT32 if view.itemsize == 4 else FLOAT64
    job.rows.row_stride, job.rows.feature_stride = view.strides[0], view.strides[1]
    return 0


cdef int run(
    Predictor predictor, X, Output out, team, Buffer* path_nodes=NULL, grid_columns=None
) except -1:
    """Predict; or list paths in `path_nodes`; or sum partial dependence, given `grid_columns`."""
    cdef Threads threads = Threads(team)
    cdef const Py_ssize_t* columns = NULL
    cdef Py_buffer view
    cdef Job job
    cdef Py_ssize_t i
    if predictor.n_trees == 0:
        raise ValueError("the model has no trees")
    memset(&view, 0, sizeof(view))
    memset(&job, 0, sizeof(job))
    job.trees, job.n_trees = <Tree*>predictor.trees.data, predictor.n_trees
    job.n_nodes, job.n_rows, job.threads = predictor.n_nodes, count_rows(X), <void*>threads
    job.out, job.out.is_fused = out, predictor.is_fused
    try:
        if type(X) is tuple:
            read_sparse(X, &job)
        else:
            read_dense(X, &view, &job)
        if predictor.reads_as_sklearn:
            job.sparse.adds_repeats = False
            job.rows.precision = FLOAT32 if job.rows.precision == FLOAT32 else ROUNDED
        if grid_columns is not None:
            columns, job.rows.n_features = <Py_ssize_t*>address_of(grid_columns), len(grid_columns)
        if job.rows.n_features <= predictor.last_feature:
            raise ValueError("X must have the features that the trees use")
        if predictor.n_categories is not None:
            if predictor.n_categories.shape[0] != job.rows.n_features:
                raise ValueError("X has the wrong number of columns")
            job.rows.n_categories = &predictor.n_categories[0]
        with nogil:
            if path_nodes != NULL:
                list_paths(&job, <Py_ssize_t*>out.data, path_nodes)
            elif columns != NULL:
                add_partial_dependence(&job, columns)
            else:
                predict(&job)
    finally:
        PyBuffer_Release(&view)
        for i in range(<int>N_BUFFERS):
            free(job.memory[i].data)
    return 0
