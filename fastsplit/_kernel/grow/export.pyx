"""Copy a grown tree's nodes into scikit-learn's layout."""
from libc.stdint cimport uint8_t
from libc.string cimport memcpy

from ..base.tree_node cimport TreeNode
from ..base.memory cimport address_of


def export_nodes(nodes, out, Py_ssize_t impurity_at, Py_ssize_t missing_at, Py_ssize_t kind_at):
    """The offsets are of fields of `out`, which must be zeroed. Without a kind, pass -1."""
    cdef const TreeNode* node = <const TreeNode*>address_of(nodes)
    cdef char* record = <char*>address_of(out)
    cdef Py_ssize_t i, n = min(len(nodes), len(out)), size = out.itemsize
    with nogil:
        for i in range(n):
            # Both layouts have children, feature and threshold together, and the next three too.
            memcpy(record, node + i, 3 * sizeof(Py_ssize_t) + 8)
            memcpy(record + impurity_at, &node[i].impurity, sizeof(Py_ssize_t) + 16)
            record[missing_at] = <uint8_t>node[i].missing_left
            if kind_at >= 0:
                record[kind_at] = -(node[i].left < 0)
            record += size
