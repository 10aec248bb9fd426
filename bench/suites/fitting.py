"""Fitting trees, forests and boosting on the named workloads."""

from collections.abc import Iterator
from dataclasses import replace

from bench import cases, workloads
from bench.adapters.intelex import INTELEX
from bench.adapters.lgbm import LIGHTGBM
from bench.adapters.ours import ESTIMATOR, GROW_TREE
from bench.adapters.scikit_learn import SKLEARN
from bench.adapters.snap_ml import SNAP_ML
from bench.adapters.xgb import XGBOOST
from bench.adapters.yggdrasil import YDF
from bench.tables import Ratio, Table, speed_up, time_over

TREES_TITLE = "Trees"
FORESTS_TITLE = "Forests"
BOOSTING_TITLE = "Boosting"
ESTIMATOR_SPEED_UP = speed_up(ESTIMATOR, SKLEARN)


def trees() -> Iterator[Table]:
    ratios = [speed_up(GROW_TREE, SKLEARN), ESTIMATOR_SPEED_UP]
    yield Table(TREES_TITLE, cases.TREES, [GROW_TREE, ESTIMATOR, SKLEARN], ratios)


def forests() -> Iterator[Table]:
    contenders = [ESTIMATOR, SKLEARN]
    yield Table(FORESTS_TITLE, cases.FORESTS, contenders, [ESTIMATOR_SPEED_UP], shows_scores=True)


def boosting() -> Iterator[Table]:
    named = Table(
        BOOSTING_TITLE,
        cases.BOOSTING,
        [ESTIMATOR, SKLEARN, XGBOOST, LIGHTGBM],
        [ESTIMATOR_SPEED_UP, speed_up(ESTIMATOR, XGBOOST), time_over(ESTIMATOR, LIGHTGBM)],
        "LightGBM bins each column; the others try every cut.",
        shows_scores=True,
    )
    yield named
    workload = replace(workloads.CLASSIFICATION, n_rows=100_000)
    case = cases.make_case("boosting", workload, n_estimators=100)
    yield replace(named, title="Long boosting run", cases=[case], budget=1.0)


def peers() -> Iterator[Table]:
    exact = [SNAP_ML, INTELEX, YDF]
    for title, rows, ours in (
        ("Exact peers, trees", cases.TREES, [GROW_TREE, ESTIMATOR]),
        ("Exact peers, forests", cases.FORESTS, [ESTIMATOR]),
    ):
        yield Table(
            title,
            rows,
            ours + exact,
            [Ratio(f"{c.name} vs fastest peer", [p.name for p in exact], c.name) for c in ours],
            "Snap ML has `use_histograms=False`, intelex `max_bins=n`. YDF classifies by entropy.",
            budget=0.15,
        )
