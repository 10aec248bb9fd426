"""Who fits a model, and how. Each function here makes the readings of one job."""

import pickle
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import sklearn.ensemble
import sklearn.tree

import fastsplit.sklearn
from bench.measure import Readings, best_time, gil_share, peak_memory
from bench.workloads import Workload

SKLEARN, ESTIMATOR, PATCH = "scikit-learn", "estimator", "patch"

N_PREDICTED = 5000

# The estimators are imported on first use, which would be on the clock in every job.
for _name in fastsplit.sklearn.__all__:
    getattr(fastsplit.sklearn, _name)


@dataclass(frozen=True)
class Model:
    family: str  # The name of the class, without "Classifier" or "Regressor".
    params: dict[str, Any] = field(default_factory=dict)

    def but(self, **params: Any) -> Model:
        return Model(self.family, self.params | params)

    def class_name(self, workload: Workload) -> str:
        kind = "Classifier" if workload.classifies else "Regressor"
        return self.family if self.family == "IsolationForest" else self.family + kind

    def build(self, library: Any, workload: Workload) -> Any:
        return getattr(library, self.class_name(workload))(**self.params, random_state=0)

    def fit(self, contender: str, workload: Workload) -> Any:
        """Fit a new model, so that no repeat can use an earlier one's work."""
        stock = sklearn.tree if self.family == "DecisionTree" else sklearn.ensemble
        library = fastsplit.sklearn if contender == ESTIMATOR else stock
        return self.build(library, workload).fit(workload.X, workload.y)


def acting_as(contender: str) -> AbstractContextManager[Any]:
    """The patch is strict, so that a fall-back shows as an error and not as a slow fit."""
    return fastsplit.sklearn.patch(strict=True) if contender == PATCH else nullcontext()


def time_call(contender: str, call: Callable[[], Any], budget: float) -> Readings:
    with acting_as(contender):
        return {"time": best_time(call, budget)[0]}


def time_fit(
    contender: str, model: Model, workload: Workload, budget: float, predicts: str = ""
) -> Readings:
    """Time the fit, and then the method that `predicts` names, if any."""
    with acting_as(contender):
        seconds, fitted = best_time(lambda: model.fit(contender, workload), budget)
    readings = {"time": seconds}
    if predicts:
        rows = np.random.default_rng(0).integers(len(workload.y), size=N_PREDICTED)
        for name, X in (("many rows", workload.X[rows]), ("one row", workload.X[rows[:1]])):

            def predict(X: Any = X) -> Any:
                return getattr(fitted, predicts)(X)

            readings[name] = time_call(contender, predict, budget / 4)["time"]
            if contender == PATCH:  # Its model is scikit-learn's own, which saves a slow fit.
                readings[f"{name}, unpatched"] = time_call(SKLEARN, predict, budget / 4)["time"]
    return readings


def time_sklearn_ensemble(
    model: Model, workload: Workload, budget: float, allowance: float
) -> Readings:
    """Time as many of the trees or rounds as fit in `allowance` seconds, and scale to all."""
    wanted = model.params["n_estimators"]
    seconds, _ = best_time(lambda: model.but(n_estimators=1).fit(SKLEARN, workload), 0)
    count = int(np.clip(allowance // seconds, 1, wanted))
    if count > 1:
        seconds = time_fit(SKLEARN, model.but(n_estimators=count), workload, budget)["time"]
    return {"time": seconds * wanted / count, "share timed": count / wanted}


def weigh_fit(contender: str, model: Model, workload: Workload) -> Readings:
    X = workload.X
    with acting_as(contender):
        # A first fit brings the code into memory.
        model.fit(contender, Workload("", "", X[:100, :100], workload.y[:100], workload.classifies))
        peak, fitted = peak_memory(lambda: model.fit(contender, workload))
    return {
        "peak beyond the model": max(peak - len(pickle.dumps(fitted)), 0),
        "matrix": X.data.nbytes + X.indices.nbytes + X.indptr.nbytes,
    }


def watch_gil(contender: str, model: Model, workload: Workload, seconds: int) -> Readings:
    with acting_as(contender):
        model.fit(contender, workload)
        return {"share": gil_share(lambda: model.fit(contender, workload), seconds)}
