"""Read SciPy's sparse matrices through their own methods, so that SciPy is never imported."""

from typing import Any, NamedTuple

import numpy as np

from .arrays import EXACT_INTEGERS, check_size, is_sparse, label_column
from .floats import distinct_floats, fits_float64, rounded_up


class SparseColumns(NamedTuple):
    """A checked matrix in canonical CSC form. Each array is contiguous and aligned."""

    indptr: np.ndarray  # It is int64, and feature j is stored at `indptr[j]:indptr[j + 1]`.
    indices: np.ndarray  # They are int32 rows, ascending and unique within a feature.
    data: np.ndarray  # It is float32 or float64, and may hold zeros, NaN and infinities.
    n_rows: int


def sparse_columns(X: Any, name: str = "X") -> SparseColumns:
    """Training data in the form that the kernel ranks."""
    X = read_sparse(X, training=True, name=name)
    indptr, indices = _contiguous(X.indptr, np.int64), _contiguous(X.indices, np.int32)
    return SparseColumns(indptr, indices, X.data, X.shape[0])


def sparse_rows(X: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """New rows in the form that the predictor reads: CSR arrays and the number of features."""
    X = read_sparse(X, training=False)
    return _contiguous(X.indptr, np.int64), X.indices, X.data, X.shape[1]


def read_sparse(X: Any, training: bool, name: str = "X") -> Any:
    """A canonical matrix of floats: CSC for training, and CSR for prediction."""
    X = canonical(X, "csc" if training else "csr", name)
    floats = rounded_up(X.data)
    if training and not fits_float64(X.data):
        is_suspect = np.abs(floats) >= (0 if X.dtype.kind == "f" else EXACT_INTEGERS)
        for j in np.unique(np.searchsorted(X.indptr, np.flatnonzero(is_suspect), "right") - 1):
            stored = X.data[X.indptr[j] : X.indptr[j + 1]]
            distinct_floats(label_column(name, None, int(j), X.shape[1]), stored)
    X.data = _contiguous(floats, floats.dtype)
    return X


def canonical(X: Any, layout: str, name: str) -> Any:
    """A new CSC or CSR matrix with sorted, unique indices, which may share X's arrays.

    SciPy's conversions trust the indices and write out of bounds if they are wrong, so they are
    checked first. A matrix of one dimension is one column.
    """
    if X.ndim > 2:
        raise ValueError(f"{name} must be one column or a 2-D table, not {X.ndim}-D")
    check_size(name, X.shape[0])
    if 0 in X.shape:
        raise ValueError(f"{name} has no columns")
    if X.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold real numbers, not {X.dtype}")
    if X.format in ("lil", "dia", "dok") and _has_valid_indices(X):
        X = X.tocoo() if X.format == "dok" else X.tocsr()
    if not _has_valid_indices(X):
        raise ValueError(f"{name} is a damaged sparse matrix: its indices do not fit its shape")
    X = (X.tocoo().reshape(-1, 1) if X.ndim == 1 else X).asformat(layout)
    index_type = np.int32 if max(X.nnz, *X.shape) < 2**31 else np.int64
    indices, indptr = _contiguous(X.indices, index_type), _contiguous(X.indptr, index_type)
    # A new object has none of the cached flags, which edits to the caller's may have made wrong.
    X = type(X)((X.data, indices, indptr), shape=X.shape)
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X


def table_column(X: Any, feature: int) -> np.ndarray:
    """One feature of a list of columns, of an array or of a canonical CSC matrix."""
    if isinstance(X, list):
        return X[feature]
    if isinstance(X, np.ndarray):
        return X[:, feature]
    stored = slice(X.indptr[feature], X.indptr[feature + 1])
    column = np.zeros(X.shape[0], X.dtype)
    column[X.indices[stored]] = X.data[stored]
    return column


def dense_if_one_column(X: Any) -> Any:
    """One sparse column costs no more as an array, and then takes every option."""
    if is_sparse(X) and X.shape[1:] in ((), (1,)):
        return table_column(canonical(X, "csc", "x"), 0)
    return X


def check_sparse_options(categorical_features: Any, tolerance: Any) -> None:
    # "from_dtype" finds no categories in a matrix of numbers.
    if tolerance or categorical_features is not None and str(categorical_features) != "from_dtype":
        name = "tolerance" if tolerance else "categorical_features"
        raise TypeError(f"{name} cannot be used with a sparse table: make it dense")


def _contiguous(array: np.ndarray, dtype: Any) -> np.ndarray:
    return np.require(array, dtype, ["C", "A"])


def _has_valid_indices(X: Any) -> bool:
    if X.format == "dok":
        return True  # Its conversion checks them.
    if X.format == "dia":
        return X.data.ndim == 2 and len(X.offsets) == len(X.data)
    if X.format == "lil":
        return len(X.rows) == X.shape[0] and list(map(len, X.rows)) == list(map(len, X.data))
    if X.format == "coo":
        pairs = zip(X.coords, X.shape, strict=True)
        return all(len(each) == len(X.data) and _are_below(each, size) for each, size in pairs)
    shape = X.shape if X.ndim == 2 else (1, *X.shape)
    if X.format == "bsr":
        shape = tuple(size // block for size, block in zip(shape, X.blocksize, strict=True))
    n_lines, length = shape[::-1] if X.format == "csc" else shape
    indptr = X.indptr
    return (
        indptr.shape == (n_lines + 1,)
        and indptr[0] == 0
        and indptr[-1] <= len(X.indices) == len(X.data)
        and not (indptr[1:] < indptr[:-1]).any()
        and _are_below(X.indices[: indptr[-1]], length)
    )


def _are_below(indices: np.ndarray, limit: int) -> bool:
    return not len(indices) or indices.min() >= 0 and indices.max() < limit
