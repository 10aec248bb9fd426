"""Every public interface, varying one property at a time from 10,000 x 10 continuous rows."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from bench.adapters import ours
from bench.adapters.scikit_learn import SKLEARN
from bench.cases import CRITERIA, Case, Model, make_case
from bench.data import Workload
from bench.suites.predict import prediction_table
from bench.tables import Table, speed_up
from bench.workloads import FURTHER

N_ROWS = 10_000


@dataclass(frozen=True)
class Cell:
    workload: Workload
    params: dict[str, Any] = field(default_factory=dict)
    n_estimators: int = 6


def _generated(name: str, **properties: Any) -> Workload:
    return replace(Workload(name, n_rows=N_ROWS), **properties)


def _cells() -> Iterator[Cell]:
    both_tasks: dict[str, dict[str, Any]] = {
        "base": {},
        "few-valued": {"columns": "few-valued"},
        "pure noise": {"noise": True},
        "weights": {"weighted": True},
        "missing": {"missing": True},
        "categorical": {"n_categorical": 3},
    }
    for name, properties in both_tasks.items():
        yield Cell(_generated(name, **properties))
        yield Cell(_generated(f"{name}, regression", task="values", **properties))
    for criterion in ("entropy", "absolute_error", "poisson"):
        yield Cell(_generated(criterion, task=CRITERIA[criterion]), {"criterion": criterion})

    yield Cell(_generated("skewed", columns="skewed"))
    yield Cell(_generated("sorted", presorted=True))
    yield Cell(_generated("mostly zero", columns="mostly zero"))
    yield Cell(_generated("sparse", columns="mostly zero", layout="sparse"))
    yield Cell(_generated("float64", dtype="float64"))
    yield Cell(_generated("Fortran order", layout="Fortran"))
    yield Cell(_generated("DataFrame", layout="DataFrame"))
    yield Cell(_generated("string labels", string_labels=True))

    # The extremes give way on another axis, or scikit-learn would take minutes on each.
    yield Cell(_generated("100 rows", n_rows=100))
    yield Cell(_generated("1,000 rows", n_rows=1_000))
    yield Cell(_generated("1e5 rows", n_rows=10**5), n_estimators=3)
    yield Cell(_generated("1e6 rows", n_rows=10**6, n_features=2), {"max_depth": 4}, 2)
    yield Cell(_generated("1e7 rows", n_rows=10**7, n_features=1), {"max_depth": 2}, 1)
    yield Cell(_generated("1 column", n_features=1))
    yield Cell(_generated("100 columns", n_features=100), n_estimators=3)
    yield Cell(_generated("1,000 columns", n_rows=1_000, n_features=1_000), n_estimators=3)
    yield Cell(_generated("20,000 columns", n_rows=200, n_features=20_000), n_estimators=3)
    yield Cell(_generated("10 classes", n_classes=10), n_estimators=3)
    yield Cell(_generated("100 classes", n_classes=100, n_features=4), n_estimators=1)
    yield Cell(_generated("1,000 classes", n_classes=1_000, n_features=1), {"max_depth": 3}, 1)
    yield from (Cell(workload) for workload in FURTHER)


def _cases(model: Model) -> Iterator[Case]:
    for cell in _cells():
        params = dict(cell.params)
        if model in ("forest", "boosting"):
            params["n_estimators"] = cell.n_estimators
        elif model != "tree":
            params.pop("max_depth", None)
        if model == "bins":
            params["max_bins"] = 4 if "max_depth" in cell.params else 10
        if model == "boosting":
            # Boosting takes a loss in place of a criterion, and has no subset splits.
            loss = params.pop("criterion", None)
            if loss in ("entropy", "poisson") or cell.workload.n_categorical:
                continue
            params |= {"loss": loss} if loss else {}
        yield make_case(model, cell.workload, **params)


def _one_column_cases(model: Model) -> Iterator[Case]:
    for case in _cases(model):
        workload = case.workload
        is_about_tables = "column" in workload.name or workload.layout in ("Fortran", "sparse")
        if not (is_about_tables or workload.source or workload.n_categorical):
            yield replace(case, workload=replace(workload, n_features=1))


def tables() -> Iterator[Table]:
    splits = [case for case in _cases("split") if case.workload.layout != "sparse"]
    for title, rows, contenders in (
        ("best_split", splits, [ours.BEST_SPLIT]),
        ("candidate_splits", [*_one_column_cases("split")], [ours.CANDIDATE_SPLITS]),
        ("bins", [*_one_column_cases("bins")], [ours.BIN_EDGES, ours.BINNER]),
        ("trees", [*_cases("tree")], [ours.GROW_TREE, ours.ESTIMATOR, ours.PATCHED]),
        ("forests", [*_cases("forest")], [ours.ESTIMATOR, ours.PATCHED]),
        ("boosting", [*_cases("boosting")], [ours.ESTIMATOR, ours.PATCHED]),
    ):
        ratios = [speed_up(contender, SKLEARN) for contender in contenders]
        yield Table(f"Wide, {title}", rows, [*contenders, SKLEARN], ratios, budget=0.03)
        if predictors := [
            c for c in contenders if c in (ours.BINNER, ours.GROW_TREE, ours.ESTIMATOR)
        ]:
            yield prediction_table(f"Wide, {title}", rows, predictors, "predict", budget=0.01)
