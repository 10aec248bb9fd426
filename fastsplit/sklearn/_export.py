"""Turn a tree that the kernel grew into a scikit-learn `Tree`."""

import threading

import numpy as np

from .._engine.grower import Grown
from .._kernel.grow.export import export_nodes
from ._compat import NODE_DTYPE, NODE_OFFSETS, Tree, TreeShape, copy_down_to_leaves, empty_tree

_LISTED_SUBSET, _RANDOM_SUBSET = 1, 2  # These are scikit-learn's values of `split_kind`.


def take_seeds(grown: Grown, shape: TreeShape) -> np.ndarray | None:
    """The seeds of a random tree's categorical splits, which held them as thresholds."""
    if shape.n_categories is None:
        return None
    splits = _categorical_splits(grown.nodes, shape.n_categories)
    seeds = grown.upper[splits]
    grown.nodes["threshold"][splits] = grown.upper[splits] = -np.inf
    return seeds


def export_tree(grown: Grown, shape: TreeShape, seeds: np.ndarray | None = None) -> Tree:
    """The thresholds of `grown` must have been placed."""
    tree = _allocate_tree(shape, len(grown.nodes))
    tree.max_depth, state = grown.depth, tree.__getstate__()
    nodes = state["nodes"]
    export_nodes(grown.nodes, grown.values, nodes, state["values"], *NODE_OFFSETS)
    if shape.n_categories is None:
        return tree
    splits = _categorical_splits(nodes, shape.n_categories)
    if seeds is None:
        subsets = _list_subsets(nodes, splits, grown.exceptions, shape.n_categories)
        nodes["left_cat_bitset"][splits], nodes["split_kind"][splits] = subsets, _LISTED_SUBSET
    else:
        nodes["left_cat_bitset"][splits, 0], nodes["split_kind"][splits] = seeds, _RANDOM_SUBSET
    return tree


class _OneLeaf(threading.local):
    def __init__(self) -> None:
        self.tree = empty_tree(TreeShape(1, np.ones(1, np.intp), None))
        state = {"nodes": np.zeros(1, NODE_DTYPE), "values": np.zeros((1, 1, 1))}
        self.tree.__setstate__(state | {"max_depth": 0, "node_count": 1})


_one_leaf = _OneLeaf()


def _allocate_tree(shape: TreeShape, n_nodes: int) -> Tree:
    """A tree with this many nodes, whose arrays are yet to be written.

    `__setstate__` would hold the GIL while it filled them. Pruning allocates as many nodes as the
    original claims to have, and clears only those beyond the capacity that the new tree claims.
    """
    tree, leaf = empty_tree(shape), _one_leaf.tree
    leaf.node_count = tree.capacity = n_nodes
    is_leaf = np.empty(n_nodes, np.uint8)
    is_leaf[0] = True  # Nothing past the root is read.
    copy_down_to_leaves(tree, leaf, is_leaf)
    tree.node_count = n_nodes
    return tree


def _categorical_splits(nodes: np.ndarray, n_categories: np.ndarray) -> np.ndarray:
    is_split = nodes["left_child"] >= 0
    return np.flatnonzero(is_split & (n_categories[nodes["feature"].clip(0)] >= 0))


def _list_subsets(
    nodes: np.ndarray, splits: np.ndarray, exceptions: np.ndarray, n_categories: np.ndarray
) -> np.ndarray:
    """A category goes where missing values go, unless `exceptions` has `node << 32 | category`."""
    known = np.arange(256) < n_categories[nodes["feature"][splits], None]
    goes_left = known & (nodes["missing_go_to_left"][splits, None] != 0)
    goes_left[np.searchsorted(splits, exceptions >> 32), exceptions & 0xFF] ^= True
    return np.packbits(goes_left, axis=1, bitorder="little").view("<u4")
