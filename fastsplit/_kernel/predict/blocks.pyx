"""Take the rows through all trees, a block at a time, in the way that suits the trees' size.

No copy of a tree is kept between calls. To notice an edit, a later call would have to read every
node, and a prediction reads fewer.
"""
from libc.stdint cimport int32_t
from libc.string cimport memset

from ..base.memory cimport reserve
from ..base.platform cimport vector_bytes, vectorised
from .columns cimport Block, copy_all_columns, dense_column, load_block
from .job cimport LEAVES, SUMS, count_steps
from .nodes cimport (
    FLOAT32, FLOAT64, LEAF, Node, Tree, exceeds, feature_of, float32_threshold, is_categorical,
    is_valid_split, missing_go_right, node_at, value_t,
)
from .output cimport close_block, open_block, write_leaves
from .partition cimport RARE, partition_rows
from .walk cimport predict_few_rows

cdef enum:
    FEWEST_ROWS = 64  # Blocks pay from this many rows.
    NODES_PER_SPARSE_ROW = 32  # Sparse blocks pay up to this many nodes in a tree for each row.
    SMALL_BLOCK = 512  # rows, for trees that are scanned
    LARGE_BLOCK = 8192
    MOST_CELLS = 1 << 22  # sums, stored entries, or copied cells in a block
    CACHED_CELLS = 1 << 16  # Rows that are not copied must stay in the cache from tree to tree.
    NODES_PER_LANE = 8  # A scan pays up to this many nodes for each value that a vector holds.
    COPIES_PER_TREE = 8  # It also must share the cost of its columns among enough trees.
    COLUMNS_PER_TREE = 24  # Larger trees repay a copy of all columns, up to this many for each.


cdef int predict(Job* job) except -1 nogil:
    cdef Py_ssize_t t, n, start = 0, n_nodes = job.n_nodes // job.n_trees
    cdef Py_ssize_t lanes = vector_bytes() // (8 if job.rows.precision == FLOAT64 else 4)
    cdef Py_ssize_t most_scanned = NODES_PER_LANE * lanes, size = SMALL_BLOCK
    cdef bint is_sparse = job.sparse.starts != NULL, copies_all = False
    if n_nodes > most_scanned or (
        min(job.rows.n_features, job.n_nodes // 2) > COPIES_PER_TREE * job.n_trees
    ):
        most_scanned, size = 0, LARGE_BLOCK
        copies_all = pays_to_copy(job)
        # Smaller blocks were measured to help the estimators, but to slow the patch.
        if job.rows.precision == FLOAT64 and not (copies_all or is_sparse):
            size = min(size, 2 * FEWEST_ROWS + CACHED_CELLS // job.rows.n_features)
    cdef Py_ssize_t row_cells = max(job.out.width + 1, copies_all * job.rows.n_features)
    size = min(size, job.n_rows, FEWEST_ROWS + MOST_CELLS // row_cells)
    if size < FEWEST_ROWS + is_sparse * n_nodes // NODES_PER_SPARSE_ROW:
        return predict_few_rows(job)
    cdef int32_t* leaves = <int32_t*>reserve(job.memory + LEAVES, size * sizeof(int32_t))
    cdef Block block
    memset(&block, 0, sizeof(block))
    while start < job.n_rows:
        while is_sparse and size > 1 and (
            job.sparse.starts[min(start + size, job.n_rows)] - job.sparse.starts[start] > MOST_CELLS
        ):
            size //= 2
        n = min(size, job.n_rows - start)
        load_block(job, &block, start, n)
        if copies_all:
            copy_all_columns(job, &block)
        open_block(&job.out, start, start + n, job.memory + SUMS)
        for t in range(job.n_trees):
            tree = job.trees + t
            if tree.n_nodes > 2 * most_scanned or not scan(job, &block, tree, leaves):
                partition_rows(job, &block, tree, leaves)
            write_leaves(&job.out, tree, t, start, n, leaves)
            count_steps(job, n * (1 + job.out.width // 4))
        start += n
        close_block(&job.out, start, job.n_trees)
    return 0


cdef inline bint pays_to_copy(const Job* job) noexcept nogil:
    """Whether to make every column dense. Rare features are quicker to read from their entries."""
    cdef Py_ssize_t n_features = job.rows.n_features
    starts = job.sparse.starts
    return n_features <= min(COLUMNS_PER_TREE * job.n_trees, job.n_nodes) and (
        starts == NULL or (starts[job.n_rows] - starts[0]) * RARE > job.n_rows * n_features
    )


cdef int scan(Job* job, Block* block, const Tree* tree, int32_t* at) except -1 nogil:
    """Test every row against every split, which vectors do faster than a small tree is walked.

    Return 0 on meeting a split that is categorical, invalid or after one of its children.
    """
    cdef Py_ssize_t node
    cdef const Node* split
    cdef const char* values
    cdef float below
    memset(at, 0, block.n_rows * sizeof(int32_t))
    for node in range(tree.n_nodes):
        split = node_at(tree, node)
        if split.children[0] == LEAF:
            continue
        if (
            not is_valid_split(tree, node, &job.rows) or is_categorical(&job.rows, split.feature)
            or min(split.children[0], split.children[1]) <= node
        ):
            return 0
        values = dense_column(job, block, feature_of(tree, node))
        if block.precision == FLOAT32:
            below = float32_threshold(split.threshold)
            scan_split(tree, node, <const float*>values, below, block.n_rows, at)
        else:
            scan_split(tree, node, <const double*>values, split.threshold, block.n_rows, at)
    return 1


cdef vectorised scan_split(
    const Tree* tree, int32_t node, const value_t* values, value_t threshold, Py_ssize_t n,
    int32_t* at,
) noexcept nogil:
    cdef int32_t child, left = node_at(tree, node).children[0]
    cdef int32_t right = node_at(tree, node).children[1]
    cdef Py_ssize_t i
    if missing_go_right(tree, node):
        for i in range(n):
            child = right if exceeds(values[i], threshold, True) else left
            at[i] = child if at[i] == node else at[i]
    else:
        for i in range(n):
            child = right if exceeds(values[i], threshold, False) else left
            at[i] = child if at[i] == node else at[i]
