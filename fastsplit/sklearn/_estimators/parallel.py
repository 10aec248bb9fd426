"""Grow a forest's trees: in this process's threads, or in the workers of a joblib backend."""

import threading
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import joblib
import numpy as np
from sklearn.utils.parallel import Parallel, delayed

from ..._engine.threads import Team, count_threads, in_team
from .._nursery import Nursery
from .bootstrap import Bootstrap, Sample

_DASK_BATCHES_PER_THREAD = 4


class Plan(NamedTuple):
    """All that the trees of one fit have in common. `model` is unfitted, and stays so."""

    model: Any
    X: Any
    y: np.ndarray
    names: np.ndarray | None
    weights: np.ndarray | None
    bootstrap: Bootstrap | None
    options: dict[str, Any]


class Plot:
    """A plan and its sorted X. A worker sorts its copy on first use, and forgets both together."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._nursery: Nursery | None = None
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Plot, (self._plan,)

    def prepare(self, team: Team | None = None) -> Nursery:
        plan = self._plan
        with self._lock:
            if self._nursery is None:
                self._nursery = Nursery(
                    plan.model, plan.X, plan.y, plan.names, team, **plan.options
                )
            return self._nursery

    def fit(self, tree: Any, team: Team | None = None) -> Any:
        weights, bootstrap = self._plan.weights, self._plan.bootstrap
        sample = Sample(weights) if bootstrap is None else bootstrap.draw(tree.random_state)
        self.prepare().fit(tree, sample, team)
        return tree


def plant(
    plan: Plan, trees: list[Any], n_jobs: int | None, report: Callable[[int], Any]
) -> list[Any]:
    """The fitted trees. `report` is told how many more are done."""
    backend, _ = joblib.parallel.get_active_backend(prefer="threads")
    n_workers = joblib.effective_n_jobs(n_jobs)
    plot = Plot(plan)

    def in_threads(team: Team | None) -> list[Any]:
        plot.prepare(team)
        member = None if team is None else team.member()

        def fit(tree: Any) -> Any:
            plot.fit(tree, member)
            report(1)
            return tree

        return list(map(fit, trees)) if team is None else team.map(fit, trees)

    # A cluster of one thread is still another machine.
    is_remote = hasattr(backend, "client") and n_jobs != 1
    if not is_remote and (n_workers == 1 or getattr(backend, "uses_threads", False)):
        return in_team(count_threads(n_workers), in_threads)
    fitted = []
    for batch in _in_workers(plot, trees, backend, n_workers):
        fitted += batch
        report(len(batch))
    return fitted


def _in_workers(plot: Plot, trees: list[Any], backend: Any, n_workers: int) -> Iterator[list[Any]]:
    n_batches = n_workers  # a process pool gets its own copy of the plot with each
    if hasattr(backend, "client"):
        # Dask keeps one copy in each worker, and would crowd the work on those that have one.
        (plot,) = backend.client.scatter([plot], broadcast=True, hash=False)
        n_batches *= _DASK_BATCHES_PER_THREAD
    size = -(-len(trees) // n_batches)
    return_as = "generator" if backend.supports_return_generator else "list"
    return Parallel(max(n_workers, 2), batch_size=1, pre_dispatch="all", return_as=return_as)(
        delayed(_fit_batch)(plot, trees[start : start + size])
        for start in range(0, len(trees), size)
    )


def _fit_batch(plot: Plot, trees: list[Any]) -> list[Any]:
    return list(map(plot.fit, trees))
