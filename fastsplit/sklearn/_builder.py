"""The one tree builder: the estimators and the patch both grow their trees with it."""

import copy
import math
from numbers import Integral
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import ClassifierMixin

from .._engine.grower import TreeGrower
from .._engine.ranking import ranked_table
from .._engine.threads import Team
from .._input.arrays import MAX_ROWS
from .._input.options import NO_LIMIT, TIE_RULES, Options, draw_seed
from .._input.targets import CRITERIA, GINI, POISSON, Targets, class_targets, regression_targets
from .._kernel.grow.thresholds import fill_midpoints, place_for_float32
from .._kernel.ranking.table import Table
from ._compat import categories_of, criterion_of, limits_total_decrease, shape_of
from ._export import export_tree
from ._pruning import prune

# Sparse input is made dense. That is faster down to this density, and safe up to this size.
LEAST_DENSITY = 0.03
MOST_DENSE_CELLS = 2**28
_FEW_CELLS = 2**14


def unsupported(model: Any, X: Any, y: Any = None, weights: np.ndarray | None = None) -> str | None:
    """Why the kernel cannot build this tree, if it cannot. Pass y and weights unless checked."""
    if not isinstance(model.splitter, str):
        return "a Splitter object"
    if model.splitter != "best":
        return f"splitter={model.splitter!r}"
    if not isinstance(model.criterion, str):
        return "a Criterion object"
    if criterion_of(model) not in CRITERIA:
        return f"criterion={model.criterion!r} with several outputs"
    if not 0 < X.shape[0] <= MAX_ROWS or X.shape[1] == 0:
        return "no data, or too many rows"
    n_cells = X.shape[0] * X.shape[1]
    is_thin = issparse(X) and n_cells > _FEW_CELLS and X.nnz < LEAST_DENSITY * n_cells
    if is_thin or issparse(X) and n_cells > MOST_DENSE_CELLS:
        return "very wide sparse data"
    if y is not None and not isinstance(model, ClassifierMixin):
        least = 0 if CRITERIA[criterion_of(model)] == POISSON else -np.finfo(float).max
        if not (y.min() >= least and y.max() < math.inf):
            return "invalid targets"
    return unsupported_weights(weights)


def unsupported_weights(weights: np.ndarray | None) -> str | None:
    if weights is None:
        return None
    if not weights.min() >= 0:
        return "negative weights"
    return None if 0 < weights.max() < math.inf else "all-zero or infinite weights"


def rank_features(model: Any, X: Any, team: Team | None = None) -> Table:
    counts = categories_of(model)
    categorical = [] if counts is None else np.flatnonzero(counts >= 0).tolist()
    dense = X.toarray() if issparse(X) else np.require(X, X.dtype.name, ["A", "E"])
    return ranked_table(dense, team, categorical=categorical)


def make_targets(model: Any, y: np.ndarray) -> Targets:
    """`y` is rows by outputs, and holds codes if it holds classes."""
    criterion = CRITERIA.get(criterion_of(model), GINI)  # any other never reaches the kernel
    if isinstance(model, ClassifierMixin):
        return class_targets(criterion, list(y.T))
    return regression_targets(criterion, y)


def _make_options(model: Any, n_rows: int, tie_break: str) -> Options:
    def count_rows(size: Any) -> int:
        return min(int(size), NO_LIMIT) if isinstance(size, Integral) else math.ceil(size * n_rows)

    monotonic = None
    if model.monotonic_cst is not None:
        # The parameter is about the second class's share, and the kernel watches the first's.
        sign = -1 if isinstance(model, ClassifierMixin) else 1
        monotonic = sign * np.asarray(model.monotonic_cst, np.int8)
    min_samples_leaf = count_rows(model.min_samples_leaf)
    return Options(
        tie_rule=TIE_RULES[tie_break],
        min_samples_leaf=min_samples_leaf,
        min_samples_split=max(count_rows(model.min_samples_split), 2 * min_samples_leaf),
        min_weight_fraction_leaf=model.min_weight_fraction_leaf,
        min_impurity_decrease=model.min_impurity_decrease,
        max_depth=min(model.max_depth or NO_LIMIT, NO_LIMIT),
        max_features=model.max_features_,
        max_leaf_nodes=model.max_leaf_nodes or 0,
        monotonic=monotonic,
        places_absent_categories=True,
    )


class TreeBuilder:
    """Builds any number of trees with the parameters of `model`. Threads may share it.

    `model` is a tree estimator that has its fitted attributes, apart from `tree_`. An `exact`
    builder follows the estimators' rules for ties and thresholds, and any other scikit-learn's.
    One for a `single_tree` frees the table before it copies the nodes.
    """

    def __init__(
        self, model: Any, table: Table, targets: Targets, *, exact: bool, single_tree: bool = False
    ) -> None:
        self.targets = targets
        self.finds_leaves = not model.ccp_alpha  # pruning renumbers them
        self._exact, self._single_tree, self._shape = exact, single_tree, shape_of(model)
        options = _make_options(model, table.n_rows, model.tie_break if exact else "random")
        self._grower = TreeGrower(table, targets, options)

    def build(
        self,
        estimator: Any,
        targets: Targets,
        team: Team | None = None,
        leaves: np.ndarray | None = None,
        prunes: bool = True,
    ) -> None:
        """Set the estimator's `tree_`, grown from its `random_state`.

        `targets` are the builder's own, perhaps with other weights or values. If `finds_leaves`,
        `leaves` (int32) may be given to receive the leaf of each row that has weight.
        """
        seed = draw_seed(estimator.random_state)
        grown = self._grower_for(estimator, targets).grow(targets, seed, team, leaves)
        if self._single_tree:
            del self._grower
        if self._exact:
            estimator._float64_cuts = place_for_float32(grown.nodes, grown.upper)
        else:
            fill_midpoints(grown.nodes["threshold"], grown.upper)
        estimator.tree_ = export_tree(grown, self._shape)
        if prunes:
            prune(estimator)

    def _grower_for(self, estimator: Any, targets: Targets) -> TreeGrower:
        if not limits_total_decrease(estimator):
            return self._grower
        grower = copy.copy(self._grower)
        total = grower.table.n_rows if targets.weights is None else targets.weights.sum()
        least = np.ldexp(estimator.min_impurity_decrease / total, -targets.weight_exponent)
        grower.options = grower.options._replace(min_impurity_decrease=float(least))
        return grower


def copy_tree(model: Any, **attributes: Any) -> Any:
    """A tree estimator like `model`. `clone` and `set_params` take longer than a small fit."""
    twin = object.__new__(type(model))
    twin.__dict__ = vars(model) | attributes
    if "classes_" in twin.__dict__:
        twin.classes_ = twin.classes_.copy()
    return twin
