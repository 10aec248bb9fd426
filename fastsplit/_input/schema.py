"""A tree's columns as floats: the same conversion when it is grown and when it predicts."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .arrays import (
    EXACT_INTEGERS,
    Columns,
    Names,
    as_list,
    factorize,
    is_frame,
    label_column,
    read_numbers,
    read_table,
    tick_of,
    ticks,
)
from .categories import codes_in, find_categorical

_FLOATS = (np.dtype(np.float32), np.dtype(np.float64))


@dataclass
class Schema:
    n_features: int
    names: Names = None
    categories: dict[int, np.ndarray] = field(default_factory=dict)
    time_dtypes: dict[int, str] = field(default_factory=dict)

    def label(self, feature: int) -> str:
        return label_column("X", self.names, feature, self.n_features)

    def matrix(self, X: Any) -> np.ndarray:
        """New rows, checked against the training columns."""
        table, names = read_table("X", X)
        n_features = len(table) if isinstance(table, list) else table.shape[1]
        if is_frame(X) and self.names is not None and names != self.names:
            raise ValueError(_describe_mismatch(names or [], self.names))
        if n_features != self.n_features:
            advice = ". Pass a single row as [row]" * (n_features == 1)
            raise ValueError(
                f"X has {n_features} columns, but the tree has {self.n_features}{advice}"
            )
        if _is_float_matrix(table) and not self.categories and not self.time_dtypes:
            return np.asarray(table)
        columns = as_list(table)
        matrix = np.empty((len(columns[0]), n_features), order="F")
        for j, column in enumerate(columns):
            matrix[:, j] = self._new_column(j, column)
        return matrix

    def _new_column(self, j: int, column: np.ndarray) -> np.ndarray:
        if j in self.categories:
            return codes_in(self.label(j), column, self.categories[j], are_all=True)
        values = read_numbers(self.label(j), column)
        trained = np.dtype(self.time_dtypes.get(j, float))
        if trained.kind == "f" and values.dtype.kind not in "mM":
            return rounded_up(values)
        if values.dtype.kind == trained.kind:
            return _in_units_of(trained, values)
        if (values != values).all():
            return np.full(len(values), np.nan)
        held = "numbers" if trained.kind == "f" else trained
        raise TypeError(f"{self.label(j)} holds {values.dtype}, but was trained on {held}")


def learn_schema(X: Any, categorical_features: Any) -> tuple[Schema, Columns]:
    """Also returns the table, in float32 or float64."""
    table, names = read_table("X", X)
    schema = Schema(len(table) if isinstance(table, list) else table.shape[1], names)
    categorical = set()
    if categorical_features is not None:
        categorical = set(find_categorical(categorical_features, X, names, as_list(table)))
    if not categorical and isinstance(table, np.ndarray):
        if _is_float_matrix(table):
            return schema, table
        if table.dtype.kind in "fiub" and _fits_float64(table):
            return schema, rounded_up(table)
    columns = as_list(table)
    for j, column in enumerate(columns):
        if j in categorical:
            schema.categories[j], columns[j] = factorize(schema.label(j), column)
            continue
        values = read_numbers(schema.label(j), column)
        if values.dtype.kind in "mM":
            schema.time_dtypes[j] = values.dtype.newbyteorder("=").name
        columns[j] = distinct_floats(schema.label(j), values)
    return schema, columns


def _is_float_matrix(table: Columns) -> bool:
    return (
        isinstance(table, np.ndarray)
        and table.dtype in _FLOATS
        and table.dtype.byteorder == "="
        and table.flags.aligned
    )


def _fits_float64(values: np.ndarray) -> bool:
    if values.dtype.kind in "iu" and values.dtype.itemsize == 8 and values.size:
        return max(-int(values.min()), int(values.max())) <= EXACT_INTEGERS
    return values.dtype.kind in "fiub" and values.dtype.itemsize <= 8


def rounded_up(values: np.ndarray) -> np.ndarray:
    """The least float at or above each value, which any float threshold treats like the value."""
    if values.dtype.kind in "mM":
        present = values == values
        return np.where(present, rounded_up(np.where(present, values.astype(np.int64), 0)), np.nan)
    if _fits_float64(values):
        narrow = np.can_cast(values.dtype, np.float32)
        return np.require(values, np.float32 if narrow else np.float64, "A")
    if values.dtype.kind == "O":
        largest = np.finfo(float).max.item()
        floats = np.array([v if v != v else min(max(v, -largest), largest) for v in values], float)
        floats[values == -np.inf] = -np.inf
        too_low = floats == floats
        too_low[too_low] = floats[too_low].astype(object) < values[too_low]
    else:
        with np.errstate(over="ignore", invalid="ignore"):
            floats = values.astype(np.float64)
            too_low = floats.astype(values.dtype) < values
        if values.dtype.kind in "iu":
            too_low &= floats < float(np.iinfo(values.dtype).max)
    with np.errstate(over="ignore"):
        return np.nextafter(floats, np.inf, out=floats, where=too_low)


def distinct_floats(label: str, values: np.ndarray) -> np.ndarray:
    """`rounded_up`, refusing a column in which floats would merge distinct values."""
    floats = rounded_up(values)
    if not _fits_float64(values):
        distinct = np.sort(values[values == values])
        differ = distinct[1:] != distinct[:-1]
        nearest = distinct.astype(np.int64) if distinct.dtype.kind in "mM" else distinct
        for merged in (rounded_up(distinct), nearest):
            if merged.dtype.kind == "O" or merged.dtype.itemsize > 8:
                continue
            merged = merged.astype(np.float64)
            if (clash := differ & (merged[1:] == merged[:-1])).any():
                i = clash.argmax()
                raise ValueError(
                    f"{label} has distinct values, {distinct[i]} and {distinct[i + 1]}, that a"
                    " float64 threshold cannot tell apart. Subtract an offset, or use a coarser"
                    " unit."
                )
    return floats


def _in_units_of(dtype: np.dtype, times: np.ndarray) -> np.ndarray:
    if times.dtype == dtype:
        return rounded_up(times)
    if np.can_cast(times.dtype, dtype):
        floats = ticks(times, dtype)
        fits = np.abs(floats) < 0.99 * 2.0**63
        floats[fits] = rounded_up(times[fits].astype(dtype))
        return floats
    whole = times.astype(dtype)
    start = whole.astype(times.dtype)
    end = (whole + tick_of(dtype)).astype(times.dtype)
    with np.errstate(invalid="ignore"):
        return rounded_up(whole) + (times - start) / (end - start)


def _describe_mismatch(names: list[Any], trained: list[Any]) -> str:
    given, expected = set(names), set(trained)
    absent = [name for name in trained if name not in given]
    unknown = [name for name in names if name not in expected]
    if not absent and not unknown:
        return f"X must have its columns in the order of training, which starts {trained[:10]}"
    return f"X's columns differ from training: it lacks {absent[:10]} and adds {unknown[:10]}"
