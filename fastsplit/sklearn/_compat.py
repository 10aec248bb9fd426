"""Every private name that fastsplit imports from scikit-learn."""

from typing import Any

import numpy as np
from sklearn.base import _fit_context as fit_context
from sklearn.ensemble._bagging import BaseBagging
from sklearn.ensemble._forest import BaseForest
from sklearn.ensemble._gb import BaseGradientBoosting
from sklearn.ensemble._gb import _init_raw_predictions as initial_scores
from sklearn.ensemble._gradient_boosting import _random_sample_mask as draw_subsample
from sklearn.ensemble._weight_boosting import BaseWeightBoosting
from sklearn.tree import BaseDecisionTree
from sklearn.tree._tree import NODE_DTYPE, BestFirstTreeBuilder, DepthFirstTreeBuilder, Tree
from sklearn.utils import _safe_indexing as take_columns
from sklearn.utils._param_validation import StrOptions, validate_parameter_constraints
from sklearn.utils._sparse import _align_api_if_sparse as as_configured_sparse
from sklearn.utils.validation import _check_sample_weight as check_sample_weight

__all__ = [
    "NODE_DTYPE",
    "BaseBagging",
    "BaseForest",
    "BaseGradientBoosting",
    "BaseWeightBoosting",
    "BestFirstTreeBuilder",
    "DepthFirstTreeBuilder",
    "StrOptions",
    "Tree",
    "as_configured_sparse",
    "check_sample_weight",
    "draw_subsample",
    "fit_context",
    "initial_scores",
    "take_columns",
    "validate_parameter_constraints",
]

HAS_CATEGORIES = "left_cat_bitset" in NODE_DTYPE.names
STOCK_TREE_FIT = BaseDecisionTree._fit


def count_categories(tree: Tree) -> np.ndarray | None:
    """By column, -1 for a numeric one. None if all are."""
    if not HAS_CATEGORIES:
        return None
    counts = tree._n_categories
    return counts if counts.max() >= 0 else None


def tree_arguments(tree: Tree) -> tuple[Any, ...]:
    """What `Tree` takes to make an empty tree like this one."""
    counts = (tree._n_categories,) if HAS_CATEGORIES else ()
    return tree.n_features, tree.n_classes, tree.n_outputs, *counts
