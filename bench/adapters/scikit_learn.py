"""scikit-learn, and the choice of estimator for the libraries that copy its names."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from time import perf_counter
from types import SimpleNamespace
from typing import Any
from unittest import mock

import numpy as np
from sklearn import ensemble, tree

from bench.cases import Case
from bench.contender import Contender, Run, UnsupportedError
from bench.data import Data

OUTSIDE_BUILDER = "outside the builder"

_FAMILIES = {"forest": "RandomForest", "boosting": "GradientBoosting", "adaboost": "AdaBoost"}


def estimator_class(library: Any, case: Case, family: str | None = None) -> Any:
    family = family or _FAMILIES.get(case.model, "DecisionTree")
    return getattr(library, family + ("Classifier" if case.workload.classifies else "Regressor"))


def fit_run(estimator: Any, data: Data, **params: Any) -> Run:
    """Build a new estimator for every fit, so that no repeat can reuse an earlier one's work."""
    return Run(lambda: estimator(**params).fit(data.X, data.y, sample_weight=data.sample_weight))


def prepare(case: Case, data: Data) -> Run:
    if case.model == "boosting" and np.isnan(np.asarray(data.X.sum(axis=0))).any():
        raise UnsupportedError  # It takes no missing values.
    params = dict(case.params, random_state=0)
    if case.model == "split":
        params["max_depth"] = 1
    elif case.model == "bins":
        params["max_leaf_nodes"] = params.pop("max_bins")
    elif case.model == "forest":
        params["n_jobs"] = case.n_jobs
    library = ensemble if case.model in _FAMILIES else tree
    run = fit_run(estimator_class(library, case), data, **params)
    if case.model == "split":
        run.impurity = _impurity_after_cut
    elif case.model == "bins":
        run.predict = lambda model, X: model.apply(X)
    return run


def _impurity_after_cut(model: Any) -> float:
    nodes = model.tree_
    leaves = nodes.children_left < 0
    return float(np.average(nodes.impurity[leaves], weights=nodes.weighted_n_node_samples[leaves]))


def _prepare_clocked(case: Case, data: Data) -> Run:
    """Also find the time outside the tree builder, which no faster builder can remove."""
    run = prepare(case, data)
    fit, builder = run.fit, tree._classes.DepthFirstTreeBuilder
    building: list[float] = []

    def build(settings: tuple[Any, ...], *arguments: Any) -> None:
        start = perf_counter()
        builder(*settings).build(*arguments)
        building.append(perf_counter() - start)

    @contextmanager
    def clocking_the_builder() -> Iterator[None]:
        def stand_in(*settings: Any) -> SimpleNamespace:
            return SimpleNamespace(build=partial(build, settings))

        with mock.patch.object(tree._classes, "DepthFirstTreeBuilder", stand_in):
            yield

    def clocked_fit() -> Any:
        building.clear()
        start = perf_counter()
        model = fit()
        outside = perf_counter() - start - sum(building)
        run.values[OUTSIDE_BUILDER] = min(outside, run.values.get(OUTSIDE_BUILDER, math.inf))
        return model

    run.fit, run.around = clocked_fit, clocking_the_builder
    return run


SKLEARN = Contender("scikit-learn", "sklearn", prepare)
STOCK = Contender("stock", "sklearn", _prepare_clocked)
