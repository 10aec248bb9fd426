"""`n_jobs` means what it means to scikit-learn's forests."""

import multiprocessing
import os
import warnings

import joblib
import pytest

from fastsplit._engine import threads
from support.estimator_cases import BOOSTERS, FORESTS, TREES, make, table

KINDS = [TREES[0], FORESTS[0], BOOSTERS[1]]


def count_threads(kind, n_jobs):
    """The size of each team that a fit and a prediction start. Any warning is an error."""
    sizes, start = [], threads.Team.__init__
    X, y = table(kind, 21_000)
    with pytest.MonkeyPatch.context() as patcher, warnings.catch_warnings(action="error"):
        patcher.setattr(threads.Team, "__init__", lambda team, n: sizes.append(n) or start(team, n))
        make(kind, n_jobs=n_jobs, max_depth=2).fit(X, y).predict(X)
    return sizes


def test_a_pools_worker_gets_its_threads():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.starmap(count_threads, [(kind, 2) for kind in KINDS]) == [[2, 2]] * 3


@pytest.mark.parametrize("kind", KINDS)
def test_none_follows_joblibs_configuration(kind):
    assert count_threads(kind, None) == []
    with joblib.parallel_config("threading", n_jobs=3):
        assert count_threads(kind, None) == [3, 3]
        assert count_threads(kind, 1) == []


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="this system has no affinity")
@pytest.mark.parametrize("n_jobs", [-1, -2])
def test_negative_numbers_count_only_the_cpus_that_may_be_used(n_jobs, monkeypatch, request):
    allowed = os.sched_getaffinity(0)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    request.addfinalizer(lambda: os.sched_setaffinity(0, allowed))
    os.sched_setaffinity(0, [min(allowed)])
    assert threads.count_threads(n_jobs) == 1
    assert count_threads(FORESTS[0], n_jobs) == []
