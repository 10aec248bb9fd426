"""The best split of a column or a table."""

import datetime
import math
import re
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from ._engine.search import Problem
from ._engine.threads import Team, count_threads, start_team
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
    """What :func:`best_split` returns: one split, as an immutable named tuple.

    Attributes
    ----------
    feature : int
        The index of the column.
    feature_name : hashable or None
        Its name, if it has one.
    threshold : number, time, category or None
        Rows with ``x <= threshold`` go left. It is inf for missing values against the rest, and
        None for a split into subsets of categories.
    lower, upper : number, time, category or None
        The observed values on either side: ``lower <= threshold < upper``. `upper` is None where
        the threshold is inf.
    missing_go_to_left : bool
        The side of missing values. If the data had none, it is the side with more rows.
    n_left, n_right : int
        The rows on each side.
    impurity : float
        The weighted mean of the two sides' impurities.
    parent_impurity : float
        The impurity before the split.
    gain : float
        ``parent_impurity - impurity``.
    categories_left, categories_right : tuple or None
        The categories on each side, for a categorical or an ordered column.

    Examples
    --------
    >>> from fastsplit import best_split
    >>> split = best_split([2, 4, 7, 9], ["A", "A", "B", "B"])
    >>> split.lower, split.threshold, split.upper, split.gain
    (4, 5.5, 7, 0.5)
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
        """Apply the split.

        Parameters
        ----------
        x : scalar, array-like or sparse matrix
            One value, the split's column, or a table that has it. A frame's column is found by
            name.

        Returns
        -------
        ndarray of bool
            True for each row that goes left. One value gives one bool.

        Examples
        --------
        >>> from fastsplit import best_split
        >>> best_split([2, None, 7, 9], [0, 0, 1, 1]).goes_left([3, 8, None])
        array([ True, False,  True])
        """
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
    """Find the split with the lowest weighted impurity, in one column or in all of a table.

    Parameters
    ----------
    x : array-like or sparse matrix of shape (n_samples,) or (n_samples, n_features)
        Numbers, times or categories. Values may be missing.
    y : array-like of shape (n_samples,) or (n_samples, n_outputs)
        Labels or numeric targets.
    criterion : str, optional
        "gini", "entropy" (or "log_loss"), "squared_error", "absolute_error" or "poisson". The
        default is Gini, and an error if y looks like a regression target.
    sample_weight : array-like of shape (n_samples,), optional
        Non-negative weights. Rows of weight zero take no part.
    min_samples_leaf : int or float, default=1
        The fewest rows on a side, or a fraction of all rows.
    categorical_features : array-like or "from_dtype", optional
        The columns to split into subsets: indices, names or a boolean mask. "from_dtype" takes
        all columns of text or of unordered categories.
    tie_break : {"lowest", "highest"}, default="lowest"
        "lowest" prefers the first column, then the lowest split, then missing values on the
        right. "highest" is its mirror.
    tolerance : float or duration, default=0.0
        Neighbouring values within this distance count as one value, in a chain. For times, a
        number counts the column's unit.
    n_jobs : int, optional
        The threads that share the columns; -1 is one for each CPU. The split does not depend on it.

    Returns
    -------
    Split or None
        None if the targets are all equal or no split is valid.

    Examples
    --------
    >>> from fastsplit import best_split
    >>> best_split([2, 4, 7, 9], ["A", "A", "B", "B"]).threshold
    5.5
    >>> split = best_split([[1, 30], [2, 10], [3, 40]], [9.5, 1.0, 9.0], criterion="squared_error")
    >>> split.feature, split.threshold
    (1, 20.0)
    """
    problem = Problem(
        x, y, criterion, sample_weight, min_samples_leaf, tie_break, tolerance, categorical_features
    )
    if n_jobs is None:
        return _find(problem, None)
    with start_team(count_threads(n_jobs)) as team:
        return _find(problem, team)


def best_threshold(values: Any, labels: Any) -> tuple[Any, float]:
    """Find the lowest threshold with the least weighted Gini impurity.

    Unlike :func:`best_split`, it gives pure labels their lowest split, with an impurity of 0.

    Parameters
    ----------
    values : array-like of shape (n_samples,)
        One column.
    labels : array-like of shape (n_samples,)
        Each row's class.

    Returns
    -------
    threshold : number, time or None
        None if the column has one distinct value.
    impurity : float
        The weighted Gini impurity of the split, or inf if there is none.

    Examples
    --------
    >>> from fastsplit import best_threshold
    >>> best_threshold([2, 4, 7, 9], ["A", "A", "B", "B"])
    (5.5, 0.0)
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
        present, exceptions = problem.present_categories(feature), np.sort(search.exceptions())
        others = present[np.isin(present, exceptions, invert=True, kind="table")]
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
