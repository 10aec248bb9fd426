"""How fastsplit's cost moves with threads and rows, and its memory."""

import math
from collections.abc import Iterator
from dataclasses import replace

from bench import cases
from bench.adapters.ours import BEST_SPLIT, ESTIMATOR, GROW_TREE
from bench.cases import Case, make_case
from bench.suites.split import KINDS, MAIN_CRITERIA, column_case
from bench.tables import Ratio, Table, speed_up
from bench.workloads import LARGE, SMALL

PREDICTED = "n log n predicts"


def threads() -> Iterator[Table]:
    forests = [make_case("forest", workload, n_estimators=8) for workload in LARGE]
    for title, rows, contender in (
        ("grow_tree", [case for case in cases.TREES if case.workload in LARGE], GROW_TREE),
        ("forests", forests, ESTIMATOR),
        ("forest prediction", [replace(forests[0], step="predict")], ESTIMATOR),
        ("boosting", [make_case("boosting", w, n_estimators=30) for w in LARGE], ESTIMATOR),
    ):
        one = replace(contender, name="1 thread")
        two = replace(contender, name="2 threads", vary=lambda case: replace(case, n_jobs=2))
        yield Table(f"Threads, {title}", rows, [one, two], [speed_up(two, one)], budget=0.5)


def memory() -> Iterator[Table]:
    caption = "The rise in peak resident memory during the call, in a fresh process."
    yield Table(
        "Memory, split",
        [column_case(10**6, criterion, kind) for criterion in MAIN_CRITERIA for kind in KINDS],
        [BEST_SPLIT],
        [Ratio(f"over {size}", [BEST_SPLIT.name], size, True) for size in ("X", "X and y")],
        caption,
        unit="bytes",
    )
    contenders = [GROW_TREE, ESTIMATOR]
    yield Table(
        "Memory, trees",
        # The small table is a few pages, which resident memory cannot resolve.
        [case for case in cases.FULL_TREES if case.workload != SMALL],
        contenders,
        [Ratio(f"{c.name} over X", [f"{c.name} less its model"], "X", True) for c in contenders],
        f"{caption} X is float32. The ratios leave out the model, taken at its pickled size.",
        unit="bytes",
    )


def scaling() -> Iterator[Table]:
    trees = [
        make_case("tree", replace(workload, n_rows=n_rows), max_depth=depth)
        for workload in LARGE
        for n_rows, depth in ((20_000, None), (100_000, None), (100_000, 8))
    ]
    splits = [column_case(n, name, "continuous") for name in MAIN_CRITERIA for n in (10**5, 10**6)]
    for rows, contender in ((splits, BEST_SPLIT), (trees, GROW_TREE)):
        tenfold = replace(contender, name="10n rows", vary=_tenfold)
        yield Table(
            f"Scaling, {contender.name}",
            rows,
            [replace(contender, name="n rows"), tenfold],
            [Ratio("time over predicted", [tenfold.name], PREDICTED, lower_is_better=True)],
            derive=_predict_tenfold,
        )


def _tenfold(case: Case) -> Case:
    assert case.workload.n_rows is not None
    return replace(case, workload=replace(case.workload, n_rows=10 * case.workload.n_rows))


def _predict_tenfold(case: Case, seconds: dict[str, float]) -> dict[str, float]:
    n_rows = case.workload.n_rows
    assert n_rows is not None
    return {PREDICTED: seconds["n rows"] * 10 * math.log(10 * n_rows, n_rows)}
