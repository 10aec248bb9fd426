"""Every private name that fastsplit imports from scikit-learn, and how its versions differ."""

# ruff: noqa: E402, F401 (the version is checked first, and other modules import these names)

import functools
import warnings
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

from .._input.schema import Schema
from ._version import installed_version, require_supported_version

require_supported_version()

from sklearn.base import _fit_context as fit_context
from sklearn.ensemble import _forest as forest_module
from sklearn.ensemble import _gb as boosting_module
from sklearn.ensemble._bagging import BaseBagging
from sklearn.ensemble._forest import BaseForest, ForestClassifier, ForestRegressor
from sklearn.ensemble._gb import BaseGradientBoosting
from sklearn.ensemble._gb import _init_raw_predictions as initial_scores
from sklearn.ensemble._gradient_boosting import _random_sample_mask as draw_subsample
from sklearn.ensemble._iforest import _average_path_length as average_path_length
from sklearn.ensemble._weight_boosting import BaseWeightBoosting
from sklearn.tree import BaseDecisionTree
from sklearn.tree import _classes as tree_module
from sklearn.tree._tree import NODE_DTYPE, Tree
from sklearn.tree._tree import _build_pruned_tree_py as copy_down_to_leaves
from sklearn.utils._param_validation import StrOptions, validate_parameter_constraints
from sklearn.utils.validation import _check_sample_weight as check_sample_weight

_VERSION = installed_version()

if _VERSION >= (1, 9):
    from sklearn.utils._sparse import _align_api_if_sparse as as_configured_sparse
else:
    as_configured_sparse = csr_matrix

HAS_CATEGORIES = _VERSION >= (1, 10)
# Otherwise a forest draws all rows alike and multiplies the counts by the weights, and
# class_weight="balanced" looks at the classes' sizes instead of their total weights.
DRAWS_ROWS_BY_WEIGHT = _VERSION >= (1, 9)
# Whether values within 1e-7 of each other are one value to its splitter.
GROUPS_CLOSE_VALUES = _VERSION >= (1, 8)
# Whether its random splitter draws the side of missing values after the threshold.
DRAWS_MISSING_SIDE_LAST = _VERSION < (1, 10)
# What boosting passes on to its trees besides the limits on their size.
BOOSTED_TREE_PARAMETERS = () if _VERSION >= (1, 9) else ("criterion",)


def _fuses_multiply_add() -> bool:
    """Whether scikit-learn's compiler rounds a * b + c once, as in its macOS arm64 wheels.

    The splits at 2.5 and 4.5 tie exactly, and only that rounding prefers the second.
    """
    stump = tree_module.DecisionTreeClassifier(max_depth=1, random_state=0)
    stump.fit(np.arange(8.0).reshape(-1, 1), [0, 0, 1, 0, 0, 2, 0, 0])
    return bool(stump.tree_.threshold[0] == 4.5)


FUSED_MULTIPLY_ADD = _fuses_multiply_add()

# Where the kernel writes these fields of a node. -1 stands for one that this version lacks.
NODE_OFFSETS = tuple(
    NODE_DTYPE.fields[name][1] if name in NODE_DTYPE.names else -1
    for name in ("impurity", "missing_go_to_left", "split_kind")
)


class TreeShape(NamedTuple):
    """What a `Tree` must know before it has nodes."""

    n_features: int
    n_classes: np.ndarray  # by output, and 1 for regression
    n_categories: np.ndarray | None


def shape_of(model: Any) -> TreeShape:
    n_classes = np.full(model.n_outputs_, getattr(model, "n_classes_", 1), np.intp)
    return TreeShape(model.n_features_in_, n_classes, categories_of(model))


def empty_tree(shape: TreeShape) -> Tree:
    n_features, n_classes, counts = shape
    if not HAS_CATEGORIES:
        return Tree(n_features, n_classes, len(n_classes))
    counts = _no_categories(n_features) if counts is None else counts
    return Tree(n_features, n_classes, len(n_classes), counts)


@functools.lru_cache(16)
def _no_categories(n_features: int) -> np.ndarray:
    """`Tree` reads this one item at a time, which is quickest for Python's own integers."""
    return np.broadcast_to(np.array(-1, object), n_features)


def categories_of(model: Any) -> np.ndarray | None:
    """A fitted estimator's number of categories in each feature: see `count_categories`."""
    return None if getattr(model, "is_categorical_", None) is None else model._categorical_counts


def describe_categories(estimator: Any, schema: Schema) -> None:
    """Set the attributes in which scikit-learn's own trees and forests keep their categories."""
    estimator.is_categorical_ = estimator._categorical_counts = None
    estimator._preprocessor = estimator._categorical_encoder = None
    if not schema.categories:
        return
    estimator.is_categorical_ = mask = np.isin(range(schema.n_features), list(schema.categories))
    # One made-up row is enough to set up the encoder, which then gets the real categories.
    BaseDecisionTree._preprocess_X(estimator, np.zeros((1, schema.n_features)), reset=True)
    estimator._categorical_encoder.categories_ = list(schema.categories.values())
    estimator._categorical_counts[mask] = list(map(len, schema.categories.values()))
    if (names := getattr(estimator, "feature_names_in_", None)) is not None:
        estimator._categorical_encoder.feature_names_in_ = names[mask]


def encoded_categories(estimator: Any) -> dict[int, np.ndarray]:
    """What `describe_categories` stored, by feature."""
    if (encoder := getattr(estimator, "_categorical_encoder", None)) is None:
        return {}
    features = np.flatnonzero(estimator.is_categorical_).tolist()
    return {
        j: known[known == known] for j, known in zip(features, encoder.categories_, strict=True)
    }


def member_attributes(ensemble: Any) -> dict[str, Any]:
    """What the trees of an ensemble know of the categories that it has encoded for them."""
    if not HAS_CATEGORIES:
        return {}
    is_categorical = getattr(ensemble, "is_categorical_", None)
    return {
        "categorical_features": is_categorical,
        "is_categorical_": is_categorical,
        "_categorical_counts": categories_of(ensemble),
        "_categorical_encoder": None,
        "_preprocessor": None,
    }


def fit_stock_tree(tree: Any, X: Any, y: np.ndarray, weights: Any, has_missing: Any) -> None:
    """scikit-learn's own fit, of a float32 X that is checked and encoded already."""
    counts = (categories_of(tree),) if HAS_CATEGORIES else ()
    BaseDecisionTree._fit(tree, X, y, weights, False, has_missing, *counts)


def criterion_of(model: Any) -> Any:
    """For one output, the "friedman_mse" of 1.8 and earlier ranks splits as squared error does."""
    is_squared_error = model.criterion == "friedman_mse" and model.n_outputs_ == 1
    return "squared_error" if is_squared_error else model.criterion


def limits_total_decrease(model: Any) -> bool:
    """Whether `min_impurity_decrease` is compared with the decrease times the total weight."""
    return bool(model.criterion == "friedman_mse" and model.min_impurity_decrease)


def count_bootstrap_draws(n_rows: int, max_samples: Any, weights: np.ndarray | None) -> int:
    extra = (weights,) if DRAWS_ROWS_BY_WEIGHT else ()
    return forest_module._get_n_samples_bootstrap(n_rows, max_samples, *extra)


def warn_of_deprecated_parameters(booster: Any) -> None:
    if _VERSION >= (1, 9) and booster.criterion != "deprecated":
        warnings.warn(
            "criterion is deprecated for gradient boosting and has no effect: leave it out",
            FutureWarning,
            stacklevel=4,
        )


def count_categories(tree: Tree) -> np.ndarray | None:
    """By column, -1 for a numeric one. None if all are."""
    if not HAS_CATEGORIES:
        return None
    counts = tree._n_categories
    return counts if counts.max() >= 0 else None
