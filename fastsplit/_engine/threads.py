"""Threads for one call. The kernel releases the GIL, so Python's own pool is enough."""

import copy
import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from .._input.options import check_integer


def count_threads(n_jobs: int | None) -> int:
    """None is one thread, -1 is one for each CPU that this process may use, and -2 one fewer."""
    if n_jobs is None:
        return 1
    n_jobs = check_integer("n_jobs", n_jobs)
    if n_jobs == 0:
        raise ValueError("n_jobs must not be 0: use None or 1 for one thread, -1 for all")
    if n_jobs == 1:
        return 1  # counting CPUs takes as long as a small search
    n_cpus = os.process_cpu_count() or 1
    return min(n_jobs, 4 * n_cpus) if n_jobs > 0 else max(n_cpus + 1 + n_jobs, 1)


class Team:
    """A pool that tells its kernels to stop when the caller fails or is interrupted."""

    def __init__(self, n_threads: int) -> None:
        self.n_threads = n_threads
        self.stop = threading.Event()
        self.pool = ThreadPoolExecutor(n_threads, "fastsplit")

    def __enter__(self) -> Team:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop.set()
        self.pool.shutdown(cancel_futures=True)

    def member(self) -> Team:
        """For a kernel that runs in one of the threads: it stops with the team, and works alone."""
        member = copy.copy(self)
        member.n_threads = 1
        return member

    def map[Result](self, task: Callable[[Any], Result], arguments: Iterable[Any]) -> list[Result]:
        return list(self.pool.map(task, arguments))

    def share(self, task: Callable[[int, int], object], size: int) -> None:
        """Call `task(start, end)` on one part of range(size) in each thread, this one included."""
        n_parts = min(self.n_threads, size)
        ends = [size * (part + 1) // n_parts for part in range(n_parts)]
        others = [self.pool.submit(task, *part) for part in zip(ends, ends[1:], strict=False)]
        task(0, ends[0])
        for other in others:
            other.result()


def start_team(n_threads: int) -> AbstractContextManager[Team | None]:
    return nullcontext() if n_threads == 1 else Team(n_threads)
