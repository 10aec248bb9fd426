"""Grow a whole tree."""

from typing import Any

import numpy as np

from ._engine.groups import Groups, check_tolerance
from ._engine.grower import Grown, TreeGrower
from ._engine.ranking import ranked_table
from ._engine.threads import count_threads, start_team
from ._input.arrays import as_list, is_sparse, read_table
from ._input.categories import check_orderable
from ._input.floats import rounded_up
from ._input.options import (
    NO_LIMIT,
    TIE_RULES,
    Options,
    check_integer,
    check_number,
    choose,
    count_features,
    count_rows,
    draw_seed,
)
from ._input.schema import Schema, check_monotonic, learn_schema
from ._input.sparse import check_sparse_options, dense_if_one_column, sparse_columns
from ._input.targets import Targets, read_targets
from ._input.values import read_numbers
from ._kernel.grow.thresholds import fill_midpoints
from ._model.arrays import TreeArrays
from .tree import Tree


def grow_tree(
    X: Any,
    y: Any,
    *,
    criterion: str | None = None,
    sample_weight: Any = None,
    max_depth: int | None = None,
    min_samples_split: int | float = 2,
    min_samples_leaf: int | float = 1,
    min_weight_fraction_leaf: float = 0.0,
    min_impurity_decrease: float = 0.0,
    max_leaf_nodes: int | None = None,
    max_features: int | float | str | None = None,
    monotonic_cst: Any = None,
    categorical_features: Any = None,
    tie_break: str = "lowest",
    tolerance: Any = 0.0,
    random_state: Any = None,
    n_jobs: int | None = None,
) -> Tree:
    """Grow a tree in which every node has its best split.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_samples, n_features) or (n_samples,)
        Numbers, times or categories. Values may be missing.
    y : array-like of shape (n_samples,) or (n_samples, n_outputs)
        Labels or numeric targets.
    criterion, sample_weight, categorical_features : optional
        As in :func:`best_split`.
    max_depth : int, optional
        The most splits between the root and a leaf.
    min_samples_split : int or float, default=2
        The fewest rows in a node that is split, or a fraction of all rows.
    min_samples_leaf : int or float, default=1
        The fewest rows in a leaf, or a fraction of all rows.
    min_weight_fraction_leaf : float, default=0.0
        The least share of all weight in a leaf.
    min_impurity_decrease : float, default=0.0
        The least gain of a split, times its node's share of all weight.
    max_leaf_nodes : int, optional
        The most leaves. The tree then grows best first.
    max_features : int, float or {"sqrt", "log2"}, optional
        How many columns each node draws, or what fraction of them. By default it searches all.
    monotonic_cst : array-like of shape (n_features,), optional
        1 makes the prediction rise with a column, -1 makes it fall, and 0 leaves it free. For two
        classes, that is the probability of the second.
    tie_break : {"lowest", "highest", "random"}, default="lowest"
        As in :func:`best_split`. "random" is scikit-learn's own rule.
    tolerance : float or duration, default=0.0
        As in :func:`best_split`. A column is grouped once, for the whole tree.
    random_state : int, RandomState or Generator, optional
        It matters only with `max_features` or ``tie_break="random"``.
    n_jobs : int, optional
        The threads; -1 is one for each CPU. The tree does not depend on it.

    Returns
    -------
    Tree
        The fitted tree.

    Examples
    --------
    >>> from fastsplit import grow_tree
    >>> tree = grow_tree([[1, 0], [2, 5], [3, 0], [4, 5]], ["a", "b", "a", "c"])
    >>> tree
    Tree(5 nodes, 3 leaves, depth 2)
    >>> tree.predict([[9, 9]]).tolist()
    ['c']
    """
    source: Any
    tolerance = check_tolerance(tolerance)
    if is_sparse(X := dense_if_one_column(X)):
        check_sparse_options(categorical_features, tolerance)
        source, schema, n_rows = sparse_columns(X), Schema(X.shape[1]), X.shape[0]
    else:
        schema, source = learn_schema(X, categorical_features)
        n_rows = len(source[0] if isinstance(source, list) else source)
    targets = read_targets(y, criterion, sample_weight, n_rows)
    if schema.categories:
        check_orderable(targets.criterion, targets.has_one_mean())
    n_drawn = count_features(max_features, schema.n_features)
    draws = tie_break == "random" or n_drawn < schema.n_features
    n_leaves = 0 if max_leaf_nodes is None else check_integer("max_leaf_nodes", max_leaf_nodes, 2)
    options = Options(
        tie_rule=choose("tie_break", tie_break, TIE_RULES),
        min_samples_leaf=count_rows("min_samples_leaf", min_samples_leaf, n_rows, 1),
        min_samples_split=count_rows("min_samples_split", min_samples_split, n_rows, 2),
        min_weight_fraction_leaf=check_number(
            "min_weight_fraction_leaf", min_weight_fraction_leaf, 0.5
        ),
        min_impurity_decrease=check_number("min_impurity_decrease", min_impurity_decrease),
        max_depth=NO_LIMIT if max_depth is None else check_integer("max_depth", max_depth, 1),
        max_leaf_nodes=n_leaves,
        max_features=n_drawn,
        seed=draw_seed(random_state) if draws or random_state is not None else 0,
        monotonic=None if monotonic_cst is None else _directions(monotonic_cst, schema, targets),
    )
    groups: dict[int, Groups] = {}
    if tolerance:
        # Groups are made from the values as given, because their floats may be further apart.
        source, given = as_list(source), as_list(read_table("X", X)[0])
        for j in set(range(schema.n_features)) - {*schema.categories, *schema.orders}:
            label = schema.label(j)
            groups[j] = Groups(label, read_numbers(label, given[j]), tolerance, targets.weights)
            source[j] = groups[j].of_row

    with start_team(count_threads(n_jobs)) as team:
        table = ranked_table(source, team, categorical=list(schema.categories))
        grown = TreeGrower(table, targets, options).grow(targets, options.seed, team)
    if groups:
        _ungroup(grown, groups)
    thresholds, lower = grown.nodes["threshold"], grown.nodes["threshold"].copy()
    fill_midpoints(thresholds, grown.upper)
    if whole := [*schema.time_dtypes, *schema.orders]:
        # Such a threshold is itself a time or a category, as in `best_split`.
        np.floor(thresholds, out=thresholds, where=np.isin(grown.nodes["feature"], whole))
    if targets.offset:
        grown.values[...] += targets.offset
    classes = targets.classes() if targets.values is None else None
    # The copies let go of the room that the kernel kept for more nodes.
    arrays = grown.nodes.copy(), grown.values.copy(), grown.exceptions, schema, classes, grown.depth
    return Tree(TreeArrays(*arrays, criterion or "gini", _find_float64_features(grown, lower)))


def _find_float64_features(grown: Grown, lower: np.ndarray) -> list[int]:
    """The features with a threshold that float32 cannot tell from a training value beside it.

    The estimators' `place_for_float32` may move a threshold to suit float32. A `Tree` keeps the
    midpoint, so its test is of the midpoint itself.
    """
    nodes, upper = grown.nodes, grown.upper
    with np.errstate(over="ignore"):
        below, middle, above = np.array([lower, nodes["threshold"], upper], np.float32)
    is_rounded = (below != lower) | (above != upper)
    is_lost = ((below == middle) | (middle == above)) & is_rounded & (upper == upper)
    return np.unique(nodes["feature"][is_lost]).tolist()


def _directions(monotonic_cst: Any, schema: Schema, targets: Targets) -> np.ndarray:
    directions = check_monotonic(monotonic_cst, schema, schema.categories, targets.has_one_mean())
    return -directions if targets.values is None else directions


def _ungroup(grown: Grown, groups: dict[int, Groups]) -> None:
    """Replace group numbers by the values at the facing ends of the groups."""
    lower, upper = grown.nodes["threshold"], grown.upper
    order = np.argsort(grown.nodes["feature"])
    features = grown.nodes["feature"][order]
    for j, group in groups.items():
        splits = order[slice(*np.searchsorted(features, [j, j + 1]))]
        lower[splits] = rounded_up(group.highest)[lower[splits].astype(np.intp)]
        splits = splits[~np.isnan(upper[splits])]
        upper[splits] = rounded_up(group.lowest)[upper[splits].astype(np.intp)]
