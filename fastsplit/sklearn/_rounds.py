"""The rounds of one boosting fit."""

from types import SimpleNamespace
from typing import Any

import numpy as np

from .._kernel import boost
from .._threads import Team
from ._losses import QUICK_LOSSES
from ._nursery import Nursery, unfitted_copy
from ._private import (
    HalfBinomialLoss,
    HalfMultinomialLoss,
    HalfSquaredError,
    HuberLoss,
    set_huber_delta,
    update_leaves,
)
from ._routing import find_leaves, make_router
from .trees import DecisionTreeRegressor

_TREE_PARAMETERS = (
    "max_depth",
    "min_samples_split",
    "min_samples_leaf",
    "min_weight_fraction_leaf",
    "min_impurity_decrease",
    "max_features",
    "max_leaf_nodes",
    "ccp_alpha",
)


class Rounds:
    """`scores` are the training rows' raw predictions, which each round updates in place."""

    def __init__(
        self,
        model: Any,
        X: Any,
        y: np.ndarray,
        scores: np.ndarray,
        weights: np.ndarray,
        random_state: np.random.RandomState,
        team: Team | None,
    ) -> None:
        self.model, self.y, self.scores, self.team = model, y, scores, team
        self.X = X.tocsr() if hasattr(X, "tocsr") else X
        self.all_weights = np.ascontiguousarray(weights, np.float64)
        self.weights = None if (weights == 1).all() else self.all_weights
        self.random_state = random_state
        self.loss = self.stock_loss = model._loss
        if type(self.loss) in QUICK_LOSSES:
            self.loss = QUICK_LOSSES[type(self.loss)](self.loss, y, scores, self.weights)
        self.unfitted = DecisionTreeRegressor(
            random_state=random_state, **{name: getattr(model, name) for name in _TREE_PARAMETERS}
        )
        by_column = X.tocsc() if hasattr(X, "tocsc") else X
        self.nursery = Nursery(model, self.unfitted, by_column, y, team)
        self.leaves = np.zeros(len(y), np.int32)

    def fit_round(self, index: int, in_bag: np.ndarray) -> None:
        weights = self.all_weights * in_bag if self.model.subsample < 1 else self.weights
        for k, residuals in enumerate(self._residuals()):
            if not np.isfinite(residuals).all():
                raise ValueError("boosting diverged: lower learning_rate, or rescale y")
            tree = self.model.estimators_[index, k] = unfitted_copy(self.unfitted)
            self._fit_tree(tree, residuals, weights)
            self._step(tree.tree_, k, residuals, weights, in_bag)

    def _residuals(self) -> np.ndarray:
        """The negative gradient, with one contiguous row for each tree of the round."""
        if hasattr(self.loss, "residuals"):
            return self.loss.residuals()[None]
        if isinstance(self.loss, HuberLoss):
            set_huber_delta(self.loss, self.y, self.scores, self.all_weights)
        gradient = self.loss.gradient(y_true=self.y, raw_prediction=self.scores)
        return np.negative(gradient.reshape(len(self.y), -1).T, order="C")

    def _fit_tree(self, tree: Any, residuals: np.ndarray, weights: np.ndarray | None) -> None:
        """Also finds every row's leaf: the grower knows those of the rows that have weight."""
        if not self.nursery.fit(
            tree, weights, self.random_state, residuals, self.team, self.leaves
        ):
            self.leaves[:] = find_leaves(make_router([tree.tree_]), self.X)[:, 0]
        elif weights is not None and len(rows := np.flatnonzero(weights == 0)):
            self.leaves[rows] = find_leaves(make_router([tree.tree_]), self.X[rows])[:, 0]

    def _step(
        self, tree: Any, k: int, residuals: np.ndarray, weights: Any, in_bag: np.ndarray
    ) -> None:
        """Set the leaves to the steps that suit the loss, and take them."""
        values, rate = tree.value[:, 0, 0], self.model.learning_rate
        if isinstance(self.loss, HalfBinomialLoss | HalfMultinomialLoss):
            steps = boost.newton_steps(self.leaves, residuals, weights, len(values))
            if self.loss.is_multiclass:
                steps *= 1 - 1 / self.loss.n_classes
            np.copyto(values, steps, where=tree.children_left < 0)
        elif not isinstance(self.loss, HalfSquaredError):
            routed = SimpleNamespace(
                apply=lambda _: self.leaves,
                value=tree.value,
                node_count=tree.node_count,
                children_left=tree.children_left,
            )
            weights = self.all_weights if weights is None else weights
            update_leaves(
                self.loss, routed, None, self.y, residuals, self.scores, weights, in_bag, rate, k
            )
            return
        boost.add_steps(self.leaves, rate * values, self.scores[:, k])
