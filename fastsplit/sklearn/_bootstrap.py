"""The row weights of a forest's trees, from the draws that scikit-learn makes."""

from typing import Any

import numpy as np

from .._input.targets import Targets
from .._kernel.ensemble.bootstrap import count_points, count_uniform_draws, draw_points
from ._compat import DRAWS_ROWS_BY_WEIGHT


def balance(codes: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """For each row, the factor that gives all classes the same total weight."""
    totals = np.bincount(codes, weights)
    shares = np.count_nonzero(totals) * totals
    return np.divide(totals.sum(), shares, out=np.zeros(len(totals)), where=totals != 0)[codes]


class Bootstrap:
    """The samples of one fit of `forest`. `weights` are those of the rows."""

    def __init__(self, forest: Any, y: np.ndarray, weights: np.ndarray | None) -> None:
        self._n_rows, self.n_draws = len(y), forest._n_samples_bootstrap
        is_balanced = forest.class_weight == "balanced_subsample"
        self._outputs_to_balance = list(y.T.astype(np.intp)) if is_balanced else []
        self._cumulative = None
        self._factors = None if DRAWS_ROWS_BY_WEIGHT else weights
        if weights is not None and DRAWS_ROWS_BY_WEIGHT:
            cumulative = (weights / weights.sum()).astype(np.float64).cumsum()
            self._cumulative = cumulative / cumulative[-1]

    def count_draws(self, seed: int) -> np.ndarray:
        """How often each row is in the sample of the tree with this `random_state`."""
        if self._cumulative is None:
            return count_uniform_draws(seed, self._n_rows, self.n_draws)
        # The points of NumPy's `choice`, which are several times quicker to look up once sorted.
        points = draw_points(seed, self.n_draws)
        points.sort()
        return count_points(points, self._cumulative)

    def resample(self, targets: Targets, seed: int) -> Targets:
        """The unweighted `targets`, with the weights of that tree's sample."""
        counts = self.count_draws(seed)
        weights = counts if self._factors is None else counts * self._factors
        for codes in self._outputs_to_balance:
            weights = weights * balance(codes, counts)
        # Counts are whole and not all zero, so they need none of the checks in `weighted`.
        return targets._replace(weights=counts) if weights is counts else targets.weighted(weights)
