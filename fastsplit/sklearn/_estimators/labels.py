"""Class labels as codes, with scikit-learn's checks."""

import numpy as np
from sklearn.utils.multiclass import check_classification_targets

from ..._input.targets import GINI, class_targets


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
