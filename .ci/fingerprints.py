"""Print a hash of each of a fixed set of models. They must be the same on every platform."""

import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn import ensemble

import fastsplit.sklearn as fast

N_ROWS = 3000


def tables(rng: np.random.Generator) -> Iterator[tuple[str, np.ndarray]]:
    """A table for each way to search. Uniform draws, unlike normal ones, need no logarithm."""
    continuous = rng.random((N_ROWS, 6))
    yield "continuous", continuous
    yield "missing", np.where(rng.random(continuous.shape) < 0.1, np.nan, continuous)
    yield "few values", rng.integers(0, 12, (N_ROWS, 10)).astype(np.float32)
    yield "indicators", (rng.random((N_ROWS, 80)) < 0.15).astype(np.float32)
    yield "sparse", rng.random((400, 100)) * (rng.random((400, 100)) < 0.02)


def fit_models(X: Any, y: np.ndarray, weights: np.ndarray) -> Iterator[tuple[str, Any]]:
    ranks = y.argsort(kind="stable").argsort()
    two, many = ranks * 2 // len(y), ranks * 12 // len(y)
    tree, forest = {"random_state": 0}, {"n_estimators": 3, "random_state": 0, "n_jobs": 2}
    yield "gini", fast.DecisionTreeClassifier(**tree).fit(X, two)
    yield "lowest", fast.DecisionTreeClassifier(tie_break="lowest", **tree).fit(X, many)
    yield "entropy", fast.DecisionTreeClassifier(criterion="entropy", **tree).fit(X, many)
    yield "weighted", fast.DecisionTreeClassifier(**tree).fit(X, many, sample_weight=weights)
    yield "best first", fast.DecisionTreeRegressor(max_leaf_nodes=50, **tree).fit(X, y)
    for criterion in ("squared_error", "absolute_error", "poisson"):
        yield criterion, fast.DecisionTreeRegressor(criterion=criterion, **tree).fit(X, y)
    yield "forest", fast.RandomForestClassifier(**forest).fit(X, many)
    yield "regression forest", fast.RandomForestRegressor(**forest).fit(X, y)
    if np.isfinite(X.sum()):
        yield "boosting", fast.GradientBoostingRegressor(n_estimators=5, **tree).fit(X, y)
    with fast.patch():
        yield "patched forest", ensemble.RandomForestClassifier(**forest).fit(X, two)


def fingerprint(model: Any, X: Any) -> str:
    """Impurities are left out, because the last bit of a logarithm depends on the C library."""
    digest = hashlib.sha256(model.predict(X).astype(float).tobytes())
    for member in np.ravel(getattr(model, "estimators_", [model])):
        for field in ("children_right", "feature", "threshold", "missing_go_to_left", "value"):
            digest.update(getattr(member.tree_, field).tobytes())
    return digest.hexdigest()[:16]


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    for table, dense in tables(rng):
        y = np.nan_to_num(dense[:, :5]).cumsum(axis=1)[:, -1] + rng.random(len(dense))
        X = csr_array(dense) if table == "sparse" else dense
        for name, model in fit_models(X, y, rng.random(len(y))):
            print(f"{table}, {name}: {fingerprint(model, X)}")
