"""The values of one column as numbers, times or codes, with none of them merged."""

import contextlib
import datetime
import itertools
import math
from collections import defaultdict
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from .._kernel.ranking.table import Table
from .arrays import holds_huge_floats
from .times import read_times

_BLOCK = 2**14  # Python objects are made this many at a time, and Ctrl-C is seen in between.
_FLOAT64 = np.dtype(np.float64)
_KERNEL_DTYPES = {np.dtype(np.float32), np.dtype(np.float64), np.dtype(np.int64)}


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
    values = array.tolist()
    if set(map(type, values)) <= {float, int, bool, type(None)}:
        with contextlib.suppress(OverflowError):
            if not holds_huge_floats(floats := array.astype(np.float64)):
                has_floats = float in map(type, values) or None in values
                return floats if has_floats else floats.astype(np.int64)
    values = [math.nan if is_missing(value) else value for value in values]
    types = {type(value) for value in values if value == value}
    for times, unit in ((datetime.date, np.datetime64), (datetime.timedelta, np.timedelta64)):
        if types and all(issubclass(each, times | unit) for each in types):
            return read_times(label, values, unit)
    for each in types:
        if not issubclass(each, Real | Decimal | np.bool_) or each is np.timedelta64:
            raise _not_numeric(label, _describe_misfit(values, each))
    exact = np.array([v.item() if isinstance(v, np.generic) else v for v in values], dtype=object)
    has_floats = any(issubclass(each, float | np.floating) for each in types)
    for dtype in (np.float64, np.int64) if has_floats else (np.int64, np.float64):
        try:
            with np.errstate(invalid="ignore"):
                converted = exact.astype(dtype)
        except OverflowError, ValueError:
            continue
        if ((converted.astype(object) == exact) | (converted != converted)).all():
            return converted
    return exact


def _describe_misfit(values: list[Any], kind: type) -> str:
    """One bad cell makes a reader of files keep a whole column as text, so that cell is named."""
    rows = [row for row, value in enumerate(values) if type(value) is kind]
    row = next((row for row in rows if not _spells_number(values[row])), rows[0])
    return f"{'text' if kind is str else kind.__name__} ({values[row]!r} in row {row})"


def _spells_number(value: Any) -> bool:
    try:
        float(value)
    except TypeError, ValueError:
        return False
    return True


def _not_numeric(label: str, held: object) -> TypeError:
    message = f"{label} must hold real numbers or times, not {held}."
    if label[0] in "xX":
        message += " best_split and grow_tree split categories if given categorical_features."
    return TypeError(message)


def read_floats(name: str, array: np.ndarray) -> np.ndarray:
    """Targets or weights as a contiguous float64 array."""
    if array.dtype is _FLOAT64 and array.flags.c_contiguous and array.flags.aligned:
        return array  # Calling `require` would take a fifth of a small search's time.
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
    # No type of the kernel's holds these values, but their codes have the same order.
    return factorize("x", array.ravel())[1].reshape(array.shape)


def factorize(label: str, array: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sorted distinct values, and each row's index among them as a float; NaN if missing."""
    if len(array) and array.dtype.kind in "fibmM" and array.itemsize <= 8:
        # The kernel is quicker than `np.unique`, and can be interrupted.
        table = Table([rankable(array)], times=[0] * (array.dtype.kind in "mM"))
        table.rank(0, 1)
        first = table.has_missing(0)
        codes = np.subtract(table.ranks(0), first, dtype=float)
        codes[codes < 0] = np.nan
        return array[table.rows_by_rank(0)[first:]], codes
    if array.dtype.kind not in "OUST":
        present = array == array
        codes = np.full(len(array), np.nan)
        distinct, codes[present] = np.unique(array[present], return_inverse=True)
        return distinct, codes
    # Hashing beats NumPy's sort of text several times over, and needs no order among the values.
    index: dict[Any, int] = defaultdict(itertools.count().__next__)
    ids = np.empty(len(array), np.intp)
    try:
        for start in range(0, len(array), _BLOCK):
            values = array[start : start + _BLOCK].tolist()
            ids[start : start + _BLOCK] = np.fromiter(map(index.__getitem__, values), np.intp)
    except TypeError as error:
        raise TypeError(f"{label} holds a value that cannot be a label: {error}") from None
    kept = [value for value in index if not is_missing(value)]
    try:
        kept.sort()
    except TypeError:
        kept.sort(key=lambda value: (type(value).__name__, repr(value)))
    code_of_id = np.full(len(index), np.nan)
    code_of_id[[index[value] for value in kept]] = np.arange(len(kept))
    return np.fromiter(kept, object, len(kept)).astype(array.dtype), code_of_id[ids]
