"""How fastsplit uses threads, the GIL and memory."""

from collections.abc import Iterator
from functools import partial
from itertools import product

from bench.contenders import ESTIMATOR, PATCH, time_fit, watch_gil, weigh_fit
from bench.jobs import Job, Scale
from bench.suites.tables import LEAFWISE, forest
from bench.workloads import generated_sparse, ordinal_flights


def threads(scale: Scale) -> Iterator[Job]:
    workloads = [scale.cut(ordinal_flights()), scale.workload("movielens", "ordinal")]
    models = {"forest": forest(scale), "boosting": LEAFWISE.but(n_estimators=scale.count(50, 2))}
    for (name, model), workload, n_jobs in product(models.items(), workloads, (1, 2)):
        run = partial(time_fit, ESTIMATOR, model.but(n_jobs=n_jobs), workload, 4 * scale.budget)
        yield Job(name, workload, f"n_jobs={n_jobs}", run)


def gil(scale: Scale) -> Iterator[Job]:
    workloads = [scale.workload("gss_wages", "ordinal"), scale.workload("MplsStops", "dummies")]
    for workload, contender in product(workloads, (ESTIMATOR, PATCH)):
        run = partial(
            watch_gil,
            contender,
            forest(scale).but(n_estimators=scale.count(100, 2)),
            workload,
            scale.count(2, 1),
        )
        yield Job("forest", workload, contender, run)


def memory(scale: Scale) -> Iterator[Job]:
    n_rows = scale.count(50_000, 200)
    workloads = [
        generated_sparse("3% stored", n_rows, 5000, 160),
        generated_sparse("hashed features", n_rows, scale.count(2**20, 2**13), 50),
    ]
    model = forest(scale).but(n_estimators=3, max_depth=20)
    for workload, contender in product(workloads, (ESTIMATOR, PATCH)):
        yield Job("forest", workload, contender, partial(weigh_fit, contender, model, workload))
