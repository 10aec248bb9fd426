"""Take a block of rows down a tree together, and divide them at each split, as in training.

Each node that the rows reach is read once, and the others never. Nodes are taken breadth first, so
that each can be fetched from memory long before its turn.
"""
from libc.math cimport isnan
from libc.stdint cimport uint32_t

from ..base.memory cimport reserve
from ..base.platform cimport bit_length, prefetch
from .columns cimport Column, dense_column
from .job cimport GROUPS, ORDER, WALKS, count_steps, zeros
from .nodes cimport (
    FLOAT32, FLOAT64, LEAF, Node, Rows, feature_of, float32_threshold, goes_right, is_categorical,
    is_valid_split, missing_go_right, node_at, prefetch_node, raise_damaged_tree, read_cell,
    value_t,
)
from .walk cimport Walk, walk_one_tree

cdef enum:
    FEWEST_IN_GROUP = 12  # Fewer dense rows walk on singly: a loop's end is a mispredicted branch.

# The rows that have reached a node are `order[start:start + size]`. That array has two halves, and
# dividing a group moves it to the same place in the other half.
cdef struct Group:
    uint32_t start
    uint32_t size
    int32_t node
    int32_t depth
    bint is_indexed  # True if `places` says where in `order` each of its rows is.


cdef int partition_rows(Job* job, Block* block, const Tree* tree, int32_t* leaves) except -1 nogil:
    # The first block is the largest. Groups are never empty, so `half` of them are enough.
    cdef uint32_t i, half = 1 << bit_length(block.n_rows)
    cdef uint32_t* order = <uint32_t*>zeros(job.memory + ORDER, 3 * half, sizeof(uint32_t))
    cdef Group* queue = <Group*>reserve(job.memory + GROUPS, half * sizeof(Group))
    cdef Walk* walks = <Walk*>reserve(job.memory + WALKS, half * sizeof(Walk))
    cdef bint is_dense = block.dense.data != NULL
    cdef Rows rows = block.dense, column = block.dense
    cdef Group group
    cdef Py_ssize_t feature, k, n_first, n_walks = 0
    cdef size_t head = 0, tail = 1
    cdef bint first_side
    for i in range(block.n_rows):
        order[i] = i
    queue[0] = Group(0, block.n_rows, 0, 0, False)
    while head < tail:
        group, head = queue[head & half - 1], head + 1
        if is_dense and group.size < FEWEST_IN_GROUP:
            for i in order[group.start:group.start + group.size]:
                walks[n_walks] = Walk(rows.data + i * rows.row_stride, group.node, i)
                n_walks += 1
            continue
        if node_at(tree, group.node).children[0] == LEAF:
            for i in order[group.start:group.start + group.size]:
                leaves[i] = group.node
            continue
        if group.depth >= tree.n_nodes or not is_valid_split(tree, group.node, &rows):
            raise_damaged_tree()
        feature = feature_of(tree, group.node)
        if is_dense or block.columns[feature].n_entries * RARE > block.n_rows:
            if is_dense:
                column.data = rows.data + feature * rows.feature_stride
            else:
                column.data, column.precision = dense_column(job, block, feature), block.precision
                column.row_stride = 4 if block.precision == FLOAT32 else 8
            n_first = divide(tree, group, column, order + group.start, order + (group.start ^ half))
            first_side, group.start, group.is_indexed = 0, group.start ^ half, False
        else:
            first_side = goes_right(tree, group.node, 0, &rows)
            n_first = peel(tree, group, block, &rows, first_side, order, order + 2 * half)
            group.is_indexed = True
        count_steps(job, group.size // 4 + 8)
        for k in range(2):
            queue[tail & half - 1] = Group(
                group.start + k * n_first, group.size - n_first if k else n_first,
                node_at(tree, group.node).children[first_side ^ k], group.depth + 1,
                group.is_indexed,
            )
            prefetch_node(tree, queue[tail & half - 1].node)
            prefetch(tree.nodes + queue[tail & half - 1].node * tree.stride + tree.missing_offset)
            tail += queue[tail & half - 1].size > 0
    return walk_one_tree(job, rows, tree, walks, n_walks, leaves)


cdef inline Py_ssize_t divide(
    const Tree* tree, Group group, Rows column, const uint32_t* source, uint32_t* target
) noexcept nogil:
    """Copy the rows that go left to the start of `target`, the others to its end. Count the first.

    Each row is written to both ends, which needs no branch. One copy is later overwritten.
    """
    cdef const Node* split = node_at(tree, group.node)
    cdef bint missing_right = missing_go_right(tree, group.node)
    cdef Py_ssize_t i, n = group.size, n_right = 0
    cdef float below
    cdef double value
    if not is_categorical(&column, split.feature) and not isnan(split.threshold):
        if column.precision == FLOAT32 and column.row_stride == sizeof(float):
            below = float32_threshold(split.threshold)
            return divide_by(<const float*>column.data, below, missing_right, source, target, n)
        if column.precision == FLOAT64 and column.row_stride == sizeof(double):
            value = split.threshold
            return divide_by(<const double*>column.data, value, missing_right, source, target, n)
    for i in range(n):
        target[i - n_right] = target[n - 1 - n_right] = source[i]
        value = read_cell(column.data + source[i] * column.row_stride, column.precision)
        n_right += goes_right(tree, group.node, value, &column)
    return n - n_right


cdef inline Py_ssize_t divide_by(
    const value_t* values, value_t threshold, bint missing_right, const uint32_t* source,
    uint32_t* target, Py_ssize_t n,
) noexcept nogil:
    """The usual case of `divide`: a threshold on a contiguous column."""
    cdef Py_ssize_t i, n_right = 0
    cdef uint32_t row
    for i in range(n):
        row = source[i]
        target[i - n_right] = target[n - 1 - n_right] = row
        n_right += (not values[row] <= threshold) if missing_right else values[row] > threshold
    return n - n_right


cdef inline Py_ssize_t peel(
    const Tree* tree, Group group, const Block* block, const Rows* rows, bint zero_side,
    uint32_t* order, uint32_t* places,
) noexcept nogil:
    """Move the rows that part from the zeros to the group's end, and count those that stay.

    This reads only the feature's stored entries. Trees of sparse data are long chains of such
    splits, in which most rows stay together.
    """
    cdef Column column = block.columns[feature_of(tree, group.node)]
    cdef uint32_t place, row, size = group.size
    cdef Py_ssize_t i
    if not group.is_indexed:
        for place in range(group.start, group.start + size):
            places[order[place]] = place
    for i in range(column.start, column.start + column.n_entries):
        row = block.entries[i].row
        place = places[row]  # This is out of date for the rows of some other groups.
        if (
            <uint32_t>(place - group.start) < size and order[place] == row
            and goes_right(tree, group.node, block.entries[i].value, rows) != zero_side
        ):
            size -= 1
            order[place], order[group.start + size] = order[group.start + size], row
            places[order[place]], places[row] = place, group.start + size
    return size
