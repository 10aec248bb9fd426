"""Partial dependence by scikit-learn's recursion method, for all points of a grid in one pass."""
from libc.math cimport fma, isfinite

from ..base.memory cimport reserve
from .job cimport GROUPS, ORDER, count_steps
from .nodes cimport (
    LEAF, Tree, goes_right, is_valid_split, node_at, raise_damaged_tree, read_cell,
)

# The points `order[start:end]` reach this node with this share of their weight.
cdef struct Visit:
    Py_ssize_t node
    Py_ssize_t depth
    Py_ssize_t start
    Py_ssize_t end
    double share


cdef int add_partial_dependence(Job* job, const Py_ssize_t* columns) except -1 nogil:
    """The job's rows are the grid. `columns` gives each feature's column in it, or -1."""
    cdef Py_ssize_t* order = <Py_ssize_t*>reserve(job.memory + ORDER, job.n_rows * sizeof(size_t))
    cdef Py_ssize_t i, t
    for i in range(job.n_rows):
        order[i] = i
    for t in range(job.n_trees):
        add_tree(job, job.trees + t, columns, order, <double*>job.out.data + t % job.out.n_columns)
    return 0


cdef inline double weight_of(const Tree* tree, Py_ssize_t node) noexcept nogil:
    return (<const double*>(tree.nodes + node * tree.stride + tree.weight_offset))[0]


cdef int add_tree(
    Job* job, const Tree* tree, const Py_ssize_t* columns, Py_ssize_t* order, double* sums
) except -1 nogil:
    """The right child goes first, as in scikit-learn, so that the sums round as they do there."""
    cdef Visit* stack = <Visit*>reserve(job.memory + GROUPS, (tree.n_nodes + 1) * sizeof(Visit))
    cdef Visit visit, left, right
    cdef Py_ssize_t i, point, n = 1, stride = job.out.n_columns
    cdef double share
    stack[0] = Visit(0, 0, 0, job.n_rows, 1)
    while n:
        n -= 1
        visit, node = stack[n], node_at(tree, stack[n].node)
        count_steps(job, 2 + (visit.end - visit.start) // 4)
        if node.children[0] == LEAF:
            value = tree.values[visit.node]
            for point in order[visit.start:visit.end]:
                if job.out.is_fused:
                    sums[point * stride] = fma(visit.share, value, sums[point * stride])
                else:
                    sums[point * stride] += visit.share * value
            continue
        if visit.depth >= tree.n_nodes or not is_valid_split(tree, visit.node, &job.rows):
            raise_damaged_tree()
        left = right = visit
        left.node, right.node = node.children[0], node.children[1]
        left.depth = right.depth = visit.depth + 1
        if columns[node.feature] < 0:
            share = weight_of(tree, left.node) / weight_of(tree, visit.node)
            if not isfinite(share):
                with gil:
                    raise ValueError("the tree is damaged: a split has no weight")
            left.share, right.share = visit.share * share, visit.share * (1 - share)
        else:
            cells = job.rows.data + columns[node.feature] * job.rows.feature_stride
            left.end = visit.start
            for i in range(visit.start, visit.end):
                point = order[i]
                value = read_cell(cells + point * job.rows.row_stride, job.rows.precision)
                if not goes_right(tree, visit.node, value, &job.rows):
                    order[i], order[left.end] = order[left.end], point
                    left.end += 1
            right.start = left.end
        stack[n] = left
        n += left.start < left.end
        stack[n] = right
        n += right.start < right.end
    return 0
