"""The best split of a column or a table."""

import datetime
import math
import re
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from ._engine.search import Problem
from ._engine.threads import Team, count_threads, in_team
from ._engine.thresholds import at_most, midpoint
from ._input.arrays import (
    count_columns,
    frame_columns,
    frame_names,
    is_frame,
    is_sparse,
    read_column,
    read_table,
)
from ._input.categories import CategoryCodes, plain
from ._input.sparse import canonical, table_column
from ._input.values import read_numbers
from ._model.text import category_set, feature_label, number


class Split(NamedTuple):
    """A split: rows with `x <= threshold` go left, and so do missing ones if `missing_go_to_left`.

    `lower` and `upper` are the observed values on either side. Missing-against-the-rest has
    threshold inf and no `upper`. `impurity` is the weighted mean of both sides' impurities.
    A categorical split has its `categories_left` and `categories_right` instead of a threshold.
    """

    feature: int
    feature_name: Hashable | None
    threshold: Any
    lower: Any
    upper: Any
    missing_go_to_left: bool
    n_left: int
    n_right: int
    impurity: float
    parent_impurity: float
    gain: float
    categories_left: tuple[Any, ...] | None = None
    categories_right: tuple[Any, ...] | None = None

    def goes_left(self, x: Any) -> np.ndarray:
        """Which rows go left. `x` is this split's column, a table that has it, or one value."""
        if np.isscalar(x) or not hasattr(x, "__len__") or getattr(x, "ndim", None) == 0:
            return self.goes_left([x[()] if isinstance(x, np.ndarray) else x])[0]
        column = self._pick_column(x)
        if self.categories_left is not None:
            listed = self.categories_right if self.missing_go_to_left else self.categories_left
            codes = CategoryCodes(np.fromiter(listed or (), object)).find("x", column, False)
            return (codes == codes) != self.missing_go_to_left
        values = read_numbers("x", column)
        missing = values != values
        if missing.all():
            return np.full(len(values), self.missing_go_to_left)
        threshold = self.threshold
        if isinstance(threshold, datetime.datetime):
            threshold = read_numbers("threshold", np.array([threshold], object))[0]
        left = at_most(values, threshold)
        return left | missing if self.missing_go_to_left else left

    def _pick_column(self, x: Any) -> np.ndarray:
        if (x.shape[0] if is_sparse(x) else len(x)) == 0:
            return np.empty(0)
        if is_frame(x) and self.feature_name is not None:
            names = frame_names(x)
            if self.feature_name not in names:
                raise ValueError(f"x has no column {self.feature_name!r}")
            in_place = names[self.feature : self.feature + 1] == [self.feature_name]
            index = self.feature if in_place else names.index(self.feature_name)
            return read_column("x", frame_columns(x)[index])
        table = canonical(x, "csc", "x") if is_sparse(x) else read_table("x", x)[0]
        is_column = x.ndim == 1 if is_sparse(x) else isinstance(table, list) and not is_frame(x)
        feature, n_columns = 0 if is_column else self.feature, count_columns(table)
        if feature >= n_columns:
            raise ValueError(f"the split is on column {feature}, but x has {n_columns}")
        return table_column(table, feature)

    def __repr__(self) -> str:
        name = feature_label(self.feature, self.feature_name)
        if self.categories_left is None:
            rule = f"{name} <= {number(self.threshold, self.lower, self.upper)}"
        elif self.threshold is not None:
            rule = f"{name} <= {self.threshold!r}"
        else:
            rule = f"{name} in {category_set(self.categories_left)}"
        return (
            f"Split({rule}, missing go {'left' if self.missing_go_to_left else 'right'};"
            f" {self.n_left} rows left, {self.n_right} right;"
            f" impurity {self.parent_impurity:.4g} -> {self.impurity:.4g}, gain {self.gain:.4g})"
        )


def best_split(
    x: Any,
    y: Any,
    *,
    criterion: str | None = None,
    sample_weight: Any = None,
    min_samples_leaf: int | float = 1,
    categorical_features: Any = None,
    tie_break: str = "lowest",
    tolerance: Any = 0.0,
    n_jobs: int | None = None,
) -> Split | None:
    """Find the split with the lowest weighted impurity, over one column or all columns of a table.

    Args:
        x: One column or a 2-D table of numbers or times. Missing values are allowed.
        y: Labels or numeric targets, one for each row.
        criterion: "gini", "entropy" ("log_loss"), "squared_error", "absolute_error" or "poisson".
            None is Gini, unless y looks like a regression target, which raises.
        sample_weight: Non-negative weights. Rows of weight zero take no part.
        min_samples_leaf: The fewest rows that a side may have, or a fraction of all rows.
        categorical_features: Columns to split into subsets: indices, names, a mask or "from_dtype".
        tie_break: "lowest" prefers the first column, the lowest split, then missing values on the
            right. "highest" is its mirror.
        tolerance: Neighbouring values within this distance count as one.
        n_jobs: Threads over columns; -1 means one for each CPU. The split does not depend on it.

    Returns:
        The split, or None if the targets are all equal or no split is valid.
    """
    problem = Problem(
        x, y, criterion, sample_weight, min_samples_leaf, tie_break, tolerance, categorical_features
    )
    if n_jobs is None:
        return _find(problem, None)
    return in_team(count_threads(n_jobs), lambda team: _find(problem, team))


def best_threshold(values: Any, labels: Any) -> tuple[Any, float]:
    """The lowest threshold with the least weighted Gini impurity, and that impurity.

    Returns (None, inf) if the column has one distinct value.
    """
    try:
        problem = Problem(values, labels, "gini", None, 1, "lowest", 0.0)
    except (TypeError, ValueError) as error:
        message = re.sub(r"\by\b", "labels", re.sub(r"\bx\b", "values", str(error)))
        raise type(error)(message) from None
    if problem.n_columns != 1:
        raise ValueError("values must be one column: use best_split for a table")
    split = _find(problem, None, even_if_pure=True)
    return (None, math.inf) if split is None else (split.threshold, split.impurity)


def _find(problem: Problem, team: Team | None, even_if_pure: bool = False) -> Split | None:
    problem.rank(team, may_be_coarse=True)
    search = problem.search(team)
    found = search.best_split(even_if_pure)
    if found is None:
        return None
    feature, lower_rank, upper_rank, missing_left, measures = found
    name = None if problem.names is None else problem.names[feature]
    if feature in problem.categories:
        exceptions = np.sort(search.exceptions())
        others = np.setdiff1d(problem.present_categories(feature), exceptions)
        sides = (others, exceptions) if missing_left else (exceptions, others)
        left, right = (tuple(plain(problem.categories[feature][codes])) for codes in sides)
        return Split(feature, name, None, None, None, missing_left, *measures, left, right)

    lower, upper = problem.values_around(feature, lower_rank, upper_rank)
    is_narrow = type(lower) in (np.float32, np.float16)
    lower, upper = _scalar(lower), None if upper_rank == lower_rank else _scalar(upper)
    threshold = math.inf if upper is None else midpoint(lower, upper)
    if is_narrow:
        threshold = np.float64(threshold)  # NumPy would round a Python float to the column's type.
    split = Split(feature, name, threshold, lower, upper, missing_left, *measures)
    if feature in problem.orders or type(lower) is np.datetime64:
        return _as_given(split, problem)
    return split


def _as_given(split: Split, problem: Problem) -> Split:
    """The same split, told in ordered categories or in the time zone of its column."""
    fields = ["lower"] if split.upper is None else ["lower", "threshold", "upper"]
    values = problem.as_given(split.feature, np.array([getattr(split, each) for each in fields]))
    changes: dict[str, Any] = dict(zip(fields, map(_scalar, values), strict=True))
    if (order := problem.orders.get(split.feature)) is not None:
        is_left = np.arange(len(order)) <= split.threshold
        changes["categories_left"] = tuple(plain(order[is_left]))
        changes["categories_right"] = tuple(plain(order[~is_left]))
    return split._replace(**changes)


def _scalar(value: Any) -> Any:
    if type(value) is np.float64:
        return float(value)
    return value.item() if isinstance(value, np.generic) and value.dtype.kind not in "mM" else value
