"""Copy a grown tree into scikit-learn's layout."""
from libc.stdint cimport uint8_t
from libc.string cimport memcpy, memset

from ..base.memory cimport address_of, map_pages
from ..base.tree_node cimport TreeNode


def export_nodes(
    nodes, values, out_nodes, out_values,
    Py_ssize_t impurity_at, Py_ssize_t missing_at, Py_ssize_t kind_at,
):
    """Write every byte of the last two arrays. The offsets are of fields: without a kind, pass -1.

    Most of the time goes on first touching their pages, so it must not hold the GIL.
    """
    if len(out_nodes) != len(nodes) or out_values.nbytes != values.nbytes:
        raise ValueError("the tree does not fit the room that was made for it")
    cdef const TreeNode* node = <const TreeNode*>address_of(nodes)
    cdef const void* source = address_of(values)
    cdef char* record = <char*>address_of(out_nodes)
    cdef void* destination = address_of(out_values)
    cdef Py_ssize_t i, n = len(nodes), size = out_nodes.itemsize, value_bytes = values.nbytes
    with nogil:
        map_pages(destination, value_bytes)
        map_pages(record, n * size)
        memcpy(destination, source, value_bytes)
        for i in range(n):
            memset(record, 0, size)
            # Both layouts have children, feature and threshold together, and the next three too.
            memcpy(record, node + i, 3 * sizeof(Py_ssize_t) + 8)
            memcpy(record + impurity_at, &node[i].impurity, sizeof(Py_ssize_t) + 16)
            record[missing_at] = <uint8_t>node[i].missing_left
            if kind_at >= 0:
                record[kind_at] = -(node[i].left < 0)
            record += size
