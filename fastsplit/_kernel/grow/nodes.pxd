# The nodes and values of the tree that is growing.
from libc.math cimport INFINITY, NAN
from libc.stdint cimport uint64_t
from libc.string cimport memcpy, memset

from ..base.keys cimport make_key, position_of, rank_of
from ..base.memory cimport Buffer, reserve
from ..base.tree_node cimport TreeNode
from ..criteria.dataset cimport Dataset
from ..criteria.describe cimport write_value
from ..criteria.stats cimport NodeStats, cost_in_scale
from ..ranking.feature cimport Feature, value_of
from ..search.node cimport Split
from ..search.thresholds cimport Threshold

cdef enum:
    UNDEFINED = -2  # scikit-learn's feature and threshold of a leaf.
    SPLITS_AT_ONCE = 256

cdef struct Nodes:
    Buffer nodes
    Buffer values
    Py_ssize_t n
    Py_ssize_t depth
    double root_scale  # The root's `y_scale`.


cdef inline TreeNode* node_at(const Nodes* tree, Py_ssize_t node_id) noexcept nogil:
    return <TreeNode*>tree.nodes.data + node_id


cdef inline Py_ssize_t add_leaf(
    Nodes* tree, NodeStats stats, Py_ssize_t depth, Py_ssize_t parent, bint is_left
) except -1 nogil:
    """Append the node that was just described, link its parent to it, and return its id."""
    cdef Py_ssize_t node_id = tree.n, width = stats.data.n_outputs * stats.data.n_labels
    cdef double* values = <double*>reserve(&tree.values, (node_id + 1) * width * sizeof(double))
    cdef TreeNode* leaf = <TreeNode*>reserve(&tree.nodes, (node_id + 1) * sizeof(TreeNode))
    write_value(stats, values + node_id * width)
    if depth == 0:
        tree.root_scale = stats.y_scale
    tree.depth = max(tree.depth, depth)
    tree.n += 1
    leaf += node_id
    memset(leaf, 0, sizeof(TreeNode))
    leaf.left, leaf.right, leaf.feature, leaf.threshold = -1, -1, UNDEFINED, UNDEFINED
    leaf.impurity, leaf.n_rows, leaf.weight = stats.impurity, stats.n_rows, stats.weight
    leaf.cost = cost_in_scale(stats, stats.cost, tree.root_scale)
    if parent >= 0 and is_left:
        node_at(tree, parent).left = node_id
    elif parent >= 0:
        node_at(tree, parent).right = node_id
    return node_id


cdef inline void write_split(
    TreeNode* node, const Split* split, const Threshold* drawn
) noexcept nogil:
    """Unless it was `drawn`, the threshold holds two ranks until `look_up_values` replaces them."""
    cdef uint64_t ranks = make_key(split.lower, split.upper)
    memcpy(&node.threshold, &ranks, 8)
    if drawn != NULL:
        node.threshold = drawn[split.feature].value
    node.feature, node.missing_left = split.feature, split.missing_left


cdef inline void look_up_values(Nodes* tree, Dataset data, double* upper) noexcept nogil:
    """This is done last, and for splits apart from leaves, so that the cache misses overlap."""
    cdef Py_ssize_t splits[SPLITS_AT_ONCE]
    cdef const Feature* features = data.features
    cdef TreeNode* node
    cdef uint64_t ranks
    cdef Py_ssize_t i, n_splits, node_id = 0
    while node_id < tree.n:
        n_splits = 0
        while node_id < tree.n and n_splits < SPLITS_AT_ONCE:
            upper[node_id], splits[n_splits] = UNDEFINED, node_id
            n_splits += node_at(tree, node_id).feature >= 0
            node_id += 1
        for i in range(n_splits):
            node = node_at(tree, splits[i])
            memcpy(&ranks, &node.threshold, 8)
            if node.left < 0:  # Best-first growth searched this leaf, but never split it.
                node.feature, node.threshold, node.missing_left = UNDEFINED, UNDEFINED, False
            elif data.options.random_splitter:
                upper[splits[i]] = node.threshold
            elif features[node.feature].categorical:
                node.threshold = upper[splits[i]] = -INFINITY
            else:
                node.threshold = value_of(features + node.feature, rank_of(ranks))
                upper[splits[i]] = NAN
                if position_of(ranks) != rank_of(ranks):
                    upper[splits[i]] = value_of(features + node.feature, position_of(ranks))
