"""Forests of other libraries, set to grow the trees that scikit-learn grows by default."""

import math
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from typing import Any

from sklearn.impute import SimpleImputer

from bench.contenders import Model
from bench.measure import Readings, best_time
from bench.workloads import Workload

Fit = Callable[[], Any]


def _intelex(library: Any, model: Model, workload: Workload) -> Fit:
    def fit() -> None:
        forest = model.but(n_jobs=1).build(library, workload).fit(workload.X, workload.y)
        if not hasattr(forest, "_onedal_estimator"):
            raise RuntimeError("it fell back to scikit-learn")

    return fit


def _exact_intelex(library: Any, model: Model, workload: Workload) -> Fit:
    return _intelex(library, model.but(max_bins=len(workload.y), min_bin_size=1), workload)


def _snap_ml(library: Any, model: Model, workload: Workload) -> Fit:
    max_features = "sqrt" if workload.classifies else None
    model = model.but(use_histograms=False, max_features=max_features, n_jobs=1)
    return lambda: model.build(library, workload).fit(workload.X, workload.y)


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
    "Snap ML": ("snapml", _snap_ml),
    "YDF": ("ydf", _ydf),
}


def time_forest(peer: str, model: Model, workload: Workload, budget: float) -> Readings:
    """Missing values are filled off the clock, since not every peer takes them."""
    module, prepare = PEERS[peer]
    filled = replace(workload, X=SimpleImputer().fit_transform(workload.X))
    return {"time": best_time(prepare(import_module(module), model, filled), budget)[0]}
