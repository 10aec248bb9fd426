"""YDF, whose default is exact. It classifies by entropy, and its single tree is a forest of one."""

import math
from typing import Any

import numpy as np

from bench.cases import Case
from bench.contender import Contender, Run
from bench.data import Data


def _columns(X: np.ndarray) -> dict[str, np.ndarray]:
    return {f"x{index}": column for index, column in enumerate(np.ascontiguousarray(X.T))}


def _prepare(case: Case, data: Data) -> Run:
    import ydf

    classifies, depth = case.workload.classifies, case.params.get("max_depth")
    draws_features = case.params.get("max_features") == "sqrt"
    table = {**_columns(data.X), "y": data.y}

    def fit() -> Any:
        return ydf.RandomForestLearner(
            label="y",
            task=ydf.Task.CLASSIFICATION if classifies else ydf.Task.REGRESSION,
            num_trees=case.params.get("n_estimators", 1),
            bootstrap_training_dataset=case.model == "forest",
            num_candidate_attributes=math.isqrt(data.X.shape[1]) if draws_features else -1,
            max_depth=depth + 1 if depth else -1,  # Its root is at depth 1.
            min_examples=1,
            winner_take_all=False,
            compute_oob_performances=False,
            num_threads=case.n_jobs,
        ).train(table, verbose=0)

    def predict(model: Any, X: np.ndarray) -> np.ndarray:
        if classifies:
            return model.predict_class(_columns(X)).astype(data.y.dtype)
        return model.predict(_columns(X))

    return Run(fit, predict)


YDF = Contender("YDF", "ydf", _prepare)
