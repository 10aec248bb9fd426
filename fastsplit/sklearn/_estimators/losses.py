"""The boosting losses: the residuals that a round's trees fit, and the steps of their leaves."""

import math
from typing import Any

import numpy as np

from ..._kernel.ensemble import boosting as boost

Weights = np.ndarray | None  # None if they are all one

# The most that a leaf may change the log odds, before the learning rate. Newton's step for a leaf
# of a rare class is about one over its probability, which overshoots by far.
LARGEST_STEP = 5.0


class Loss:
    """One fit's loss. `scores` are the raw predictions, rows by trees of a round, kept current."""

    scale = 1  # scikit-learn reports this multiple of its own loss

    def __init__(self, model: Any, y: np.ndarray, scores: np.ndarray, weights: Weights) -> None:
        self.model, self.y, self.scores, self.weights = model, y, scores, weights
        self.losses = np.empty(len(y))  # of each row, before `scale`
        self.residuals = np.empty(scores.shape[::-1])  # the negative gradient, for each tree

    def update(self) -> None:
        """Follow a change of the scores. Losses and the next round's residuals share their work."""
        _, gradient = self.model._loss.loss_gradient(self.y, self.scores, loss_out=self.losses)
        np.negative(gradient.T, out=self.residuals)

    def mean(self, weights: Weights) -> float:
        return self.scale * _average(self.losses, weights)

    def start_round(self) -> None:
        """Settle what the residuals need besides the scores."""

    def steps(self, tree: Any, k: int, leaves: np.ndarray, weights: Weights) -> np.ndarray:
        """For each node of the round's tree `k`, the best change of score if it is a leaf."""
        return tree.value[:, 0, 0]


class SquaredError(Loss):
    scale = 2

    def update(self) -> None:
        np.subtract(self.y, self.scores[:, 0], out=self.residuals[0])

    def mean(self, weights: Weights) -> float:
        errors = self.residuals[0]
        if weights is None:  # Unlike `dot`, this does not depend on the BLAS or its threads.
            return float(np.einsum("i,i", errors, errors)) / len(errors)
        return _average(errors * errors, weights)


class LogLoss(Loss):
    def steps(self, tree: Any, k: int, leaves: np.ndarray, weights: Weights) -> np.ndarray:
        slopes, curvatures = boost.sum_log_loss_derivatives(
            leaves, self.residuals[k], weights, tree.node_count
        )
        n_classes = len(self.residuals)
        return _newton_steps(slopes * (1 - 1 / n_classes if n_classes > 1 else 1), curvatures)


class MulticlassLogLoss(LogLoss):
    def __init__(self, model: Any, y: np.ndarray, scores: np.ndarray, weights: Weights) -> None:
        super().__init__(model, y, scores, weights)
        self._own_cells = y.astype(np.intp) * len(y) + np.arange(len(y))

    def update(self) -> None:
        """NumPy's vectorised functions are several times quicker than scikit-learn's loop."""
        work, cells = self.residuals, self.residuals.reshape(-1)
        work[:] = self.scores.T
        work -= work.max(axis=0)
        own_scores = cells.take(self._own_cells)
        totals = np.exp(work, out=work).sum(axis=0)
        np.subtract(np.log(totals), own_scores, out=self.losses)
        work /= -totals
        cells[self._own_cells] += 1


class BinaryLogLoss(LogLoss):
    scale = 2

    def update(self) -> None:
        """With NumPy's vectorised functions, a fit takes as little as 40% of the time."""
        scores, work = self.scores[:, 0], self.losses
        np.exp(np.copysign(scores, -1.0, out=work), out=work)
        boost.logistic_residuals(self.y, scores, work, self.residuals[0])
        boost.add_hinges(self.y, scores, np.log1p(work, out=work))


class ExponentialLoss(Loss):
    def steps(self, tree: Any, k: int, leaves: np.ndarray, weights: Weights) -> np.ndarray:
        slopes, curvatures = (
            np.bincount(leaves, each if weights is None else each * weights, tree.node_count)
            for each in (self.residuals[0], self.losses)
        )
        return _newton_steps(slopes, curvatures)


def _newton_steps(slopes: np.ndarray, curvatures: np.ndarray) -> np.ndarray:
    curvatures = np.maximum(curvatures, np.abs(slopes) / LARGEST_STEP)
    return np.divide(slopes, curvatures, out=np.zeros(len(slopes)), where=curvatures > 1e-150)


class QuantileLoss(Loss):
    """Also the absolute error, whose steps are medians."""

    def update(self) -> None:
        super().update()
        self._errors = self.y - self.scores[:, 0]
        # The loss has a kink at zero. With the slope of either side, no tree could tell the rows
        # that are predicted exactly from the rows on that side.
        self.residuals[0, self._errors == 0] = 0

    def _centre(self, errors: np.ndarray, weights: Weights) -> float:
        return _quantile(
            errors, weights, self.model.alpha if self.model.loss == "quantile" else 0.5
        )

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


class HuberLoss(QuantileLoss):
    """Its delta lives in the model's own loss, which early stopping reads."""

    def start_round(self) -> None:
        sizes, weights = np.abs(self._errors), self.weights
        delta = _quantile(sizes, weights, self.model.alpha)
        if delta == 0 and (missed := sizes > 0).any():  # A delta of zero would clip all to zero.
            weights = None if weights is None else weights[missed]
            delta = _quantile(sizes[missed], weights, self.model.alpha)
        self.model._loss.closs.delta = delta
        self._clip(self._errors, out=self.residuals[0])

    def _clip(self, errors: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        delta = self.model._loss.closs.delta
        return np.minimum(np.maximum(errors, -delta), delta, out=out)

    def _centre(self, errors: np.ndarray, weights: Weights) -> float:
        median = _quantile(errors, weights, 0.5)
        return median + _average(self._clip(errors - median), weights)


def _quantile(values: np.ndarray, weights: Weights, share: float) -> float:
    """The least value with this share of the weight at or below it."""
    share = 100 * share / 100  # rounded as scikit-learn's percentage is
    if weights is None:
        rank = max(math.ceil(share * len(values)) - 1, 0)
        return float(np.partition(values, rank)[rank])
    order = values.argsort()
    totals = weights[order].cumsum()
    return float(values[order[min(totals.searchsorted(share * totals[-1]), len(order) - 1)]])


def _average(values: np.ndarray, weights: Weights) -> float:
    if weights is None:
        return float(values.sum()) / len(values)
    total = float(weights.sum())
    return float((values * weights).sum()) / total if total else math.nan


_LOSSES: dict[str, type[Loss]] = {
    "squared_error": SquaredError,
    "absolute_error": QuantileLoss,
    "huber": HuberLoss,
    "quantile": QuantileLoss,
    "log_loss": BinaryLogLoss,
    "exponential": ExponentialLoss,
}


def make_loss(model: Any, y: np.ndarray, scores: np.ndarray, weights: Weights) -> Loss:
    kind = MulticlassLogLoss if scores.shape[1] > 1 else _LOSSES[model.loss]
    loss = kind(model, np.require(y, np.float64, ["C", "A"]), scores, weights)
    loss.update()
    return loss
