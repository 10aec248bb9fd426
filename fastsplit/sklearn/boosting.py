"""Exact gradient boosting."""

import math
import warnings
from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn import ensemble as stock
from sklearn.base import is_classifier
from sklearn.model_selection import train_test_split
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, column_or_1d

from .._engine.threads import start_team
from .._input.sparse import read_sparse
from ._compat import (
    fit_context,
    initial_scores,
    warn_of_deprecated_parameters,
)
from ._estimators.base import ExactEstimator, extended_init
from ._estimators.labels import encode_labels, read_values
from ._estimators.progress import progress_bar
from ._estimators.rounds import EarlyStopping, Rounds
from ._estimators.validation import check_fit_input
from ._estimators.weights import read_weights
from ._predictor import (
    add_values,
    constant_scores,
    find_leaves,
    predictor_of,
    sum_partial_dependence,
)
from ._threads import threads_for
from .trees import DecisionTreeRegressor

_BY_ROUND = ("estimators_", "train_score_", "oob_improvement_", "oob_scores_")
_ADDED_CONSTRAINTS = {"n_jobs": [Integral, None]}


class _ExactBoosting(ExactEstimator):
    @fit_context(prefer_skip_nested_validation=False)
    def fit(self: Any, X: Any, y: Any, sample_weight: Any = None, monitor: Any = None) -> Any:
        """Fit the model. X keeps its precision, and may hold NaN and infinities."""
        with self._undone_on_error():
            if not self.warm_start:
                self._clear_state()
            warn_of_deprecated_parameters(self)
            X, y = check_fit_input(self, X, y)
            # `to_sklearn` must know, since scikit-learn's boosting has no rule for missing values.
            saw_before = self._is_fitted() and getattr(self, "_saw_missing", False)
            self._saw_missing = saw_before or math.isnan(
                (X.data if issparse(X) else X).min(initial=0)
            )
            weights: Any = read_weights(1.0 if sample_weight is None else sample_weight, X)
            y = self._check_targets(column_or_1d(y, warn=True) if y.ndim > 1 else y, weights)
            self._set_max_features()
            self._loss = self._get_loss(sample_weight=weights)
            X, X_val, y, y_val, weights, weights_val = self._hold_out(X, y, weights)

            if self._is_fitted():
                n_kept, scores = len(self.estimators_), self._raw_predict(X)
                if self.n_estimators < n_kept:
                    raise ValueError(f"a warm start needs n_estimators to be at least {n_kept}")
                self._resize_state()
            else:
                self._init_state()
                self._fit_init(X, y, None if sample_weight is None else weights)
                n_kept, scores = 0, self._raw_predict_init(X)
                self._rng = check_random_state(self.random_state)
            self.n_estimators_ = self._fit_stages(
                X, y, scores, weights, self._rng, X_val, y_val, weights_val, n_kept, monitor
            )

            for name in _BY_ROUND:  # early stopping leaves their ends unused
                if hasattr(self, name):
                    setattr(self, name, getattr(self, name)[: self.n_estimators_])
            if hasattr(self, "oob_scores_"):
                self.oob_score_ = self.oob_scores_[-1]
        return self

    def _check_targets(self: Any, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        self.n_trees_per_iteration_ = 1
        if not is_classifier(self):
            return read_values(y)
        (self.classes_,), codes = encode_labels(y[:, None])
        self.n_classes_ = len(self.classes_)
        if self.n_classes_ > 2:
            self.n_trees_per_iteration_ = self.n_classes_
        if (n_weighted := np.count_nonzero(np.bincount(codes[:, 0], weights))) < 2:
            raise ValueError(f"y has {n_weighted} class with weight above zero: boosting needs 2")
        return codes[:, 0].astype(np.float64)

    def _hold_out(self: Any, X: Any, y: np.ndarray, weights: np.ndarray) -> list[Any]:
        """Of X, y and the weights: the part to train on, and the part that decides when to stop."""
        if self.n_iter_no_change is None:
            return [X, None, y, None, weights, None]
        labels = y if is_classifier(self) else None
        options = {"test_size": self.validation_fraction, "random_state": self.random_state}
        parts = train_test_split(X, y, weights, stratify=labels, **options)
        if labels is not None and len(np.unique(parts[2])) < self.n_classes_:
            raise ValueError("the rows held out for early stopping leave some classes untrained")
        return parts

    def _fit_init(self: Any, X: Any, y: np.ndarray, weights: np.ndarray | None) -> None:
        if isinstance(self.init_, str):
            return
        try:
            self.init_.fit(X, y, **{} if weights is None else {"sample_weight": weights})
        except (TypeError, ValueError) as error:
            if weights is None or "sample_weight" not in str(error):
                raise
            raise ValueError(f"init={self.init_} did not accept sample weights") from error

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
        stopping = None if X_val is None else EarlyStopping(self, X_val, y_val, sample_weight_val)

        n_rounds, tree = begin_at_stage, DecisionTreeRegressor(random_state=random_state)
        with (
            progress_bar(self, self.n_estimators, "round", begin_at_stage) as bar,
            start_team(threads_for(self.n_jobs)) as team,
        ):
            rounds = Rounds(self, tree, X, y, raw_predictions, sample_weight, team)
            for i in range(begin_at_stage, self.n_estimators):
                rounds.fit_round(i)
                n_rounds += 1
                bar.set_postfix(loss=self.train_score_[i], refresh=False)
                bar.update(1)
                variables.update(i=i, raw_predictions=rounds.scores, sample_mask=rounds.in_bag)
                if monitor is not None and monitor(i, self, variables):
                    break
                if stopping is not None and stopping.should_stop(i, rounds.loss.scale):
                    break
        return n_rounds

    def _raw_predict_init(self: Any, X: Any) -> np.ndarray:
        if isinstance(self.init_, str):
            return np.zeros((X.shape[0], self.n_trees_per_iteration_))
        if self.init is None:
            return constant_scores(self, X.shape[0])
        X = read_sparse(X, training=False) if issparse(X) else X  # `init` may trust its indices
        return np.ascontiguousarray(initial_scores(X, self.init_, self._loss, is_classifier(self)))

    def _raw_predict(self: Any, X: Any) -> np.ndarray:
        check_is_fitted(self, "estimators_")
        if self.estimators_.shape[1] != self.n_trees_per_iteration_:
            raise ValueError("the trees are for another number of classes")
        predictor = predictor_of(self.estimators_.flat)
        return add_values(predictor, X, self._raw_predict_init(X), self.n_jobs, self.learning_rate)

    def _staged_raw_predict(self: Any, X: Any, check_input: bool = True) -> Iterator[np.ndarray]:
        if check_input:
            X = self._validate_X_predict(X)
        scores = self._raw_predict_init(X)
        for stage in self.estimators_:
            predictor = predictor_of(stage.flat)
            yield add_values(predictor, X, scores, self.n_jobs, self.learning_rate).copy()

    def apply(self: Any, X: Any) -> np.ndarray:
        """The leaf that each row reaches in each round, and for a classifier in each tree of it."""
        X = self._validate_X_predict(X)
        leaves = find_leaves(predictor_of(self.estimators_.flat), X, self.n_jobs)
        leaves = leaves.astype(np.float64, order="C")
        return leaves.reshape(-1, *self.estimators_.shape) if is_classifier(self) else leaves

    def _compute_partial_dependence_recursion(self: Any, grid: Any, features: Any) -> np.ndarray:
        if self.init is not None:
            warnings.warn(
                f"The recursion method leaves init={self.init} out of the partial dependence,"
                " which is then incorrect unless that predicts a constant.",
                stacklevel=2,
            )
        stages = self.estimators_
        sums = sum_partial_dependence(stages.ravel(), grid, features, stages.shape[1])
        return sums * self.learning_rate


class GradientBoostingClassifier(_ExactBoosting, stock.GradientBoostingClassifier):
    """Gradient-boosted trees for classes. X may hold missing values.

    It is scikit-learn's `GradientBoostingClassifier`, but faster, and X is not cast to float32.

    Examples
    --------
    >>> from fastsplit.sklearn import GradientBoostingClassifier
    >>> X, y = [[1e-9], [2e-9], [8e-9], [9e-9]], ["low", "low", "high", "high"]
    >>> GradientBoostingClassifier().fit(X, y).predict(X).tolist()
    ['low', 'low', 'high', 'high']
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
    """Gradient-boosted trees for regression. X may hold missing values.

    It is scikit-learn's `GradientBoostingRegressor`, but faster, and X is not cast to float32.

    Examples
    --------
    >>> from fastsplit.sklearn import GradientBoostingRegressor
    >>> X, y = [[1e-9], [2e-9], [8e-9], [float("nan")]], [1.0, 1.0, 5.0, 7.0]
    >>> GradientBoostingRegressor().fit(X, y).predict(X).round(2)
    array([1., 1., 5., 7.])
    """

    _parameter_constraints = (
        stock.GradientBoostingRegressor._parameter_constraints | _ADDED_CONSTRAINTS
    )
    __init__ = extended_init(stock.GradientBoostingRegressor, n_jobs=None)

    def predict(self, X: Any) -> np.ndarray:
        """The predicted target of each row."""
        return self._raw_predict(self._validate_X_predict(X)).ravel()
