"""Cost-complexity pruning of scikit-learn's `Tree` objects, for the estimators and the patch."""

import math
from typing import Any

import numpy as np

from .._kernel.grow.pruning import prune_weakest_links
from ._compat import Tree, copy_down_to_leaves, empty_tree, shape_of


def prune(estimator: Any) -> None:
    """Replace the estimator's newly grown `tree_` by the subtree that its `ccp_alpha` asks for."""
    if not estimator.ccp_alpha:
        return
    is_leaf, _, _ = _prune_up_to(estimator.tree_, estimator.ccp_alpha)
    roomy, pruned = (empty_tree(shape_of(estimator)) for _ in range(2))
    copy_down_to_leaves(roomy, estimator.tree_, is_leaf)
    pruned.__setstate__(roomy.__getstate__())  # the first copy keeps memory for every node
    estimator.tree_ = pruned


def pruning_path(tree: Tree) -> dict[str, np.ndarray]:
    _, alphas, impurities = _prune_up_to(tree, math.inf)
    # Rounding may put an alpha below the one before it, or below zero, which `fit` refuses.
    return {"ccp_alphas": np.maximum.accumulate(alphas), "impurities": impurities}


def _prune_up_to(tree: Tree, alpha: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    weights = tree.weighted_n_node_samples
    costs = weights * tree.impurity / weights[0]
    return prune_weakest_links(tree.children_left, tree.children_right, costs, alpha)
