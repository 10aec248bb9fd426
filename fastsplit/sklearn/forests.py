"""Exact random forests."""

import functools
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from sklearn import ensemble as stock

from . import trees
from ._compat import BaseForest, fit_context
from ._estimators.base import ExactEstimator, check_weights, refuse_negative_weights
from ._estimators.bootstrap import Bootstrap
from ._estimators.inspection import sum_partial_dependence, trace_paths
from ._estimators.labels import QUICK_LABELS
from ._estimators.parallel import Plan, plant
from ._estimators.progress import progress_bar
from ._estimators.validation import EXACT_CHECKS, names_of
from ._generators import lend_generator
from ._nursery import unfitted_copy
from ._predictor import add_values, find_leaves, predictor_of, vote
from ._rebinding import rebind
from .convert import warn_of_misrouting


class _Job(NamedTuple):
    """What only the call to build a tree tells. The forest's attributes hold the rest."""

    tree: Any
    X: Any
    y: np.ndarray


def _note_job(tree: Any, bootstrap: bool, X: Any, y: np.ndarray, *_: Any, **__: Any) -> _Job:
    return _Job(tree, X, y)


class _ExactForest(ExactEstimator):
    @fit_context(prefer_skip_nested_validation=True)
    def fit(self: Any, X: Any, y: Any, sample_weight: Any = None) -> Any:
        """Grow the forest. X keeps its precision, and may hold NaN and infinities."""
        refuse_negative_weights(sample_weight, X)
        fit = rebind(
            BaseForest.fit,
            delayed=lambda _: _note_job,
            Parallel=lambda **_: self._fit_trees,
            check_random_state=lend_generator,  # all seeds are drawn before the first tree
            **EXACT_CHECKS,
        )
        return fit(self, X, y, sample_weight)

    def _make_estimator(self: Any, append: bool, random_state: np.random.RandomState) -> Any:
        parameters = {name: getattr(self, name) for name in self.estimator_params}
        parameters["random_state"] = random_state.randint(2**31 - 1)
        return unfitted_copy(self.estimator_, **parameters)

    def _fit_trees(self: Any, requested: Iterable[_Job]) -> list[Any]:
        jobs = list(requested)
        with progress_bar(self, len(jobs), "tree") as bar:
            fitted = plant(self._plan(jobs[0]), [job.tree for job in jobs], self.n_jobs, bar.update)
        warn_of_misrouting(self, fitted, jobs[0].X, averaged=True)
        return fitted

    def _plan(self: Any, job: _Job) -> Plan:
        weights, bootstrap = self._sample_weight, None
        check_weights(weights)
        if self.bootstrap:
            balanced = self.class_weight == "balanced_subsample"
            bootstrap = Bootstrap(job.y, self._n_samples_bootstrap, weights, balanced)
            weights = None
        elif weights is not None:
            weights = np.require(weights, np.float64, ["C", "A"])
        counts = getattr(self, "_categorical_counts", None)
        options = {} if counts is None else {"categorical_counts": counts}
        model = unfitted_copy(job.tree)
        return Plan(model, job.X, job.y, names_of(self), weights, bootstrap, options)

    def apply(self: Any, X: Any) -> np.ndarray:
        """The leaf that each row reaches in each tree."""
        X = self._validate_X_predict(X)
        return find_leaves(predictor_of(self.estimators_), X, self.n_jobs)

    def decision_path(self: Any, X: Any) -> tuple[Any, np.ndarray]:
        """A sparse matrix of the nodes that each row passes, and each tree's first column in it."""
        leaves = self.apply(X)
        return trace_paths([estimator.tree_ for estimator in self.estimators_], leaves)

    def _mean_values(self: Any, X: Any) -> np.ndarray:
        """Rows by outputs by classes."""
        X = self._validate_X_predict(X)
        predictor = predictor_of(self.estimators_)
        totals = add_values(predictor, X, np.zeros((X.shape[0], predictor.width)), self.n_jobs)
        totals /= predictor.n_trees
        return totals.reshape(len(totals), self.n_outputs_, -1)


def _init_with(parent: Any, tree_class: type) -> Callable[..., None]:
    @functools.wraps(parent.__init__)
    def __init__(self: Any, *args: Any, **parameters: Any) -> None:
        parent.__init__(self, *args, **parameters)
        self.estimator = tree_class()

    return __init__


class RandomForestClassifier(_ExactForest, stock.RandomForestClassifier):
    """scikit-learn's `RandomForestClassifier`, without the cast to float32, and faster.

    `verbose` shows a progress bar.
    """

    __init__ = _init_with(stock.RandomForestClassifier, trees.DecisionTreeClassifier)
    _validate_y_class_weight = rebind(
        stock.RandomForestClassifier._validate_y_class_weight, **QUICK_LABELS
    )

    def predict(self, X: Any) -> np.ndarray:
        """The class with the largest mean fraction."""
        is_overridden = getattr(self.predict_proba, "__func__", None) is not _predict_proba
        if is_overridden or getattr(self, "n_outputs_", None) != 1:
            return super().predict(X)
        X = self._validate_X_predict(X)
        return self.classes_.take(vote(predictor_of(self.estimators_), X, self.n_jobs))

    def predict_proba(self, X: Any) -> Any:
        """The trees' mean class fractions; a list of them for several outputs."""
        values = self._mean_values(X)
        if self.n_outputs_ == 1:
            return values[:, 0]
        return [values[:, k, :n_classes] for k, n_classes in enumerate(self.n_classes_)]


_predict_proba = RandomForestClassifier.predict_proba


class RandomForestRegressor(_ExactForest, stock.RandomForestRegressor):
    """scikit-learn's `RandomForestRegressor`, without the cast to float32, and faster.

    `verbose` shows a progress bar.
    """

    __init__ = _init_with(stock.RandomForestRegressor, trees.DecisionTreeRegressor)

    def predict(self, X: Any) -> np.ndarray:
        """The trees' mean prediction."""
        values = self._mean_values(X)
        return values[:, 0, 0] if self.n_outputs_ == 1 else values[:, :, 0]

    def _compute_partial_dependence_recursion(self, grid: Any, target_features: Any) -> np.ndarray:
        members = [estimator.tree_ for estimator in self.estimators_]
        return sum_partial_dependence(members, grid, target_features) / len(members)
