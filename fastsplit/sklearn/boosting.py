"""Exact gradient boosting."""

import warnings
from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn import ensemble as stock
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted, column_or_1d

from .._engine.threads import Team, in_team
from ._compat import BaseGradientBoosting, fit_context, initial_scores
from ._estimators.base import ExactEstimator, extended_init, refuse_negative_weights, threads_for
from ._estimators.inspection import sum_partial_dependence
from ._estimators.labels import QUICK_LABELS
from ._estimators.progress import progress_bar
from ._estimators.rounds import Patience, Rounds
from ._estimators.validation import EXACT_CHECKS, read_sparse
from ._predictor import add_values, find_leaves, predictor_of
from ._rebinding import rebind
from .convert import warn_of_misrouting

_ADDED_CONSTRAINTS = {"n_jobs": [Integral, None]}
_encode_y = rebind(stock.GradientBoostingClassifier._encode_y, **QUICK_LABELS)


class _ExactBoosting(ExactEstimator):
    @fit_context(prefer_skip_nested_validation=False)
    def fit(self: Any, X: Any, y: Any, sample_weight: Any = None, monitor: Any = None) -> Any:
        """Fit the model. X keeps its precision, and may hold NaN and infinities."""
        refuse_negative_weights(sample_weight, X)
        return rebind(BaseGradientBoosting.fit, **EXACT_CHECKS)(self, X, y, sample_weight, monitor)

    def _fit_stages(
        self: Any,
        X: Any,
        y: np.ndarray,
        raw_predictions: np.ndarray,
        sample_weight: np.ndarray,
        random_state: np.random.RandomState,
        X_val: Any,
        y_val: Any,
        sample_weight_val: Any,
        begin_at_stage: int = 0,
        monitor: Any = None,
    ) -> int:
        variables = dict(locals())  # a monitor expects them under scikit-learn's names
        patience = None if X_val is None else Patience(self, X_val, y_val, sample_weight_val)

        def run(team: Team | None, bar: Any) -> int:
            rounds = Rounds(self, X, y, raw_predictions, sample_weight, random_state, team)
            for i in range(begin_at_stage, self.n_estimators):
                rounds.fit_round(i)
                bar.set_postfix(loss=self.train_score_[i], refresh=False)
                bar.update(1)
                if monitor is not None:
                    variables.update(i=i, raw_predictions=rounds.scores, sample_mask=rounds.in_bag)
                    if monitor(i, self, variables):
                        return i + 1
                if patience is not None and patience.has_run_out(i, rounds.loss.scale):
                    return i + 1
            return self.n_estimators

        with progress_bar(self, self.n_estimators, "round", begin_at_stage) as bar:
            n_rounds = in_team(threads_for(self._n_jobs), lambda team: run(team, bar))
        warn_of_misrouting(self, self.estimators_[:n_rounds].ravel(), X)
        return n_rounds

    def _raw_predict_init(self: Any, X: Any) -> np.ndarray:
        if isinstance(self.init_, str):
            return np.zeros((X.shape[0], self.n_trees_per_iteration_))
        if self.init is None:  # a constant
            first = initial_scores(np.zeros((1, 1)), self.init_, self._loss, is_classifier(self))
            return first.repeat(X.shape[0], axis=0)
        X = read_sparse(X, training=False) if issparse(X) else X  # `init` may trust its indices
        return np.ascontiguousarray(initial_scores(X, self.init_, self._loss, is_classifier(self)))

    def _raw_predict(self: Any, X: Any) -> np.ndarray:
        check_is_fitted(self, "estimators_")
        if self.estimators_.shape[1] != self.n_trees_per_iteration_:
            raise ValueError("the trees are for another number of classes")
        predictor = predictor_of(self.estimators_.flat)
        return add_values(predictor, X, self._raw_predict_init(X), self._n_jobs, self.learning_rate)

    def _staged_raw_predict(self: Any, X: Any, check_input: bool = True) -> Iterator[np.ndarray]:
        if check_input:
            X = self._validate_X_predict(X)
        scores = self._raw_predict_init(X)
        for stage in self.estimators_:
            predictor = predictor_of(stage.flat)
            yield add_values(predictor, X, scores, self._n_jobs, self.learning_rate).copy()

    def apply(self: Any, X: Any) -> np.ndarray:
        """The leaf that each row reaches in each round, and for a classifier in each tree of it."""
        X = self._validate_X_predict(X)
        leaves = find_leaves(predictor_of(self.estimators_.flat), X, self._n_jobs)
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


class GradientBoostingClassifier(_ExactBoosting, stock.GradientBoostingClassifier):
    """scikit-learn's `GradientBoostingClassifier`, without the cast to float32, and faster.

    It takes missing values. `n_jobs` is the number of threads, on which the model does not
    depend, and `verbose` shows a progress bar.
    """

    _parameter_constraints = (
        stock.GradientBoostingClassifier._parameter_constraints | _ADDED_CONSTRAINTS
    )
    __init__ = extended_init(stock.GradientBoostingClassifier, n_jobs=None)

    def _encode_y(self, y: np.ndarray, sample_weight: Any) -> np.ndarray:
        return _encode_y(self, y if y.ndim == 1 else column_or_1d(y, warn=True), sample_weight)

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
