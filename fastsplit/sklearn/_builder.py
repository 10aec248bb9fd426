"""The one tree builder: the estimators and the patch both grow their trees with it."""

import copy
import math
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import ClassifierMixin

from .._engine.grower import TreeGrower, with_cheapest_ties
from .._engine.ranking import ranked_table
from .._engine.threads import Team
from .._input.arrays import MAX_ROWS
from .._input.options import NO_LIMIT, TIE_RULES, Options, count_rows, draw_seed
from .._input.sparse import sparse_columns
from .._input.targets import CRITERIA, GINI, POISSON, Targets, class_targets, regression_targets
from .._kernel.grow.thresholds import fill_midpoints, place_for_float32
from .._kernel.ranking.table import Table
from ._compat import (
    DRAWS_MISSING_SIDE_LAST,
    FUSED_MULTIPLY_ADD,
    GROUPS_CLOSE_VALUES,
    categories_of,
    criterion_of,
    limits_total_decrease,
    shape_of,
)
from ._export import export_tree, take_seeds
from ._pruning import prune

_COST_OF_A_TABLE = 3000  # This is its fixed cost, in values that could be ranked in that time.


def unsupported(model: Any, X: Any, y: Any = None, weights: np.ndarray | None = None) -> str | None:
    """Why the kernel cannot build this tree, if it cannot. Pass y and weights unless checked."""
    if not isinstance(model.criterion, str):
        return "a Criterion object"
    if criterion_of(model) not in CRITERIA:
        return f"criterion={model.criterion!r} with several outputs"
    if not 0 < X.shape[0] <= MAX_ROWS or X.shape[1] == 0:
        return "no data, or too many rows"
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


def rank_features(model: Any, X: Any, exact: bool, team: Team | None = None) -> Table:
    """Unless `exact`, values that scikit-learn cannot tell apart are one value."""
    X = X if exact else X.astype(np.float32, copy=False)
    counts = categories_of(model)
    categorical = [] if counts is None else np.flatnonzero(counts >= 0).tolist()
    source = sparse_columns(X) if issparse(X) else np.require(X, X.dtype.name, ["A", "E"])
    groups_close = GROUPS_CLOSE_VALUES and not exact
    return ranked_table(source, team, categorical=categorical, groups_close=groups_close)


def sees_few_rows(model: Any, X: Any, n_seen: int, n_trees: int) -> bool:
    """Whether it is quicker to rank the rows of each tree than to rank all rows once."""
    n_rows, n_features = X.shape
    per_row = X.nnz / n_rows if issparse(X) else n_features
    # The unit of cost is the time to rank one value. Copying a value out of X costs another unit.
    cost_of_samples = n_trees * (2 * n_seen * per_row + n_features + _COST_OF_A_TABLE)
    # Each tree on the whole table pays a quarter of a unit for every row, to skip the unseen ones.
    cost_of_whole = n_rows * (per_row + n_trees / 4)
    # A tree must also place the categories that none of its rows holds.
    return cost_of_samples < cost_of_whole and categories_of(model) is None


def make_targets(model: Any, y: np.ndarray) -> Targets:
    """`y` is rows by outputs, and holds codes if it holds classes."""
    criterion = CRITERIA.get(criterion_of(model), GINI)  # any other never reaches the kernel
    if isinstance(model, ClassifierMixin):
        return class_targets(criterion, list(y.T))
    return regression_targets(criterion, y)


def _make_options(model: Any, n_rows: int, exact: bool) -> Options:
    monotonic = None
    if model.monotonic_cst is not None:
        # The parameter is about the second class's share, and the kernel watches the first's.
        sign = -1 if isinstance(model, ClassifierMixin) else 1
        monotonic = sign * np.asarray(model.monotonic_cst, np.int8)
    # scikit-learn takes True for one row, and the plus sign makes it 1.
    min_samples_leaf = count_rows("min_samples_leaf", +model.min_samples_leaf, n_rows, 1)
    min_samples_split = count_rows("min_samples_split", model.min_samples_split, n_rows, 2)
    return Options(
        tie_rule=TIE_RULES[model.tie_break if exact else "random"],
        min_samples_leaf=min_samples_leaf,
        min_samples_split=min_samples_split,
        min_weight_fraction_leaf=model.min_weight_fraction_leaf,
        min_impurity_decrease=model.min_impurity_decrease,
        max_depth=min(model.max_depth or NO_LIMIT, NO_LIMIT),
        max_features=model.max_features_,
        max_leaf_nodes=model.max_leaf_nodes or 0,
        monotonic=monotonic,
        places_absent_categories=True,
        random_splitter=model.splitter == "random",
        draws_missing_side_last=DRAWS_MISSING_SIDE_LAST,
        draws_for_float32=exact,
        fused_multiply_add=FUSED_MULTIPLY_ADD,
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
        self._set_up(model, table.n_rows, targets, exact)
        self._single_tree = single_tree
        self._grower = TreeGrower(table, targets, self._options)

    def _set_up(self, model: Any, n_rows: int, targets: Targets, exact: bool) -> None:
        self.targets = targets
        self.finds_leaves = not model.ccp_alpha  # pruning renumbers them
        self._exact, self._single_tree, self._shape = exact, False, shape_of(model)
        self._options = _make_options(model, n_rows, exact)

    def build(
        self,
        estimator: Any,
        targets: Targets,
        team: Team | None = None,
        leaves: np.ndarray | None = None,
        prunes: bool = True,
        seed: int | None = None,
    ) -> None:
        """Set the estimator's `tree_`, grown from its `random_state`, or a `seed` drawn from that.

        `targets` are the builder's own, perhaps with other weights or values. If `finds_leaves`,
        `leaves` (int32) may be given to receive the leaf of each row that has weight.
        """
        grower, targets = self._prepare(estimator, targets)
        if limits_total_decrease(estimator):
            grower = _limit_total_decrease(grower, targets)
        seed = draw_seed(estimator.random_state) if seed is None else seed
        grown = grower.grow(targets, seed, team, leaves)
        del grower
        seeds = take_seeds(grown, self._shape) if self._options.random_splitter else None
        if self._exact:
            estimator._float64_cuts = place_for_float32(grown.nodes, grown.upper)
        else:
            fill_midpoints(grown.nodes["threshold"], grown.upper)
        estimator.tree_ = export_tree(grown, self._shape, seeds)
        if prunes:
            prune(estimator)

    def _prepare(self, estimator: Any, targets: Targets) -> tuple[TreeGrower, Targets]:
        grower = self._grower
        if self._single_tree:
            del self._grower  # `build` then holds the last reference to the table, and can free it.
        return grower, targets


class SampleBuilder(TreeBuilder):
    """For trees that each give weight to few rows of X. It ranks only those, for each tree."""

    def __init__(self, model: Any, X: Any, targets: Targets, *, exact: bool) -> None:
        self._set_up(model, X.shape[0], targets, exact)
        # The trees must not depend on which builder was expected to be quicker.
        self._options = with_cheapest_ties(self._options, targets, *X.shape)
        self.finds_leaves = False
        self._X = X.tocsr() if issparse(X) else X
        self._row_of_each_class = [
            targets.labels.rows_by_rank(k)
            for k in range(len(targets.columns or ()))
            if targets.labels
        ]

    def _prepare(self, estimator: Any, targets: Targets) -> tuple[TreeGrower, Targets]:
        weights = np.ones(self._X.shape[0]) if targets.weights is None else targets.weights
        is_kept = weights != 0
        for rows in self._row_of_each_class:  # A class keeps its number, even if it has no weight.
            is_kept[rows] = True
        rows = is_kept.nonzero()[0]
        if targets.values is None:
            part = class_targets(targets.criterion, [each[rows] for each in targets.columns or ()])
        else:
            part = regression_targets(targets.criterion, targets.values[rows])
        part = targets._replace(
            labels=part.labels, values=part.values, columns=part.columns, weights=weights[rows]
        )
        table = rank_features(estimator, self._X[rows], self._exact)
        return TreeGrower(table, part, self._options), part


def _limit_total_decrease(grower: TreeGrower, targets: Targets) -> TreeGrower:
    total = grower.table.n_rows if targets.weights is None else targets.weights.sum()
    least = np.ldexp(grower.options.min_impurity_decrease / total, -targets.weight_exponent)
    grower = copy.copy(grower)
    grower.options = grower.options._replace(min_impurity_decrease=float(least))
    return grower


def copy_tree(model: Any, **attributes: Any) -> Any:
    """A tree estimator like `model`. `clone` and `set_params` take longer than a small fit."""
    twin = object.__new__(type(model))
    twin.__dict__ = vars(model) | attributes
    if "classes_" in twin.__dict__:
        twin.classes_ = twin.classes_.copy()
    return twin
