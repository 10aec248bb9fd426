"""The best split of one float64 column."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from bench.adapters.ours import BEST_SPLIT
from bench.adapters.plain_numpy import CUMSUM, SORT
from bench.adapters.scikit_learn import SKLEARN
from bench.cases import CRITERIA, Case, make_case
from bench.data import Workload
from bench.tables import Table, speed_up, time_over

MAIN_CRITERIA = ("gini", "squared_error")
KINDS: dict[str, dict[str, Any]] = {
    "continuous": {},
    "few-valued": {"columns": "few-valued"},
    "pure noise": {"noise": True},
}


def column_case(n_rows: int, criterion: str, kind: str) -> Case:
    name, task = f"{criterion}, {kind}", CRITERIA[criterion]
    workload = Workload(name, task, n_rows=n_rows, n_features=1, dtype="float64", **KINDS[kind])
    return make_case("split", workload, criterion=criterion)


def tables() -> Iterator[Table]:
    for n_rows in (6, 100, 10_000, 10**6, 10**7):
        cases = [
            column_case(n_rows, criterion, kind)
            for criterion, kind in product(CRITERIA, KINDS)
            # At the largest size scikit-learn takes seconds a row.
            if n_rows < 10**7 or criterion in MAIN_CRITERIA or kind == "continuous"
        ]
        yield Table(
            f"Split of {n_rows:,} rows",
            cases,
            [BEST_SPLIT, SKLEARN, CUMSUM, SORT],
            [
                speed_up(BEST_SPLIT, SKLEARN),
                speed_up(BEST_SPLIT, CUMSUM),
                time_over(BEST_SPLIT, SORT),
            ],
            "One float64 column. scikit-learn fits a tree of depth 1.",
            budget=0.02 if n_rows < 10**6 else 0.1,
        )
