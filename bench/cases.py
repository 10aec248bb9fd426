"""A case is one row of a table: a model to fit on a workload, in scikit-learn's terms."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from bench import workloads
from bench.data import Task, Workload

Model = Literal["split", "bins", "tree", "forest", "boosting", "adaboost"]
Step = Literal["fit", "predict", "predict one row"]

CRITERIA: dict[str, Task] = {
    "gini": "classes",
    "entropy": "classes",
    "squared_error": "values",
    "absolute_error": "values",
    "poisson": "counts",
}


@dataclass(frozen=True)
class Case:
    workload: Workload
    model: Model
    params: dict[str, Any]
    step: Step = "fit"
    n_jobs: int = 1

    @property
    def name(self) -> str:
        parts = [self.workload.name]
        if self.model != "split" and (depth := self.params.get("max_depth")):
            parts.append(f"depth {depth}")
        if count := self.params.get("n_estimators"):
            noun = "tree" if self.model == "forest" else "round"
            parts.append(f"{count} {noun}{'s' * (count > 1)}")
        return ", ".join(parts)


def make_case(model: Model, workload: Workload, **params: Any) -> Case:
    """Spell out scikit-learn's defaults where a peer's differ."""
    if model == "boosting":
        params = {"max_depth": 3, "learning_rate": 0.1, **params}
    elif model != "adaboost":
        params.setdefault("criterion", "gini" if workload.classifies else "squared_error")
    if model == "forest":
        params.setdefault("max_features", "sqrt" if workload.classifies else None)
    if workload.n_categorical:
        params["categorical_features"] = list(range(workload.n_categorical))
    return Case(workload, model, params)


def shrink(case: Case) -> Case:
    """The same case at a size that takes no time."""
    workload = case.workload
    n_rows = min(workload.n_rows or 100, 1_000)
    workload = replace(workload, n_rows=n_rows, n_features=min(workload.n_features, 20))
    workload = replace(workload, n_classes=min(workload.n_classes, 10))
    params = case.params | ({"n_estimators": 2} if "n_estimators" in case.params else {})
    return replace(case, workload=workload, params=params)


# Trees a forest and boosting rounds, sized so that scikit-learn takes seconds. Small ensembles
# understate fastsplit, whose one sort is then shared by few trees.
_ENSEMBLE_SIZES = {
    workloads.CLASSIFICATION: (8, 8),
    workloads.FRIEDMAN: (4, 8),
    workloads.FLIGHTS: (10, 20),
    workloads.DIAMONDS: (10, 50),
    workloads.FERTILITY: (20, 30),
    workloads.MNIST: (50, 3),
    workloads.SMALL: (100, 100),
}

FULL_TREES = [make_case("tree", workload) for workload in workloads.NAMED]
TREES = FULL_TREES + [make_case("tree", workload, max_depth=8) for workload in workloads.NAMED]
FORESTS = [make_case("forest", w, n_estimators=n) for w, (n, _) in _ENSEMBLE_SIZES.items()]
BOOSTING = [make_case("boosting", w, n_estimators=n) for w, (_, n) in _ENSEMBLE_SIZES.items()]
