"""scikit-learn's input checks without its cast to float32, and the test for when that cast is safe."""

from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import validation

from .._inputs import EXACT_INTEGERS, as_list, is_frame, label_column, read_numbers, read_table
from .._schema import distinct_floats, rounded_up
from ._private import take_columns

_FLOATS = (np.float64, np.float32)
_NEGLIGIBLE_SHARE_OF_SPREAD = 1e-4


def _exact_options(options: dict[str, Any]) -> dict[str, Any]:
    if options.get("dtype") is not np.float32:
        return options
    return options | {"dtype": list(_FLOATS), "ensure_all_finite": False, "order": None}


def validate_data(
    estimator: Any, X: Any = "no_validation", y: Any = "no_validation", **options: Any
) -> Any:
    if "validate_separately" in options:
        options["validate_separately"] = tuple(map(_exact_options, options["validate_separately"]))
    checked = validation.validate_data(estimator, X, y, **_exact_options(options))
    if options.get("skip_check_array"):
        return checked
    if isinstance(checked, tuple):
        return _restore_huge(X, checked[0], training=True), checked[1]
    return _restore_huge(X, checked, training=False)


def check_array(array: Any, **options: Any) -> Any:
    return validation.check_array(array, **_exact_options(options))


EXACT_CHECKS = {"validate_data": validate_data, "check_array": check_array}


def _restore_huge(given: Any, floats: Any, training: bool) -> Any:
    """Convert again the columns in which float64 may have rounded an integer."""
    if issparse(floats):
        if given.dtype.kind in "iu":
            floats = floats.copy()
            integers = given.asformat(floats.format).data
            floats.data = distinct_floats("X", integers) if training else rounded_up(integers)
        return floats
    if getattr(getattr(given, "dtype", None), "kind", "") == "f" and given.itemsize <= 8:
        return floats
    if not (
        np.fmax.reduce(floats, None) >= EXACT_INTEGERS
        or np.fmin.reduce(floats, None) <= -EXACT_INTEGERS
    ):
        return floats
    table, names = read_table("X", given if is_frame(given) else np.asarray(given, object))
    floats = floats.astype(np.float64)
    for j, column in enumerate(as_list(table)):
        if (np.abs(floats[:, j]) >= EXACT_INTEGERS).any():
            label = label_column("X", names, j, floats.shape[1])
            values = read_numbers(label, column)
            floats[:, j] = distinct_floats(label, values) if training else rounded_up(values)
    return floats


def with_exact_numbers(encoded: np.ndarray, X: Any, is_categorical: np.ndarray, reset: bool) -> Any:
    """Put X's own numeric columns back beside the categories that scikit-learn encoded."""
    exact = encoded.astype(np.float64)
    if not is_categorical.all():
        table = X if hasattr(X, "shape") else np.asarray(X, object)
        numeric = take_columns(table, ~is_categorical, axis=1)
        floats = check_array(numeric, dtype=np.float32)
        exact[:, ~is_categorical] = _restore_huge(numeric, floats, reset)
    return exact


def as_plain_matrix(estimator: Any, X: Any) -> np.ndarray | None:
    """X as a float matrix if it plainly needs no other check: those take longer than one row."""
    fitted = vars(estimator)
    names = fitted.get("feature_names_in_")
    if fitted.get("is_categorical_") is not None:
        return None
    if names is not None:
        if not hasattr(X, "iloc") or not is_frame(X) or X.columns.tolist() != names.tolist():
            return None
        if not all(isinstance(dtype, np.dtype) and dtype.kind in "fiu" for dtype in set(X.dtypes)):
            return None
        X = _restore_huge(X, X.to_numpy(np.float64), training=False) if len(X) else None
    if type(X) is np.ndarray and X.ndim == 2 and X.dtype in _FLOATS and X.size:
        return X if X.shape[1] == fitted.get("n_features_in_") else None
    return None


def name_column(estimator: Any, feature: int) -> str:
    names = getattr(estimator, "feature_names_in_", None)
    return f"column {feature if names is None else repr(names[feature])}"


def cast_if_harmless(owner: Any, X: Any, reason: str) -> Any:
    """X in float32 for scikit-learn's builder, or an error that names a column it would harm."""
    for j, values in enumerate(_columns_of(X)):
        if _cast_loses(values):
            raise ValueError(
                f"With {reason} scikit-learn must build the tree, and its cast to float32 would"
                f" lose detail of {name_column(owner, j)}. Rescale or offset that column, or cast"
                " X to float32 yourself."
            )
    return X.astype(np.float32, copy=False)


def _columns_of(X: Any) -> Any:
    if X.dtype == np.float32:
        return []
    if not issparse(X):
        return X.T
    X = X.tocsc()
    zeros = np.zeros(1)
    # Only a column with a value that float32 changes, or might group, needs a closer look.
    with np.errstate(over="ignore"):
        suspect = (X.data.astype(np.float32) != X.data) | (X.data % 1 != 0)
    looks = np.diff(np.append(0, np.cumsum(suspect))[X.indptr]) > 0
    return (
        np.append(X.data[start:end], zeros) if look else zeros
        for start, end, look in zip(X.indptr, X.indptr[1:], looks, strict=False)
    )


def _cast_loses(values: np.ndarray) -> bool:
    """Whether float32 overflows, or merges values that are whole numbers or not very close."""
    if len(values) == 1:
        return False
    distinct = np.unique(values[values == values])
    with np.errstate(over="ignore"):
        short = distinct.astype(np.float32)
    if np.isinf(short).any():
        return True
    merged = short[1:] <= short[:-1] + np.float32(1e-7)
    if not merged.any():
        return False
    if (distinct % 1 == 0).all():
        return True
    # A chain of merged values is one value, so its whole width is lost.
    starts = np.append(True, ~merged)
    widest = (distinct[np.roll(starts, -1)] - distinct[starts]).max()
    lower, upper = np.quantile(distinct, [0.25, 0.75])
    return bool(widest > _NEGLIGIBLE_SHARE_OF_SPREAD * (upper - lower))
