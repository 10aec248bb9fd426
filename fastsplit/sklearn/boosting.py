"""Exact gradient boosting."""

import warnings
from collections.abc import Iterator
from numbers import Integral
from types import SimpleNamespace
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from sklearn import ensemble as stock
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from .._threads import Team, in_team
from ._estimator import ExactEstimator, extended_init, refuse_negative_weights
from ._private import BaseGradientBoosting, fit_context, initial_scores, rebind
from ._progress import progress_bar
from ._rounds import Rounds
from ._routing import add_values, find_leaves, make_router, router_of, sum_partial_dependence
from ._validation import EXACT_CHECKS
from .convert import warn_of_misrouting

_ADDED_CONSTRAINTS = {"n_jobs": [Integral, None]}


class _ExactBoosting(ExactEstimator):
    @fit_context(prefer_skip_nested_validation=False)
    def fit(self: Any, X: Any, y: Any, sample_weight: Any = None, monitor: Any = None) -> Any:
        """Fit the model. X keeps its precision, and may hold NaN and infinities."""
        refuse_negative_weights(sample_weight, X)
        return rebind(BaseGradientBoosting.fit, **EXACT_CHECKS)(self, X, y, sample_weight, monitor)

    def _fit_stages(
        self: Any, X: Any, y: Any, scores: Any, weights: Any, random_state: Any, *rest: Any
    ) -> int:
        loss, first_round = self._loss, rest[3]
        scores = np.ascontiguousarray(scores)

        def run(team: Team | None) -> int:
            self._rounds = Rounds(self, X, y, scores, weights, random_state, team)
            self._loss = self._rounds.loss
            with progress_bar(self, self.n_estimators, "round", first_round) as bar:
                loop = rebind(
                    BaseGradientBoosting._fit_stages,
                    VerboseReporter=lambda verbose: _reporter(bar),
                    issparse=lambda _: False,  # spares copies of X that `Rounds` has already
                )
                return loop(self, X, y, scores, weights, random_state, *rest)

        try:
            n_rounds = in_team(effective_n_jobs(self.n_jobs or 1), run)
        finally:
            self._loss = loss
            vars(self).pop("_rounds", None)
        warn_of_misrouting(self, self.estimators_[:n_rounds].ravel(), X)
        return n_rounds

    def _fit_stage(
        self: Any,
        i: int,
        X: Any,
        y: Any,
        scores: Any,
        weights: Any,
        in_bag: Any,
        *_: Any,
        **__: Any,
    ) -> np.ndarray:
        self._rounds.fit_round(i, in_bag)
        return scores

    def __getstate__(self: Any) -> dict[str, Any]:
        state = super().__getstate__()
        if "_rounds" in state:  # a monitor is saving the model in the middle of its fit
            state["_loss"] = state.pop("_rounds").stock_loss
        return state

    def _raw_predict_init(self: Any, X: Any) -> np.ndarray:
        if isinstance(self.init_, str):
            return np.zeros((X.shape[0], self.n_trees_per_iteration_))
        if self.init is None:  # a constant
            first = initial_scores(np.zeros((1, 1)), self.init_, self._loss, is_classifier(self))
            return first.repeat(X.shape[0], axis=0)
        return np.ascontiguousarray(initial_scores(X, self.init_, self._loss, is_classifier(self)))

    def _raw_predict(self: Any, X: Any) -> np.ndarray:
        check_is_fitted(self, "estimators_")
        router = router_of(self, self.estimators_.flat)
        return add_values(
            router, X, self._raw_predict_init(X), self.n_jobs or 1, self.learning_rate
        )

    def _staged_raw_predict(self: Any, X: Any, check_input: bool = True) -> Iterator[np.ndarray]:
        if check_input:
            X = self._validate_X_predict(X)
        scores = self._raw_predict_init(X)
        for stage in self.estimators_:
            router = make_router([estimator.tree_ for estimator in stage])
            yield add_values(router, X, scores, self.n_jobs or 1, self.learning_rate).copy()

    def apply(self: Any, X: Any) -> np.ndarray:
        """The leaf that each row reaches in each round, and for a classifier in each tree of it."""
        X = self._validate_X_predict(X)
        leaves = find_leaves(router_of(self, self.estimators_.flat), X, self.n_jobs or 1)
        leaves = leaves.astype(np.float64, order="C")
        return leaves.reshape(-1, *self.estimators_.shape) if is_classifier(self) else leaves

    def _compute_partial_dependence_recursion(self: Any, grid: Any, features: Any) -> np.ndarray:
        if self.init is not None:
            warnings.warn(
                f"The recursion method leaves init={self.init} out of the partial dependence,"
                " which is then incorrect unless that predicts a constant.",
                stacklevel=2,
            )
        by_class = [[estimator.tree_ for estimator in column] for column in self.estimators_.T]
        sums = [sum_partial_dependence(trees, grid, features) for trees in by_class]
        return np.array(sums) * self.learning_rate


def _reporter(bar: Any) -> SimpleNamespace:
    def update(index: int, model: Any) -> None:
        bar.set_postfix(loss=model.train_score_[index], refresh=False)
        bar.update(1)

    return SimpleNamespace(init=lambda *_: None, update=update)


class GradientBoostingClassifier(_ExactBoosting, stock.GradientBoostingClassifier):
    """scikit-learn's `GradientBoostingClassifier`, without the cast to float32, and faster.

    It takes missing values. `n_jobs` is the number of threads, on which the model does not
    depend, and `verbose` shows a progress bar.
    """

    _parameter_constraints = (
        stock.GradientBoostingClassifier._parameter_constraints | _ADDED_CONSTRAINTS
    )
    __init__ = extended_init(stock.GradientBoostingClassifier, n_jobs=None)

    def decision_function(self, X: Any) -> np.ndarray:
        """The raw scores: one for each row with two classes, else one for each row and class."""
        scores = self._raw_predict(self._validate_X_predict(X))
        return scores.ravel() if scores.shape[1] == 1 else scores


class GradientBoostingRegressor(_ExactBoosting, stock.GradientBoostingRegressor):
    """scikit-learn's `GradientBoostingRegressor`, without the cast to float32, and faster.

    It takes missing values. `n_jobs` is the number of threads, on which the model does not
    depend, and `verbose` shows a progress bar.
    """

    _parameter_constraints = (
        stock.GradientBoostingRegressor._parameter_constraints | _ADDED_CONSTRAINTS
    )
    __init__ = extended_init(stock.GradientBoostingRegressor, n_jobs=None)

    def predict(self, X: Any) -> np.ndarray:
        """The predicted target of each row."""
        return self._raw_predict(self._validate_X_predict(X)).ravel()
