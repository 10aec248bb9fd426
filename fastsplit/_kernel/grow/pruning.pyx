"""Minimal cost-complexity pruning (Breiman et al., 1984).

A node's alpha is the cost that making it a leaf would add, for each leaf that this would save.
The node with the least alpha, the weakest link, is pruned again and again. A heap finds it.

Round values of `ccp_alpha` often equal an alpha exactly, so rounding decides what is pruned. Costs
are therefore summed in scikit-learn's order: each change is added to every ancestor in turn. That
takes at most two steps for each leaf and level, where growing took one for each row and level.
"""
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport uint8_t

import numpy as np

cdef struct Branch:
    Py_ssize_t parent
    Py_ssize_t n_leaves
    Py_ssize_t place  # in the heap
    double cost  # of the node as a leaf
    double leaf_cost  # of all its leaves
    double key  # never above its alpha, and brought up to date at the top of the heap

BRANCH_DTYPE = np.dtype("p,p,p,d,d,d", align=True)

cdef enum:
    SIGNAL_INTERVAL = 1024


cdef inline double alpha_of(const Branch* branch) noexcept nogil:
    return (branch.cost - branch.leaf_cost) / (branch.n_leaves - 1)


cdef inline bint is_weaker(Branch[::1] branches, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    return branches[a].key < branches[b].key or branches[a].key == branches[b].key and a < b


cdef inline void sift_up(
    Branch[::1] branches, Py_ssize_t[::1] heap, Py_ssize_t node
) noexcept nogil:
    cdef Py_ssize_t place = branches[node].place
    while place > 0 and is_weaker(branches, node, heap[(place - 1) // 2]):
        heap[place] = heap[(place - 1) // 2]
        branches[heap[place]].place = place
        place = (place - 1) // 2
    heap[place], branches[node].place = node, place


cdef inline void replace_top(
    Branch[::1] branches, Py_ssize_t[::1] heap, Py_ssize_t size, Py_ssize_t node
) noexcept nogil:
    cdef Py_ssize_t place = 0, child = 1
    while child < size:
        child += child + 1 < size and is_weaker(branches, heap[child + 1], heap[child])
        if not is_weaker(branches, heap[child], node):
            break
        heap[place] = heap[child]
        branches[heap[place]].place = place
        place, child = child, 2 * child + 1
    heap[place], branches[node].place = node, place


cdef inline int check_signals(Py_ssize_t n_steps) except -1 nogil:
    if n_steps % SIGNAL_INTERVAL == SIGNAL_INTERVAL - 1:
        with gil:
            PyErr_CheckSignals()
    return 0


cdef Branch[::1] sum_leaves(
    const Py_ssize_t[:] left, const Py_ssize_t[:] right, const double[:] costs
):
    cdef Py_ssize_t node, above, n_nodes = costs.shape[0]
    cdef Branch[::1] branches = np.zeros(n_nodes, BRANCH_DTYPE)
    branches[0].parent = -1
    with nogil:
        for node in range(n_nodes):
            check_signals(node)
            branches[node].cost = costs[node]
            if left[node] >= 0:
                if not (node < left[node] < n_nodes and node < right[node] < n_nodes):
                    raise ValueError("the tree is damaged: a child does not follow its parent")
                branches[left[node]].parent = branches[right[node]].parent = node
                continue
            above = node
            while above >= 0:
                branches[above].leaf_cost += costs[node]
                branches[above].n_leaves += 1
                above = branches[above].parent
    return branches


def prune_weakest_links(
    const Py_ssize_t[:] left, const Py_ssize_t[:] right, const double[:] costs, double most_alpha
):
    """Prune a tree as it was grown until the least alpha is above `most_alpha`.

    Return a mask whose first true node on each path from the root is a leaf; each step's alpha;
    and the tree's cost after each step. Step 0 prunes nothing.
    """
    cdef Py_ssize_t n_nodes = costs.shape[0]
    if not 0 < n_nodes == left.shape[0] == right.shape[0]:
        raise ValueError("the tree has no nodes, or its arrays differ in length")
    cdef Branch[::1] branches = sum_leaves(left, right, costs)
    closed, alphas, totals = np.less(left, 0).view(np.uint8), np.zeros(n_nodes), np.empty(n_nodes)
    cdef uint8_t[::1] is_closed = closed  # a leaf, or below one
    cdef double[::1] step_alphas = alphas, step_costs = totals
    cdef Py_ssize_t[::1] heap = np.empty(n_nodes, np.intp), stack = np.empty(n_nodes + 1, np.intp)
    cdef Py_ssize_t node, size = 0, n_steps = 1
    step_costs[0] = branches[0].leaf_cost
    with nogil:
        for node in range(n_nodes):
            if not is_closed[node]:
                branches[node].key, branches[node].place = alpha_of(&branches[node]), size
                size += 1
                sift_up(branches, heap, node)
        while not is_closed[0]:
            node = heap[0]
            if is_closed[node]:
                size -= 1
                replace_top(branches, heap, size, heap[size])
            elif alpha_of(&branches[node]) > branches[node].key:
                branches[node].key = alpha_of(&branches[node])
                replace_top(branches, heap, size, node)
            elif branches[node].key > most_alpha:
                break
            else:
                close_subtree(left, right, is_closed, stack, node)
                step_alphas[n_steps] = branches[node].key
                collapse(branches, heap, node)
                step_costs[n_steps] = branches[0].leaf_cost
                n_steps += 1
                check_signals(n_steps)
    return closed, alphas[:n_steps], totals[:n_steps]


cdef inline void close_subtree(
    const Py_ssize_t[:] left, const Py_ssize_t[:] right, uint8_t[::1] is_closed,
    Py_ssize_t[::1] stack, Py_ssize_t node,
) noexcept nogil:
    cdef Py_ssize_t size = 1
    stack[0] = node
    while size:
        size -= 1
        node = stack[size]
        if not is_closed[node]:
            is_closed[node] = True
            stack[size], stack[size + 1] = left[node], right[node]
            size += 2


cdef inline void collapse(
    Branch[::1] branches, Py_ssize_t[::1] heap, Py_ssize_t node
) noexcept nogil:
    """Make the node a leaf in the sums of its ancestors."""
    cdef double added_cost = branches[node].cost - branches[node].leaf_cost
    cdef Py_ssize_t n_saved = branches[node].n_leaves - 1
    cdef Branch* branch = &branches[node]
    branch.leaf_cost = branch.cost
    while branch.parent >= 0:
        node = branch.parent
        branch = &branches[node]
        branch.leaf_cost += added_cost
        branch.n_leaves -= n_saved
        if alpha_of(branch) < branch.key:  # only rounding can lower an alpha
            branch.key = alpha_of(branch)
            sift_up(branches, heap, node)
