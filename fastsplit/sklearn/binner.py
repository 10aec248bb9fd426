"""Supervised binning as a transformer."""

from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from .._input.options import read_monotonic
from .._input.targets import RegressionTargetError, read_targets
from ..binning import bin_edges
from ._estimators.validation import check_fit_input, check_predict_input
from ._estimators.versioning import Versioned


def _refuse_sparse(X: Any) -> Any:
    if issparse(X):
        raise TypeError("Sparse X cannot be binned: pass X.toarray()")
    return X


def _count_edges_below(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Each value's bin. NaN counts as above the infinite edge that closes the last bin."""
    if len(edges) > 32 or len(values) < 1000:
        return np.searchsorted(np.append(edges, np.inf), values)
    # A few vectorised passes beat a binary search, whose branches are unpredictable.
    counts = np.full(len(values), len(edges) + 1, np.uint8)
    for edge in (*edges, np.inf):
        counts -= (values <= edge).view(np.uint8)
    return counts


class TreeBinner(Versioned, OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Replace each value by the number of its bin, with the edges that `bin_edges` finds.

    A column with k edges has bins 0 to k, closed on the right, and missing values get k + 1.
    `criterion=None` is Gini for labels and squared error for what looks like a regression target.
    `monotonic_cst` holds -1, 0 or 1 for each column. The other parameters are `bin_edges`'s.

    Attributes:
        bin_edges_: For each column, its sorted edges.
        n_bins_: For each column, its number of bins, which is also the code of missing values.
    """

    def __init__(
        self,
        max_bins: int = 8,
        *,
        criterion: str | None = None,
        min_samples_leaf: int | float = 1,
        min_weight_fraction_leaf: float = 0.0,
        min_impurity_decrease: float = 0.0,
        monotonic_cst: Any = None,
    ) -> None:
        self.max_bins = max_bins
        self.criterion = criterion
        self.min_samples_leaf = min_samples_leaf
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.min_impurity_decrease = min_impurity_decrease
        self.monotonic_cst = monotonic_cst

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "TreeBinner":
        X, y = check_fit_input(self, _refuse_sparse(X), y)
        if sample_weight is not None:
            sample_weight = np.asarray(sample_weight)
        options = self.get_params() | {"sample_weight": sample_weight}
        try:
            targets = read_targets(y, self.criterion, None, len(X))
        except RegressionTargetError:
            options["criterion"] = "squared_error"
        else:
            if targets.values is None:
                # Text labels are slow to encode, so do it once for all columns.
                y = targets.codes()
                options["criterion"] = self.criterion or "gini"
        directions = options.pop("monotonic_cst")
        directions = (
            [0] * X.shape[1] if directions is None else read_monotonic(directions, X.shape[1])
        )
        self.bin_edges_ = [
            bin_edges(column, y, monotonic_cst=direction, **options)
            for column, direction in zip(X.T, directions, strict=True)
        ]
        self.n_bins_ = np.array([len(edges) + 1 for edges in self.bin_edges_])
        return self

    def transform(self, X: Any) -> np.ndarray:
        if not hasattr(self, "bin_edges_"):
            check_is_fitted(self, "bin_edges_")
        matrix = check_predict_input(self, _refuse_sparse(X))
        codes = np.empty(matrix.shape, np.intp, order="F")
        for j, edges in enumerate(self.bin_edges_):
            codes[:, j] = _count_edges_below(np.ascontiguousarray(matrix[:, j], float), edges)
        return codes

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = []
        return tags
