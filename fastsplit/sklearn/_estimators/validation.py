"""The estimators' input: read as the functions read it, with scikit-learn's errors and attributes.

A fitted estimator keeps the `Schema` of its training data in `_schema`.
"""

from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from ..._input.arrays import (
    check_size,
    column_dtype,
    frame_columns,
    frame_names,
    is_category_dtype,
    is_frame,
    label_column,
    read_array,
)
from ..._input.floats import is_float_array, rounded_up
from ..._input.schema import Schema, learn_schema
from ..._input.sparse import read_sparse
from ..._input.values import is_missing, read_numbers
from .._compat import describe_categories, encoded_categories

_LONGEST_PADDED = 100


def check_fit_input(estimator: Any, X: Any, y: Any) -> tuple[Any, np.ndarray]:
    """X as a float matrix or in canonical CSC form, with categories as codes, and y as an array.

    It sets the estimator's attributes that describe X.
    """
    X = _check_shape(estimator, X)
    if type(X) is np.ndarray and y is not None:  # `validate_data` takes longer than a small fit.
        vars(estimator).pop("feature_names_in_", None)
    else:
        validate_data(estimator, X, y, skip_check_array=True)
    categorical = _categorical_features(estimator, X)
    if issparse(X):
        _refuse_sparse_categories(categorical)
        schema, X = Schema(X.shape[1]), read_sparse(X, training=True)
    else:
        schema, table = learn_schema(X, categorical, _read_numbers)
        kept = vars(estimator).get("_schema") if _keeps_trees(estimator) else None
        if kept and kept.n_features == schema.n_features and (kept.time_dtypes or kept.orders):
            # The old trees and the new must count times and ordered categories alike.
            schema, table = kept, kept.convert(X, _read_numbers)
        X = np.array(table).T if isinstance(table, list) else table
    estimator.n_features_in_, estimator._schema = schema.n_features, schema
    if hasattr(estimator, "categorical_features"):
        describe_categories(estimator, schema)
    return X, _check_targets(estimator, y, X.shape[0])


def check_predict_input(estimator: Any, X: Any) -> Any:
    """X as a float matrix or in CSR form, converted as the training data was."""
    fitted = vars(estimator)
    X = _check_shape(estimator, X)
    names = fitted.get("feature_names_in_")
    if names is None:
        is_as_trained = type(X) is np.ndarray or issparse(X)
    else:
        is_as_trained = is_frame(X) and frame_names(X) == names.tolist()
    # scikit-learn's checks take longer than predicting a row, so only doubtful input gets them.
    if not is_as_trained or X.shape[1] != fitted.get("n_features_in_"):
        check_is_fitted(estimator)
        validate_data(estimator, X, reset=False, skip_check_array=True)
    if type(X) is not np.ndarray and issparse(X):
        _refuse_sparse_categories(fitted.get("is_categorical_"))
        if "_schema" in fitted:
            fitted["_schema"].check_takes_sparse()
        is_plain = X.format == "csr" and len(X.indptr) == X.shape[0] + 1 and is_float_array(X.data)
        return X if is_plain else read_sparse(X, training=False)  # The predictor checks indices.
    if "_schema" in fitted:
        return fitted["_schema"].convert(X, _read_numbers)
    # What fastsplit 0.1 stored does not say which columns were times, or in which unit.
    schema = Schema(estimator.n_features_in_, names, encoded_categories(estimator))
    return schema.convert(X, lambda label, column: rounded_up(_read_numbers(label, column)))


def _check_shape(estimator: Any, X: Any) -> Any:
    """A table with rows and columns. Anything else gets scikit-learn's error."""
    if type(X) is not np.ndarray and not is_frame(X) and not issparse(X):
        is_readable = isinstance(X, list | tuple | np.ma.MaskedArray) and len(X)
        X = read_array("X", X) if is_readable else np.asarray(X)
    if len(X.shape) != 2 or 0 in X.shape:
        check_array(X, accept_sparse=True, dtype=None, ensure_all_finite=False, estimator=estimator)
    check_size("X", X.shape[0])
    return X


def _read_numbers(label: str, column: np.ndarray) -> np.ndarray:
    """Like scikit-learn, also take numbers written as text, and raise its kind of error."""
    try:
        return read_numbers(label, column)
    except TypeError:
        if column.dtype == object:
            column = np.fromiter((np.nan if is_missing(v) else v for v in column), object)
    try:
        return check_array(column, dtype=np.float64, ensure_2d=False, ensure_all_finite=False)
    except (TypeError, ValueError) as error:
        raise type(error)(f"{label} must hold real numbers or times: {error}") from None


def _check_targets(estimator: Any, y: Any, n_rows: int) -> np.ndarray:
    if hasattr(y, "__len__") and not issparse(y) and not is_frame(y):
        y = _read_targets(y)
    is_plain = type(y) is np.ndarray and y.shape == (n_rows,)
    if not (is_plain and (y.dtype.kind in "biuU" or y.dtype.kind == "f" and np.isfinite(y).all())):
        y = check_array(y, dtype=None, ensure_2d=False, input_name="y", estimator=estimator)
    if len(y) != n_rows:
        raise ValueError(f"X and y have inconsistent numbers of samples: {n_rows} and {len(y)}")
    return y


def _read_targets(y: Any) -> Any:
    """Refuse missing targets in any form, and keep the type that scikit-learn gives `classes_`."""
    array = read_array("y", y)
    distinct = set(array.flat) if array.dtype == object else ()
    if any(map(is_missing, distinct)):
        row = np.argwhere(np.vectorize(is_missing)(array))[0, 0]
        raise ValueError(f"y must not hold missing values or NaN, as row {row} does")
    # scikit-learn pads text to one width, which a single long label would make huge.
    is_long = any(isinstance(label, str) and len(label) > _LONGEST_PADDED for label in distinct)
    keeps_own_type = hasattr(type(y), "iloc") or array.dtype == object
    return y if keeps_own_type and not is_long else array


def _categorical_features(estimator: Any, X: Any) -> Any:
    """To scikit-learn, "from_dtype" means the columns of a category type, and not those of text."""
    option = getattr(estimator, "categorical_features", None)
    if isinstance(option, str):
        columns = frame_columns(X) if is_frame(X) else []
        option = [is_category_dtype(column_dtype(column)) for column in columns]
    if option is None or all(isinstance(entry, bool | np.bool_) and not entry for entry in option):
        return None
    if _keeps_trees(estimator):
        raise ValueError("warm_start is not supported with categorical features")
    return option


def _keeps_trees(estimator: Any) -> bool:
    return (
        getattr(estimator, "warm_start", False) and len(getattr(estimator, "estimators_", ())) > 0
    )


def _refuse_sparse_categories(categorical: Any) -> None:
    if categorical is not None:
        raise NotImplementedError("Categorical features not supported with sparse inputs")


def name_column(estimator: Any, feature: int) -> str:
    return label_column("X", names_of(estimator), feature, 0)


def names_of(estimator: Any) -> np.ndarray | None:
    return getattr(estimator, "feature_names_in_", None)
