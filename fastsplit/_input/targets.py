"""Check the targets, the weights and the criterion."""

import math
from typing import Any, NamedTuple

import numpy as np

from .._kernel.ranking.table import Table
from .arrays import (
    EXACT_INTEGERS,
    as_list,
    column_dtype,
    frame_columns,
    is_category_dtype,
    is_frame,
    read_array,
    read_table,
)
from .options import choose
from .values import factorize, rankable, read_floats, read_numbers

GINI, ENTROPY, SQUARED_ERROR, POISSON, ABSOLUTE_ERROR = range(5)
CRITERIA = {
    "gini": GINI,
    "entropy": ENTROPY,
    "log_loss": ENTROPY,
    "squared_error": SQUARED_ERROR,
    "poisson": POISSON,
    "absolute_error": ABSOLUTE_ERROR,
}
MOST_IMPLICIT_CLASSES = 100


class RegressionTargetError(ValueError):
    """No criterion was given, and Gini is unlikely to be meant."""


class Targets(NamedTuple):
    """The checked targets, weights and criterion. The kernel reads them by name."""

    criterion: int
    # The ranks of y, for classes and medians. Rows with equal X and labels have equal `values`.
    labels: Table | None
    values: np.ndarray | None  # Regression targets have the shape (rows, outputs).
    weights: np.ndarray | None = None
    whole_weights: bool = True
    weight_exponent: int = 0  # The caller's weights are `weights` times two to this power.
    columns: list[np.ndarray] | None = None  # These are the class labels as they were given.
    offset: int = 0  # This was subtracted from y to give `values`.

    @property
    def n_outputs(self) -> int:
        return len(self.columns or ()) if self.values is None else self.values.shape[1]

    def classes(self) -> list[np.ndarray]:
        assert self.columns is not None and self.labels is not None
        return [column[self.labels.rows_by_rank(k)] for k, column in enumerate(self.columns)]

    def codes(self) -> np.ndarray:
        """Rows by outputs: the index of each label among `classes()`."""
        assert self.labels is not None
        return np.array([self.labels.ranks(k) for k in range(self.n_outputs)], np.intp).T

    def has_one_mean(self) -> bool:
        """Whether one number sums up a node, as it does for one output and at most two classes."""
        if self.n_outputs > 1:
            return False
        return self.values is not None or self.labels is None or self.labels.n_distinct(0) <= 2

    def weighted(self, weights: np.ndarray | None) -> Targets:
        """The same targets with these weights, which must be neither negative nor NaN."""
        if weights is None:
            return self
        weights = read_floats("sample_weight", weights)
        heaviest = float(weights.max())
        if heaviest == 0:
            raise ValueError("sample_weight is zero for every row")
        if heaviest == math.inf:
            raise ValueError("sample_weight must be finite")
        if heaviest * len(weights) < 2**53 and (np.rint(weights) == weights).all():
            return self if heaviest == 1 == weights.min() else self._replace(weights=weights)
        # The weights move far from both ends of the float range, so that their products stay in it.
        exponent = math.frexp(heaviest)[1] - 300
        scaled = np.ldexp(weights, -exponent)
        np.maximum(scaled, 2.0**-500, out=scaled, where=weights > 0)
        return self._replace(weights=scaled, whole_weights=False, weight_exponent=exponent)


def read_targets(y: Any, criterion: str | None, sample_weight: Any, n_rows: int) -> Targets:
    code = GINI if criterion is None else choose("criterion", criterion, CRITERIA)
    columns = as_list(read_table("y", y)[0])
    if len(columns[0]) != n_rows:
        raise ValueError(f"x has {n_rows} rows but y has {len(columns[0])}")
    if code <= ENTROPY:
        # A category type declares that its values are classes, whatever numbers they are.
        is_declared = type(y) is not np.ndarray and all(
            is_category_dtype(column_dtype(each))
            for each in (frame_columns(y) if is_frame(y) else [y])
        )
        targets = class_targets(code, columns, criterion is None and not is_declared)
    else:
        offset = 0 if code == POISSON else _integer_offset(columns)
        floats = [read_floats("y", column - offset if offset else column) for column in columns]
        values = floats[0][:, None] if len(floats) == 1 else np.column_stack(floats)
        if not np.isfinite(values).all():
            raise _not_finite(int(np.isfinite(values).all(axis=1).argmin()))
        if code == POISSON and values.min() < 0:
            raise ValueError("y must not be negative for criterion='poisson'")
        targets = regression_targets(code, values, offset)
    return (
        targets if sample_weight is None else targets.weighted(read_weights(sample_weight, n_rows))
    )


def _integer_offset(columns: list[np.ndarray]) -> int:
    """The number to subtract from integer targets so large that floats would merge them."""
    if len(columns) > 1 or columns[0].dtype.kind not in "iu":
        return 0
    low, high = int(columns[0].min()), int(columns[0].max())
    return low if low > EXACT_INTEGERS else high if high < -EXACT_INTEGERS else 0


def regression_targets(criterion: int, values: np.ndarray, offset: int = 0) -> Targets:
    values, labels = read_floats("y", values), None
    if criterion == ABSOLUTE_ERROR:
        labels = Table(values)
        labels.rank(0, values.shape[1], True)
    return Targets(criterion, labels, values, offset=offset)


def class_targets(criterion: int, columns: list[np.ndarray], implicit: bool = False) -> Targets:
    labels = Table([_rankable_labels(column, implicit) for column in columns])
    labels.rank(0, len(columns), True)
    for k, column in enumerate(columns):
        if labels.has_missing(k):
            raise _not_finite(int(labels.ranks(k).argmin()))
        if column.dtype.kind == "f" or implicit and labels.n_distinct(k) > 2:
            _check_numeric_classes(column[labels.rows_by_rank(k)], implicit)
    return Targets(criterion, labels, None, columns=columns)


def _rankable_labels(column: np.ndarray, implicit: bool) -> np.ndarray:
    if column.dtype.kind in "fiub":
        return rankable(column)
    classes, codes = factorize("y", column)
    if column.dtype.kind == "O":
        try:
            _check_numeric_classes(read_numbers("y", classes), implicit)
        except TypeError:
            if any(isinstance(label, float) and math.isinf(label) for label in classes):
                raise _not_finite() from None
    return codes


def _check_numeric_classes(classes: np.ndarray, implicit: bool) -> None:
    if classes.dtype.kind == "O" and not isinstance(classes[0], str):
        classes = classes.astype(float) if all(hasattr(c, "real") for c in classes) else classes
    if implicit and classes.dtype.kind == "m" and len(classes) > 2:
        raise ValueError(
            "y holds durations, which look like a regression target. Turn them into numbers and"
            " pass a criterion, or pass 'gini' to treat each value as a class."
        )
    if classes.dtype.kind not in "fiu":
        return
    if np.isinf(classes).any():
        raise _not_finite()
    if implicit and not _look_like_classes(classes):
        raise RegressionTargetError(
            "y looks like a regression target: numbers count as classes only if they are whole, and"
            f" are either two or up to {MOST_IMPLICIT_CLASSES} consecutive ones. Pass a criterion:"
            " 'squared_error', 'absolute_error' or 'poisson', or 'gini' to treat each value as a"
            " class."
        )


def _look_like_classes(numbers: np.ndarray) -> bool:
    """`numbers` are distinct and sorted."""
    if len(numbers) > MOST_IMPLICIT_CLASSES or numbers.dtype.kind == "f" and (numbers % 1).any():
        return False
    return len(numbers) <= 2 or int(numbers[-1]) - int(numbers[0]) == len(numbers) - 1


def _not_finite(row: int | None = None) -> ValueError:
    place = "" if row is None else f", as row {row} does"
    return ValueError(f"y must not hold missing or infinite values{place}")


def read_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    weights = read_array("sample_weight", sample_weight)
    if weights.shape != (n_rows,):
        raise ValueError(f"x has {n_rows} rows but sample_weight has shape {weights.shape}")
    weights = read_floats("sample_weight", weights)
    if not weights.min() >= 0:
        raise ValueError("sample_weight must not hold negative, missing or NaN values")
    return weights
