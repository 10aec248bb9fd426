"""Read what users hold (lists, NumPy, pandas, polars) as plain arrays, losing nothing.

In every array that comes out, a missing value is one that differs from itself: NaN or NaT.
"""

from collections.abc import Hashable
from typing import Any

import numpy as np

MAX_ROWS = 2**30
EXACT_INTEGERS = 2**53

Columns = np.ndarray | list[np.ndarray]  # A table is a 2-D array or a list of its columns.
Names = list[Hashable] | None


def check_size(name: str, n_rows: int) -> None:
    if n_rows == 0:
        raise ValueError(f"{name} has no rows")
    if n_rows > MAX_ROWS:
        raise ValueError(f"{name} has {n_rows:,} rows, and the limit is {MAX_ROWS:,}")


def label_column(name: str, names: Names, index: int, n_columns: int) -> str:
    """The words with which an error message refers to a column."""
    if names is not None:
        return f"{name} column {names[index]!r}"
    return name if n_columns == 1 else f"{name} column {index}"


def is_frame(data: Any) -> bool:
    kind = type(data)  # Asking the frame itself would make pandas compute its dtypes.
    return hasattr(kind, "columns") and hasattr(kind, "dtypes") and hasattr(kind, "shape")


def frame_columns(frame: Any) -> list[Any]:
    if hasattr(frame, "get_columns"):
        return frame.get_columns()
    return [column for _, column in frame.items()]


def frame_names(frame: Any) -> list[Hashable]:
    columns = frame.columns
    return columns.tolist() if hasattr(columns, "tolist") else list(columns)


def read_table(name: str, data: Any) -> tuple[Columns, Names]:
    """The columns, each in its own type, and their names. A single column gives a list of one."""
    table: Columns
    if is_frame(data):
        check_size(name, data.shape[0])
        names: Names = frame_names(data)
        dtypes = set(data.dtypes)
        if len(dtypes) == 1 and isinstance(dtypes.pop(), np.dtype):
            table = data.to_numpy()
        else:
            columns = enumerate(frame_columns(data))
            table = [read_column(label_column(name, names, j, 0), each) for j, each in columns]
    else:
        table, names = read_array(name, data), None
        if table.ndim == 1:
            column_name = None if table is data else getattr(data, "name", None)
            return [table], None if column_name is None or column_name == "" else [column_name]
        if table.ndim != 2:
            raise ValueError(f"{name} must be one column or a 2-D table, not {table.ndim}-D")
    if count_columns(table) == 0:
        raise ValueError(f"{name} has no columns")
    return table, names


def frame_as_floats(frame: Any) -> np.ndarray | None:
    """A pandas frame of plain numbers in one step, or None if that could round one of them."""
    dtypes = set(frame.dtypes.values) if hasattr(frame, "iloc") else ()
    if not dtypes or not all(map(is_numeric, dtypes)):
        return None
    matrix = frame.to_numpy(np.result_type(np.float32, *dtypes))
    is_exact = all(dtype.kind == "f" for dtype in dtypes) or not holds_huge_floats(matrix)
    return matrix if is_exact else None


def read_column(label: str, data: Any) -> np.ndarray:
    column = read_array(label, data)
    if column.ndim != 1:
        raise TypeError(f"{label} must hold one value in each row, not a list or a struct")
    return column


def count_columns(table: Columns) -> int:
    return len(table) if isinstance(table, list) else table.shape[1]


def as_list(table: Columns) -> list[np.ndarray]:
    return list(table) if isinstance(table, list) else list(table.T)


def read_array(name: str, data: Any) -> np.ndarray:
    if type(data) is np.ndarray:
        if data.ndim and not 0 < len(data) <= MAX_ROWS:
            check_size(name, len(data))
        return data
    if hasattr(type(data), "toarray"):
        raise TypeError(f"{name} is sparse: pass {name}.toarray(), or use fastsplit.sklearn")
    if isinstance(data, str | bytes | dict | set) or not hasattr(data, "__len__"):
        raise TypeError(f"{name} must be a sequence or an array, not {type(data).__name__}")
    check_size(name, len(data))
    if isinstance(data, np.ma.MaskedArray):
        return _fill_masked(data)
    dtype = getattr(data, "dtype", None)
    if isinstance(dtype, np.dtype) and hasattr(type(data), "to_numpy"):
        return data.to_numpy()
    if getattr(dtype, "tz", None) is not None:
        return data.to_numpy(dtype=data.dtype.base)  # This gives the times in UTC.
    try:
        array = np.asarray(data)
    except ValueError as error:
        raise ValueError(f"{name} is not a rectangular array: {error}") from None
    # NumPy turns a mix into text or floats, which can hide a NaN or merge large integers.
    is_mixed_text = dtype is None and array.dtype.kind in "US"
    if is_mixed_text or "float" not in str(dtype).lower() and holds_huge_floats(array):
        to_list = getattr(data, "to_list", None) or getattr(data, "to_pylist", None)
        return np.array(to_list() if to_list else data, dtype=object)
    return array


def holds_huge_floats(array: np.ndarray) -> bool:
    """Whether the conversion to float64 that gave this array may have rounded an integer."""
    if array.dtype != np.float64 or not array.size:
        return False
    return max(np.fmax.reduce(array, None), -np.fmin.reduce(array, None)) >= EXACT_INTEGERS


def is_numeric(dtype: Any) -> bool:
    """Whether this is one of NumPy's own number types, other than a long double."""
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf" and dtype.itemsize <= 8


def _fill_masked(data: np.ma.MaskedArray) -> np.ndarray:
    if not np.ma.is_masked(data):
        return np.asarray(data)
    kind = data.dtype.kind
    if kind in "fmM":
        return np.asarray(data.filled(np.array("nan" if kind == "f" else "NaT", data.dtype)[()]))
    if kind in "biu" and not holds_huge_floats(floats := data.astype(float).filled(np.nan)):
        return np.asarray(floats)
    return np.where(data.mask, None, data.data.astype(object))  # type: ignore[call-overload]
