"""Find a tree's parents, depths and paths, from arrays that may have been edited or damaged."""
import numpy as np


def find_parents(
    const Py_ssize_t[:] left, const Py_ssize_t[:] right, const Py_ssize_t[:] features,
    Py_ssize_t n_features,
):
    """Each node's parent; -1 for the root, and for nodes that an edit has left unreachable."""
    parents = np.full(left.shape[0], -1, np.intp)
    cdef Py_ssize_t[::1] parent = parents
    cdef Py_ssize_t node, first, second
    for node in range(left.shape[0]):
        first, second = left[node], right[node]
        if first == -1:
            continue
        if not (
            node < min(first, second) < max(first, second) < left.shape[0]
            and 0 <= features[node] < n_features
        ):
            raise ValueError("the tree is damaged: a node has an invalid child or feature")
        if node == 0 or parent[node] >= 0:
            if parent[first] >= 0 or parent[second] >= 0:
                raise ValueError("the tree is damaged: a node has two parents")
            parent[first] = parent[second] = node
    return parents


cpdef find_depths(const Py_ssize_t[::1] parents):
    depths = np.zeros(parents.shape[0], np.intp)
    cdef Py_ssize_t[::1] depth = depths
    cdef Py_ssize_t node
    for node in range(parents.shape[0]):
        if parents[node] >= 0:
            depth[node] = depth[parents[node]] + 1
    return depths


def list_paths(const Py_ssize_t[::1] parents, leaves):
    """The nodes from the root to each leaf, one path after another, and where each starts."""
    starts = np.append(0, np.cumsum(find_depths(parents)[leaves] + 1))
    nodes = np.empty(starts[len(leaves)], np.intp)
    cdef const Py_ssize_t[::1] start = starts, leaf = leaves
    cdef Py_ssize_t[::1] out = nodes
    cdef Py_ssize_t i, place, node
    with nogil:
        for i in range(leaf.shape[0]):
            node = leaf[i]
            for place in range(start[i + 1] - 1, start[i] - 1, -1):
                out[place] = node
                node = parents[node]
    return starts, nodes
