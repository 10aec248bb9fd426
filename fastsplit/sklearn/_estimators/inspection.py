"""Check a `Tree`'s links, and compute its decision paths and partial dependence."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from ..._kernel.predict.links import find_parents, list_paths
from .._compat import Tree, as_configured_sparse, count_categories, tree_arguments


def check_links(tree: Tree) -> np.ndarray:
    """Return each node's parent. scikit-learn's compiled methods follow links unchecked."""
    if not 0 < tree.node_count <= tree.capacity:
        raise ValueError("the tree is damaged: it counts more nodes than it holds, or none")
    return find_parents(tree.children_left, tree.children_right, tree.feature, tree.n_features)


def trace_paths(trees: Sequence[Tree], leaves: np.ndarray) -> tuple[Any, np.ndarray]:
    """A sparse matrix of the nodes on the way to each row's leaves, and where each tree starts."""
    firsts = np.cumsum([0, *(tree.node_count for tree in trees)])
    links = zip(map(check_links, trees), firsts, strict=False)
    parents = np.concatenate([up + first * (up >= 0) for up, first in links])
    starts, indices = list_paths(parents, (leaves + firsts[:-1]).ravel())
    paths = (np.ones_like(indices), indices, np.ascontiguousarray(starts[:: len(trees)]))
    return as_configured_sparse(csr_array(paths, shape=(len(leaves), firsts[-1]))), firsts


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
            splits = (nodes["feature"] == feature) & ~np.isnan(nodes["threshold"])
            nodes["threshold"][splits] = (
                np.searchsorted(values, nodes["threshold"][splits], "right") - 0.5
            )
        ranked = Tree(*tree_arguments(tree))
        ranked.__setstate__(state)
        ranked.compute_partial_dependence(ranks.astype(np.float32), features, totals)
    return totals
