"""The usual boosting losses in fewer passes than scikit-learn makes. They last for one fit."""

from typing import Any

import numpy as np

from .._kernel import boost
from ._private import HalfBinomialLoss, HalfSquaredError


class _Quick:
    """`weights` are the training weights, or None if they are all one."""

    def __init__(self, stock: Any, y: np.ndarray, scores: np.ndarray, weights: Any) -> None:
        vars(self).update(vars(stock))
        self._y, self._scores, self._weights = np.ascontiguousarray(y), scores, weights
        self._residuals, self._losses = np.empty(len(y)), np.empty(len(y))
        self._is_current = False

    def __call__(self: Any, y_true: Any, raw_prediction: Any, sample_weight: Any = None) -> float:
        if raw_prediction is not self._scores:
            return super().__call__(y_true, raw_prediction, sample_weight)  # type: ignore[misc]
        # The training loss after one round and the residuals of the next share their work.
        self._update_residuals()
        self._is_current = True
        self._update_losses()
        if self._weights is None:
            return float(self._losses.sum()) / len(self._losses)
        return np.average(self._losses, weights=self._weights)

    def residuals(self: Any) -> np.ndarray:
        """The negative gradient, for a round that then changes the scores."""
        if not self._is_current:
            self._update_residuals()
        self._is_current = False
        return self._residuals


class QuickSquaredError(_Quick, HalfSquaredError):
    def _update_residuals(self) -> None:
        np.subtract(self._y, self._scores[:, 0], out=self._residuals)

    def _update_losses(self) -> None:
        np.square(self._residuals, out=self._losses)
        self._losses *= 0.5


class QuickLogLoss(_Quick, HalfBinomialLoss):
    def _update_residuals(self) -> None:
        decays = np.copysign(self._scores[:, 0], -1.0, out=self._losses)
        np.exp(decays, out=decays)
        boost.logistic_residuals(self._y, self._scores[:, 0], decays, self._residuals)

    def _update_losses(self) -> None:
        np.log1p(self._losses, out=self._losses)
        boost.add_hinges(self._y, self._scores[:, 0], self._losses)


QUICK_LOSSES = {HalfSquaredError: QuickSquaredError, HalfBinomialLoss: QuickLogLoss}
