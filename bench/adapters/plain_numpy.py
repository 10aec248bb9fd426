"""Two yardsticks for one column: sorting it, and the search as one would write it in NumPy."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import xlogy

from bench.cases import Case
from bench.contender import Contender, Run, UnsupportedError
from bench.data import Data

# A side's impurity times its rows, from its target sum and row count, up to a constant.
_LOSSES: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "gini": lambda s, n: 2 * s * (n - s) / n,
    "entropy": lambda s, n: -(xlogy(s, s / n) + xlogy(n - s, 1 - s / n)) / np.log(2),
    "squared_error": lambda s, n: -s * s / n,
    "poisson": lambda s, n: -xlogy(s, s / n),
}
_CONSTANTS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "squared_error": np.square,
    "poisson": lambda y: xlogy(y, y),
}


def _least_loss(x: np.ndarray, y: np.ndarray, criterion: str) -> float:
    order = np.argsort(x)
    x, sums = x[order], np.cumsum(y[order], dtype=float)
    n_left = np.flatnonzero(x[:-1] < x[1:]) + 1
    left, loss = sums[n_left - 1], _LOSSES[criterion]
    losses = loss(left, n_left) + loss(sums[-1] - left, len(x) - n_left)
    if criterion == "poisson":
        losses = losses[(left > 0) & (left < sums[-1])]
    return float(losses.min())


def _cumsum(case: Case, data: Data) -> Run:
    criterion, y = case.params["criterion"], data.y
    if criterion not in _LOSSES:
        raise UnsupportedError
    constant = _CONSTANTS.get(criterion, np.zeros_like)(y).sum()
    search = partial(_least_loss, data.X[:, 0], y, criterion)
    return Run(search, impurity=lambda loss: (loss + constant) / len(y))


def _sort(case: Case, data: Data) -> Run:
    return Run(partial(np.sort, data.X[:, 0]), predict=None)


CUMSUM = Contender("argsort+cumsum", "numpy", _cumsum)
SORT = Contender("np.sort", "numpy", _sort)
