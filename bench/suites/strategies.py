"""What each way of feeding the sweep earns: the same trees with one way forced."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from bench import cases
from bench.adapters.ours import GROW_TREE
from bench.cases import Case
from bench.contender import Run
from bench.data import Data
from bench.tables import Table, speed_up
from fastsplit._engine.grower import Grown, TreeGrower
from fastsplit._engine.ranking import ranked_table
from fastsplit._input.options import AUTOMATIC, FEEDS, NO_LIMIT, TIE_RULES, Options
from fastsplit._input.targets import read_targets


def _prepare(feed: int, case: Case, data: Data) -> Run:
    max_depth = case.params.get("max_depth") or NO_LIMIT
    options = Options(tie_rule=TIE_RULES["lowest"], max_depth=max_depth, feed=feed)

    def fit() -> Grown:
        targets = read_targets(data.y, case.params["criterion"], None, len(data.y))
        return TreeGrower(ranked_table(data.X), targets, options).grow(targets, seed=0)

    return Run(fit)


def tables() -> Iterator[Table]:
    automatic = replace(GROW_TREE, name="automatic", prepare=partial(_prepare, AUTOMATIC))
    alone = [
        replace(GROW_TREE, name=name, prepare=partial(_prepare, feed))
        for feed, name in enumerate(FEEDS)
    ]
    yield Table(
        "Strategies",
        cases.TREES,
        [automatic, *alone],
        [speed_up(automatic, each) for each in alone],
        "One tree with one feed forced, which also keeps repeated rows apart.",
    )
