"""Seeded data sets, rich in the things that break a split search."""

from itertools import product

import numpy as np

from support.oracle import CLASSIFICATION, CRITERIA, REGRESSION

SIX_ROWS = ([1, 2, 3, 4, 5, 6], [0, 0, 1, 0, 1, 0])

WEIGHTS = {
    "unweighted": lambda rng, n: None,
    "whole": lambda rng, n: np.append(rng.integers(0, 5, n - 1), 1).astype(float),
    "tenths": lambda rng, n: rng.integers(1, 4, n) / 10,
    "real": lambda rng, n: rng.uniform(0.1, 3, n),
    "spanning": lambda rng, n: 10 ** rng.uniform(-30, 0, n),
}

# None is negative, so that all of them suit Poisson.
TARGETS = {
    "counts": lambda rng, size: rng.integers(0, 4, size).astype(float),
    "smooth": lambda rng, size: rng.gamma(2, size=size),
    "huge": lambda rng, size: rng.gamma(2, size=size) * 1e100,
    "tiny": lambda rng, size: rng.gamma(2, size=size) * 1e-100,
    "offset": lambda rng, size: rng.integers(0, 4, size) + 1e9,
}
LABELS = {
    "binary": lambda rng, size: rng.integers(0, 2, size),
    "multiclass": lambda rng, size: rng.integers(0, 5, size),
}

CRITERIA_AND_TARGETS = [*product(CLASSIFICATION, LABELS), *product(REGRESSION, TARGETS)]
PLAIN_TARGET = {name: "binary" if name in CLASSIFICATION else "smooth" for name in CRITERIA}


def seeded(*keys):
    """A generator that depends on `keys` alone, so each case of a test gets its own data."""
    return np.random.default_rng(list(repr(keys).encode()))


def table(rng, n_rows, n_columns, *, missing=True):
    """Columns from nearly constant to all distinct, about half of them with missing values."""
    X = np.empty((n_rows, n_columns))
    for column in X.T:
        n_values = rng.choice([2, 4, 8, 4000])
        # Eighths are exact in float32, so scikit-learn sees the same numbers.
        column[:] = (rng.integers(0, n_values, n_rows) - n_values // 2) / 8
        if missing and rng.random() < 0.5:
            column[rng.random(n_rows) < 0.25] = np.nan
    return X


def problem(
    rng, criterion, target=None, weights="unweighted", *, shape=(16, 3), n_outputs=1, missing=True
):
    """X, y and the keyword arguments that the package and the oracle both take."""
    n_rows = shape[0]
    X = table(rng, *shape, missing=missing)
    draw = (LABELS | TARGETS)[target or PLAIN_TARGET[criterion]]
    y = draw(rng, n_rows if n_outputs == 1 else (n_rows, n_outputs))
    if criterion == "poisson" and target == "counts":
        y[-1] = 1  # an all-zero target has no Poisson deviance; this row always has weight
    return X, y, {"criterion": criterion, "sample_weight": WEIGHTS[weights](rng, n_rows)}


def large_problem(rng, criterion, n_rows, weights="unweighted", *, signal=1.0):
    """Continuous, skewed, few-valued, mostly-zero and partly missing columns that predict y."""
    X = rng.normal(size=(n_rows, 5))
    score = signal * (X.sum(axis=1) + X[:, 0] * X[:, 1]) + rng.normal(size=n_rows)
    X[:, 1] = np.exp(4 * X[:, 1])
    X[:, 2] = np.round(2 * X[:, 2])
    X[X[:, 3] < 1, 3] = 0
    X[rng.random(n_rows) < 0.1, 4] = np.nan
    y = (score > 0).astype(int) if criterion in CLASSIFICATION else np.logaddexp(0, score)
    return X, y, {"criterion": criterion, "sample_weight": WEIGHTS[weights](rng, n_rows)}


def chain(n_rows):
    """Alternating labels: each best cut takes one row off, so the depth is n_rows - 1."""
    rows = np.arange(n_rows)
    return rows.reshape(-1, 1).astype(float), rows % 2
