"""fastsplit's public interfaces."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from bench.adapters import scikit_learn
from bench.cases import Case
from bench.contender import Contender, Run, UnsupportedError
from bench.data import Data


def _function(name: str, case: Case, data: Data, **params: Any) -> partial[Any]:
    import fastsplit

    X = data.X
    if sparse.issparse(X):
        raise UnsupportedError
    if case.model != "tree" and X.shape[1] == 1:
        X = X[:, 0] if isinstance(X, np.ndarray) else X.iloc[:, 0]
    if data.sample_weight is not None:
        params["sample_weight"] = data.sample_weight
    return partial(getattr(fastsplit, name), X, data.y, **case.params, **params)


def _best_split(case: Case, data: Data) -> Run:
    search = _function("best_split", case, data, n_jobs=case.n_jobs)
    return Run(search, impurity=lambda split: float(split.impurity))


def _candidate_splits(case: Case, data: Data) -> Run:
    search = _function("candidate_splits", case, data)
    return Run(search, impurity=lambda cuts: float(np.min(cuts.impurity)))


def _bin_edges(case: Case, data: Data) -> Run:
    return Run(_function("bin_edges", case, data), predict=None)


def _grow_tree(case: Case, data: Data) -> Run:
    return Run(_function("grow_tree", case, data, n_jobs=case.n_jobs, random_state=0))


def _estimator(case: Case, data: Data) -> Run:
    import fastsplit.sklearn

    estimator = scikit_learn.estimator_class(fastsplit.sklearn, case)
    return scikit_learn.fit_run(estimator, data, **case.params, n_jobs=case.n_jobs, random_state=0)


def _binner(case: Case, data: Data) -> Run:
    from fastsplit.sklearn import TreeBinner

    run = scikit_learn.fit_run(TreeBinner, data, **case.params)
    run.predict = lambda binner, X: binner.transform(X)
    return run


def _patched(case: Case, data: Data) -> Run:
    from fastsplit.sklearn import patch

    run = scikit_learn.prepare(case, data)

    @contextmanager
    def patched() -> Iterator[None]:
        with patch() as handle:
            before = handle.fallbacks.copy()
            yield
            run.notes.update(f"fell back: {reason}" for reason in handle.fallbacks - before)

    run.around = patched
    return run


BEST_SPLIT = Contender("best_split", "fastsplit", _best_split)
CANDIDATE_SPLITS = Contender("candidate_splits", "fastsplit", _candidate_splits)
BIN_EDGES = Contender("bin_edges", "fastsplit", _bin_edges)
GROW_TREE = Contender("grow_tree", "fastsplit", _grow_tree)
ESTIMATOR = Contender("estimator", "fastsplit.sklearn", _estimator)
BINNER = Contender("TreeBinner", "fastsplit.sklearn", _binner)
PATCHED = Contender("patched", "fastsplit.sklearn", _patched)

# The patch leaves plain scikit-learn models, so it spares the prediction tables a slow fit.
SKLEARN_PREDICTOR = replace(
    scikit_learn.SKLEARN, prepare=_patched if PATCHED.is_installed else scikit_learn.prepare
)
