"""The suites that go through the real tables."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from importlib import import_module

import numpy as np
from sklearn.metrics import log_loss, mean_squared_error

from bench import peers
from bench.contenders import ESTIMATOR, PATCH, SKLEARN, Model, time_fit, time_sklearn_ensemble
from bench.jobs import Job, Scale
from bench.measure import Readings, best_time
from bench.workloads import DENSE_FORMS, HELD_OUT_TABLES, Workload

TREE = Model("DecisionTree")
LEAFWISE = Model(
    "GradientBoosting", {"max_leaf_nodes": 31, "min_samples_leaf": 20, "max_depth": None}
)

# The seconds after which a peer's forest is stopped.
INTELEX_LIMIT = 4
EXACT_PEER_LIMIT = 2


def forest(scale: Scale, family: str = "RandomForest") -> Model:
    return Model(family, {"n_estimators": scale.count(20, 2)})


def _lightened(workload: Workload) -> Workload:
    """Every fifth row of one-hot movielens, on which one tree can take others half a minute."""
    is_heavy = workload.name == "movielens" and workload.form != "ordinal"
    return workload.take(np.arange(0, len(workload.y), 5)) if is_heavy else workload


def _ensembles(
    scale: Scale,
    name: str,
    model: Model,
    workloads: Iterable[Workload],
    allowance: float,
    predicts: str = "",
) -> Iterator[Job]:
    for workload in workloads:
        stock = partial(time_sklearn_ensemble, model, workload, scale.budget, allowance)
        yield Job(name, workload, SKLEARN, stock)
        for ours in (ESTIMATOR, PATCH):
            yield Job(
                name,
                workload,
                ours,
                partial(time_fit, ours, model, workload, scale.budget, predicts),
            )


def forests(scale: Scale) -> Iterator[Job]:
    return _ensembles(scale, "forest", forest(scale), scale.workloads(), 1.5, "predict")


def peer_forests(scale: Scale) -> Iterator[Job]:
    """The peers take no sparse input, or hand it to scikit-learn."""
    model, budget = forest(scale), scale.budget / 2
    with peers.start_snap_ml() as snap_ml:
        _import_for_jobs(module for module, _ in peers.PEERS.values())
        for workload in map(_lightened, scale.workloads(DENSE_FORMS)):
            workload = peers.without_missing(workload)
            job = partial(Job, "forest", workload)
            yield job(ESTIMATOR, partial(time_fit, ESTIMATOR, model, workload, budget))
            for peer in peers.PEERS:
                run = partial(peers.time_forest, peer, model, workload, budget)
                yield job(peer, run, INTELEX_LIMIT if peer == "intelex" else EXACT_PEER_LIMIT)
            if snap_ml:
                run = partial(peers.time_snap_ml, snap_ml, model, workload, EXACT_PEER_LIMIT)
                yield job("Snap ML", run)


def trees(scale: Scale, workloads: Iterable[Workload] | None = None) -> Iterator[Job]:
    for workload in workloads or scale.workloads(DENSE_FORMS):
        for contender in (SKLEARN, ESTIMATOR):
            yield Job(
                "tree",
                workload,
                contender,
                partial(time_fit, contender, TREE, workload, scale.budget / 2),
            )


def extra_trees(scale: Scale) -> Iterator[Job]:
    workloads = map(_lightened, scale.workloads())
    return _ensembles(scale, "extra trees", forest(scale, "ExtraTrees"), workloads, 1)


def isolation_forests(scale: Scale) -> Iterator[Job]:
    model = Model("IsolationForest", {"n_estimators": scale.count(100, 2)})
    for workload in scale.workloads():
        for contender, predicts in ((SKLEARN, ""), (PATCH, "score_samples")):
            run = partial(time_fit, contender, model, workload, scale.budget / 2, predicts)
            yield Job("isolation forest", workload, contender, run)


def boosting(scale: Scale) -> Iterator[Job]:
    """Default boosting on all sparse workloads, and on three dense ones that have no NaN."""
    dense = [("Chicago", "ordinal"), ("hotel_rates", "dummies"), ("MplsStops", "dummies")]
    workloads = [*(scale.workload(*each) for each in dense), *scale.workloads(["sparse", "tf-idf"])]
    model = Model("GradientBoosting", {"n_estimators": scale.count(100, 2)})
    return _ensembles(scale, "boosting", model, workloads, 2, "predict")


def leafwise_boosting(scale: Scale) -> Iterator[Job]:
    _import_for_jobs(["lightgbm"])
    for workload in scale.workloads(DENSE_FORMS, least_rows=10_000):
        for contender in ("LightGBM", ESTIMATOR):
            yield Job(
                "leaf-wise boosting",
                workload,
                contender,
                partial(_boost_and_score, contender, workload, scale),
            )


def _boost_and_score(contender: str, workload: Workload, scale: Scale) -> Readings:
    order = np.random.default_rng(0).permutation(len(workload.y))
    test, train = map(workload.take, np.split(order, [len(order) // 5]))
    # A round grows one tree for each class, so the tables with many classes get fewer rounds.
    has_many_classes = workload.classifies and len(np.unique(workload.y)) > 3
    n_rounds = scale.count(20 if has_many_classes else 100, 2)
    if contender == ESTIMATOR:
        model = LEAFWISE.but(n_estimators=n_rounds)
        seconds, fitted = best_time(lambda: model.fit(ESTIMATOR, train), scale.budget)
    else:
        model = Model("LGBM", {"n_estimators": n_rounds, "n_jobs": 1, "verbose": -1})
        build = partial(model.build, import_module("lightgbm"), train)
        seconds, fitted = best_time(lambda: build().fit(train.X, train.y), scale.budget)
    if not workload.classifies:
        return {"time": seconds, "loss": mean_squared_error(test.y, fitted.predict(test.X))}
    test = test.take(np.isin(test.y, fitted.classes_))
    loss = log_loss(test.y, fitted.predict_proba(test.X), labels=fitted.classes_)
    return {"time": seconds, "loss": loss}


def held_out(scale: Scale) -> Iterator[Job]:
    workloads = list(scale.workloads(tables=HELD_OUT_TABLES))
    yield from _ensembles(scale, "forest", forest(scale), workloads, 1.5, "predict")
    yield from _ensembles(scale, "extra trees", forest(scale, "ExtraTrees"), workloads, 1)
    yield from trees(scale, [each for each in workloads if each.form in DENSE_FORMS])


def _import_for_jobs(modules: Iterable[str]) -> None:
    """Import once, before the jobs are forked. The jobs of an absent peer record its error."""
    for module in modules:
        with suppress(ImportError):
            import_module(module)
