"""The rounds of one boosting fit."""

from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import is_classifier

from ..._engine.threads import Team
from ..._input.options import draw_seed
from ..._input.targets import GINI, Targets, class_targets
from ..._kernel.ensemble import boosting as boost
from .._builder import TreeBuilder, copy_tree, make_targets, rank_features
from .._compat import BOOSTED_TREE_PARAMETERS, draw_subsample
from .._predictor import find_leaves, predictor_of
from .losses import Weights, make_loss
from .steps import make_member
from .weights import check_weights

_TREE_PARAMETERS = (
    "max_depth",
    "min_samples_split",
    "min_samples_leaf",
    "min_weight_fraction_leaf",
    "min_impurity_decrease",
    "max_features",
    "max_leaf_nodes",
    "ccp_alpha",
    *BOOSTED_TREE_PARAMETERS,
)


class Rounds:
    """`scores` are the training rows' raw predictions, which each round updates in place.

    `tree` is unfitted, and its `random_state` is the generator that all rounds draw from.
    """

    def __init__(
        self,
        model: Any,
        tree: Any,
        X: Any,
        y: np.ndarray,
        scores: np.ndarray,
        weights: np.ndarray,
        team: Team | None,
    ) -> None:
        if scores.shape != (len(y), model.n_trees_per_iteration_):  # the compiled passes trust it
            raise ValueError("init must predict one value for each row and class")
        self.model, self.team, self.random_state = model, team, tree.random_state
        self.scores = np.require(scores, np.float64, ["C", "A", "W"])
        self.in_bag = np.ones(len(y), bool)
        self._X = X.tocsr() if issparse(X) else X
        self._weights = None if (weights == 1).all() else np.require(weights, float, ["C", "A"])
        self.loss = make_loss(model, y, self.scores, self._weights)
        self._member = make_member(model, tree, _TREE_PARAMETERS)
        targets = make_targets(self._member, self.loss.y[:, None])
        if is_classifier(model) and model.init in (None, "zero"):
            # Rows that are equal in X and y keep equal residuals, so the grower may merge them.
            targets = targets._replace(labels=class_targets(GINI, [y]).labels)
        table = rank_features(self._member, X, True, team)
        self._builder = TreeBuilder(self._member, table, targets, exact=True)
        self._all_targets = targets.weighted(check_weights(self._weights))
        # The grower finds the leaves only of the rows that have weight.
        all_have_weight = model.subsample == 1 and weights.all()
        self._grower_finds_leaves = self._builder.finds_leaves and all_have_weight
        self._leaves = np.zeros(self.loss.residuals.shape, np.int32)

    def fit_round(self, index: int) -> None:
        """Add the round's trees and scores to the model."""
        model, loss = self.model, self.loss
        if model.subsample == 1:
            weights = self._weights
            self._add_trees(index, weights)
        else:
            n_rows = len(self.in_bag)
            n_drawn = max(1, int(model.subsample * n_rows))
            self.in_bag = draw_subsample(n_rows, n_drawn, self.random_state)
            weights, left_out = self._weights_of(self.in_bag), self._weights_of(~self.in_bag)
            before = model.oob_scores_[index - 1] if index else loss.mean(left_out)
            self._add_trees(index, weights)
            model.oob_scores_[index] = model.oob_score_ = loss.mean(left_out)
            model.oob_improvement_[index] = before - model.oob_score_
        model.train_score_[index] = loss.mean(weights)

    def _weights_of(self, rows: np.ndarray) -> np.ndarray:
        return rows.astype(np.float64) if self._weights is None else self._weights * rows

    def _add_trees(self, index: int, weights: Weights) -> None:
        self.loss.start_round()
        if not np.isfinite(self.loss.residuals).all():
            raise ValueError("boosting diverged: lower learning_rate, or rescale y")
        # The seeds are drawn in order, so that the trees of several classes may grow in any.
        seeds = [draw_seed(self.random_state) for _ in self.loss.residuals]
        fit = partial(self._fit_tree, self._weigh(weights), weights, seeds)
        if self.team is not None and len(seeds) > 1:
            fitted = self.team.map(partial(fit, self.team.member()), range(len(seeds)))
        else:
            fitted = [fit(self.team, k) for k in range(len(seeds))]
        for k, (estimator, steps) in enumerate(fitted):
            boost.add_steps(self._leaves[k], self.model.learning_rate * steps, self.scores[:, k])
            self.model.estimators_[index, k] = estimator
        self.loss.update()

    def _weigh(self, weights: Weights) -> Targets:
        if weights is self._weights:
            return self._all_targets
        if self._weights is None:  # zeros and ones need no check
            return self._builder.targets._replace(weights=weights)
        return self._builder.targets.weighted(check_weights(weights))

    def _fit_tree(
        self, targets: Targets, weights: Weights, seeds: list[int], team: Team | None, k: int
    ) -> tuple[Any, np.ndarray]:
        """The round's tree `k`, and the step of each node. This also finds every row's leaf."""
        estimator, leaves = copy_tree(self._member), self._leaves[k]
        targets = targets._replace(values=self.loss.residuals[k, :, None])
        if self._grower_finds_leaves:
            self._builder.build(estimator, targets, team, leaves, seed=seeds[k])
        else:
            self._builder.build(estimator, targets, team, seed=seeds[k])
            leaves[:] = find_leaves(predictor_of([estimator]), self._X)[:, 0]
        tree = estimator.tree_
        steps = self.loss.steps(tree, k, leaves, weights)
        np.copyto(tree.value[:, 0, 0], steps, where=tree.children_left < 0)
        return estimator, steps


class EarlyStopping:
    """Boosting stops when the held-out loss beats none of the last `n_iter_no_change` rounds."""

    def __init__(self, model: Any, X: Any, y: np.ndarray, weights: np.ndarray) -> None:
        self._model, self._y, self._weights = model, y, weights
        self._stages = model._staged_raw_predict(X, check_input=False)
        self._n_done = 0
        self._recent = np.full(min(model.n_iter_no_change, model.n_estimators), np.inf)

    def should_stop(self, index: int, scale: int) -> bool:
        while self._n_done <= index:  # a warm start has earlier rounds to catch up on
            self._scores = next(self._stages)
            self._n_done += 1
        loss = scale * self._model._loss(self._y, self._scores, self._weights)
        has_improved = loss + self._model.tol < self._recent.max()
        self._recent[index % len(self._recent)] = loss
        return not has_improved
