"""The steps of `fit` that trees, forests and boosting have in common."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import assert_all_finite

from ..._engine.threads import Team
from ..._input.options import count_features, read_monotonic
from ..._input.targets import Targets
from .._builder import TreeBuilder, copy_tree, rank_features, unsupported
from .._compat import categories_of, member_attributes
from .fallback import StockBuilder
from .labels import encode_labels

_MOST_CATEGORIES = {"best": 256, "random": 2**24}  # that a `Tree` can hold, by splitter


def read_values(y: np.ndarray) -> np.ndarray:
    values = np.ascontiguousarray(y, np.float64)
    if values.dtype != y.dtype:  # objects and text may turn into NaN
        assert_all_finite(values, input_name="y")
    return values


def encode_targets(model: Any, y: np.ndarray) -> np.ndarray:
    """Rows by outputs: floats, or class codes. Sets `n_outputs_`, `classes_` and `n_classes_`."""
    y = y.reshape(len(y), -1)
    model.n_outputs_ = y.shape[1]
    if isinstance(model, ClassifierMixin):
        classes, codes = encode_labels(y)
        _set_classes(model, classes)
        return codes
    y = read_values(y)
    if model.criterion == "poisson" and not y.min() >= 0 < y.max():
        raise ValueError("criterion='poisson' needs a y that is never negative, and not all zero")
    return y


def _set_classes(model: Any, classes: list[np.ndarray]) -> None:
    model.classes_, model.n_classes_ = classes, np.array(list(map(len, classes)), np.intp)
    if len(classes) == 1:
        model.classes_, model.n_classes_ = classes[0], model.n_classes_[0]


def resolve_parameters(tree: Any) -> None:
    """Check a tree's parameters against the shape of its data, and set `max_features_`."""
    tree.max_features_ = count_features(tree.max_features, tree.n_features_in_)
    has_one_mean = tree.n_outputs_ == 1 and getattr(tree, "n_classes_", 1) <= 2
    counts = categories_of(tree)
    if tree.monotonic_cst is not None:
        if not has_one_mean:
            raise ValueError("monotonic_cst needs one output, and at most two classes")
        directions = read_monotonic(tree.monotonic_cst, tree.n_features_in_)
        if counts is not None and directions[counts >= 0].any():
            raise ValueError("monotonic_cst must be 0 for categorical features")
    if counts is None:
        return
    if counts.max() > (most := _MOST_CATEGORIES[tree.splitter]):
        raise ValueError(f"feature {counts.argmax()} has {counts.max()} categories, over {most}")
    if tree.splitter == "best" and not has_one_mean:
        raise ValueError("categorical features need one output, and at most two classes")
    if tree.criterion == "absolute_error":
        raise ValueError("categorical features cannot be used with criterion='absolute_error'")


def make_member(ensemble: Any, tree: Any, parameters: Iterable[str]) -> Any:
    """A copy of `tree` with the ensemble's `parameters`, which lacks only `tree_` to be fitted."""
    attributes = {name: getattr(ensemble, name) for name in parameters}
    member = copy_tree(tree, **attributes | member_attributes(ensemble))
    member.n_features_in_ = ensemble.n_features_in_
    member.n_outputs_ = getattr(ensemble, "n_outputs_", 1)
    if isinstance(member, ClassifierMixin):  # its classes are the ensemble's codes
        _set_classes(member, [np.arange(float(n)) for n in np.atleast_1d(ensemble.n_classes_)])
    resolve_parameters(member)
    return member


def make_builder(
    model: Any, X: Any, targets: Targets, names: Any, team: Team | None, single_tree: bool = False
) -> TreeBuilder | StockBuilder:
    """Rank X for trees like `model`. `names` are those of the features, for error messages."""
    if reason := unsupported(model, X):
        return StockBuilder(X, targets, names, reason)
    table = rank_features(model, X, True, team)
    return TreeBuilder(model, table, targets, exact=True, single_tree=single_tree)
