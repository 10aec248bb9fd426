"""A model's features as floats: the same conversion when it is fitted and when it predicts."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from .arrays import (
    Columns,
    Names,
    as_list,
    check_size,
    count_columns,
    frame_as_floats,
    frame_columns,
    frame_names,
    is_frame,
    label_column,
    read_column,
    read_table,
)
from .categories import CategoryCodes, find_categorical
from .floats import distinct_floats, fits_float64, in_units_of, rounded_up
from .values import factorize, read_numbers

# Takes a column's label and values, and returns numbers or times, as `read_numbers` does.
NumberReader = Callable[[str, np.ndarray], np.ndarray]


@dataclass
class Schema:
    """What a model has to know of its training features in order to read new rows."""

    n_features: int
    names: Names = None
    categories: dict[int, np.ndarray] = field(default_factory=dict)
    time_dtypes: dict[int, str] = field(default_factory=dict)

    def label(self, feature: int) -> str:
        return label_column("X", self.names, feature, self.n_features)

    @cached_property
    def _codes(self) -> dict[int, CategoryCodes]:
        return {j: CategoryCodes(categories) for j, categories in self.categories.items()}

    def matrix(self, X: Any) -> np.ndarray:
        """New rows as a float matrix, if they have the training columns."""
        if type(X) is not np.ndarray and is_frame(X):
            check_size("X", X.shape[0])
            if self.names is not None and frame_names(X) != self.names:
                raise ValueError(_describe_mismatch(frame_names(X), self.names))
        elif isinstance(X := read_table("X", X)[0], list):
            X = X[0][:, None]
        if X.shape[1] != self.n_features:
            advice = ". Pass a single row as [row]" * (X.shape[1] == 1)
            raise ValueError(
                f"X has {X.shape[1]} columns, but the tree has {self.n_features}{advice}"
            )
        return self.convert(X)

    def convert(self, X: Any, read: NumberReader = read_numbers) -> np.ndarray:
        """`matrix` without its checks, for a frame or a 2-D array."""
        table = frame_as_floats(X) if type(X) is not np.ndarray else X
        pending: Iterable[int] = range(self.n_features)
        if table is not None and table.dtype.kind in "fiub" and not self.time_dtypes:
            if not self.categories:
                return rounded_up(table)
            matrix, pending = rounded_up(table).astype(np.float64), self.categories
        else:
            matrix = np.empty(X.shape, order="F")
        columns = frame_columns(X) if table is None else table.T
        for j in pending:
            label = self.label(j)
            if j in self.categories:
                matrix[:, j] = self._codes[j].find(label, columns[j])
            else:
                matrix[:, j] = self._as_floats(j, read(label, read_column(label, columns[j])))
        return matrix

    def _as_floats(self, j: int, values: np.ndarray) -> np.ndarray:
        if j not in self.time_dtypes and values.dtype.kind not in "mM":
            return rounded_up(values)
        trained = np.dtype(self.time_dtypes.get(j, float))
        if values.dtype.kind == trained.kind:
            return in_units_of(trained, values)
        if (values != values).all():
            return np.full(len(values), np.nan)
        held = "numbers" if trained.kind == "f" else trained
        raise TypeError(f"{self.label(j)} holds {values.dtype}, but was trained on {held}")


def learn_schema(
    X: Any, categorical_features: Any, read: NumberReader = read_numbers
) -> tuple[Schema, Columns]:
    """The schema of training data, and that data in float32 or float64."""
    table, names = read_table("X", X)
    schema = Schema(count_columns(table), names)
    categorical = set()
    if categorical_features is not None:
        categorical = set(find_categorical(categorical_features, X, names, as_list(table)))
    if not categorical and isinstance(table, np.ndarray) and fits_float64(table):
        return schema, rounded_up(table)
    columns = as_list(table)
    for j, column in enumerate(columns):
        if j in categorical:
            schema.categories[j], columns[j] = factorize(schema.label(j), column)
            continue
        values = read(schema.label(j), column)
        if values.dtype.kind in "mM":
            schema.time_dtypes[j] = values.dtype.newbyteorder("=").name
        columns[j] = distinct_floats(schema.label(j), values)
    return schema, columns


def _describe_mismatch(names: list[Any], trained: list[Any]) -> str:
    given, expected = set(names), set(trained)
    absent = [name for name in trained if name not in given]
    unknown = [name for name in names if name not in expected]
    if not absent and not unknown:
        return f"X must have its columns in the order of training, which starts {trained[:10]}"
    return f"X's columns differ from training: it lacks {absent[:10]} and adds {unknown[:10]}"
