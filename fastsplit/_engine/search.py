"""One search of a table whose values keep their own types."""

from typing import Any

import numpy as np

from .._input.arrays import (
    as_list,
    count_columns,
    given_columns,
    is_sparse,
    label_column,
    read_table,
)
from .._input.categories import CategoryCodes, check_orderable, find_categorical, find_orders
from .._input.floats import fits_float64
from .._input.options import AUTOMATIC, FEEDS, split_options
from .._input.sparse import (
    canonical,
    check_sparse_options,
    dense_if_one_column,
    sparse_columns,
    table_column,
)
from .._input.targets import ABSOLUTE_ERROR, read_targets
from .._input.values import factorize, rankable, read_numbers
from .._input.zones import in_zone_of
from .._kernel.grow.root import MOST_BOUNDED_CLASSES, RootSearch
from .._kernel.ranking.table import Table
from .groups import Groups, check_tolerance
from .ranking import ranked_table
from .threads import Team

# From this many rows on, bounding ranges of values beats sorting them all.
_MANY_ROWS = 30_000
_HISTOGRAM = FEEDS.index("histogram")


class Problem:
    """Checked input, and the way from the kernel's ranks back to the user's values."""

    table: Table

    def __init__(
        self,
        x: Any,
        y: Any,
        criterion: str | None,
        sample_weight: Any,
        min_samples_leaf: int | float,
        tie_break: str,
        tolerance: Any,
        categorical_features: Any = None,
    ) -> None:
        self._is_sparse = type(x) is not np.ndarray and is_sparse(x := dense_if_one_column(x))
        values: Any
        if self._is_sparse:
            values, self.names = canonical(x, "csc", "x"), None
        else:
            values, self.names = read_table("x", x)
        n_rows = len(values[0]) if type(values) is list else values.shape[0]
        self.options = split_options(tie_break, min_samples_leaf, n_rows)
        self.targets = read_targets(y, criterion, sample_weight, n_rows)
        self.categories: dict[int, np.ndarray] = {}
        self.groups: dict[int, Groups] = {}
        self.times: list[int] = []
        self._n_rows = n_rows
        self._given, self._values = x, values
        self._source: Any
        self.orders = find_orders(x)
        is_plain = type(tolerance) is float and tolerance == 0 and categorical_features is None
        is_plain = is_plain and not self.orders
        if self._is_sparse:
            check_sparse_options(categorical_features, check_tolerance(tolerance))
            self._source = _rankable_sparse(values)
        elif is_plain and isinstance(values, np.ndarray) and values.dtype.kind in "fiub":
            self._source = rankable(values)
        elif is_plain and len(values) == 1 and values[0].dtype.kind in "fiub":
            self._source = [rankable(values[0])]
        else:
            self._read_columns(x, check_tolerance(tolerance), categorical_features)

    def _read_columns(self, x: Any, tolerance: Any, categorical_features: Any) -> None:
        self._values = columns = as_list(self._values)
        categorical = set()
        if categorical_features is not None:
            categorical = set(find_categorical(categorical_features, x, self.names, columns))
        if categorical:
            check_orderable(self.targets.criterion, self.targets.has_one_mean())
        self._source = []
        for j, column in enumerate(columns):
            label = label_column("x", self.names, j, len(columns))
            if j in categorical:
                self.categories[j], column = factorize(label, column)
            elif j in self.orders:
                columns[j] = column = CategoryCodes(self.orders[j]).find(label, column)
            else:
                columns[j] = column = read_numbers(label, column)
                if tolerance:
                    self.groups[j] = Groups(label, column, tolerance, self.targets.weights)
                    column = self.groups[j].of_row
                elif column.dtype.kind in "mM":
                    self.times.append(j)
            self._source.append(rankable(column))

    @property
    def n_columns(self) -> int:
        return count_columns(self._values)

    def column(self, feature: int) -> np.ndarray:
        return table_column(self._values, feature)

    def rank(self, team: Team | None, may_be_coarse: bool) -> None:
        coarse = (
            may_be_coarse
            and not self._is_sparse
            and (
                self.options.feed == _HISTOGRAM
                or self._n_rows >= _MANY_ROWS
                and self.options.feed == AUTOMATIC
            )
        )
        self.table = ranked_table(
            sparse_columns(self._source, "x") if self._is_sparse else self._source,
            team,
            times=self.times,
            categorical=list(self.categories),
            coarse=coarse and self._has_histograms(),
            sparse_dummies=False,
        )

    def _has_histograms(self) -> bool:
        """Coarse ranks pay only if the kernel can bound this criterion from histograms."""
        targets = self.targets
        if self.groups or targets.criterion == ABSOLUTE_ERROR or targets.n_outputs > 1:
            return False
        return targets.has_one_mean() or (
            targets.whole_weights
            and targets.labels is not None
            and targets.labels.n_distinct(0) <= MOST_BOUNDED_CLASSES
        )

    def search(self, team: Team | None = None) -> RootSearch:
        return RootSearch(self.table, self.targets, self.options, team)

    def values_around(self, feature: int, lower: Any, upper: Any) -> tuple[Any, Any]:
        """The values on either side of splits, given their ranks: scalars or arrays."""
        column = self.column(feature)
        if feature in self.groups:
            # Every group is present, so ranks number them, after the rank of missing values.
            groups, first = self.groups[feature], self.table.has_missing(feature)
            return groups.highest[lower - first], groups.lowest[upper - first]
        if self._is_sparse:
            ranked = table_column(self._source, feature)
            lower, upper = (
                (ranked == self.table.value(feature, r)).argmax() for r in (lower, upper)
            )
        elif type(lower) is int:
            lower, upper = self.table.row_of(feature, lower), self.table.row_of(feature, upper)
        else:
            by_rank = column.take(self.table.rows_by_rank(feature))
            return by_rank.take(lower), by_rank.take(upper)
        return column[lower], column[upper]

    def as_given(self, feature: int, values: np.ndarray) -> Any:
        """Positions in an order as their categories, and times in the zone of their column."""
        if feature in self.orders:
            return self.orders[feature][values.astype(np.intp)]
        if values.dtype.kind == "M":
            return in_zone_of(given_columns(self._given)[feature], values)
        return values

    def present_categories(self, feature: int) -> np.ndarray:
        """The codes of the categories that some row with weight has."""
        codes, weights = table_column(self._source, feature), self.targets.weights
        codes = codes if weights is None else codes[weights > 0]
        return np.flatnonzero(np.bincount(codes[codes == codes].astype(np.intp)))


def _rankable_sparse(X: Any) -> Any:
    """Values that floats would merge become codes in the same order, in which zero stays zero."""
    if not fits_float64(X.data):
        codes = factorize("x", np.append(X.data, X.dtype.type(0)))[1]
        return type(X)((codes[:-1] - codes[-1], X.indices, X.indptr), shape=X.shape)
    return X
