"""Which columns are categorical, and their values as codes."""

import math
from collections.abc import Collection, Hashable
from datetime import date, timedelta
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from .._kernel.predict.codes import recode
from .arrays import (
    Names,
    column_dtype,
    given_columns,
    holds_huge_floats,
    is_category_dtype,
    is_numeric,
    read_column,
)
from .targets import ABSOLUTE_ERROR
from .values import factorize, read_numbers

_TIMES = (date, timedelta, np.datetime64, np.timedelta64)


def find_categorical(option: Any, data: Any, names: Names, columns: list[np.ndarray]) -> list[int]:
    """The features that `option` selects by index, by name, by mask or as "from_dtype"."""
    n_columns = len(columns)
    if isinstance(option, str) and option == "from_dtype":
        dtypes = map(column_dtype, given_columns(data))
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
    # Of columns that share a name, the first is meant.
    index_of = {name: j for j, name in reversed(list(enumerate(names or ())))}
    return sorted({_find_column(entry, index_of, n_columns) for entry in entries})


def find_orders(data: Any, categorical: Collection[int] = ()) -> dict[int, np.ndarray]:
    """For each ordered Categorical that is not split into subsets, its categories in order."""
    if type(data) is np.ndarray or not hasattr(type(data), "__array__"):
        return {}
    # pandas is slow to hand out columns, so its dtypes are asked first.
    dtypes = data.dtypes if hasattr(type(data), "itertuples") else [getattr(data, "dtype", None)]
    if all(isinstance(dtype, np.dtype) for dtype in dtypes):
        return {}
    columns = (each for each in enumerate(given_columns(data)) if each[0] not in categorical)
    return {j: order for j, column in columns if (order := _order_of(column)) is not None}


def _order_of(column: Any) -> np.ndarray | None:
    dtype = column_dtype(column)
    if not getattr(dtype, "ordered", type(dtype).__name__ == "Enum"):
        return None
    if hasattr(dtype, "categories"):  # pandas and polars
        labels = dtype.categories
    else:  # Arrow, on its own or inside pandas
        array = column.array.__arrow_array__() if hasattr(column, "iloc") else column
        labels = (array.combine_chunks() if hasattr(array, "chunks") else array).dictionary
    if not len(labels):
        return None
    order = read_column("a category", labels)
    # Numbers in their usual order stay numbers, so that a value between two of them has a side.
    return None if is_numeric(order.dtype) and (order[1:] > order[:-1]).all() else order


def _holds_categories(dtype: Any, column: np.ndarray) -> bool:
    if getattr(dtype, "ordered", False):
        return False
    if is_category_dtype(dtype) or str(dtype).lower().startswith(("str", "large_string")):
        return True
    return column.dtype.kind in "UST" or column.dtype == object and any(map(_is_text, column))


def _is_text(value: Any) -> bool:
    return isinstance(value, str | bytes)


def _find_column(entry: Any, index_of: dict[Hashable, int], n_columns: int) -> int:
    if isinstance(entry, Integral):
        if 0 <= int(entry) < n_columns:
            return int(entry)
    elif isinstance(entry, Hashable) and entry in index_of:
        return index_of[entry]
    raise ValueError(f"categorical_features names {entry!r}, which is not a column")


def check_orderable(criterion: int, has_one_mean: bool) -> None:
    """Ordering categories by their mean finds the best subset only in these cases."""
    if criterion == ABSOLUTE_ERROR:
        raise ValueError("categorical_features cannot be used with criterion='absolute_error'")
    if not has_one_mean:
        raise ValueError(
            "categorical_features cannot be used with several outputs or more than two classes in y"
        )


class CategoryCodes:
    """Finds values among a column's known categories. Build it once, and use it for many calls."""

    def __init__(self, categories: np.ndarray) -> None:
        self._categories = categories
        self._floats = None
        if is_numeric(categories.dtype):
            floats = categories.astype(np.float64)
            # A binary search needs ascending categories, to which no other number is rounded.
            if (floats[1:] > floats[:-1]).all() and not holds_huge_floats(floats):
                self._floats = floats

    @cached_property
    def _codes(self) -> dict[Any, int]:
        return {_key(category): code for code, category in enumerate(plain(self._categories))}

    @cached_property
    def _are_text(self) -> set[bool]:
        return {_is_text(category) for category in self._categories if category is not None}

    def find(self, label: str, column: Any, check_type: bool = True) -> np.ndarray:
        """Each row's index among the categories, as a float. A missing or unseen value gives NaN.

        `check_type` refuses text where all categories are numbers, and the reverse.
        """
        if hasattr(type(column), "iloc") and not isinstance(column.dtype, np.dtype):
            # pandas finds the distinct values of its own types without an object for each row.
            places, distinct = column.array.factorize()
            known = self.find(label, distinct, check_type) if len(distinct) else np.empty(0)
            return np.append(known, np.nan)[places]
        column = read_column(label, column)
        if self._floats is not None and is_numeric(column.dtype):
            codes = column.astype(np.float64)
            recode(codes, self._floats)
            return codes
        distinct, places = factorize(label, column)
        are_text = set(map(_is_text, distinct))
        if check_type and len(are_text) == len(self._are_text) == 1 and are_text != self._are_text:
            raise TypeError(
                f"{label} holds {plain(distinct)[0]!r}, but its categories were like"
                f" {plain(self._categories)[0]!r}"
            )
        found = [self._codes.get(_key(value), math.nan) for value in plain(distinct)]
        codes = np.array([*found, math.nan])[np.fmin(places, len(found)).astype(np.intp)]
        if None in self._codes:  # Estimators that fastsplit 0.1 stored may have this category.
            codes[[value is None for value in column]] = self._codes[None]
        return codes


def _key(category: Any) -> Any:
    """A dictionary key that is the same for a time in any library's type and in any unit."""
    if not isinstance(category, _TIMES):
        return category
    time = read_numbers("a category", np.fromiter([category], object))[0]
    seconds = time.astype(f"{time.dtype.kind}8[s]")
    nanoseconds = (time - seconds).astype("m8[ns]")
    return time.dtype.kind, int(seconds.astype(np.int64)), int(nanoseconds.astype(np.int64))


def plain(values: np.ndarray) -> list[Any]:
    """The values as Python scalars. Times stay NumPy scalars, which keep their unit."""
    return list(values) if values.dtype.kind in "mM" else values.tolist()
