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
    given_columns,
    is_frame,
    is_sparse,
    label_column,
    read_column,
    read_table,
)
from .categories import CategoryCodes, find_categorical, find_orders
from .floats import distinct_floats, fits_float64, in_units_of, rounded_up
from .options import read_monotonic
from .sparse import sparse_rows
from .values import factorize, read_numbers
from .zones import find_zone, zone_name

# Takes a column's label and values, and returns numbers or times, as `read_numbers` does.
NumberReader = Callable[[str, np.ndarray], np.ndarray]


@dataclass
class Schema:
    """What a model has to know of its training features in order to read new rows."""

    n_features: int
    names: Names = None
    categories: dict[int, np.ndarray] = field(default_factory=dict)
    time_dtypes: dict[int, str] = field(default_factory=dict)
    zones: dict[int, str] = field(default_factory=dict)
    # An ordered Categorical is a numeric feature: the position of each value in this array.
    orders: dict[int, np.ndarray] = field(default_factory=dict)

    def label(self, feature: int) -> str:
        return label_column("X", self.names, feature, self.n_features)

    @cached_property
    def _codes(self) -> dict[int, CategoryCodes]:
        return {j: CategoryCodes(known) for j, known in (self.categories | self.orders).items()}

    def matrix(self, X: Any) -> Any:
        """New rows as a float matrix or as `sparse_rows`, if they have the training columns."""
        if type(X) is not np.ndarray and is_sparse(X):
            self.check_takes_sparse()
            rows = sparse_rows(X)
            self._check_width(rows[-1])
            return rows
        if type(X) is not np.ndarray and is_frame(X):
            check_size("X", X.shape[0])
            if self.names is not None and frame_names(X) != self.names:
                raise ValueError(_describe_mismatch(frame_names(X), self.names))
        elif isinstance(X := read_table("X", X)[0], list):
            X = X[0][:, None]
        self._check_width(X.shape[1])
        return self.convert(X)

    def _check_width(self, n_columns: int) -> None:
        if n_columns != self.n_features:
            advice = ". Pass a single row as [row]" * (n_columns == 1)
            raise ValueError(
                f"X has {n_columns} columns, but the tree has {self.n_features}{advice}"
            )

    def check_takes_sparse(self) -> None:
        if converted := [*self._codes, *self.time_dtypes]:
            label = self.label(converted[0])
            raise TypeError(f"X is sparse, but {label} was trained on categories or times")

    def convert(self, X: Any, read: NumberReader = read_numbers) -> np.ndarray:
        """`matrix` without its checks, for a frame or a 2-D array."""
        table = frame_as_floats(X) if type(X) is not np.ndarray else X
        pending: Iterable[int] = range(self.n_features)
        if table is not None and table.dtype.kind in "fiub" and not self.time_dtypes:
            if not self._codes:
                return rounded_up(table)
            matrix, pending = rounded_up(table).astype(np.float64), self._codes
        else:
            matrix = np.empty(X.shape, order="F")
        columns = frame_columns(X) if table is None else table.T
        for j in pending:
            matrix[:, j] = self.convert_column(j, columns[j], read)
        return matrix

    def convert_column(self, j: int, column: Any, read: NumberReader = read_numbers) -> np.ndarray:
        label = self.label(j)
        if j in self._codes:
            return self._codes[j].find(label, column)
        return self._as_floats(j, read(label, read_column(label, column)))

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
    schema.orders = find_orders(X, categorical)
    if not categorical and isinstance(table, np.ndarray) and fits_float64(table):
        return schema, rounded_up(table)
    columns = as_list(table)
    for j, column in enumerate(columns):
        if j in categorical:
            schema.categories[j], columns[j] = factorize(schema.label(j), column)
            continue
        if j in schema.orders:
            columns[j] = CategoryCodes(schema.orders[j]).find(schema.label(j), column)
            continue
        values = read(schema.label(j), column)
        if values.dtype.kind in "mM":
            schema.time_dtypes[j] = values.dtype.newbyteorder("=").name
        columns[j] = distinct_floats(schema.label(j), values)
    if schema.time_dtypes:
        given = given_columns(X)
        zones = {j: find_zone(given[j]) for j in schema.time_dtypes}
        schema.zones = {j: zone_name(zone) for j, zone in zones.items() if zone is not None}
    return schema, columns


def check_monotonic(
    monotonic_cst: Any, schema: Schema, categorical: Iterable[int], has_one_mean: bool
) -> np.ndarray:
    """Each feature's direction, if the targets and the categorical features allow it."""
    directions = read_monotonic(monotonic_cst, schema.n_features)
    if not has_one_mean:
        raise ValueError("monotonic_cst cannot be used with several outputs or over two classes")
    for j in categorical:
        if directions[j]:
            raise ValueError(f"monotonic_cst must be 0 for {schema.label(j)}: it is categorical")
    return directions


def _describe_mismatch(names: list[Any], trained: list[Any]) -> str:
    given, expected = set(names), set(trained)
    absent = [name for name in trained if name not in given]
    unknown = [name for name in names if name not in expected]
    if not absent and not unknown:
        return f"X must have its columns in the order of training, which starts {trained[:10]}"
    return f"X's columns differ from training: it lacks {absent[:10]} and adds {unknown[:10]}"
