"""Walk single rows down the trees. Many walks advance in turn, so that their loads overlap."""
from libc.string cimport memmove

from ..base.memory cimport reserve
from ..base.platform cimport prefetch
from .job cimport ROW, SUMS, add_entry, count_steps, feature_at, zeros
from .nodes cimport (
    FLOAT32, FLOAT64, LEAF, ROUNDED, Rows, feature_of, goes_right, is_valid_split, node_at,
    prefetch_node, raise_damaged_tree, read_cell,
)
from .output cimport close_block, open_block, write_leaves

cdef enum:
    BATCH = 256  # walks that advance in turn

# The walk is compiled three times: for one tree with only numeric splits, on `float` and on
# `double` cells, and for every other case.
cdef struct AnyCase:
    char unused

ctypedef fused case_t:
    float
    double
    AnyCase


cdef inline const char* cell_for(
    const Tree* tree, Py_ssize_t node, const char* row, const Rows* rows
) noexcept nogil:
    return row + feature_of(tree, node) * rows.feature_stride


cdef inline Py_ssize_t step_down(
    const Tree* tree, Py_ssize_t node, const char* row, const Rows* rows
) except -1 nogil:
    if not is_valid_split(tree, node, rows):
        raise_damaged_tree()
    cdef double value = read_cell(cell_for(tree, node, row, rows), rows.precision)
    return node_at(tree, node).children[goes_right(tree, node, value, rows)]


cdef inline int finish_walks(
    const Job* job, Rows rows, const Tree* trees, int shift, Walk* walks, Py_ssize_t n_walks,
    int32_t* leaves, const case_t* case,
) except -1 nogil:
    """A walk is in the tree `place >> shift`. Those at a leaf are dropped without a branch.

    Only BATCH walks are under way, so that what is fetched for each is still cached at its turn.
    """
    cdef const Tree* tree
    cdef Tree only_tree
    cdef Walk walk
    cdef Py_ssize_t i, n_new, n_under_way, n = 0, n_started = 0, n_rounds = 0
    if case_t is not AnyCase:
        only_tree = trees[0]
        only_tree.features, rows.n_categories = NULL, NULL
        rows.precision = FLOAT32 if case_t is float else FLOAT64
    while n or n_started < n_walks:
        n_new = min(BATCH - n, n_walks - n_started)
        memmove(walks + n, walks + n_started, n_new * sizeof(Walk))
        n_started, n_rounds = n_started + n_new, 0 if n_new else n_rounds + 1
        count_steps(job, n + n_new)
        n_under_way, n = n + n_new, 0
        for i in range(n_under_way):
            walk = walks[i]
            walks[n], leaves[walk.place] = walk, walk.node
            tree = trees + (walk.place >> shift) if case_t is AnyCase else &only_tree
            n += node_at(tree, walk.node).children[0] != LEAF
            if case_t is not AnyCase:  # The feature is unchecked, but a prefetch cannot fault.
                prefetch(cell_for(tree, walk.node, walk.row, &rows))
        for i in range(n):
            tree = trees + (walks[i].place >> shift) if case_t is AnyCase else &only_tree
            walks[i].node = step_down(tree, walks[i].node, walks[i].row, &rows)
            prefetch_node(tree, walks[i].node)
        if n and n_rounds > tree.n_nodes:
            raise_damaged_tree()
    return 0


cdef int walk_one_tree(
    const Job* job, Rows rows, const Tree* tree, Walk* walks, Py_ssize_t n, int32_t* leaves
) except -1 nogil:
    if rows.n_categories != NULL or tree.features != NULL or rows.precision == ROUNDED:
        return finish_walks(job, rows, tree, 31, walks, n, leaves, <AnyCase*>NULL)
    if rows.precision == FLOAT32:
        return finish_walks(job, rows, tree, 31, walks, n, leaves, <float*>NULL)
    return finish_walks(job, rows, tree, 31, walks, n, leaves, <double*>NULL)


cdef int predict_few_rows(Job* job) except -1 nogil:
    """Take up to BATCH rows at a time, down as many trees as fill the batch."""
    cdef Walk walks[BATCH]
    cdef int32_t leaves[BATCH]
    cdef Rows rows
    cdef Py_ssize_t i, t, n, n_trees, first, start = 0
    cdef int shift = 0
    while job.sparse.starts == NULL and 1 << shift < min(job.n_rows, BATCH):
        shift += 1
    while start < job.n_rows:
        rows_from(job, start, &rows)
        n, first = min(1 << shift, job.n_rows - start), 0
        open_block(&job.out, start, start + n, job.memory + SUMS)
        while first < job.n_trees:
            n_trees = min(BATCH >> shift, job.n_trees - first)
            for t in range(n_trees):
                for i in range(n):
                    walks[t * n + i] = Walk(rows.data + i * rows.row_stride, 0, (t << shift) + i)
            finish_walks(
                job, rows, job.trees + first, shift, walks, n * n_trees, leaves, <AnyCase*>NULL
            )
            for t in range(first, first + n_trees):
                write_leaves(&job.out, job.trees + t, t, start, n, leaves + (t - first << shift))
            count_steps(job, n * n_trees * job.out.width // 4)
            first += n_trees
        start += n
        close_block(&job.out, start, job.n_trees)
    return 0


cdef int list_paths(Job* job, Py_ssize_t* starts, Buffer* path_nodes) except -1 nogil:
    """List the nodes that each row passes, which are numbered on from one tree to the next."""
    cdef Py_ssize_t row, t, node, first_node, _, n = 0
    cdef Rows rows
    for row in range(job.n_rows):
        rows_from(job, row, &rows)
        first_node = 0
        for t in range(job.n_trees):
            node = 0
            for _ in range(job.trees[t].n_nodes):
                (<Py_ssize_t*>reserve(path_nodes, (n + 1) * sizeof(n)))[n] = first_node + node
                n += 1
                if node_at(job.trees + t, node).children[0] == LEAF:
                    break
                node = step_down(job.trees + t, node, rows.data, &rows)
            else:
                raise_damaged_tree()
            first_node += job.trees[t].n_nodes
        starts[row + 1] = n
        count_steps(job, 4 * (n - starts[row]))
    return 0


cdef int rows_from(Job* job, Py_ssize_t row, Rows* rows) except -1 nogil:
    """Point `rows` at this row. A sparse one is written out in full, over the one before."""
    rows[0] = job.rows
    cdef Py_ssize_t entry
    if job.sparse.starts == NULL:
        rows.data += row * rows.row_stride
        return 0
    cdef double* cells = <double*>zeros(job.memory + ROW, rows.n_features, sizeof(double))
    for entry in range(job.sparse.starts[max(row - 1, 0)], job.sparse.starts[row]):
        cells[feature_at(job, entry)] = 0
    for entry in range(job.sparse.starts[row], job.sparse.starts[row + 1]):
        add_entry(job, entry, cells + feature_at(job, entry))
    count_steps(job, job.sparse.starts[row + 1] - job.sparse.starts[row])
    rows.data, rows.precision, rows.feature_stride = <char*>cells, FLOAT64, sizeof(double)
    return 0
