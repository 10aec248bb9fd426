"""Read what users hold (lists, NumPy, pandas, polars) as plain arrays, losing nothing.

In every array that comes out, a missing value is one that differs from itself: NaN or NaT.
"""

import datetime
import math
from collections.abc import Hashable
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

MAX_ROWS = 2**30
EXACT_INTEGERS = 2**53
_FLOAT64 = np.dtype(np.float64)
_KERNEL_DTYPES = {np.dtype(np.float32), np.dtype(np.float64), np.dtype(np.int64)}

Columns = np.ndarray | list[np.ndarray]  # a 2-D array, or its columns
Names = list[Hashable] | None


def check_size(name: str, n_rows: int) -> None:
    if n_rows == 0:
        raise ValueError(f"{name} has no rows")
    if n_rows > MAX_ROWS:
        raise ValueError(f"{name} has {n_rows:,} rows, and the limit is {MAX_ROWS:,}")


def label_column(name: str, names: Names, index: int, n_columns: int) -> str:
    """How an error refers to a column."""
    if names is not None:
        return f"{name} column {names[index]!r}"
    return name if n_columns == 1 else f"{name} column {index}"


def is_frame(data: Any) -> bool:
    return hasattr(data, "columns") and hasattr(data, "dtypes") and hasattr(data, "shape")


def frame_columns(frame: Any) -> list[Any]:
    if hasattr(frame, "get_columns"):
        return frame.get_columns()
    return [column for _, column in frame.items()]


def read_table(name: str, data: Any) -> tuple[Columns, Names]:
    """One column gives a list of one. Text and other objects are left for `read_numbers`."""
    if is_frame(data):
        check_size(name, data.shape[0])
        names: Names = list(data.columns)
        dtypes = set(data.dtypes)
        if len(dtypes) == 1 and isinstance(dtypes.pop(), np.dtype):
            table: Columns = data.to_numpy()
        else:
            table = [
                read_column(label_column(name, names, j, 0), column)
                for j, column in enumerate(frame_columns(data))
            ]
        n_columns = data.shape[1]
    else:
        table = read_array(name, data)
        if table.ndim == 1:
            column_name = None if table is data else getattr(data, "name", None)
            return [table], None if column_name is None or column_name == "" else [column_name]
        if table.ndim != 2:
            raise ValueError(f"{name} must be one column or a 2-D table, not {table.ndim}-D")
        names, n_columns = None, table.shape[1]
    if n_columns == 0:
        raise ValueError(f"{name} has no columns")
    return table, names


def read_column(label: str, data: Any) -> np.ndarray:
    column = read_array(label, data)
    if column.ndim != 1:
        raise TypeError(f"{label} must hold one value in each row, not a list or a struct")
    return column


def as_list(table: Columns) -> list[np.ndarray]:
    return list(table) if isinstance(table, list) else list(table.T)


def read_array(name: str, data: Any) -> np.ndarray:
    if type(data) is np.ndarray:
        if data.ndim and not 0 < len(data) <= MAX_ROWS:
            check_size(name, len(data))
        return data
    if hasattr(data, "toarray"):
        raise TypeError(f"{name} is sparse: pass {name}.toarray(), or use fastsplit.sklearn")
    if isinstance(data, str | bytes | dict | set) or not hasattr(data, "__len__"):
        raise TypeError(f"{name} must be a sequence or an array, not {type(data).__name__}")
    check_size(name, len(data))
    if isinstance(data, np.ma.MaskedArray):
        return _fill_masked(data)
    dtype = getattr(data, "dtype", None)
    if getattr(dtype, "tz", None) is not None:
        return data.to_numpy(dtype=data.dtype.base)  # in UTC
    try:
        array = np.asarray(data)
    except ValueError as error:
        raise ValueError(f"{name} is not a rectangular array: {error}") from None
    # NumPy turns a mix into text or floats, which can hide a NaN or merge large integers.
    is_mixed_text = dtype is None and array.dtype.kind in "US"
    if is_mixed_text or "float" not in str(dtype).lower() and _holds_huge_floats(array):
        to_list = getattr(data, "to_list", None) or getattr(data, "to_pylist", None)
        return np.array(to_list() if to_list else data, dtype=object)
    return array


def _holds_huge_floats(array: np.ndarray) -> bool:
    return array.dtype == np.float64 and bool((np.abs(array) >= EXACT_INTEGERS).any())


def _fill_masked(data: np.ma.MaskedArray) -> np.ndarray:
    if not np.ma.is_masked(data):
        return np.asarray(data)
    kind = data.dtype.kind
    if kind in "fmM":
        return np.asarray(data.filled(np.array("nan" if kind == "f" else "NaT", data.dtype)[()]))
    if kind in "biu" and not _holds_huge_floats(floats := data.astype(float).filled(np.nan)):
        return np.asarray(floats)
    return np.where(data.mask, None, data.data.astype(object))  # type: ignore[call-overload]


def is_missing(value: Any) -> bool:
    if value is None or value is np.ma.masked or type(value).__name__ == "NAType":
        return True
    return bool(value != value)


def read_numbers(label: str, array: np.ndarray) -> np.ndarray:
    """Return numbers or times. Objects stay objects only if no NumPy type holds them exactly."""
    kind = array.dtype.kind
    if kind in "fiubmM":
        return array
    if kind != "O":
        held = "text" if kind in "UST" else "complex numbers" if kind == "c" else array.dtype
        raise _not_numeric(label, held)
    values = [math.nan if is_missing(value) else value for value in array.tolist()]
    types = {type(value) for value in values if value == value}
    for times, unit in ((datetime.date, np.datetime64), (datetime.timedelta, np.timedelta64)):
        if types and all(issubclass(each, times | unit) for each in types):
            return _in_one_unit(label, [_read_time(value, unit) for value in values])
    for each in types:
        if not issubclass(each, Real | Decimal | np.bool_) or each is np.timedelta64:
            example = next(value for value in values if type(value) is each)
            raise _not_numeric(label, f"{'text' if each is str else each.__name__} ({example!r})")
    exact = np.array([v.item() if isinstance(v, np.generic) else v for v in values], dtype=object)
    has_floats = any(issubclass(each, float | np.floating) for each in types)
    for dtype in (np.float64, np.int64) if has_floats else (np.int64, np.float64):
        try:
            with np.errstate(invalid="ignore"):
                converted = exact.astype(dtype)
        except (OverflowError, ValueError):
            continue
        if ((converted.astype(object) == exact) | (converted != converted)).all():
            return converted
    return exact


def _not_numeric(label: str, held: object) -> TypeError:
    message = f"{label} must hold real numbers or times, not {held}."
    if label[0] in "xX":
        message += " best_split and grow_tree split categories if given categorical_features."
    return TypeError(message)


def _read_time(value: Any, unit: Any) -> Any:
    if value != value:
        return unit("NaT", "D")
    if hasattr(value, "to_numpy"):
        return value.to_numpy()
    if getattr(value, "tzinfo", None) is not None:
        value = value.astimezone(datetime.UTC).replace(tzinfo=None)
    return unit(value)


def _in_one_unit(label: str, times: list[Any]) -> np.ndarray:
    units = {time.dtype for time in times}
    if len(units) > 1:
        # NumPy takes the finest unit, and a distant date overflows that.
        finest = np.result_type(*units)
        for unit in units:
            alike = np.array([time for time in times if time.dtype == unit])
            if (np.abs(ticks(alike, finest)) >= 2.0**63).any():
                raise ValueError(f"{label} mixes units of time, and {finest} cannot hold them all")
    return np.array(times)


def tick_of(dtype: Any) -> np.timedelta64:
    """The duration that one step of a time type stands for."""
    unit, count = np.datetime_data(np.dtype(dtype))
    return np.ones(1, f"m8[{count}{unit}]")[0]


def ticks(times: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Times as floats in a finer unit, where they cannot overflow. NaT gives NaN."""
    if np.datetime_data(times.dtype)[0] in "YM" and np.datetime_data(dtype)[0] not in "YM":
        times = times.astype("M8[D]")
    counts = np.where(times == times, times.astype(np.int64), np.nan)
    return counts * (tick_of(times.dtype) / tick_of(dtype))


def read_floats(name: str, array: np.ndarray) -> np.ndarray:
    """Contiguous float64, for targets and weights."""
    if array.dtype is _FLOAT64 and array.flags.c_contiguous and array.flags.aligned:
        return array  # `require` alone takes a fifth of a small search
    if array.dtype.kind not in "fiub":
        array = read_numbers(name, array.ravel()).reshape(array.shape)
        if array.dtype.kind in "mM":
            raise TypeError(f"{name} must hold numbers, not times")
    try:
        return np.require(array, np.float64, ["C", "A"])
    except OverflowError:
        raise ValueError(f"{name} holds a number too large for a float") from None


def rankable(array: np.ndarray) -> np.ndarray:
    """An array that the kernel can read, with the same order and the same missing entries.

    Times come back as int64, and must be listed as such to the `Table`.
    """
    dtype = array.dtype
    if dtype in _KERNEL_DTYPES and array.flags.aligned and dtype.byteorder != "<":
        return array
    if dtype.kind in "mM":
        return np.require(array, dtype.newbyteorder("="), "A").view(np.int64)
    for holder in (np.float32, np.int64, np.float64):
        if np.can_cast(dtype, holder) and dtype.str[1:] != "u8":
            return array.astype(holder)
    return factorize("x", array.ravel())[1].reshape(array.shape)


def factorize(label: str, array: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sorted distinct values, and each row's index among them as a float; NaN if missing."""
    if array.dtype.kind not in "OUST":
        present = array == array
        codes = np.full(len(array), np.nan)
        distinct, codes[present] = np.unique(array[present], return_inverse=True)
        return distinct, codes
    # Hashing beats NumPy's sort of text several times over, and needs no order among the values.
    values = array.tolist()
    try:
        index = dict.fromkeys(values, math.nan)
    except TypeError as error:
        raise TypeError(f"{label} holds a value that cannot be a label: {error}") from None
    kept = [value for value in index if not is_missing(value)]
    try:
        kept.sort()
    except TypeError:
        kept.sort(key=lambda value: (type(value).__name__, repr(value)))
    index.update(zip(kept, range(len(kept)), strict=True))
    codes = np.fromiter(map(index.__getitem__, values), np.float64, len(values))
    return np.fromiter(kept, object, len(kept)).astype(array.dtype), codes
