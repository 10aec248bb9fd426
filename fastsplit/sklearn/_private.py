"""Every private name that fastsplit imports from scikit-learn, and the way into its methods.

scikit-learn's `fit` methods do much that is right (parameters, class weights, warm starts) around
a few global names that are not: the builder, and the validation that casts to float32. `rebind`
runs such a method with those names replaced, for one call, and leaves scikit-learn untouched.
"""

import inspect
from collections.abc import Callable
from types import FunctionType, SimpleNamespace
from typing import Any, NamedTuple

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
from sklearn.utils._param_validation import StrOptions
from sklearn.utils._sparse import _align_api_if_sparse as as_configured_sparse
from sklearn.utils.validation import _check_sample_weight as check_sample_weight

__all__ = [
    "NODE_DTYPE",
    "BaseBagging",
    "BaseForest",
    "BaseGradientBoosting",
    "BaseWeightBoosting",
    "StrOptions",
    "Tree",
    "as_configured_sparse",
    "check_sample_weight",
    "draw_subsample",
    "fit_context",
    "initial_scores",
    "take_columns",
]

HAS_CATEGORIES = "left_cat_bitset" in NODE_DTYPE.names
STOCK_TREE_FIT = BaseDecisionTree._fit


def rebind(method: Callable[..., Any], **names: Any) -> Callable[..., Any]:
    """A copy of the method, without its decorators, that sees `names` among its globals."""
    plain = inspect.unwrap(method)
    return FunctionType(
        plain.__code__, plain.__globals__ | names, None, plain.__defaults__, plain.__closure__
    )


class Request(NamedTuple):
    """A tree's validated data and resolved limits, at the point where its builder would start."""

    estimator: Any
    builder_class: type
    builder_arguments: tuple[Any, ...]
    tree: Tree
    X: Any
    y: np.ndarray
    sample_weight: np.ndarray | None
    missing_mask: np.ndarray | None

    def build_with_sklearn(self) -> None:
        builder = self.builder_class(*self.builder_arguments)
        builder.build(self.tree, self.X, self.y, self.sample_weight, self.missing_mask)

    def limits(self) -> tuple[int, int, np.ndarray | None]:
        """min_samples_split, min_samples_leaf, and the monotonic directions."""
        splitter, min_samples_split, min_samples_leaf = self.builder_arguments[:3]
        directions = None
        if self.estimator.monotonic_cst is not None:
            directions = np.array(splitter.__reduce__()[1][5])
        return min_samples_split, min_samples_leaf, directions

    @property
    def random_state(self) -> np.random.RandomState:
        return self.builder_arguments[0].__reduce__()[1][4]


def fit_tree_with(
    build: Callable[[Request], None], estimator: Any, **names: Any
) -> Callable[..., Any]:
    """scikit-learn's `_fit` for this tree, with `build` in place of its builder."""

    def stand_in(builder_class: type) -> Callable[..., Any]:
        return lambda *arguments: SimpleNamespace(
            build=lambda *data: build(Request(estimator, builder_class, arguments, *data))
        )

    return rebind(
        STOCK_TREE_FIT,
        DepthFirstTreeBuilder=stand_in(DepthFirstTreeBuilder),
        BestFirstTreeBuilder=stand_in(BestFirstTreeBuilder),
        **names,
    ).__get__(estimator)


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
