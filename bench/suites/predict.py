"""Prediction, for the whole training table and for one row."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from bench import cases
from bench.adapters.ours import ESTIMATOR, GROW_TREE, SKLEARN_PREDICTOR
from bench.cases import Case, Step
from bench.contender import Contender
from bench.tables import Table, speed_up


def prediction_table(
    title: str, rows: Sequence[Case], ours: Sequence[Contender], step: Step, budget: float
) -> Table:
    return Table(
        f"{title}, {step}",
        [replace(case, step=step) for case in rows],
        [*ours, SKLEARN_PREDICTOR],
        [speed_up(contender, SKLEARN_PREDICTOR) for contender in ours],
        budget=budget,
    )


def tables() -> Iterator[Table]:
    for title, rows, ours in (
        ("Trees", cases.FULL_TREES, [GROW_TREE, ESTIMATOR]),
        ("Forests", cases.FORESTS, [ESTIMATOR]),
        ("Boosting", cases.BOOSTING, [ESTIMATOR]),
    ):
        yield prediction_table(title, rows, ours, "predict", budget=0.1)
        yield prediction_table(title, rows, ours, "predict one row", budget=0.03)
