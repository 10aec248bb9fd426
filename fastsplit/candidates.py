"""Every valid split of one column."""

from collections.abc import Hashable
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from ._engine.search import Problem
from ._engine.thresholds import midpoints
from ._kernel.grow.thresholds import midpoints_of_ranks
from ._model.text import number

_MOST_ROWS_SHOWN = 30


@dataclass(frozen=True, eq=False, repr=False)
class Candidates:
    """What :func:`candidate_splits` returns: one column's splits in ascending order, as arrays.

    With missing values a threshold appears twice, first with them on the right. It prints as a
    table.

    Attributes
    ----------
    threshold, missing_go_to_left, n_left, n_right, impurity, gain : ndarray of shape (n_splits,)
        As in :class:`Split`.
    impurity_left, impurity_right : ndarray of shape (n_splits,)
        The impurity of each side.
    best : int or None
        The index of the split that :func:`best_split` finds, if it finds one.
    parent_impurity : float
        The impurity before any split.
    has_missing : bool
        Whether a row with weight lacks a value.
    criterion : str
        The name of the impurity.
    feature_name : hashable or None
        The column's name, if it has one.

    Examples
    --------
    >>> from fastsplit import candidate_splits
    >>> candidates = candidate_splits([2, 4, 7, 9], ["A", "A", "B", "B"])
    >>> len(candidates), candidates.best, candidates.n_left
    (3, 1, array([1, 2, 3]))
    """

    threshold: np.ndarray
    missing_go_to_left: np.ndarray
    n_left: np.ndarray
    n_right: np.ndarray
    impurity_left: np.ndarray
    impurity_right: np.ndarray
    impurity: np.ndarray
    gain: np.ndarray
    best: int | None
    parent_impurity: float
    has_missing: bool
    criterion: str
    feature_name: Hashable | None

    def __len__(self) -> int:
        return len(self.threshold)

    def _arrays(self) -> dict[str, np.ndarray]:
        named = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in named.items() if isinstance(value, np.ndarray)}

    def to_frame(self) -> Any:
        """Put the splits in a table. This needs pandas.

        Returns
        -------
        pandas.DataFrame
            One row for each split, and one column for each array.

        Examples
        --------
        >>> from fastsplit import candidate_splits
        >>> candidate_splits([2, 4, 7], [0, 0, 1]).to_frame()[["threshold", "n_left"]]
           threshold  n_left
        0        3.0       1
        1        5.5       2
        """
        import pandas as pd

        return pd.DataFrame(self._arrays())

    def plot(self, ax: Any = None) -> Any:
        """Draw impurity against threshold. This needs matplotlib.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.

        Examples
        --------
        >>> from fastsplit import candidate_splits
        >>> ax = candidate_splits([2, 4, 7, 9], [0, 0, 1, 1]).plot()
        """
        from ._model.plot import plot_candidates

        return plot_candidates(self, ax)

    def __repr__(self) -> str:
        if len(self) == 0:
            return "Candidates(no valid split)"
        arrays = self._arrays()
        if not self.has_missing:
            del arrays["missing_go_to_left"]
        shown = self._rows_to_show()
        table = [list(arrays)] + [[_cell(name, a[i]) for name, a in arrays.items()] for i in shown]
        widths = [max(map(len, cells)) for cells in zip(*table, strict=True)]
        header, *rows = ("  ".join(map(str.rjust, cells, widths, strict=False)) for cells in table)
        lines = [header]
        for previous, i, row in zip([-1, *shown], shown, rows, strict=False):
            if i > previous + 1:
                lines.append(f"... {i - previous - 1} more".rjust(widths[0]))
            lines.append(row + "  <- best" * (i == self.best))
        return "\n".join(lines)

    def _rows_to_show(self) -> list[int]:
        n = len(self)
        if n <= _MOST_ROWS_SHOWN:
            return list(range(n))
        best = self.best or 0
        return sorted({*range(5), *range(max(best - 3, 0), min(best + 4, n)), *range(n - 5, n)})


def _cell(name: str, value: Any) -> str:
    return f"{value:.6g}" if name != "threshold" and isinstance(value, float) else number(value)


def candidate_splits(
    x: Any,
    y: Any,
    *,
    criterion: str | None = None,
    sample_weight: Any = None,
    min_samples_leaf: int | float = 1,
    tie_break: str = "lowest",
    tolerance: Any = 0.0,
) -> Candidates:
    """Score every valid split of one column.

    Parameters
    ----------
    x : array-like of shape (n_samples,)
        Numbers, times or ordered categories. Values may be missing.
    y : array-like of shape (n_samples,) or (n_samples, n_outputs)
        Labels or numeric targets.
    criterion, sample_weight, min_samples_leaf, tie_break, tolerance : optional
        As in :func:`best_split`.

    Returns
    -------
    Candidates
        The splits and their scores.

    Examples
    --------
    >>> from fastsplit import candidate_splits
    >>> candidates = candidate_splits([2, 4, 7, 9], ["A", "A", "B", "B"])
    >>> candidates.threshold, candidates.gain.round(2)
    (array([3. , 5.5, 8. ]), array([0.17, 0.5 , 0.17]))
    """
    problem = Problem(x, y, criterion, sample_weight, min_samples_leaf, tie_break, tolerance)
    if problem.n_columns != 1:
        raise ValueError(f"x must be one column, but has {problem.n_columns}")
    problem.rank(None, may_be_coarse=False)
    parent_impurity, n_rows, has_missing, listing = problem.search().all_splits()
    if has_missing:
        order = np.argsort(listing[0], kind="stable")
        for k, array in enumerate(listing):  # Taking one array at a time reuses memory.
            listing[k] = array.take(order)
    lower, upper, missing_left, n_left, impurity_left, impurity_right, impurity, gain = listing
    column = problem.column(0)
    if column.dtype.kind == "f" and column.itemsize <= 8 and not (problem.groups or problem.orders):
        # With missing values each value is read four times, so it pays to put them in order.
        table = problem.table.with_sorted_values() if has_missing else problem.table
        thresholds = midpoints_of_ranks(table, lower, upper)
    else:
        thresholds = np.asarray(
            problem.as_given(0, midpoints(*problem.values_around(0, lower, upper)))
        )
    if len(lower) and lower[-1] == upper[-1]:
        if thresholds.dtype.kind != "f":
            thresholds = np.fromiter(thresholds, object)
        thresholds[-1] = np.inf

    best = None
    if (found := problem.search().best_split()) is not None:
        _, best_lower, _, best_missing_left, _ = found
        best = int(np.searchsorted(lower, np.uint32(best_lower)))
        best += bool(has_missing and missing_left[best] != best_missing_left)
    return Candidates(
        threshold=thresholds,
        missing_go_to_left=missing_left,
        n_left=n_left,
        n_right=n_rows - n_left,
        impurity_left=impurity_left,
        impurity_right=impurity_right,
        impurity=impurity,
        gain=gain,
        best=best,
        parent_impurity=parent_impurity,
        has_missing=has_missing,
        criterion=criterion or "gini",
        feature_name=None if problem.names is None else problem.names[0],
    )
