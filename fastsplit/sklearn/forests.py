"""Exact random forests and extra trees."""

import functools
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn import ensemble as stock
from sklearn.base import is_classifier
from sklearn.utils import check_random_state, column_or_1d

from . import trees
from ._bootstrap import Bootstrap
from ._compat import DRAWS_ROWS_BY_WEIGHT, count_bootstrap_draws, fit_context
from ._estimators.base import ExactEstimator
from ._estimators.forest_job import ForestJob, grow_forest
from ._estimators.labels import encode_targets
from ._estimators.out_of_bag import score_out_of_bag
from ._estimators.progress import progress_bar
from ._estimators.steps import make_member
from ._estimators.validation import check_fit_input, names_of
from ._estimators.weights import apply_class_weight, check_weights, read_weights
from ._predictor import (
    decision_paths,
    find_leaves,
    mean_values,
    predictor_of,
    sum_partial_dependence,
    vote,
)

_MAX_SEED = 2**31 - 1


class _ExactForest(ExactEstimator):
    @fit_context(prefer_skip_nested_validation=True)
    def fit(self: Any, X: Any, y: Any, sample_weight: Any = None) -> Any:
        """Grow the forest. X keeps its precision, and may hold NaN and infinities."""
        with self._undone_on_error():
            kept = list(getattr(self, "estimators_", ()))
            self._check_parameters(len(kept))
            X, y = check_fit_input(self, X, y)
            y = self._check_targets(y)
            weights = self._weigh_rows(y, read_weights(sample_weight, X))
            self._validate_estimator()
            member = make_member(self, self.estimator_, self.estimator_params)
            bootstrap = self._make_bootstrap(y, weights)

            # A warm start skips the seeds of the trees that it keeps.
            seeds = check_random_state(self.random_state).randint(_MAX_SEED, size=self.n_estimators)
            seeds = seeds[len(kept) :].tolist()
            self.estimators_ = kept
            if seeds:
                job = ForestJob(member, X, y, names_of(self), weights, bootstrap, len(seeds))
                with progress_bar(self, len(seeds), "tree") as bar:
                    self.estimators_ += grow_forest(job, seeds, self.n_jobs, bar.update)
            else:
                warnings.warn(
                    "Warm-start fitting adds no tree until n_estimators grows", stacklevel=3
                )
            if self.oob_score and (seeds or not hasattr(self, "oob_score_")):
                score_out_of_bag(self, X, y, bootstrap)
        return self

    def _check_parameters(self: Any, n_kept: int) -> None:
        """The rules that involve more than one parameter."""
        if not self.bootstrap and self.max_samples is not None:
            raise ValueError("max_samples needs bootstrap=True")
        if not self.bootstrap and self.oob_score:
            raise ValueError("oob_score needs bootstrap=True: otherwise no row is out of bag")
        if self.n_estimators < n_kept:
            raise ValueError(f"a warm start needs n_estimators to be at least {n_kept}")

    def _check_targets(self: Any, y: np.ndarray) -> np.ndarray:
        y = encode_targets(self, column_or_1d(y, warn=True) if y.shape[1:] == (1,) else y)
        if is_classifier(self):  # a forest has Python's integers where a tree has NumPy's
            self.n_classes_ = self.n_classes_.tolist()
        return y

    def _weigh_rows(self: Any, y: np.ndarray, weights: np.ndarray | None) -> np.ndarray | None:
        class_weight = self.class_weight
        if isinstance(class_weight, str) and self.warm_start:
            warnings.warn(
                f"class_weight={class_weight!r} balances only the rows of this call. If a warm"
                " start sees other rows each time, pass the weights as a dict.",
                stacklevel=4,
            )
        if class_weight == "balanced_subsample":
            class_weight = None if self.bootstrap else "balanced"
        return check_weights(
            apply_class_weight(self, class_weight, y, weights, DRAWS_ROWS_BY_WEIGHT)
        )

    def _make_bootstrap(self: Any, y: np.ndarray, weights: np.ndarray | None) -> Bootstrap | None:
        """Also sets what `estimators_samples_` needs to draw the same rows again."""
        self._n_samples, self._sample_weight, self._n_samples_bootstrap = len(y), weights, None
        if not self.bootstrap:
            return None
        self._n_samples_bootstrap = count_bootstrap_draws(len(y), self.max_samples, weights)
        return Bootstrap(self, y, weights)

    def apply(self: Any, X: Any) -> np.ndarray:
        """The leaf that each row reaches in each tree."""
        X = self._validate_X_predict(X)
        return find_leaves(predictor_of(self.estimators_), X, self.n_jobs)

    def decision_path(self: Any, X: Any) -> tuple[Any, np.ndarray]:
        """A sparse matrix of the nodes that each row passes, and each tree's first column in it."""
        X = self._validate_X_predict(X)
        return decision_paths(self.estimators_, X)

    def _mean_values(self: Any, X: Any) -> np.ndarray:
        """Rows by outputs by classes."""
        X = self._validate_X_predict(X)
        means = mean_values(predictor_of(self.estimators_), X, self.n_jobs)
        return means.reshape(len(means), self.n_outputs_, -1)


class _ForestClassifier(_ExactForest):
    def predict(self: Any, X: Any) -> np.ndarray:
        """The class with the largest mean fraction."""
        is_overridden = getattr(self.predict_proba, "__func__", None) is not _predict_proba
        if is_overridden or getattr(self, "n_outputs_", None) != 1:
            return super().predict(X)  # type: ignore[misc]
        X = self._validate_X_predict(X)
        return self.classes_.take(vote(predictor_of(self.estimators_), X, self.n_jobs))

    def predict_proba(self: Any, X: Any) -> Any:
        """The trees' mean class fractions; a list of them for several outputs."""
        values = self._mean_values(X)
        if self.n_outputs_ == 1:
            return values[:, 0]
        return [values[:, k, :n_classes] for k, n_classes in enumerate(self.n_classes_)]


_predict_proba = _ForestClassifier.predict_proba


class _ForestRegressor(_ExactForest):
    def predict(self: Any, X: Any) -> np.ndarray:
        """The trees' mean prediction."""
        values = self._mean_values(X)
        return values[:, 0, 0] if self.n_outputs_ == 1 else values[:, :, 0]

    def _compute_partial_dependence_recursion(
        self: Any, grid: Any, target_features: Any
    ) -> np.ndarray:
        members = self.estimators_
        return sum_partial_dependence(members, grid, target_features)[0] / len(members)


def _init_with(parent: Any, tree_class: type) -> Callable[..., None]:
    @functools.wraps(parent.__init__)
    def __init__(self: Any, *args: Any, **parameters: Any) -> None:
        parent.__init__(self, *args, **parameters)
        self.estimator = tree_class()

    return __init__


class RandomForestClassifier(_ForestClassifier, stock.RandomForestClassifier):
    """A forest of classification trees, each grown on a sample of the rows.

    It is scikit-learn's `RandomForestClassifier`, but faster, and X is not cast to float32.

    Examples
    --------
    >>> from fastsplit.sklearn import RandomForestClassifier
    >>> X, y = [[1e-9], [2e-9], [8e-9], [9e-9]], ["low", "low", "high", "high"]
    >>> RandomForestClassifier(random_state=0).fit(X, y).predict(X).tolist()
    ['low', 'low', 'high', 'high']
    """

    __init__ = _init_with(stock.RandomForestClassifier, trees.DecisionTreeClassifier)


class RandomForestRegressor(_ForestRegressor, stock.RandomForestRegressor):
    """A forest of regression trees, each grown on a sample of the rows.

    It is scikit-learn's `RandomForestRegressor`, but faster, and X is not cast to float32.

    Examples
    --------
    >>> from fastsplit.sklearn import RandomForestRegressor
    >>> X, y = [[1e-9], [2e-9], [8e-9], [float("nan")]], [1.0, 1.0, 5.0, 7.0]
    >>> RandomForestRegressor(random_state=0).fit(X * 5, y * 5).predict(X).round()
    array([1., 1., 5., 7.])
    """

    __init__ = _init_with(stock.RandomForestRegressor, trees.DecisionTreeRegressor)


class ExtraTreesClassifier(_ForestClassifier, stock.ExtraTreesClassifier):
    """A forest of classification trees whose thresholds are drawn at random.

    It is scikit-learn's `ExtraTreesClassifier`, but faster, and X is not cast to float32.

    Examples
    --------
    >>> from fastsplit.sklearn import ExtraTreesClassifier
    >>> X, y = [[1e-9], [2e-9], [8e-9], [9e-9]], ["low", "low", "high", "high"]
    >>> ExtraTreesClassifier().fit(X, y).predict(X).tolist()
    ['low', 'low', 'high', 'high']
    """

    __init__ = _init_with(stock.ExtraTreesClassifier, trees.ExtraTreeClassifier)


class ExtraTreesRegressor(_ForestRegressor, stock.ExtraTreesRegressor):
    """A forest of regression trees whose thresholds are drawn at random.

    It is scikit-learn's `ExtraTreesRegressor`, but faster, and X is not cast to float32.

    Examples
    --------
    >>> from fastsplit.sklearn import ExtraTreesRegressor
    >>> X, y = [[1e-9], [2e-9], [8e-9], [9e-9]], [1.0, 1.0, 5.0, 7.0]
    >>> ExtraTreesRegressor().fit(X, y).predict(X)
    array([1., 1., 5., 7.])
    """

    __init__ = _init_with(stock.ExtraTreesRegressor, trees.ExtraTreeRegressor)
