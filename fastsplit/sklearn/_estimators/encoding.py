"""What a fitted estimator's encoder would give, in the plain cases. None leaves a case to it."""

from typing import Any

import numpy as np

from ..._input.categories import float_categories, is_numeric, look_up
from ..._input.schema import rounded_up
from ..._kernel.predict.codes import recode


def encode_matrix(estimator: Any, X: np.ndarray) -> np.ndarray | None:
    encoded = X.astype(X.dtype.name)
    for j, categories in _categories_by_column(estimator).items():
        if not _recode_numbers(encoded[:, j], categories):
            return None
    return encoded


def encode_frame(estimator: Any, X: Any) -> np.ndarray | None:
    """For a pandas frame with the columns of training."""
    known = _categories_by_column(estimator)
    encoded = np.empty(X.shape, order="F")
    for j, (_, column) in enumerate(X.items()):
        if is_numeric(column.dtype):
            encoded[:, j] = rounded_up(column.to_numpy())
            if j in known and not _recode_numbers(encoded[:, j], known[j]):
                return None
        elif j in known and (codes := _encode_labels(column, known[j])) is not None:
            encoded[:, j] = codes
        else:
            return None
    return encoded


def _categories_by_column(estimator: Any) -> dict[int, np.ndarray]:
    columns = np.flatnonzero(estimator.is_categorical_).tolist()
    return dict(zip(columns, estimator._categorical_encoder.categories_, strict=True))


def _recode_numbers(values: np.ndarray, categories: np.ndarray) -> bool:
    floats = float_categories(categories)
    if floats is None or np.isinf(values).any():  # the encoder refuses infinities
        return False
    recode(values, floats)
    return True


def _encode_labels(column: Any, categories: np.ndarray) -> np.ndarray | None:
    """Only distinct labels are looked up. A missing one has place -1, and takes the last code."""
    if column.dtype.name not in ("category", "str"):  # others may hold None, which is a category
        return None
    places, distinct = column.array.factorize()
    labels = np.asarray(distinct)
    if is_numeric(labels.dtype):
        codes = np.append(labels.astype(np.float64), np.nan)
        return codes[places] if _recode_numbers(codes, categories) else None
    if categories.dtype != object or not all(type(label) is str for label in labels):
        return None
    return look_up(labels, places, categories)
