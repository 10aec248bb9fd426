"""The row weights of a forest's trees, from the draws that scikit-learn makes."""

import threading
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from ._labels import balance

_spare = threading.local()


def lend_generator(seed: Any) -> np.random.RandomState:
    """Good until this thread's next call. Seeding a generator is far cheaper than making one."""
    if type(seed) is not int:
        return check_random_state(seed)
    if not hasattr(_spare, "generator"):
        _spare.generator = np.random.RandomState()
    _spare.generator.seed(seed)
    return _spare.generator


class Bootstrap:
    """`weights` make some rows likelier. With `balanced`, each sample's classes weigh the same."""

    def __init__(
        self, y: np.ndarray, n_draws: int, weights: np.ndarray | None, balanced: bool
    ) -> None:
        self._n_rows, self._n_draws = len(y), n_draws
        self._outputs = list(y.T.astype(np.intp)) if balanced else []
        self._cumulative = None
        if weights is not None:
            cumulative = (weights / weights.sum()).astype(np.float64).cumsum()
            self._cumulative = cumulative / cumulative[-1]

    def draw(self, random_state: np.random.RandomState) -> np.ndarray:
        if self._cumulative is None:
            rows = random_state.randint(0, self._n_rows, self._n_draws)
        else:
            # The rows of `choice` in another order, which is several times quicker to look up.
            points = np.sort(random_state.random_sample(self._n_draws))
            rows = self._cumulative.searchsorted(points, "right")
        weights = counts = np.bincount(rows, minlength=self._n_rows).astype(np.float64)
        for codes in self._outputs:
            weights = weights * balance(codes, counts)[codes]
        return weights
