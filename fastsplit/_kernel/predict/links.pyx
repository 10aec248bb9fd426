"""Find a tree's parents and depths, from arrays that may have been edited or damaged."""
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


def find_depths(const Py_ssize_t[::1] parents):
    depths = np.zeros(parents.shape[0], np.intp)
    cdef Py_ssize_t[::1] depth = depths
    cdef Py_ssize_t node
    for node in range(parents.shape[0]):
        if parents[node] >= 0:
            depth[node] = depth[parents[node]] + 1
    return depths
