"""Encode class labels by counting or hashing: scikit-learn sorts them, several times a fit."""

from types import SimpleNamespace
from typing import Any

import numpy as np
from sklearn.utils import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets

from ..._input.arrays import EXACT_INTEGERS

_WIDEST_RANGE = 2**12


def _plain_classes(labels: np.ndarray) -> np.ndarray | None:
    """The sorted classes, if the labels are all text or are whole numbers that lie close."""
    if labels.dtype.kind in "OU":
        try:
            classes = set(labels.tolist())
        except TypeError:
            return None
        is_text = all(isinstance(each, str) for each in classes)
        return np.array(sorted(classes), labels.dtype) if is_text else None
    if labels.dtype.kind not in "biuf" or not len(labels):
        return None
    low, high = labels.min().item(), labels.max().item()
    if not -EXACT_INTEGERS < low <= high < min(low + _WIDEST_RANGE, EXACT_INTEGERS):
        return None
    whole = labels.astype(np.int64, copy=False)
    if labels.dtype.kind == "f" and (whole != labels).any():
        return None
    if high - low <= 1:
        return np.array(sorted({low, high}), labels.dtype)
    return (np.bincount(whole - int(low)).nonzero()[0] + int(low)).astype(labels.dtype)


def encode(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What `np.unique(labels, return_inverse=True)` gives. The codes may be `labels` itself."""
    classes = _plain_classes(labels)
    if classes is None:
        return np.unique(labels, return_inverse=True)
    if labels.dtype.kind in "OU":
        code_of = {label: code for code, label in enumerate(classes.tolist())}
        return classes, np.fromiter(map(code_of.__getitem__, labels.tolist()), np.intp, len(labels))
    low = int(classes[0])
    if int(classes[-1]) - low < len(classes):  # no gaps
        codes = labels.astype(np.intp, copy=False)
        return classes, codes - low if low else codes
    codes = np.zeros(int(classes[-1]) - low + 1, np.intp)
    codes[classes.astype(np.int64) - low] = np.arange(len(classes))
    return classes, codes.take(labels.astype(np.int64, copy=False) - low)


def balance(codes: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """For each class, the factor that gives all of them the same total weight."""
    totals = np.bincount(codes, weights)
    shares = np.count_nonzero(totals) * totals
    return np.divide(totals.sum(), shares, out=np.zeros(len(totals)), where=totals != 0)


def _check_labels(y: np.ndarray) -> None:
    """scikit-learn has nothing to say about one column of plain labels that repeat."""
    classes = _plain_classes(y.ravel()) if y.size == len(y) else None
    if classes is None or 2 * len(classes) > len(y):
        check_classification_targets(y)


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
