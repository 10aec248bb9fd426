# Grow a small subtree depth first. Its nodes are sets of rows, and need little else.
from libc.stdint cimport uint32_t

from ..base.options cimport BIT_SETS
from ..criteria.describe cimport describe
from ..search.bitsets.columns cimport MOST_ROWS
from ..search.bitsets.search cimport NodeRows, find_small_split, start_subtree
from ..search.node cimport Node, Split, child_hash, make_root
from ..search.splitter cimport Splitter
from .limits cimport gains_enough, may_split
from .nodes cimport Nodes, add_leaf, node_at, write_split

cdef struct SmallNode:
    NodeRows members
    uint32_t* rows
    Py_ssize_t n_rows
    Py_ssize_t depth
    Py_ssize_t parent


cdef inline int grow_small_subtree(
    Splitter splitter, Nodes* tree, const Node* root
) except -1 nogil:
    """The root has just been described and added, and may split."""
    cdef SmallNode rights[<int>MOST_ROWS]
    cdef SmallNode node
    cdef Py_ssize_t n_rights = 0
    cdef bint is_left = True, can_split = True
    cdef Node blank = make_root(0, 0)
    node.rows, node.n_rows = splitter.data.samples + root.start, root.end - root.start
    node.depth = root.depth
    splitter.nodes_by_feed[<int>BIT_SETS] += 1
    start_subtree(splitter.bit_sets, root, &node.members)
    while True:
        is_left = can_split and split_small_node(splitter, tree, &node, rights + n_rights)
        if is_left:
            n_rights += 1
        elif n_rights == 0:
            return 0
        else:
            n_rights -= 1
            node = rights[n_rights]
        describe(splitter.stats, node.rows, node.n_rows, &blank.inherited)
        add_leaf(tree, splitter.stats, node.depth, node.parent, is_left)
        can_split = may_split(splitter.stats, splitter.data.options, node.depth)


cdef inline bint split_small_node(
    Splitter splitter, Nodes* tree, SmallNode* node, SmallNode* right
) noexcept nogil:
    """If the tree's newest node splits, `node` becomes its left child."""
    cdef Split split
    find_small_split(splitter.bit_sets, &node.members, node.rows, &split)
    cdef Py_ssize_t n_left = splitter.bit_sets.n_left
    if splitter.bit_sets.left == 0 or not gains_enough(
        splitter.stats, split.gain, splitter.bit_sets.margin, n_left, splitter.selection.side_counts
    ):
        return False
    write_split(node_at(tree, tree.n - 1), &split, splitter.candidates.thresholds)
    node.depth, node.parent = node.depth + 1, tree.n - 1
    right[0] = node[0]
    right.rows, right.n_rows = node.rows + n_left, node.n_rows - n_left
    right.members.rows &= ~splitter.bit_sets.left
    right.members.path_hash = child_hash(node.members.path_hash, False)
    node.n_rows, node.members.rows = n_left, splitter.bit_sets.left
    node.members.path_hash = child_hash(node.members.path_hash, True)
    return True
