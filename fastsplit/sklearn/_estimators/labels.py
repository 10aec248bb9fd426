"""Targets as floats or as class codes, with scikit-learn's checks."""

from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import assert_all_finite
from sklearn.utils.multiclass import check_classification_targets

from ..._input.targets import GINI, class_targets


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
        set_classes(model, classes)
        return codes
    y = read_values(y)
    if model.criterion == "poisson" and not y.min() >= 0 < y.max():
        raise ValueError("criterion='poisson' needs a y that is never negative, and not all zero")
    return y


def set_classes(model: Any, classes: list[np.ndarray]) -> None:
    model.classes_, model.n_classes_ = classes, np.array(list(map(len, classes)), np.intp)
    if len(classes) == 1:
        model.classes_, model.n_classes_ = classes[0], model.n_classes_[0]


def encode_labels(y: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
    """For rows by outputs, each output's sorted classes and each label's index among them."""
    targets = class_targets(GINI, list(y.T))
    classes = targets.classes()
    # scikit-learn's check sorts the labels again, so it runs only where it could object.
    if len(classes) > 1 or 2 * len(classes[0]) > len(y) or not _are_plain(classes[0]):
        check_classification_targets(y)
    return classes, targets.codes()


def _are_plain(classes: np.ndarray) -> bool:
    if classes.dtype.kind == "O":
        return all(isinstance(label, str) for label in classes)
    if classes.dtype.kind == "f":
        return bool(((classes % 1 == 0) & (np.abs(classes) < np.float64(2**63))).all())
    return classes.dtype.kind in "biuU"
