"""Build scikit-learn's `Tree` objects on the kernel: shared by the patch and the estimators."""

import math
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import is_classifier

from .._engine.grower import Grown, TreeGrower
from .._engine.ranking import ranked_table
from .._engine.threads import Team
from .._input.arrays import MAX_ROWS
from .._input.options import NO_LIMIT, TIE_RULES, Options
from .._input.targets import CRITERIA, POISSON, Targets, class_targets, regression_targets
from .._kernel.grow import thresholds as finish
from .._kernel.grow.export import export_nodes
from .._kernel.ranking.table import Table
from ._compat import NODE_DTYPE, Tree, count_categories, tree_arguments
from ._rebinding import Request

# Sparse input is made dense. That is faster down to this density, and safe up to this size.
LEAST_DENSITY = 0.03
MOST_DENSE_CELLS = 2**28
_FEW_CELLS = 2**14

_OFFSETS = tuple(
    NODE_DTYPE.fields[name][1] if name in NODE_DTYPE.names else -1
    for name in ("impurity", "missing_go_to_left", "split_kind")
)


def unsupported(request: Request) -> str | None:
    """Why the kernel cannot build this tree, if it cannot."""
    estimator, X = request.estimator, request.X
    if not isinstance(estimator.splitter, str):
        return "a Splitter object"
    if estimator.splitter != "best":
        return f"splitter={estimator.splitter!r}"
    if not isinstance(estimator.criterion, str):
        return "a Criterion object"
    if not 0 < X.shape[0] <= MAX_ROWS or X.shape[1] == 0:
        return "no data, or too many rows"
    n_cells = X.shape[0] * X.shape[1]
    is_thin = issparse(X) and n_cells > _FEW_CELLS and X.nnz < LEAST_DENSITY * n_cells
    if is_thin or issparse(X) and n_cells > MOST_DENSE_CELLS:
        return "very wide sparse data"
    if not is_classifier(estimator):
        least = 0 if CRITERIA[estimator.criterion] == POISSON else -np.finfo(float).max
        if not (request.y.min() >= least and request.y.max() < math.inf):
            return "invalid targets"
    return unsupported_weights(request.sample_weight)


def unsupported_weights(weights: np.ndarray | None) -> str | None:
    if weights is None:
        return None
    if not weights.min() >= 0:
        return "negative weights"
    return None if 0 < weights.max() < math.inf else "all-zero or infinite weights"


def rank_columns(X: Any, tree: Tree, team: Team | None = None) -> Table:
    counts = count_categories(tree)
    categorical = [] if counts is None else np.flatnonzero(counts >= 0).tolist()
    dense = X.toarray() if issparse(X) else np.require(X, X.dtype.name, ["A", "E"])
    return ranked_table(dense, team, categorical=categorical)


class Blueprint:
    """How to build any number of trees like the one requested, on one ranked table."""

    def __init__(self, request: Request, table: Table, exact: bool, one_tree: bool = False) -> None:
        estimator = request.estimator
        min_samples_split, min_samples_leaf, directions = request.limits()
        self.exact = exact
        self.is_for_one_tree = one_tree
        self.estimator = estimator
        self.tree_arguments = tree_arguments(request.tree)
        self.n_categories = count_categories(request.tree)
        self.rules = Options(
            TIE_RULES[estimator.tie_break if exact else "random"],
            min(min_samples_leaf, NO_LIMIT),
            estimator.min_weight_fraction_leaf,
            min(estimator.max_depth or NO_LIMIT, NO_LIMIT),
            estimator.max_features_,
            0,
            directions,
            min(min_samples_split, NO_LIMIT),
            estimator.max_leaf_nodes or 0,
            estimator.min_impurity_decrease,
            True,
        )
        criterion = CRITERIA[estimator.criterion]
        if is_classifier(estimator):
            self.targets = class_targets(criterion, list(request.y.T))
        else:
            self.targets = regression_targets(criterion, request.y)
        self.grower = TreeGrower(table, self.targets, self.rules)

    def build(
        self,
        estimator: Any,
        targets: Targets,
        seed: int,
        team: Team | None = None,
        leaves: np.ndarray | None = None,
    ) -> None:
        """Fill the estimator's empty `tree_`. `seed` is from `draw_seed`."""
        grown = self.grower.grow(targets, seed, team, leaves)
        if self.is_for_one_tree:
            del self.grower  # make room for the copy of the nodes
        if self.exact:
            estimator._float64_cuts = finish.place_for_float32(grown.nodes, grown.upper)
        else:
            finish.fill_midpoints(grown.nodes["threshold"], grown.upper)
        # `__setstate__` copies. Zeros that are only read take no memory, so fill the copy.
        n_nodes = len(grown.nodes)
        state = {"max_depth": grown.depth, "node_count": n_nodes, "values": grown.values}
        estimator.tree_.__setstate__(state | {"nodes": np.zeros(n_nodes, NODE_DTYPE)})
        nodes = estimator.tree_.__getstate__()["nodes"]
        export_nodes(grown.nodes, nodes, *_OFFSETS)
        if self.n_categories is not None:
            _write_subsets(nodes, grown, self.n_categories)

    def fit_like_first(
        self,
        estimator: Any,
        targets: Targets,
        seed: int,
        team: Team | None = None,
        leaves: np.ndarray | None = None,
    ) -> None:
        """Fit an estimator with the first one's parameters and data, and skip the validation."""
        state = vars(estimator)
        state.update(vars(self.estimator) | state)
        if "classes_" in state:
            state["classes_"] = state["classes_"].copy()
        estimator.tree_ = Tree(*self.tree_arguments)
        self.build(estimator, targets, seed, team, leaves)
        if estimator.ccp_alpha:
            estimator._prune_tree()


def _write_subsets(nodes: np.ndarray, grown: Grown, n_categories: np.ndarray) -> None:
    cuts = np.flatnonzero(
        (nodes["left_child"] >= 0) & (n_categories[nodes["feature"].clip(0)] >= 0)
    )
    known = np.arange(256) < n_categories[nodes["feature"][cuts], None]
    goes_left = known & (nodes["missing_go_to_left"][cuts, None] != 0)
    goes_left[np.searchsorted(cuts, grown.exceptions >> 32), grown.exceptions & 0xFF] ^= True
    nodes["left_cat_bitset"][cuts] = np.packbits(goes_left, axis=1, bitorder="little").view("<u4")
    nodes["split_kind"][cuts] = 1
