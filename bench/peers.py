"""Forests of other libraries, set to grow the trees that scikit-learn grows by default."""

import math
import os
import pickle
import subprocess
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from sklearn.impute import SimpleImputer

from bench.contenders import Model
from bench.measure import STOPPED, Readings, best_time
from bench.workloads import Workload

type Fit = Callable[[], Any]

# Snap ML has no build for the Pythons that fastsplit supports, so it runs in another, if given.
SNAP_ML_PYTHON = os.environ.get("SNAP_ML_PYTHON")


def _intelex(library: Any, model: Model, workload: Workload) -> Fit:
    def fit() -> None:
        forest = model.but(n_jobs=1).build(library, workload).fit(workload.X, workload.y)
        if not hasattr(forest, "_onedal_estimator"):
            raise RuntimeError("it fell back to scikit-learn")

    return fit


def _exact_intelex(library: Any, model: Model, workload: Workload) -> Fit:
    return _intelex(library, model.but(max_bins=len(workload.y), min_bin_size=1), workload)


def _ydf(library: Any, model: Model, workload: Workload) -> Fit:
    table = {f"x{index}": column for index, column in enumerate(workload.X.T.copy())}
    return lambda: library.RandomForestLearner(
        label="y",
        task=library.Task.CLASSIFICATION if workload.classifies else library.Task.REGRESSION,
        num_trees=model.params["n_estimators"],
        num_candidate_attributes=math.isqrt(len(table)) if workload.classifies else -1,
        max_depth=-1,
        min_examples=1,
        compute_oob_performances=False,
        num_threads=1,
    ).train(table | {"y": workload.y}, verbose=0)


# Each peer's module, and the function that prepares its fit.
PEERS = {
    "intelex": ("sklearnex.ensemble", _intelex),
    "exact intelex": ("sklearnex.ensemble", _exact_intelex),
    "YDF": ("ydf", _ydf),
}


def time_forest(peer: str, model: Model, workload: Workload, budget: float) -> Readings:
    module, prepare = PEERS[peer]
    return {"time": best_time(prepare(import_module(module), model, workload), budget)[0]}


def start_snap_ml() -> AbstractContextManager[Any]:
    """The process that fits Snap ML's forests, or None if it has no Python."""
    if not SNAP_ML_PYTHON:
        return nullcontext()
    # With -I, the modules beside the script cannot hide others of the same name.
    command = [SNAP_ML_PYTHON, "-I", Path(__file__).with_name("snap_ml.py")]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def time_snap_ml(server: Any, model: Model, workload: Workload, limit: float) -> Readings:
    params = model.params | {
        "use_histograms": False,
        "max_features": "sqrt" if workload.classifies else None,
        "n_jobs": 1,
        "random_state": 0,
    }
    pickle.dump((model.class_name(workload), params, workload.X, workload.y, limit), server.stdin)
    server.stdin.flush()
    answer = server.stdout.readline().decode().strip()
    return {STOPPED: limit} if answer == "stopped" else {"time": float(answer)}


def without_missing(workload: Workload) -> Workload:
    """Not every peer takes missing values, so they become the column's mean."""
    return replace(workload, X=SimpleImputer().fit_transform(workload.X))
