"""Supervised binning as a transformer."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from .._input.options import check_integer, read_monotonic
from .._input.sparse import read_sparse, table_column
from .._input.targets import RegressionTargetError, read_targets, read_weights
from ..binning import bin_edges
from ..growing import grow_tree
from ._estimators.validation import check_fit_input, check_predict_input
from ._estimators.versioning import Versioned

_LIMITS = ("max_bins", "min_samples_leaf", "min_weight_fraction_leaf", "min_impurity_decrease")
_SMALLEST_BIN = 0.4  # This is a share of the weight that each of `max_bins` equal bins would have.
# A split of n rows of noise removes about 1 / n of their impurity, and seldom this many times that.
_TIMES_NOISE = 5
_FEWEST_ROWS_COUNTED = 50  # A tiny table could otherwise never be split.


class TreeBinner(Versioned, OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Replace each value by the number of its bin, with edges that are learnt from the target.

    A column with k edges has the bins 0 to k, closed on the right, and missing values get k + 1.
    Sparse X gives a CSR matrix of the same codes. A column with a negative edge is then stored in
    full, because its zeros are not in bin 0.

    Parameters
    ----------
    max_bins : int, default=8
        The most bins that a column gets.
    criterion : str, optional
        As in :func:`fastsplit.best_split`. The default is Gini where that function takes y for
        classes, and otherwise squared error.
    min_samples_leaf : int or float, default=1
        The fewest rows in a bin, or a fraction of the rows that have a value.
    min_weight_fraction_leaf : float or "auto", default="auto"
        The least share of the weight in a bin. "auto" is ``0.4 / max_bins``.
    min_impurity_decrease : float or "auto", default="auto"
        The least gain for which an edge is placed. "auto" leaves out edges that noise would give:
        it is 5 / n of the target's impurity, for n rows, and at most a tenth of it.
    monotonic_cst : int, array-like or dict, optional
        1 makes the bins' targets rise with the column, -1 makes them fall, and 0 leaves them free.
        Give one number for all columns, one for each, or a dict by column name.

    Attributes
    ----------
    bin_edges_ : list of ndarray
        Each column's sorted edges, as floats. They count the training unit for times, and the
        position in the order for an ordered Categorical.
    n_bins_ : ndarray of shape (n_features,)
        Each column's number of bins, which is also the code of its missing values.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if all are strings.

    Examples
    --------
    >>> from fastsplit.sklearn import TreeBinner
    >>> binner = TreeBinner().fit([[20], [30], [40], [50]], ["no", "no", "yes", "yes"])
    >>> binner.bin_edges_
    [array([35.])]
    """

    def __init__(
        self,
        max_bins: int = 8,
        *,
        criterion: str | None = None,
        min_samples_leaf: int | float = 1,
        min_weight_fraction_leaf: float | str = "auto",
        min_impurity_decrease: float | str = "auto",
        monotonic_cst: Any = None,
    ) -> None:
        self.max_bins = max_bins
        self.criterion = criterion
        self.min_samples_leaf = min_samples_leaf
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.min_impurity_decrease = min_impurity_decrease
        self.monotonic_cst = monotonic_cst

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> TreeBinner:
        """Find each column's edges.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            Numbers, times or ordered categories. Missing values place no edge.
        y : array-like of shape (n_samples,)
            Labels or numeric targets.
        sample_weight : array-like of shape (n_samples,), optional
            Non-negative weights.

        Returns
        -------
        TreeBinner
            This transformer.

        Examples
        --------
        >>> from fastsplit.sklearn import TreeBinner
        >>> TreeBinner().fit([[1, 7], [2, 7], [3, 7]], [0.5, 2.5, 4.5]).n_bins_
        array([3, 1])
        """
        X, checked = check_fit_input(self, X, y)
        n_rows = X.shape[0]
        criterion, y = self._read_targets(y, checked)
        weights = None if sample_weight is None else read_weights(sample_weight, n_rows)
        options = {name: getattr(self, name) for name in _LIMITS}
        options |= {"criterion": criterion, "sample_weight": weights}
        if self.min_weight_fraction_leaf == "auto":
            max_bins = check_integer("max_bins", self.max_bins, 2)
            options["min_weight_fraction_leaf"] = _SMALLEST_BIN / max_bins
        root = grow_tree(np.zeros(n_rows), y, criterion=criterion, sample_weight=weights)

        def find_edges(j: int, direction: int) -> np.ndarray:
            if issparse(X) and X.indptr[j] == X.indptr[j + 1]:
                return np.empty(0)
            column = table_column(X, j)
            if self.min_impurity_decrease == "auto":
                n_counted = _count_rows(column == column, weights)
                options["min_impurity_decrease"] = _TIMES_NOISE * root.impurity[0] / n_counted
            return bin_edges(column, y, monotonic_cst=direction, **options)

        self.bin_edges_ = [find_edges(*each) for each in enumerate(self._read_directions())]
        self.n_bins_ = np.array([len(edges) + 1 for edges in self.bin_edges_])
        return self

    def _read_targets(self, given: Any, y: np.ndarray) -> tuple[str, np.ndarray]:
        """The criterion, and y with labels as codes, since text is slow to encode per column."""
        try:  # Only y as it was given can be of a category type.
            targets = read_targets(given, self.criterion, None, len(y))
        except RegressionTargetError:
            return "squared_error", y
        return self.criterion or "gini", targets.codes() if targets.values is None else y

    def _read_directions(self) -> np.ndarray:
        directions = 0 if self.monotonic_cst is None else self.monotonic_cst
        if isinstance(directions, Mapping):
            names = getattr(self, "feature_names_in_", range(self.n_features_in_))
            if unknown := directions.keys() - set(names):
                raise ValueError(f"monotonic_cst names {unknown.pop()!r}, which is not a column")
            directions = [directions.get(name, 0) for name in names]
        elif np.ndim(directions) == 0:
            directions = [directions] * self.n_features_in_
        return read_monotonic(directions, self.n_features_in_)

    def transform(self, X: Any) -> Any:
        """Give each value the number of its bin.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            Rows with the training columns.

        Returns
        -------
        ndarray or sparse matrix of shape (n_samples, n_features)
            The codes.

        Examples
        --------
        >>> from fastsplit.sklearn import TreeBinner
        >>> binner = TreeBinner().fit([[20], [30], [40], [50]], [0, 0, 1, 1])
        >>> binner.transform([[35], [36], [None]]).ravel()
        array([0, 1, 2])
        """
        if not hasattr(self, "bin_edges_"):
            check_is_fitted(self, "bin_edges_")
        matrix = check_predict_input(self, X)
        if issparse(matrix):
            return _bin_sparse(read_sparse(matrix, training=False).tocsc(), self.bin_edges_)
        codes = np.empty(matrix.shape, np.intp, order="F")
        for j, edges in enumerate(self.bin_edges_):
            codes[:, j] = _count_edges_below(matrix[:, j], edges)
        return codes

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = []
        return tags


def _count_rows(present: np.ndarray, weights: np.ndarray | None) -> float:
    """Weights above 1 count as repeated rows, and small ones do not make the table look small."""
    counted = present if weights is None else weights[present]
    return max(float(counted.sum()), int(np.count_nonzero(counted)), _FEWEST_ROWS_COUNTED)


def _count_edges_below(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Each value's bin. NaN counts as above the infinite edge that closes the last bin."""
    values = np.ascontiguousarray(values, float)
    if len(edges) > 32 or len(values) < 1000:
        return np.searchsorted(np.append(edges, np.inf), values)
    # A few vectorised passes beat a binary search, whose branches are unpredictable.
    counts = np.full(len(values), len(edges) + 1, np.uint8)
    for edge in (*edges, np.inf):
        counts -= (values <= edge).view(np.uint8)
    return counts


def _bin_sparse(X: Any, edges_by_column: list[np.ndarray]) -> Any:
    rows, codes = [], []
    for j, edges in enumerate(edges_by_column):
        stored = slice(X.indptr[j], X.indptr[j + 1])
        is_full = len(edges) and edges[0] < 0
        rows.append(np.arange(X.shape[0], dtype=np.int32) if is_full else X.indices[stored])
        codes.append(_count_edges_below(table_column(X, j) if is_full else X.data[stored], edges))
    indptr = np.cumsum([0, *map(len, rows)], dtype=np.int64)
    binned = type(X)((np.concatenate(codes, dtype=np.intp), np.concatenate(rows), indptr), X.shape)
    binned.eliminate_zeros()
    return binned.tocsr()
