"""The boosting losses, in fewer passes over the rows than scikit-learn makes."""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from ..._kernel.ensemble import boosting as boost

Weights = np.ndarray | None  # None if they are all one


class Loss(ABC):
    """One fit's loss. `scores` are the raw predictions, rows by trees of a round, kept current."""

    scale = 1  # scikit-learn reports this multiple of its own loss

    def __init__(self, model: Any, y: np.ndarray, scores: np.ndarray, weights: Weights) -> None:
        self.model, self.y, self.scores, self.weights = model, y, scores, weights
        self.losses = np.empty(len(y))  # of each row, as reported
        self.residuals = np.empty(scores.shape[::-1])  # the negative gradient, for each tree

    @abstractmethod
    def update(self) -> None:
        """Follow a change of the scores. Losses and the next round's residuals share their work."""

    def start_round(self) -> None:  # noqa: B027
        """Settle what the residuals need besides the scores."""

    @abstractmethod
    def steps(self, tree: Any, k: int, leaves: np.ndarray, weights: Weights) -> np.ndarray:
        """For each node of the round's tree `k`, the best change of score if it is a leaf."""


class SquaredError(Loss):
    scale = 2

    def update(self) -> None:
        np.subtract(self.y, self.scores[:, 0], out=self.residuals[0])
        np.square(self.residuals[0], out=self.losses)

    def steps(self, tree: Any, k: int, leaves: np.ndarray, weights: Weights) -> np.ndarray:
        return tree.value[:, 0, 0]


class LogLoss(Loss):
    scale = 2

    def update(self) -> None:
        scores, work = self.scores[:, 0], self.losses
        np.exp(np.copysign(scores, -1.0, out=work), out=work)
        boost.logistic_residuals(self.y, scores, work, self.residuals[0])
        boost.add_hinges(self.y, scores, np.log1p(work, out=work))
        work *= 2

    def steps(self, tree: Any, k: int, leaves: np.ndarray, weights: Weights) -> np.ndarray:
        return boost.newton_steps(leaves, self.residuals[k], weights, tree.node_count)


class MulticlassLogLoss(LogLoss):
    scale = 1

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._true_cells = self.y.astype(np.intp) * len(self.y) + np.arange(len(self.y))

    def update(self) -> None:
        work, cells = self.residuals, self.residuals.ravel()
        work[:] = self.scores.T
        work -= work.max(axis=0)
        margins = cells.take(self._true_cells)
        totals = np.exp(work, out=work).sum(axis=0)
        np.subtract(np.log(totals), margins, out=self.losses)
        work /= -totals
        cells[self._true_cells] += 1

    def steps(self, tree: Any, k: int, leaves: np.ndarray, weights: Weights) -> np.ndarray:
        return super().steps(tree, k, leaves, weights) * (1 - 1 / len(self.residuals))


class ExponentialLoss(Loss):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._signs = 2 * self.y - 1

    def update(self) -> None:
        np.exp(-self._signs * self.scores[:, 0], out=self.losses)
        np.multiply(self._signs, self.losses, out=self.residuals[0])

    def steps(self, tree: Any, k: int, leaves: np.ndarray, weights: Weights) -> np.ndarray:
        slopes, curvatures = (
            np.bincount(leaves, each if weights is None else each * weights, tree.node_count)
            for each in (self.residuals[0], self.losses)
        )
        return np.divide(slopes, curvatures, out=np.zeros(len(slopes)), where=curvatures > 1e-150)


class QuantileLoss(Loss):
    def update(self) -> None:
        self._errors = self.y - self.scores[:, 0]
        self._score_errors()

    def _score_errors(self) -> None:
        np.subtract(self.model.alpha, self._errors < 0, out=self.residuals[0])
        np.multiply(self.residuals[0], self._errors, out=self.losses)

    def _centre(self, errors: np.ndarray, weights: Weights) -> float:
        return _quantile(errors, weights, self.model.alpha)

    def steps(self, tree: Any, k: int, leaves: np.ndarray, weights: Weights) -> np.ndarray:
        errors = self._errors
        if weights is not None:
            rows = np.flatnonzero(weights)
            errors, leaves, weights = errors[rows], leaves[rows], weights[rows]
        # NumPy sorts narrow integers by radix.
        order = leaves.astype(np.min_scalar_type(tree.node_count)).argsort(kind="stable")
        sizes = np.bincount(leaves, minlength=tree.node_count)
        ends, steps = sizes.cumsum(), np.zeros(tree.node_count)
        for leaf in sizes.nonzero()[0]:
            rows = order[ends[leaf] - sizes[leaf] : ends[leaf]]
            steps[leaf] = self._centre(errors[rows], None if weights is None else weights[rows])
        return steps


class AbsoluteError(QuantileLoss):
    def _score_errors(self) -> None:
        self.residuals[0] = 2.0 * (self._errors >= 0) - 1
        np.abs(self._errors, out=self.losses)

    def _centre(self, errors: np.ndarray, weights: Weights) -> float:
        return _quantile(errors, weights, 0.5)


class HuberLoss(QuantileLoss):
    """Its delta lives in the model's own loss, which early stopping reads."""

    def start_round(self) -> None:
        delta = _quantile(np.abs(self._errors), self.weights, self.model.alpha)
        self.model._loss.closs.delta = delta
        self._clip(self._errors, out=self.residuals[0])

    def _clip(self, errors: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        delta = self.model._loss.closs.delta
        return np.minimum(np.maximum(errors, -delta), delta, out=out)

    def _score_errors(self) -> None:
        clipped = self._clip(self._errors)
        np.multiply(clipped, self._errors - clipped / 2, out=self.losses)

    def _centre(self, errors: np.ndarray, weights: Weights) -> float:
        median = _quantile(errors, weights, 0.5)
        return median + average(self._clip(errors - median), weights)


def _quantile(values: np.ndarray, weights: Weights, share: float) -> float:
    """The least value with this share of the weight at or below it."""
    share = 100 * share / 100  # rounded as scikit-learn's percentage is
    if weights is None:
        rank = max(math.ceil(share * len(values)) - 1, 0)
        return float(np.partition(values, rank)[rank])
    order = values.argsort()
    totals = weights[order].cumsum()
    return float(values[order[min(totals.searchsorted(share * totals[-1]), len(order) - 1)]])


def average(values: np.ndarray, weights: Weights) -> float:
    if weights is None:
        return float(values.sum()) / len(values)
    total = float(weights.sum())
    return float((values * weights).sum()) / total if total else math.nan


_LOSSES: dict[str, type[Loss]] = {
    "squared_error": SquaredError,
    "absolute_error": AbsoluteError,
    "huber": HuberLoss,
    "quantile": QuantileLoss,
    "log_loss": LogLoss,
    "exponential": ExponentialLoss,
}


def make_loss(model: Any, y: np.ndarray, scores: np.ndarray, weights: Weights) -> Loss:
    kind = MulticlassLogLoss if scores.shape[1] > 1 else _LOSSES[model.loss]
    loss = kind(model, np.require(y, np.float64, ["C", "A"]), scores, weights)
    loss.update()
    return loss
