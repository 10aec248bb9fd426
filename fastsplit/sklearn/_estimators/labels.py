"""Class labels as codes, with scikit-learn's checks."""

from types import SimpleNamespace
from typing import Any

import numpy as np
from sklearn.utils import compute_sample_weight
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
        return bool(((classes % 1 == 0) & (np.abs(classes) < 2.0**63)).all())
    return classes.dtype.kind in "biuU"


# Everything below serves only the `fit` methods that `rebind` clones, and goes when they do.
def encode(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    targets = class_targets(GINI, [labels])
    return targets.classes()[0], targets.codes()[:, 0]


def balance(codes: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """For each class, the factor that gives all of them the same total weight."""
    totals = np.bincount(codes, weights)
    shares = np.count_nonzero(totals) * totals
    return np.divide(totals.sum(), shares, out=np.zeros(len(totals)), where=totals != 0)


def _check_labels(y: np.ndarray) -> None:
    encode_labels(y.reshape(len(y), -1))


def _weigh_rows(class_weight: Any, y: np.ndarray) -> np.ndarray:
    if y.shape[1] > 1:
        return compute_sample_weight(class_weight, y)
    classes, codes = encode(y[:, 0])
    if class_weight == "balanced":
        return balance(codes)[codes]
    return compute_sample_weight(class_weight, classes)[codes]


def _balance_classes(_: str, *, classes: Any, y: np.ndarray, sample_weight: Any) -> np.ndarray:
    return balance(encode(y)[1], sample_weight)


def _unique(values: np.ndarray, return_inverse: bool = False) -> Any:
    return encode(values) if return_inverse else np.unique(values)


class _Encoder:
    def fit_transform(self, y: np.ndarray) -> np.ndarray:
        self.classes_, codes = encode(y)
        return codes


# For `rebind`. `asarray` copies, because a tree's `_fit` negates monotonic_cst in place.
# `copy` does not, because labels are only read.
QUICK_LABELS = {
    "np": SimpleNamespace(
        **vars(np) | {"unique": _unique, "asarray": np.array, "copy": np.asarray}
    ),
    "check_classification_targets": _check_labels,
    "compute_class_weight": _balance_classes,
    "compute_sample_weight": _weigh_rows,
    "LabelEncoder": _Encoder,
}
