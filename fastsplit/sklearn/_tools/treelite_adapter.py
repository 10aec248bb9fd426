"""treelite takes every split for a numeric one, and sends boosting's missing values to the left.

So its copy of one of our models is corrected, through treelite's accessors of fields.
"""

import copy
import functools
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numpy as np

from .._compat import encoded_categories
from .._estimators.base import ExactEstimator
from .._estimators.inspection import members_of, refuse_times_and_orders
from .._estimators.validation import name_column
from .._predictor import predictor_of

_CATEGORICAL_TEST = 2  # a value of treelite's `node_type`


def adapt(module: Any) -> None:
    """Change `import_model` in place: a script may have imported it by name before us."""
    function = module.import_model
    original = FunctionType(function.__code__, function.__globals__, None, function.__defaults__)
    original.__kwdefaults__ = function.__kwdefaults__

    def forward(sklearn_model: Any, *, _adapted: Any, **options: Any) -> Any:
        return _adapted(sklearn_model, **options)

    function.__code__, function.__wrapped__ = forward.__code__, original
    function.__kwdefaults__ = {"_adapted": functools.partial(_import_model, original)}


def _import_model(import_model: Callable[..., Any], model: Any, **options: Any) -> Any:
    if not (isinstance(model, ExactEstimator) and hasattr(model, "estimators_")):
        return import_model(model, **options)
    refuse_times_and_orders(model, "treelite")
    model = copy.copy(model)
    model.n_estimators = len(model.estimators_)  # Early stopping leaves fewer than were asked for.
    imported = import_model(model, **options)
    if getattr(model, "loss", None) == "exponential":  # Its scores are half of the log odds.
        imported.get_header_accessor().set_field("sigmoid_alpha", np.array([2], np.float32))
    for index, member in enumerate(members_of(model)):
        accessor = imported.get_tree_accessor(index)
        accessor.set_field("default_left", np.ascontiguousarray(member.tree_.missing_go_to_left))
        _write_categorical_splits(model, member, accessor)
    return imported


def _write_categorical_splits(model: Any, member: Any, accessor: Any) -> None:
    """List the categories that do not go with the missing values, since unseen ones do."""
    tree = member.tree_
    node_types, sizes = accessor.get_field("node_type").copy(), np.zeros(tree.node_count, np.uint64)
    lists = []
    for node, goes_left in predictor_of([member]).categorical_splits():
        categories = _whole_categories(model, tree.feature[node])
        lists.append(categories[goes_left != tree.missing_go_to_left[node]])
        node_types[node], sizes[node] = _CATEGORICAL_TEST, len(lists[-1])
    if lists:
        fields = {
            "has_categorical_split": np.ones(1, np.uint8),
            "node_type": node_types,
            "category_list": np.concatenate(lists),
            "category_list_begin": sizes.cumsum() - sizes,
            "category_list_end": sizes.cumsum(),
            "category_list_right_child": np.ascontiguousarray(tree.missing_go_to_left),
        }
        for name, array in fields.items():
            accessor.set_field(name, array)


def _whole_categories(model: Any, feature: int) -> np.ndarray:
    categories = np.array(encoded_categories(model)[feature].tolist())
    is_whole = categories.dtype.kind in "biuf" and (categories % 1 == 0).all()
    if not (is_whole and 0 <= categories.min() <= categories.max() < 2**32):
        raise ValueError(
            "treelite's categories are whole numbers from 0 to 2**32 - 1, and those of"
            f" {name_column(model, feature)} are not. Fit the model on their codes."
        )
    return categories.astype(np.uint32)
