"""Exact random forests."""

import functools
import threading
import uuid
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import joblib
import numpy as np
from sklearn import ensemble as stock
from sklearn.utils import compute_sample_weight
from sklearn.utils.parallel import Parallel, delayed

from .._threads import Team, in_team
from . import trees
from ._estimator import ExactEstimator, refuse_negative_weights
from ._nursery import Nursery, unfitted_copy
from ._private import BaseForest, draw_bootstrap, fit_context, rebind
from ._progress import progress_bar
from ._routing import add_values, find_leaves, router_of, sum_partial_dependence
from ._validation import EXACT_CHECKS
from .convert import warn_of_misrouting


class _Job(NamedTuple):
    """The arguments with which scikit-learn's forest would build one tree."""

    tree: Any
    bootstrap: bool
    X: Any
    y: np.ndarray
    sample_weight: np.ndarray | None
    index: int  # type: ignore[assignment]
    n_trees: int
    verbose: int
    class_weight: Any
    n_samples_bootstrap: int | None
    missing_values_in_feature_mask: None
    categorical_counts: np.ndarray | None = None

    def make_nursery(self, owner: Any, team: Team | None = None) -> Nursery:
        counts = self.categorical_counts
        options = {} if counts is None else {"categorical_counts": counts}
        return Nursery(owner, self.tree, self.X, self.y, team, **options)

    def fit(self, nursery: Nursery, tree: Any, team: Team | None = None) -> Any:
        weights = self.sample_weight
        if self.bootstrap:
            n_rows = len(self.y)
            rows = draw_bootstrap(_seeded(tree), n_rows, self.n_samples_bootstrap, weights)
            weights = np.bincount(rows, minlength=n_rows)
            if self.class_weight == "balanced_subsample":
                weights = weights * compute_sample_weight("balanced", self.y, indices=rows)
        if weights is not None:
            weights = np.ascontiguousarray(weights, np.float64)
        nursery.fit(tree, weights, _seeded(tree), team=team)
        return tree


_per_thread = threading.local()


def _seeded(tree: Any) -> np.random.RandomState:
    """The same stream as a new generator would give, at a twentieth of the cost."""
    if not hasattr(_per_thread, "generator"):
        _per_thread.generator = np.random.RandomState()
    _per_thread.generator.seed(tree.random_state)
    return _per_thread.generator


def _fit_here(forest: Any, jobs: list[_Job], done: Callable[[int], Any], team: Team | None) -> Any:
    nursery = jobs[0].make_nursery(forest, team)
    member = None if team is None else team.member()

    def fit(job: _Job) -> Any:
        tree = job.fit(nursery, job.tree, member)
        done(1)
        return tree

    return list(map(fit, jobs)) if team is None else team.map(fit, jobs)


# A worker's threads share the nursery of a fit, which goes when the last of them is done.
_nurseries: WeakValueDictionary[str, Nursery] = WeakValueDictionary()
_nurseries_lock = threading.Lock()


def _fit_in_worker(fit_id: str, job: _Job, X: Any, y: np.ndarray, batch: list[Any]) -> list[Any]:
    job = job._replace(X=X, y=y)
    with _nurseries_lock:
        nursery = _nurseries[fit_id] = _nurseries.get(fit_id) or job.make_nursery(job.tree)
    return [job.fit(nursery, tree) for tree in batch]


def _fit_elsewhere(jobs: list[_Job], n_workers: int, done: Callable[[int], Any]) -> list[Any]:
    """One batch for each worker. X and y go as arguments, which joblib sends only once."""
    fit_id, first = uuid.uuid4().hex, jobs[0]
    job = first._replace(X=None, y=np.empty(0))
    parts = np.array_split(np.arange(len(jobs)), min(n_workers, len(jobs)))
    batches = Parallel(n_workers, batch_size=1)(
        delayed(_fit_in_worker)(fit_id, job, first.X, first.y, [jobs[i].tree for i in part])
        for part in parts
    )
    done(len(jobs))
    return [tree for batch in batches for tree in batch]


class _ExactForest(ExactEstimator):
    @fit_context(prefer_skip_nested_validation=True)
    def fit(self: Any, X: Any, y: Any, sample_weight: Any = None) -> Any:
        """Grow the forest. X keeps its precision, and may hold NaN and infinities."""
        refuse_negative_weights(sample_weight, X)
        fit = rebind(
            BaseForest.fit,
            delayed=lambda _: _Job,
            Parallel=lambda **_: self._fit_trees,
            **EXACT_CHECKS,
        )
        return fit(self, X, y, sample_weight)

    def _make_estimator(self: Any, append: bool, random_state: np.random.RandomState) -> Any:
        parameters = {name: getattr(self, name) for name in self.estimator_params}
        seed = random_state.randint(np.iinfo(np.int32).max)
        return unfitted_copy(self.estimator_, **parameters | {"random_state": seed})

    def _fit_trees(self: Any, requested: Iterable[_Job]) -> list[Any]:
        jobs = list(requested)
        backend, _ = joblib.parallel.get_active_backend(prefer="threads")
        n_jobs = joblib.effective_n_jobs(self.n_jobs)
        with progress_bar(self, len(jobs), "tree") as bar:
            if n_jobs == 1 or getattr(backend, "uses_threads", False):
                fitted = in_team(n_jobs, lambda team: _fit_here(self, jobs, bar.update, team))
            else:
                fitted = _fit_elsewhere(jobs, n_jobs, bar.update)
        warn_of_misrouting(self, fitted, jobs[0].X, averaged=True)
        return fitted

    def apply(self: Any, X: Any) -> np.ndarray:
        """The leaf that each row reaches in each tree."""
        X = self._validate_X_predict(X)
        return find_leaves(router_of(self, self.estimators_), X, self.n_jobs)

    def _mean_values(self: Any, X: Any) -> np.ndarray:
        """Rows by outputs by classes."""
        X = self._validate_X_predict(X)
        router = router_of(self, self.estimators_)
        totals = add_values(router, X, np.zeros((X.shape[0], router.width)), self.n_jobs)
        totals /= router.n_trees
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

    def predict_proba(self, X: Any) -> Any:
        """The trees' mean class fractions; a list of them for several outputs."""
        values = self._mean_values(X)
        if self.n_outputs_ == 1:
            return values[:, 0]
        return [values[:, k, :n_classes] for k, n_classes in enumerate(self.n_classes_)]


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
