"""Particular fits and searches, chosen because they are hard for fastsplit."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import sklearn.tree

import fastsplit.sklearn
from bench.contenders import ESTIMATOR, PATCH, SKLEARN, Model, time_call, time_fit
from bench.jobs import Job, Scale
from bench.measure import Readings
from bench.suites.tables import TREE
from bench.workloads import Workload, generated


def fits(scale: Scale) -> Iterator[Job]:
    count = scale.count
    median_tree = TREE.but(criterion="absolute_error")
    three_trees = Model("RandomForest", {"n_estimators": 3})
    sampling = Model(
        "RandomForest", {"n_estimators": count(100, 2), "max_samples": count(1000, 50)}
    )
    cases = [
        *(
            ("absolute error", median_tree, scale.workload(name, "ordinal"))
            for name in ("gss_wages", "hotel_rates", "Chicago")
        ),
        ("many outputs", TREE, generated("40 outputs", count(10_000, 100), 20, n_outputs=40)),
        ("many outputs", TREE, generated("1,000 outputs", count(2000, 50), 10, n_outputs=1000)),
        ("three trees", three_trees, generated("wide table", 150, count(30_000, 300), True)),
        ("small table", TREE, generated("small table", 150, 4, True)),
        ("small max_samples", sampling, generated("long table", count(10**6, 500), 20, True)),
    ]
    for (name, model, workload), contender in product(cases, (SKLEARN, ESTIMATOR, PATCH)):
        yield Job(
            name, workload, contender, partial(time_fit, contender, model, workload, scale.budget)
        )


def pruning(scale: Scale) -> Iterator[Job]:
    workload = generated("regression", scale.count(40_000, 200), 10)
    for contender in (ESTIMATOR, PATCH):
        yield Job(
            "pruning", workload, contender, partial(_prune, contender, workload, scale.budget)
        )


def _prune(contender: str, workload: Workload, budget: float) -> Readings:
    tree = TREE.build(fastsplit.sklearn if contender == ESTIMATOR else sklearn.tree, workload)
    calls = {
        "plain fit": partial(TREE.fit, contender, workload),
        "ccp_alpha": partial(TREE.but(ccp_alpha=0.001).fit, contender, workload),
        "path": partial(tree.cost_complexity_pruning_path, workload.X, workload.y),
    }
    return {name: time_call(contender, call, budget)["time"] for name, call in calls.items()}


def splits(scale: Scale) -> Iterator[Job]:
    for n_rows, classifies in product((10**6, 10**7), (True, False)):
        criterion = "gini" if classifies else "squared_error"
        column = generated(
            f"{criterion}, continuous", scale.count(n_rows, n_rows // 10**4), 1, classifies
        )
        few_values = replace(
            column, name=f"{criterion}, 11 values", X=np.round(2 * column.X.clip(-2.5, 2.5))
        )
        for workload in (column, few_values):
            sort = partial(np.sort, workload.X[:, 0])
            yield _search(scale, "best_split", workload, criterion)
            yield Job("best_split", workload, "np.sort", partial(time_call, "", sort, scale.budget))
        if n_rows == 10**7:
            stump = partial(time_fit, SKLEARN, TREE.but(max_depth=1), column, scale.budget)
            yield _search(scale, "candidate_splits", column, criterion)
            yield Job("candidate_splits", column, SKLEARN, stump)


def _search(scale: Scale, name: str, workload: Workload, criterion: str) -> Job:
    call = partial(getattr(fastsplit, name), workload.X[:, 0], workload.y, criterion=criterion)
    return Job(name, workload, "function", partial(time_call, "", call, scale.budget))
