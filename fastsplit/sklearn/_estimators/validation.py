"""scikit-learn's input checks, without its cast to float32."""

import copy
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import validation

from ..._input.arrays import (
    EXACT_INTEGERS,
    as_list,
    is_frame,
    label_column,
    read_numbers,
    read_table,
)
from ..._input.categories import is_numeric
from ..._input.schema import distinct_floats, rounded_up
from .._compat import take_columns
from .encoding import encode_frame, encode_matrix

_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))


def is_float_matrix(X: Any) -> bool:
    return type(X) is np.ndarray and X.ndim == 2 and X.dtype in _FLOATS and X.size > 0


def _is_plain_target(y: Any, n_rows: int) -> bool:
    if type(y) is not np.ndarray or y.shape != (n_rows,):
        return False
    return y.dtype.kind in "biuU" or y.dtype.kind == "f" and bool(np.isfinite(y).all())


def _exact_options(options: dict[str, Any]) -> dict[str, Any]:
    if options.get("dtype") is not np.float32:
        return options
    return options | {"dtype": list(_FLOATS), "ensure_all_finite": False, "order": None}


def validate_data(estimator: Any, X: Any, y: Any = "no_validation", **options: Any) -> Any:
    if options.get("skip_check_array"):
        return validation.validate_data(estimator, X, y, **options)
    training = not (isinstance(y, str) and y == "no_validation")
    is_sparse_query = not training and issparse(X) and options.get("accept_sparse")
    if is_sparse_query and _is_plain_csr(estimator, X):
        return X  # the router checks indices as it reads them
    given = X = read_sparse(X, training) if issparse(X) else _widen(X)
    if is_float_matrix(X) and _is_plain_target(y, len(X)):
        # The full checks take longer than a small fit. With reset=False, names are checked already.
        if options.get("reset", True):
            vars(estimator).pop("feature_names_in_", None)
            estimator.n_features_in_ = X.shape[1]
        return X, y
    if is_sparse_query and _is_plain_csr(estimator, X):
        return X
    if "validate_separately" in options:
        options["validate_separately"] = tuple(map(_exact_options, options["validate_separately"]))
    checked = validation.validate_data(estimator, X, y, **_exact_options(options))
    if training:
        return _undo_rounding(given, checked[0], training), checked[1]
    return _undo_rounding(given, checked, training)


def _is_plain_csr(estimator: Any, X: Any) -> bool:
    if X.format != "csr" or len(X.indptr) != X.shape[0] + 1:
        return False
    fitted = vars(estimator)
    has_width = X.shape[1:] == (fitted.get("n_features_in_"),)
    return has_width and X.shape[0] > 0 and X.dtype in _FLOATS and "feature_names_in_" not in fitted


def check_array(array: Any, **options: Any) -> Any:
    return validation.check_array(array, **_exact_options(options))


EXACT_CHECKS = {"validate_data": validate_data, "check_array": check_array}


def _widen(X: Any) -> Any:
    """Small integers fit float32, which takes half the memory."""
    if type(X) is np.ndarray and np.can_cast(X.dtype, np.float32):
        return X.astype(np.float32, copy=False)
    return X


def read_sparse(X: Any, training: bool) -> Any:
    """Floats with sound, sorted indices. SciPy trusts indices, and sorts the caller's in place."""
    X = copy.copy(X)
    if hasattr(X, "check_format"):
        X.check_format()
    if X.ndim != 2:
        return X
    X = X.tocsc() if training else X.tocsr()
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    if max(X.nnz, *X.shape) < 2**31:
        X.indices, X.indptr = (np.asarray(each, np.int32) for each in (X.indices, X.indptr))
    if X.dtype.kind in "biu":
        floats = rounded_up(X.data)
        if training:
            huge = np.flatnonzero(np.abs(floats) >= EXACT_INTEGERS)
            for j in np.unique(np.searchsorted(X.indptr, huge, "right") - 1):
                distinct_floats(f"X column {j}", X.data[X.indptr[j] : X.indptr[j + 1]])
        X.data = floats
    return X


def _undo_rounding(given: Any, floats: Any, training: bool) -> Any:
    """Convert again the columns that float64 may have rounded: huge integers and long doubles."""
    is_array = isinstance(given, np.ndarray)
    if issparse(floats) or is_array and given.dtype in _FLOATS:
        return floats
    if is_array and given.dtype.kind == "f":
        suspects = np.ones(floats.shape[1], bool)
    elif max(np.fmax.reduce(floats, None), -np.fmin.reduce(floats, None)) >= EXACT_INTEGERS:
        suspects = (np.isfinite(floats) & (np.abs(floats) >= EXACT_INTEGERS)).any(axis=0)
    else:
        return floats
    is_typed = is_array or is_frame(given)
    table, names = read_table("X", given if is_typed else np.asarray(given, object))
    columns, floats = as_list(table), floats.astype(np.float64)
    for j in np.flatnonzero(suspects).tolist():
        label = label_column("X", names, j, len(columns))
        values = read_numbers(label, columns[j])
        floats[:, j] = distinct_floats(label, values) if training else rounded_up(values)
    return floats


def with_exact_numbers(
    encoded: np.ndarray, X: Any, is_categorical: np.ndarray, training: bool
) -> np.ndarray:
    """Put X's own numeric columns back beside the categories that scikit-learn encoded."""
    exact = encoded.astype(np.float64)
    if not is_categorical.all():
        table = X if hasattr(X, "shape") else np.asarray(X, object)
        numeric = take_columns(table, ~is_categorical, axis=1)
        floats = check_array(numeric, dtype=np.float32)
        exact[:, ~is_categorical] = _undo_rounding(numeric, floats, training)
    return exact


def as_plain_matrix(estimator: Any, X: Any) -> np.ndarray | None:
    """X as a float matrix if it plainly needs no other check: those take longer than one row."""
    fitted = vars(estimator)
    has_encoder = fitted.get("_preprocessor") is not None and estimator.is_categorical_ is not None
    if (names := fitted.get("feature_names_in_")) is not None:
        if not hasattr(X, "iloc") or X.ndim != 2 or X.columns.tolist() != names.tolist():
            return None
        if has_encoder:
            return encode_frame(estimator, X) if len(X) else None
        dtypes = set(X.dtypes.values)
        if not len(X) or not all(map(is_numeric, dtypes)):
            return None
        if all(np.can_cast(dtype, np.float32) for dtype in dtypes):
            X = X.to_numpy(np.float32)
        else:
            X = _undo_rounding(X, X.to_numpy(np.float64), training=False)
    if not is_float_matrix(X) or X.shape[1] != fitted.get("n_features_in_"):
        return None
    return encode_matrix(estimator, X) if has_encoder else X


def name_column(names: np.ndarray | None, feature: int) -> str:
    return f"column {feature if names is None else repr(names[feature])}"


def names_of(estimator: Any) -> np.ndarray | None:
    return getattr(estimator, "feature_names_in_", None)
