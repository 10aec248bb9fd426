"""Grow a forest's trees: in this process's threads, or in the workers of a joblib backend."""

import threading
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import joblib
import numpy as np
from sklearn.utils.parallel import Parallel, delayed

from ..._engine.threads import Team, count_threads, start_team
from .._bootstrap import Bootstrap
from .._builder import SampleBuilder, copy_tree, make_targets, sees_few_rows, unsupported
from .steps import make_builder

_DASK_BATCHES_PER_THREAD = 4


class ForestJob:
    """All that the trees of one fit have in common. Each is a copy of `member`.

    The ranked table is not pickled: a worker process ranks its own copy of X on first use.
    """

    def __init__(
        self,
        member: Any,
        X: Any,
        y: np.ndarray,
        names: np.ndarray | None,
        weights: np.ndarray | None,
        bootstrap: Bootstrap | None,
        n_trees: int,
    ) -> None:
        self._arguments = member, X, y, names, weights, bootstrap, n_trees
        self._member, self._bootstrap = member, bootstrap
        self._builder: Any = None
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return ForestJob, self._arguments

    def rank(self, team: Team | None = None) -> None:
        member, X, y, names, weights, bootstrap, n_trees = self._arguments
        with self._lock:
            if self._builder is None:
                targets = make_targets(member, y)
                self._targets = targets if bootstrap else targets.weighted(weights)
                is_small = bootstrap and sees_few_rows(member, X, bootstrap.n_draws, n_trees)
                if is_small and not unsupported(member, X):
                    self._builder = SampleBuilder(member, X, targets, exact=True)
                else:
                    self._builder = make_builder(member, X, targets, names, team)

    def grow_tree(self, team: Team | None, report: Callable[[int], Any], seed: int) -> Any:
        tree, targets = copy_tree(self._member, random_state=seed), self._targets
        if self._bootstrap:
            targets = self._bootstrap.resample(targets, seed)
        self._builder.build(tree, targets, team)
        report(1)
        return tree


def grow_forest(
    job: ForestJob, seeds: list[int], n_jobs: int | None, report: Callable[[int], Any]
) -> list[Any]:
    """One fitted tree for each seed. `report` is told how many more are done."""
    backend, configured = joblib.parallel.get_active_backend(prefer="threads")
    if n_jobs is None:
        n_jobs = backend.default_n_jobs if configured is None else configured
    n_workers = backend.effective_n_jobs(n_jobs)
    is_remote = hasattr(backend, "client") and n_jobs != 1  # even a cluster of one thread
    if not is_remote and (n_workers == 1 or getattr(backend, "uses_threads", False)):
        with start_team(count_threads(n_workers)) as team:
            job.rank(team)
            if team is None:
                return list(map(partial(job.grow_tree, None, report), seeds))
            return team.map(partial(job.grow_tree, team.member(), report), seeds)
    trees = []
    for batch in _grow_in_workers(job, seeds, backend, n_workers):
        trees += batch
        report(len(batch))
    return trees


def _grow_in_workers(
    job: ForestJob, seeds: list[int], backend: Any, n_workers: int
) -> Iterator[list[Any]]:
    n_batches = n_workers  # a process pool gets its own copy of the job with each
    if hasattr(backend, "client"):
        # Dask keeps one copy in each worker, and would crowd the work on those that have one.
        (job,) = backend.client.scatter([job], broadcast=True, hash=False)
        n_batches *= _DASK_BATCHES_PER_THREAD
    size = -(-len(seeds) // n_batches)
    return_as = "generator" if backend.supports_return_generator else "list"
    return Parallel(max(n_workers, 2), batch_size=1, pre_dispatch="all", return_as=return_as)(
        delayed(_grow_batch)(job, seeds[start : start + size])
        for start in range(0, len(seeds), size)
    )


def _grow_batch(job: ForestJob, seeds: list[int]) -> list[Any]:
    job.rank()
    return [job.grow_tree(None, lambda _: None, seed) for seed in seeds]
