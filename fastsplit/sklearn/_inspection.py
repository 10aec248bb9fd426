"""Read what a `Tree` holds: its soundness, its paths and its partial dependence."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from ._private import Tree, as_configured_sparse, count_categories, tree_arguments


def check_links(tree: Tree) -> None:
    """scikit-learn's compiled methods follow a tree's links without looking."""
    if 0 < tree.node_count <= tree.capacity:
        cuts = np.flatnonzero(tree.children_left != -1)
        children = np.array([tree.children_left[cuts], tree.children_right[cuts]])
        features = tree.feature[cuts]
        if (
            ((cuts < children) & (children < tree.node_count)).all()
            and ((features >= 0) & (features < tree.n_features)).all()
            and np.bincount(children.ravel(), minlength=1).max() <= 1
        ):
            return
    raise ValueError("the tree is damaged: a node has an invalid child or feature")


def trace_paths(tree: Tree, leaves: np.ndarray) -> Any:
    """A sparse matrix of the nodes on the way to each row's leaf."""
    check_links(tree)
    cuts = np.flatnonzero(tree.children_left >= 0)
    parents = np.full(tree.node_count, -1)
    parents[tree.children_left[cuts]] = parents[tree.children_right[cuts]] = cuts
    ends = np.cumsum(tree.compute_node_depths()[leaves])
    indices = np.empty(ends[-1], np.intp)
    nodes, places = leaves, ends - 1
    while len(nodes):
        indices[places] = nodes
        has_parent = nodes > 0
        nodes, places = parents[nodes[has_parent]], places[has_parent] - 1
    paths = (np.ones_like(indices), indices, np.append(0, ends))
    return as_configured_sparse(csr_array(paths, shape=(len(leaves), tree.node_count)))


def sum_partial_dependence(trees: Sequence[Tree], grid: Any, features: Any) -> np.ndarray:
    """scikit-learn's recursion takes float32, so give it ranks, and thresholds between them."""
    grid = np.asarray(grid, np.float64)
    features = np.ascontiguousarray(features, np.intp)
    counts = count_categories(trees[0])
    ranks = grid.copy()
    distinct = {}
    for k, feature in enumerate(features):
        if counts is None or counts[feature] < 0:
            distinct[feature], order = np.unique(grid[:, k], return_inverse=True)
            ranks[:, k] = np.where(np.isnan(grid[:, k]), np.nan, order)
    totals = np.zeros(len(grid))
    for tree in trees:
        check_links(tree)
        state = tree.__getstate__()
        nodes = state["nodes"] = state["nodes"].copy()
        for feature, values in distinct.items():
            cuts = nodes["feature"] == feature
            nodes["threshold"][cuts] = (
                np.searchsorted(values, nodes["threshold"][cuts], "right") - 0.5
            )
        ranked = Tree(*tree_arguments(tree))
        ranked.__setstate__(state)
        ranked.compute_partial_dependence(ranks.astype(np.float32), features, totals)
    return totals
