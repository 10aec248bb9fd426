"""Forests in other processes: joblib's own, and a Dask cluster on loopback."""

import joblib
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from support.estimator_cases import FORESTS, assert_same_trees, make, table


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=2,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )
    with cluster, distributed.Client(cluster) as client:
        client.amm.stop()  # it evicts idle copies, on a timer
        yield client


@pytest.mark.parametrize("kind", FORESTS)
def test_dask_grows_the_same_forest_from_one_copy_and_one_sort_a_worker(kind, client):
    # Local functions, so that they travel by value.
    def start_counting():
        from fastsplit.sklearn._estimators import forest_job, steps

        events = forest_job.events = []

        def count(owner, name, event):
            function = getattr(owner, name)
            function = getattr(function, "original", function)

            def counted(*args):
                events.append(event)
                return function(*args)

            counted.original = function
            setattr(owner, name, counted)

        count(forest_job.ForestJob, "__init__", "received")
        count(steps, "rank_features", "sorted")
        count(forest_job.ForestJob, "grow_tree", "tree")

    def read_counts():
        from fastsplit.sklearn._estimators.forest_job import events

        return [events.count(event) for event in ("received", "sorted", "tree")]

    X, y = table(kind, 3000)
    weights = np.arange(len(y)) % 3
    client.run(start_counting)
    with joblib.parallel_config(backend="dask"):
        model = make(kind, n_estimators=40).fit(X, y, weights)
        predicted = model.predict(X)
    received, sorts, n_trees = zip(*client.run(read_counts).values(), strict=True)
    assert received == sorts == (1, 1)
    assert sum(n_trees) == 40
    local = make(kind, n_estimators=40).fit(X, y, weights)
    assert_same_trees(model, local)
    assert_array_equal(predicted, local.predict(X))


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_joblib_backends_grow_the_same_forest(backend):
    X, y = table(FORESTS[0], 40_000)  # enough for joblib to share X as a read-only file
    with joblib.parallel_config(backend=backend, n_jobs=2):
        model = make(FORESTS[0], max_depth=4).fit(X, y)
    assert_same_trees(model, make(FORESTS[0], max_depth=4).fit(X, y))
