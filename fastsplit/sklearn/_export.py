"""Turn a tree that the kernel grew into a scikit-learn `Tree`."""

import numpy as np

from .._engine.grower import Grown
from .._kernel.grow.export import export_nodes
from ._compat import NODE_OFFSETS, Tree, TreeShape, allocate_tree


def export_tree(grown: Grown, shape: TreeShape) -> Tree:
    """The thresholds of `grown` must have been placed."""
    tree = allocate_tree(shape, len(grown.nodes))
    tree.max_depth, state = grown.depth, tree.__getstate__()
    nodes = state["nodes"]
    export_nodes(grown.nodes, grown.values, nodes, state["values"], *NODE_OFFSETS)
    if shape.n_categories is not None:
        _write_subsets(nodes, grown.exceptions, shape.n_categories)
    return tree


def _write_subsets(nodes: np.ndarray, exceptions: np.ndarray, n_categories: np.ndarray) -> None:
    """A category goes where missing values go, unless `exceptions` has `node << 32 | category`."""
    splits = np.flatnonzero(
        (nodes["left_child"] >= 0) & (n_categories[nodes["feature"].clip(0)] >= 0)
    )
    known = np.arange(256) < n_categories[nodes["feature"][splits], None]
    goes_left = known & (nodes["missing_go_to_left"][splits, None] != 0)
    goes_left[np.searchsorted(splits, exceptions >> 32), exceptions & 0xFF] ^= True
    nodes["left_cat_bitset"][splits] = np.packbits(goes_left, axis=1, bitorder="little").view("<u4")
    nodes["split_kind"][splits] = 1
