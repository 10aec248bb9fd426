"""What each way of feeding the sweep earns: the same trees with one way forced."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from fastsplit._engine.strategy import STRATEGIES, forced

from bench import cases
from bench.adapters.ours import GROW_TREE
from bench.cases import Case
from bench.contender import Run
from bench.data import Data
from bench.tables import Table, speed_up


def _prepare_forced(name: str, case: Case, data: Data) -> Run:
    return replace(GROW_TREE.prepare(case, data), around=partial(forced, name))


def tables() -> Iterator[Table]:
    automatic = replace(GROW_TREE, name="automatic")
    alone = [
        replace(GROW_TREE, name=name, prepare=partial(_prepare_forced, name)) for name in STRATEGIES
    ]
    yield Table(
        "Strategies",
        cases.TREES,
        [automatic, *alone],
        [speed_up(automatic, each) for each in alone],
        "grow_tree with one feed forced, which also keeps repeated rows apart.",
    )
