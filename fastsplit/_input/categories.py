"""Which columns are categorical, and their values as codes."""

import math
from datetime import date, timedelta
from numbers import Integral
from typing import Any

import numpy as np

from .._kernel.predict.codes import recode
from .arrays import EXACT_INTEGERS, Names, factorize, is_frame, read_numbers
from .targets import ABSOLUTE_ERROR, Targets

_TIMES = (date, timedelta, np.datetime64, np.timedelta64)


def find_categorical(option: Any, data: Any, names: Names, columns: list[np.ndarray]) -> list[int]:
    """`option` holds indices, names or a mask, or is "from_dtype"."""
    n_columns = len(columns)
    if isinstance(option, str) and option == "from_dtype":
        dtypes = list(data.dtypes) if is_frame(data) else [getattr(data, "dtype", "")] * n_columns
        return [j for j, dtype in enumerate(dtypes) if _holds_categories(dtype, columns[j])]
    if isinstance(option, str) or not hasattr(option, "__len__"):
        raise TypeError(
            "categorical_features must be a list of column indices or names, a boolean mask or"
            f" 'from_dtype', not {option!r}"
        )
    entries = list(option)
    if entries and all(isinstance(entry, bool | np.bool_) for entry in entries):
        if len(entries) != n_columns:
            raise ValueError(f"categorical_features as a mask must have {n_columns} entries")
        return np.flatnonzero(entries).tolist()
    return sorted({_find_column(entry, names, n_columns) for entry in entries})


def _holds_categories(dtype: Any, column: np.ndarray) -> bool:
    if str(dtype).lower().startswith(("categor", "enum", "dictionary", "str", "large_string")):
        return True
    return column.dtype.kind in "UST" or column.dtype == object and any(map(_is_text, column))


def _is_text(value: Any) -> bool:
    return isinstance(value, str | bytes)


def _find_column(entry: Any, names: Names, n_columns: int) -> int:
    if isinstance(entry, Integral):
        if 0 <= int(entry) < n_columns:
            return int(entry)
    elif names is not None and entry in names:
        return names.index(entry)
    raise ValueError(f"categorical_features names {entry!r}, which is not a column")


def check_orderable(targets: Targets) -> None:
    """Ordering categories by their mean finds the best subset only in these cases."""
    if targets.criterion == ABSOLUTE_ERROR:
        raise ValueError("categorical_features cannot be used with criterion='absolute_error'")
    if targets.n_outputs > 1:
        raise ValueError("categorical_features cannot be used with several outputs in y")
    if not targets.has_one_mean():
        raise ValueError("categorical_features cannot be used with more than two classes in y")


def codes_in(
    label: str, column: np.ndarray, categories: np.ndarray, are_all: bool = False
) -> np.ndarray:
    """Each row's index among known categories, as a float; NaN if missing or unseen.

    If those `are_all` that were seen, text in place of numbers or the reverse is refused.
    """
    if (floats := float_categories(categories)) is not None and is_numeric(column.dtype):
        codes = column.astype(np.float64)
        recode(codes, floats)
        return codes
    distinct, codes = factorize(label, column)
    texts = [set(map(_is_text, values)) for values in (distinct, categories)]
    if are_all and texts in ([{True}, {False}], [{False}, {True}]):
        raise TypeError(
            f"{label} holds {plain(distinct)[0]!r}, but its categories were like"
            f" {plain(categories)[0]!r}"
        )
    return look_up(distinct, np.nan_to_num(codes, nan=-1).astype(np.intp), categories)


def look_up(distinct: np.ndarray, places: np.ndarray, categories: np.ndarray) -> np.ndarray:
    """The codes of `distinct[places]`; NaN for an unseen value, and for place -1."""
    known = {_key(category): code for code, category in enumerate(plain(categories))}
    found = [known.get(_key(value), math.nan) for value in plain(distinct)]
    return np.array([*found, math.nan])[places]


def float_categories(categories: np.ndarray) -> np.ndarray | None:
    """Ascending categories as floats, less NaN, unless a number could be rounded to one of them."""
    if not is_numeric(categories.dtype):
        return None
    floats = categories[categories == categories].astype(np.float64)
    return None if len(floats) and max(-floats[0], floats[-1]) >= EXACT_INTEGERS else floats


def is_numeric(dtype: Any) -> bool:
    """One of NumPy's own, long doubles aside."""
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf" and dtype.itemsize <= 8


def _key(category: Any) -> Any:
    """The same for a time whichever library and unit it came in."""
    if not isinstance(category, _TIMES):
        return category
    time = read_numbers("a category", np.fromiter([category], object))[0]
    seconds = time.astype(f"{time.dtype.kind}8[s]")
    nanoseconds = (time - seconds).astype("m8[ns]")
    return time.dtype.kind, int(seconds.astype(np.int64)), int(nanoseconds.astype(np.int64))


def plain(values: np.ndarray) -> list[Any]:
    """Python's own scalars, but for times, whose unit they would lose."""
    return list(values) if values.dtype.kind in "mM" else values.tolist()
