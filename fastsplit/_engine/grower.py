"""Run the kernel's grower, on several threads where the tree cannot depend on it."""

from typing import NamedTuple

import numpy as np

from .._input.options import AUTOMATIC, HASHED_TIES, TIE_RULES, Options
from .._input.targets import ABSOLUTE_ERROR, Targets
from .._kernel.grow import repeats
from .._kernel.grow.grower import Grower
from .._kernel.ranking.table import Table
from .repeats import Distinct, find_distinct
from .threads import Team

_LEAST_LEAVES_TO_SORT = 8
_LEAST_SHARED_CELLS = 50_000
_MOST_SHUFFLED_CELLS = 2**15


class Grown(NamedTuple):
    """A tree whose thresholds are yet to be placed.

    A node's threshold is the value below its split, and `upper` is the value above, or NaN for
    missing-against-the-rest. Both are -2 in a leaf, and -inf for a categorical split. For the
    random splitter, both are the threshold that it drew, or the seed of its subset of categories.
    """

    nodes: np.ndarray
    upper: np.ndarray
    values: np.ndarray
    # node << 32 | code, for each category that does not go where missing values go.
    exceptions: np.ndarray
    depth: int


def with_cheapest_ties(options: Options, targets: Targets, n_rows: int, n_features: int) -> Options:
    # scikit-learn shuffles all features in every node, only to break ties. Its rounding breaks
    # most ties of a regression anyway, so a large one is spared the shuffle.
    if (
        options.tie_rule == TIE_RULES["random"]
        and targets.values is not None
        and options.max_features >= n_features > 1
        and n_rows * n_features > _MOST_SHUFFLED_CELLS
    ):
        return options._replace(tie_rule=HASHED_TIES)
    return options


class TreeGrower:
    """Grows any number of trees on one ranked table. Threads may share it."""

    def __init__(self, table: Table, targets: Targets, options: Options) -> None:
        options = with_cheapest_ties(options, targets, table.n_rows, table.n_features)
        self.table, self.options = _prepared(table, targets, options), options
        self._labels = targets.labels
        self._distinct = find_distinct(table, targets, options)
        if self._distinct is not None:
            prepared = _prepared(self._distinct.table, targets, options)
            self._distinct = self._distinct._replace(table=prepared)

    def grow(
        self,
        targets: Targets,
        seed: int,
        team: Team | None = None,
        leaves: np.ndarray | None = None,
    ) -> Grown:
        """`targets` may differ from the constructor's in their weights and values.

        If given, `leaves` (int32) receives the leaf of each row that has weight.
        """
        options = self.options._replace(seed=seed)
        merges = targets.labels is self._labels and targets.whole_weights
        if self._distinct is not None and merges and options.feed == AUTOMATIC:
            return _grow_on(self._distinct, targets, options, team, leaves)
        return _grow(self.table, targets, options, team, leaves)


def _prepared(table: Table, targets: Targets, options: Options) -> Table:
    """The table with the indexes that pay under these options."""
    if options.random_splitter:
        return table.with_sorted_values()
    if targets.criterion == ABSOLUTE_ERROR or targets.n_outputs > 1:
        return table  # These have no histograms.
    if options.max_features >= table.n_features:
        table = table.with_bundles()
    # Best-first growth searches its large nodes again and again, as small leaves peel off.
    return table.with_sorted_rows() if options.max_leaf_nodes >= _LEAST_LEAVES_TO_SORT else table


def _grow(
    table: Table, targets: Targets, options: Options, team: Team | None, leaves: np.ndarray | None
) -> Grown:
    grower = Grower(table, targets, options, team)
    # Random draws carry over from node to node, and so tie the subtrees to one order.
    draws = options.tie_rule == TIE_RULES["random"] or options.max_features < table.n_features
    is_small = table.n_rows * table.n_features < _LEAST_SHARED_CELLS
    if team is None or team.n_threads == 1 or draws or is_small:
        grower.grow()
        grown = Grown(*grower.take())
    else:

        def grow_subtree(index: int) -> Grown:
            worker = Grower(table, targets, options, team.member(), grower)
            worker.grow_deferred(grower, index)
            return Grown(*worker.take())

        deferred = grower.grow(table.n_rows // (3 * team.n_threads))
        top = Grown(*grower.take())
        largest_first = np.argsort(-top.nodes["n_node_samples"][deferred]).tolist()
        subtrees = dict(zip(largest_first, team.map(grow_subtree, largest_first), strict=True))
        grown = _join_subtrees(top, deferred, subtrees) if deferred else top
    if leaves is not None:
        grower.label_rows(grown.nodes, leaves)
    if targets.weight_exponent:
        weights = grown.nodes["weighted_n_node_samples"]
        with np.errstate(over="ignore"):
            np.ldexp(weights, targets.weight_exponent, out=weights)
    if len(grown.exceptions):
        # Best-first growth searches some nodes that it never splits.
        is_split = grown.nodes["left_child"][grown.exceptions >> 32] >= 0
        grown = grown._replace(exceptions=np.sort(grown.exceptions[is_split]))
    return grown


def _grow_on(
    distinct: Distinct,
    targets: Targets,
    options: Options,
    team: Team | None,
    leaves: np.ndarray | None,
) -> Grown:
    n_groups = len(distinct.rows)
    weights, n_rows = repeats.total_groups(distinct.group_of_row, n_groups, targets.weights)
    values = None if targets.values is None else targets.values.take(distinct.rows, axis=0)
    merged = targets._replace(labels=distinct.labels, values=values, weights=weights)
    leaf_of_group = np.zeros(n_groups, np.int32)
    grown = _grow(distinct.table, merged, options, team, leaf_of_group)
    repeats.recount(grown.nodes, np.bincount(leaf_of_group, n_rows, len(grown.nodes)))
    if leaves is not None:
        leaves[:] = leaf_of_group[distinct.group_of_row]
    return grown


def _join_subtrees(top: Grown, deferred: list[int], subtrees: dict[int, Grown]) -> Grown:
    """Put each subtree in the place of its deferred leaf, keeping the nodes in preorder."""
    sizes = np.ones(len(top.nodes), np.int64)
    sizes[deferred] = [len(subtrees[index].nodes) for index in range(len(deferred))]
    ids: np.ndarray = np.cumsum(sizes) - sizes
    n_nodes = int(sizes.sum())
    nodes = np.empty(n_nodes, top.nodes.dtype)
    upper, values = np.empty(n_nodes), np.empty((n_nodes, *top.values.shape[1:]))
    for side in ("left_child", "right_child"):
        children = top.nodes[side]
        np.copyto(children, ids.take(children), where=children >= 0)
    nodes[ids], upper[ids], values[ids] = top.nodes, top.upper, top.values
    owners = top.exceptions >> 32
    moves = ids[owners] - owners
    exceptions = [top.exceptions + (moves << 32)]
    depth = top.depth
    raw = np.dtype((np.void, nodes.itemsize))  # This copies whole nodes, not field by field.
    for index, leaf in enumerate(deferred):
        subtree = subtrees.pop(index)
        for side in ("left_child", "right_child"):
            children = subtree.nodes[side]
            children += ids[leaf] * (children >= 0)
        place = slice(ids[leaf], ids[leaf] + sizes[leaf])
        nodes.view(raw)[place] = subtree.nodes.view(raw)
        upper[place], values[place] = subtree.upper, subtree.values
        exceptions.append(subtree.exceptions + (ids[leaf] << 32))
        depth = max(depth, subtree.depth)
    return Grown(nodes, upper, values, np.concatenate(exceptions), depth)
