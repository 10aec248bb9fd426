"""Grow a tree, depth first or best first, without recursion."""
cimport cython
from libc.stdint cimport int32_t, uint32_t
from libc.stdlib cimport free

from ..base.blocks cimport give_away
from ..base.memory cimport Buffer, address_of, reserve
from ..base.options cimport SKLEARN
from ..base.tree_node cimport TreeNode
from ..criteria.criterion cimport Criterion
from ..criteria.dataset cimport Dataset
from ..criteria.describe cimport describe
from ..criteria.sklearn_formulas cimport uses_sklearn_formulas
from ..criteria.stats cimport cost_in_scale
from ..search.bitsets.search cimport suits_bit_sets
from ..search.feeds.categories cimport list_exceptions
from ..search.feeds.histogram cimport release_histograms
from ..search.node cimport Node, Split, make_root
from ..search.splitter cimport Splitter, find_split
from .children cimport make_children, pass_feeds
from .compaction cimport (
    MOST_COPIES, Copies, bytes_per_row, copying_pays, enter_copy, leave_copies_before,
)
from .frontier cimport Leaf, pop_leaf, sift_up
from .limits cimport gains_enough, improvement, may_split
from .nodes cimport Nodes, add_leaf, look_up_values, node_at, write_split
from .partition cimport Partitioner, partition, set_up_partitioner
from .small cimport grow_small_subtree

import numpy as np

NODE_DTYPE = np.dtype(
    [
        ("left_child", np.intp),
        ("right_child", np.intp),
        ("feature", np.intp),
        ("threshold", np.float64),
        ("impurity", np.float64),
        ("n_node_samples", np.intp),
        ("weighted_n_node_samples", np.float64),
        ("cost", np.float64),
        ("missing_go_to_left", np.uint8),
    ],
    align=True,
)

# Multiplying by this and subtracting twice keeps the first 36 bits of a float.
cdef double KEEP_36_BITS = 1 + 2.0 ** 17


@cython.final
@cython.auto_pickle(False)
cdef class Grower:
    """Grows one tree, or with a `sibling` one of the subtrees that the sibling deferred."""

    cdef Dataset data
    cdef readonly Splitter splitter
    cdef Partitioner partitioner
    cdef Copies copies
    cdef Nodes tree
    cdef Buffer pending  # The stack of depth-first growth, or the frontier of best-first growth.
    cdef Buffer deferred
    cdef Py_ssize_t n_deferred

    def __cinit__(self, table, targets, options, team=None, Grower sibling=None):
        self.data = Dataset(table, targets, options, team, sibling and sibling.data)
        self.splitter = Splitter(self.data)
        set_up_partitioner(&self.partitioner, self.data)
        self.copies.row_bytes = bytes_per_row(self.data)

    def __dealloc__(self):
        cdef int i
        for i in range(<int>MOST_COPIES):
            free(self.copies.stack[i].memory.data)
        free(self.tree.nodes.data)
        free(self.tree.values.data)
        free(self.pending.data)
        free(self.deferred.data)

    def grow(self, Py_ssize_t defer_below=0):
        """Grow the tree, and return the ids of the leaves that it defers to `grow_deferred`.

        Depth-first growth defers the nodes of fewer than `defer_below` rows.
        """
        with nogil:
            if self.data.options.max_leaf_nodes:
                grow_best_first(self)
            else:
                grow_depth_first(self, make_root(0, self.data.n_samples), defer_below)
        return [(<Node*>self.deferred.data)[i].parent for i in range(self.n_deferred)]

    def grow_deferred(self, Grower sibling not None, Py_ssize_t index):
        cdef Node node = (<Node*>sibling.deferred.data)[index]
        node.parent, node.n_constant = -1, 0
        self.tree.root_scale = sibling.tree.root_scale
        with nogil:
            grow_depth_first(self, node, 0)

    def take(self):
        """Give up what was grown, as the fields of `_engine.grower.Grown`."""
        cdef Py_ssize_t n = self.tree.n, n_exceptions = self.splitter.categories.n_exceptions
        upper = np.empty(n)
        cdef double* upper_values = <double*>address_of(upper)
        with nogil:
            look_up_values(&self.tree, self.data, upper_values)
        self.tree.n = self.splitter.categories.n_exceptions = 0
        shape = n, self.data.n_outputs, self.data.n_labels
        return (
            give_away(&self.tree.nodes, n, NODE_DTYPE),
            upper,
            give_away(&self.tree.values, n * shape[1] * shape[2], np.float64).reshape(shape),
            give_away(&self.splitter.categories.exceptions, n_exceptions, np.int64),
            self.tree.depth,
        )

    def label_rows(self, nodes, int32_t[::1] leaves):
        """Write the leaf of each row that has weight, given the nodes of the whole tree."""
        cdef const TreeNode* tree = <const TreeNode*>address_of(nodes)
        cdef Py_ssize_t[::1] starts = np.zeros(len(nodes), np.intp)
        cdef const uint32_t* rows
        cdef Py_ssize_t node, i
        with nogil:
            for node in range(starts.shape[0]):
                rows = self.data.samples + starts[node]
                if tree[node].left < 0:
                    for i in range(tree[node].n_rows):
                        leaves[rows[i]] = node
                else:
                    starts[tree[node].left] = starts[node]
                    starts[tree[node].right] = starts[node] + tree[tree[node].left].n_rows


cdef int grow_depth_first(Grower grower, Node node, Py_ssize_t defer_below) except -1 nogil:
    cdef Py_ssize_t n_pending = 0, most_levels = grower.data.options.max_depth - node.depth
    cdef Py_ssize_t most_nodes
    cdef Leaf leaf
    grower.splitter.may_presort = defer_below == 0
    if defer_below == 0:
        # Pages that stay unused cost nothing, whereas growing the buffer leaves copies behind.
        most_nodes = min(2 * (node.end - node.start), <Py_ssize_t>2 << min(most_levels, 19))
        reserve(&grower.tree.nodes, sizeof(TreeNode) * most_nodes)
        reserve(&grower.tree.values, min(
            sizeof(double) * grower.data.n_outputs * grower.data.n_labels * most_nodes, 1U << 26
        ))
    while True:
        leave_copies_before(&grower.copies, grower.data, node.start)
        if defer_below == 0 and copying_pays(&grower.copies, grower.data, &node):
            enter_copy(&grower.copies, grower.data, &node, grower.splitter.candidates.constants)
        leaf.can_split = add_node(grower, &node, &leaf)
        if leaf.can_split and suits_bit_sets(grower.splitter.stats):
            release_histograms(grower.splitter.histograms, &node)
            grow_small_subtree(grower.splitter, &grower.tree, &node)
        elif leaf.can_split and node.end - node.start < defer_below:
            release_histograms(grower.splitter.histograms, &node)
            node.parent = leaf.node_id
            push(&grower.deferred, &grower.n_deferred, &node)
        elif split_leaf(grower, &node, &leaf):
            push(&grower.pending, &n_pending, &leaf.right)
            node = leaf.left
            continue
        if n_pending == 0:
            leave_copies_before(&grower.copies, grower.data, grower.data.n_samples)
            return 0
        n_pending -= 1
        node = (<Node*>grower.pending.data)[n_pending]


cdef inline int push(Buffer* stack, Py_ssize_t* size, const Node* node) except -1 nogil:
    (<Node*>reserve(stack, (size[0] + 1) * sizeof(Node)))[size[0]] = node[0]
    size[0] += 1
    return 0


cdef int grow_best_first(Grower grower) except -1 nogil:
    cdef Node root = make_root(0, grower.data.n_samples)
    cdef Py_ssize_t size = 1, n_splits_left = grower.data.options.max_leaf_nodes - 1
    cdef Leaf leaf
    add_to_frontier(grower, &root, 0, True)
    while size > 0 and n_splits_left > 0:
        leaf = pop_leaf(<Leaf*>grower.pending.data, size)
        size -= 1
        if leaf.can_split:
            n_splits_left -= 1  # The last two leaves need no search.
            add_to_frontier(grower, &leaf.left, size, n_splits_left > 0)
            add_to_frontier(grower, &leaf.right, size + 1, n_splits_left > 0)
            size += 2
    return 0


cdef int add_to_frontier(Grower grower, Node* node, Py_ssize_t size, bint searches) except -1 nogil:
    cdef Leaf leaf
    leaf.can_split = add_node(grower, node, &leaf) and searches
    leaf.age = 0 if grower.data.options.tie_rule == SKLEARN else -leaf.node_id
    split_leaf(grower, node, &leaf)
    sift_up(<Leaf*>reserve(&grower.pending, (size + 1) * sizeof(Leaf)), size, leaf)
    return 0


cdef inline int add_node(Grower grower, const Node* node, Leaf* leaf) except -1 nogil:
    """Describe the node and append it as a leaf. Return whether the limits let it split."""
    cdef const uint32_t* rows = grower.data.samples + node.start
    describe(grower.splitter.stats, rows, node.end - node.start, &node.inherited)
    leaf.node_id = add_leaf(
        &grower.tree, grower.splitter.stats, node.depth, node.parent, node.is_left
    )
    return may_split(grower.splitter.stats, grower.data.options, node.depth)


cdef int split_leaf(Grower grower, Node* node, Leaf* leaf) except -1 nogil:
    """Search and partition the node that was just added. It stays a leaf until a child is added."""
    cdef Split split
    cdef Py_ssize_t n_left
    leaf.can_split = leaf.can_split and find_split(grower.splitter, node, &split)
    if leaf.can_split:
        n_left = partition(grower.partitioner, grower.splitter, node, &split)
        leaf.can_split = accept(grower, grower.splitter.criterion, split.gain, n_left, leaf)
    if leaf.can_split:
        write_split(
            node_at(&grower.tree, leaf.node_id), &split, grower.splitter.candidates.thresholds
        )
        if grower.data.features[split.feature].categorical and (
            not grower.data.options.random_splitter
        ):
            list_exceptions(grower.splitter.categories, &split, leaf.node_id)
        make_children(grower.splitter, node, &split, n_left, &leaf.left, &leaf.right)
        leaf.left.parent = leaf.right.parent = leaf.node_id
        pass_feeds(grower.splitter, node, grower.partitioner.destinations, &leaf.left, &leaf.right)
    else:
        leaf.priority = 0
    if node.histograms != NULL:
        release_histograms(grower.splitter.histograms, node)
    return leaf.can_split


cdef inline bint accept(
    Grower grower, Criterion criterion, double gain, Py_ssize_t n_left, Leaf* leaf
) noexcept nogil:
    """Return whether the split gains enough. For best-first growth, set the leaf's priority."""
    cdef double margin = criterion.margin * criterion.gain_unit, scaled
    cdef double* counts = grower.splitter.selection.side_counts
    gain = max(gain * criterion.gain_unit, 0.0)
    if grower.data.options.max_leaf_nodes and uses_sklearn_formulas(criterion.stats):
        leaf.priority = improvement(criterion.stats, n_left, counts)
    elif grower.data.options.max_leaf_nodes:
        # The last bits are dropped, so that rounding does not order equal gains.
        scaled = cost_in_scale(criterion.stats, gain, grower.tree.root_scale) * (gain > margin)
        leaf.priority = scaled * KEEP_36_BITS - (scaled * KEEP_36_BITS - scaled)
    return gains_enough(criterion.stats, gain, margin, n_left, counts)
