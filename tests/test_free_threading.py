"""Threads that share data or a model get the results of one thread, with or without the GIL."""

import pickle
import subprocess
import sys
import sysconfig
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn import ensemble

import fastsplit
import fastsplit.sklearn as fast

N_THREADS = 4

IMPORT_THE_KERNEL = """
import importlib, pkgutil, sys
import fastsplit._kernel as kernel

for module in pkgutil.walk_packages(kernel.__path__, "fastsplit._kernel."):
    importlib.import_module(module.name)
print(sys._is_gil_enabled())
"""


def at_once(task):
    """The results of `task(i)` in each thread i. The threads start together."""
    barrier = threading.Barrier(N_THREADS)

    def run(i):
        barrier.wait()
        return task(i)

    with ThreadPoolExecutor(N_THREADS) as pool:
        return list(pool.map(run, range(N_THREADS)))


@pytest.fixture(params=["continuous", "indicators", "sparse"])
def problem(request):
    rng = np.random.default_rng(0)
    X = rng.random((1500, 8) if request.param == "continuous" else (500, 70))
    if request.param != "continuous":
        X = (X < 0.05).astype(float)
    y = np.floor(X[:, :8].sum(axis=1) + rng.random(len(X))).astype(int)
    return csr_array(X) if request.param == "sparse" else X, y


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="Python has a GIL")
def test_importing_the_kernel_leaves_the_gil_off():
    folder = Path(fastsplit.__file__).parents[1]
    printed = subprocess.check_output([sys.executable, "-c", IMPORT_THE_KERNEL], cwd=folder)
    assert printed.strip() == b"False"


def test_threads_fit_on_the_same_data(problem):
    X, y = problem

    def fit(seed):
        forest = fast.RandomForestClassifier(6, n_jobs=2, random_state=seed)
        return forest.fit(X, y).predict_proba(X)

    np.testing.assert_array_equal(at_once(fit), [fit(seed) for seed in range(N_THREADS)])


def test_threads_fit_under_one_patch(problem):
    X, y = problem

    def fit(seed):
        return ensemble.RandomForestClassifier(6, random_state=seed).fit(X, y).predict_proba(X)

    expected = [fit(seed) for seed in range(N_THREADS)]
    with fast.patch(strict=True) as handle:
        np.testing.assert_array_equal(at_once(fit), expected)
    assert handle.accelerated == 6 * N_THREADS


def test_threads_make_the_first_prediction_of_a_model(problem):
    X, y = problem
    for model in fastsplit.grow_tree(X, y), fast.RandomForestClassifier(6).fit(X, y):
        for _ in range(5):
            unused = pickle.loads(pickle.dumps(model))
            predictions = at_once(lambda _, unused=unused: unused.predict(X))
            np.testing.assert_array_equal(predictions, [model.predict(X)] * N_THREADS)
