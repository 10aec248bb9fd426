"""The row weights of a forest's trees, from the draws that scikit-learn makes."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import check_random_state

from ..._input.seeds import seed_spare
from ..._kernel.ensemble import bootstrap as draws
from .._generators import lend_generator
from .labels import balance


def draw_rows(seed: Any, n_rows: int, n_draws: int) -> tuple[np.ndarray, int | None]:
    """Equally likely rows. Also the tree's first draw, if it will start from the same seed."""
    if type(seed) is int:
        return draws.draw_rows(seed_spare(seed)[1], n_rows, n_draws)
    return check_random_state(seed).randint(0, n_rows, n_draws).astype(np.int32), None


class Sample(NamedTuple):
    """The rows of one tree."""

    weights: np.ndarray | None
    are_counts: bool = False  # whole and not all zero, so they need no check
    first_draw: int | None = None  # from the tree's `random_state`, if it is known already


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

    def draw(self, seed: Any) -> Sample:
        if self._cumulative is None:
            rows, first_draw = draw_rows(seed, self._n_rows, self._n_draws)
            counts = draws.count_rows(rows, self._n_rows)
        else:
            # The points of `choice` in another order, which is several times quicker to look up.
            points = lend_generator(seed).random_sample(self._n_draws)
            points.sort()
            counts, first_draw = draws.count_points(points, self._cumulative), None
        weights = counts
        for codes in self._outputs:
            weights = weights * balance(codes, counts)[codes]
        return Sample(weights, weights is counts, first_draw)
