"""Read what users hold (lists, NumPy, pandas, polars, Arrow) as plain arrays, losing nothing.

In every array that comes out, a missing value is one that differs from itself: NaN or NaT.
"""

from collections.abc import Hashable, Set
from itertools import chain
from typing import Any

import numpy as np

MAX_ROWS = 2**30
EXACT_INTEGERS = 2**53
_PLAIN_NUMBERS = {float, int, bool, *(np.dtype(code).type for code in "?bBhHiIlLqQefdg")}

Columns = np.ndarray | list[np.ndarray]  # A table is a 2-D array or a list of its columns.
Names = list[Hashable] | None


def check_size(name: str, n_rows: int) -> None:
    if n_rows == 0:
        raise ValueError(f"{name} has no rows")
    if n_rows > MAX_ROWS:
        raise ValueError(f"{name} has {n_rows:,} rows, and the limit is {MAX_ROWS:,}")


def label_column(name: str, names: Names | np.ndarray, index: int, n_columns: int) -> str:
    """The words with which an error message refers to a column."""
    if names is not None:
        return f"{name} column {names[index]!r}"
    return name if n_columns == 1 else f"{name} column {index}"


def is_frame(data: Any) -> bool:
    kind = type(data)  # Asking the frame itself would make pandas compute its dtypes.
    has_types = hasattr(kind, "dtypes") or hasattr(kind, "schema")
    return has_types and hasattr(kind, "columns") and hasattr(kind, "shape")


def is_sparse(data: Any) -> bool:
    return hasattr(type(data), "tocsc")


def frame_columns(frame: Any) -> list[Any]:
    if hasattr(type(frame), "get_columns"):  # polars
        return frame.get_columns()
    if hasattr(type(frame), "column_names"):  # Arrow
        return frame.columns
    return [column for _, column in frame.items()]


def given_columns(data: Any) -> list[Any]:
    """The columns in their own containers, whose types may hold a time zone or an order."""
    if is_frame(data):
        return frame_columns(data)
    is_typed = not isinstance(data, np.ndarray) and column_dtype(data) is not None
    if is_typed and getattr(data, "ndim", 1) == 1:
        return [data]
    return as_list(read_table("x", data)[0])


def column_dtype(column: Any) -> Any:
    """The type of a column's values in its own library. A list has None."""
    dtype = getattr(column, "dtype" if hasattr(column, "dtype") else "type", None)
    return getattr(dtype, "pyarrow_dtype", dtype)


def frame_names(frame: Any) -> list[Hashable]:
    columns = frame.column_names if hasattr(type(frame), "column_names") else frame.columns
    return columns.tolist() if hasattr(columns, "tolist") else list(columns)


def read_table(name: str, data: Any) -> tuple[Columns, Names]:
    """The columns, each in its own type, and their names. A single column gives a list of one."""
    table: Columns
    if type(data) is not np.ndarray and is_frame(data):
        check_size(name, data.shape[0])
        names: Names = frame_names(data)
        dtypes = set(data.dtypes) if hasattr(data, "iloc") else set()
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
    if is_sparse(data):
        raise TypeError(f"{name} cannot be sparse here: pass {name}.toarray()")
    if hasattr(data, "__array__") and not hasattr(data, "__len__"):
        return read_array(name, np.asarray(data))
    if isinstance(data, str | bytes | dict | set) or not hasattr(data, "__len__"):
        raise TypeError(f"{name} must be a sequence or an array, not {type(data).__name__}")
    check_size(name, len(data))
    if isinstance(data, np.ma.MaskedArray):
        return _fill_masked(data)
    if hasattr(type(data), "__array__") or isinstance(data, memoryview):
        return _read_typed(data)
    try:
        return _read_sequence(name, data)
    except ValueError as error:
        raise ValueError(f"{name} is not a rectangular array: {error}") from None


def _read_typed(data: Any) -> np.ndarray:
    """A column of pandas, polars or Arrow, or any other object that converts itself."""
    dtype = getattr(data, "dtype", None)
    if isinstance(dtype, np.dtype):
        return data.to_numpy() if hasattr(type(data), "to_numpy") else np.asarray(data)
    if getattr(dtype, "tz", None) is not None:
        return data.to_numpy(dtype=dtype.base)  # type: ignore[union-attr]
    if dtype is None and hasattr(column_dtype(data), "index_type"):
        data = data.cast(data.type.value_type)  # Arrow's conversion of a dictionary loses nulls.
    # `asarray` would pad the text of a polars column to the length of its longest string.
    array = data.to_numpy() if hasattr(type(data), "to_physical") else np.asarray(data)
    # Integers with nulls come as floats, which can merge large ones.
    if holds_huge_floats(array) and "float" not in str(dtype).lower():
        to_list = getattr(data, "to_list", None) or getattr(data, "to_pylist", None)
        return np.array(to_list() if to_list else data, dtype=object)
    return array


def _read_sequence(name: str, data: Any) -> np.ndarray:
    """Values or rows in a Python sequence. Anything but plain numbers stays an object.

    NumPy would drop masks, turn a mix into text, and pad all text to the longest string.
    """
    types = set(map(type, data))
    if types == {float}:  # `asarray` would go over the values again to find their type.
        return np.fromiter(data, float, len(data))
    has_rows = not types <= _PLAIN_NUMBERS and all(map(_is_row_type, types))
    if has_rows and not types <= {list, tuple}:
        data = [read_array(name, row) if len(row) else np.empty(0) for row in data]
        types = {row.dtype.type for row in data}
        if len(types) == 1 and data[0].dtype.kind not in "US":
            return np.array(data)
        data = [row.tolist() if row.dtype.kind in "US" else list(row) for row in data]
    elif has_rows:
        types = set(map(type, chain.from_iterable(data)))
    if types <= _PLAIN_NUMBERS or types in ({np.datetime64}, {np.timedelta64}):
        array = np.asarray(data)
        if types == {float} or not holds_huge_floats(array):
            return array
    array = np.array(data, dtype=object)
    if array.ndim == 1 and any(map(_is_row_type, set(map(type, data)))):
        raise ValueError("its rows differ in length")
    if type(np.ma.masked) in types:
        array.flat[[i for i, value in enumerate(array.flat) if value is np.ma.masked]] = None
    return array


def _is_row_type(kind: type) -> bool:
    is_scalar = issubclass(kind, str | bytes | np.generic | dict | Set | type(np.ma.masked))
    return hasattr(kind, "__len__") and not is_scalar


def holds_huge_floats(array: np.ndarray) -> bool:
    """Whether the conversion to float64 that gave this array may have rounded an integer."""
    if array.dtype != np.float64 or not array.size:
        return False
    return max(np.fmax.reduce(array, None), -np.fmin.reduce(array, None)) >= EXACT_INTEGERS


def is_category_dtype(dtype: Any) -> bool:
    """pandas, polars and Arrow share no base class for these, so they are known by name."""
    return str(dtype).lower().startswith(("categor", "enum", "dictionary"))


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
