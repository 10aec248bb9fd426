"""scikit-learn's own classes, patched against stock."""

from collections.abc import Iterator
from dataclasses import replace

from bench import cases
from bench.adapters.ours import PATCHED
from bench.adapters.scikit_learn import OUTSIDE_BUILDER, STOCK
from bench.cases import Case, make_case
from bench.tables import Ratio, Table, speed_up
from bench.workloads import CLASSIFICATION, DIAMONDS, FRIEDMAN, IRIS


def _other_cases() -> list[Case]:
    classes, values = (replace(workload, n_rows=20_000) for workload in (CLASSIFICATION, FRIEDMAN))
    return [
        make_case("tree", replace(classes, name="entropy"), criterion="entropy"),
        make_case("tree", replace(values, name="absolute error"), criterion="absolute_error"),
        make_case("tree", replace(DIAMONDS, name="Poisson"), criterion="poisson"),
        make_case("tree", replace(classes, name="missing values", missing=True)),
        make_case("tree", replace(classes, name="weights", weighted=True)),
        make_case("adaboost", replace(classes, name="AdaBoost classifier"), n_estimators=30),
        make_case("adaboost", replace(values, name="AdaBoost regressor"), n_estimators=10),
        make_case("tree", IRIS),
        make_case("forest", IRIS, n_estimators=100),
        make_case("boosting", IRIS, n_estimators=100),
        make_case("adaboost", replace(IRIS, name="iris, AdaBoost"), n_estimators=50),
    ]


def tables() -> Iterator[Table]:
    for title, rows in (
        ("trees", cases.TREES),
        ("forests", cases.FORESTS),
        ("boosting", cases.BOOSTING),
        ("other settings", _other_cases()),
    ):
        yield Table(
            f"Patch, {title}",
            rows,
            [PATCHED, STOCK],
            [speed_up(PATCHED, STOCK), Ratio("cap", [STOCK.name], OUTSIDE_BUILDER)],
            "The cap is the speed-up that a builder taking no time would give. The patch can pass"
            " it, as it also spares an ensemble's later trees their validation.",
        )
