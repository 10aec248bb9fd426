"""What a workload is: a description that loads, or generates, the same data every time."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse

Task = Literal["classes", "values", "counts"]
Arrays = tuple[np.ndarray, np.ndarray]

N_CATEGORIES = 30
N_HELD_OUT = 10_000

COLUMN_KINDS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "continuous": lambda z: z,
    "few-valued": lambda z: np.round(2 * z.clip(-2.5, 2.5)) / 2,  # 11 values
    "skewed": lambda z: np.exp(3 * z),
    "mostly zero": lambda z: np.where(z > 1.645, z, 0),  # 95% zeros
}
LAYOUTS: dict[str, Callable[[np.ndarray], Any]] = {
    "C": np.ascontiguousarray,
    "Fortran": np.asfortranarray,
    "DataFrame": lambda X: pd.DataFrame(X).add_prefix("x"),
    "sparse": sparse.csr_array,
}


@dataclass(frozen=True)
class Data:
    X: Any
    y: np.ndarray
    X_test: Any
    y_test: np.ndarray
    sample_weight: np.ndarray | None


@dataclass(frozen=True)
class Workload:
    """A table from `source`, or else a generated one with the properties below."""

    name: str = field(compare=False)
    task: Task = "classes"
    source: Callable[[Workload], Arrays] | None = None
    n_rows: int | None = None  # For training. None is a real table, less the tenth held out.
    n_features: int = 10
    n_classes: int = 2
    columns: str = "continuous"
    n_categorical: int = 0
    noise: bool = False
    presorted: bool = False
    missing: bool = False
    weighted: bool = False
    string_labels: bool = False
    dtype: str = "float32"
    layout: str = "C"

    @property
    def classifies(self) -> bool:
        return self.task == "classes"

    @property
    def n_rows_with_held_out(self) -> int:
        assert self.n_rows is not None
        # Fewer for a very wide table, where making them would take longer than the fits.
        return self.n_rows + min(N_HELD_OUT, 10**7 // self.n_features)


@lru_cache(maxsize=8)
def load(workload: Workload) -> Data:
    X, y = (workload.source or _generate)(workload)
    X = X.astype(workload.dtype)
    rng = np.random.default_rng(1)
    if workload.missing:
        X[rng.random(X.shape) < 0.1] = np.nan
    if workload.string_labels:
        y = np.char.add("class ", y.astype(str)).astype(object)
    n_rows = workload.n_rows or len(y) * 9 // 10
    train = np.argsort(X[:n_rows, 0]) if workload.presorted else slice(n_rows)
    test = slice(n_rows, n_rows + N_HELD_OUT)
    weights = rng.uniform(0.5, 2, n_rows) if workload.weighted else None
    arrange = LAYOUTS[workload.layout]
    return Data(arrange(X[train]), y[train], arrange(X[test]), y[test], weights)


def _generate(workload: Workload) -> Arrays:
    rng = np.random.default_rng(0)
    n_rows = workload.n_rows_with_held_out
    latent = rng.standard_normal((n_rows, workload.n_features))
    signal = rng.standard_normal(n_rows)
    if not workload.noise:
        informative = latent[:, :5]
        signal += np.sin(2 * informative).sum(axis=1) + informative.sum(axis=1)
    signal /= signal.std()

    X = COLUMN_KINDS[workload.columns](latent)
    for column in X.T[: workload.n_categorical]:
        # Shuffled codes, so that a subset split beats a threshold.
        column[:] = rng.permutation(N_CATEGORIES)[_quantile_codes(column, N_CATEGORIES)]
    if workload.classifies:
        return X, _quantile_codes(signal, workload.n_classes)
    return X, rng.poisson(np.exp(1 + signal / 2)) * 1.0 if workload.task == "counts" else signal


def _quantile_codes(values: np.ndarray, n_codes: int) -> np.ndarray:
    return np.searchsorted(np.quantile(values, np.arange(1, n_codes) / n_codes), values)
