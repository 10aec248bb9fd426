"""Carry the patch into joblib's threads and processes."""

import functools
import os
import platform
from collections.abc import Iterator, Sized
from contextlib import closing
from typing import Any, NamedTuple

from .._compat import forest_module
from .handles import Function, count_trees, is_strict
from .scope import Scope, current_scope, run_in


class Task:
    """A joblib task that takes the scope into a thread, and the patch into another process."""

    def __init__(self, function: Function, scope: Scope | None, patch: Function) -> None:
        self.function, self.scope, self.patch = function, scope, patch
        self.__name__ = getattr(function, "__name__", "task")

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        function = getattr(self.function, "__wrapped__", None)
        # scikit-learn's wrapper copies its configuration and warning filters for each task. That
        # takes as long as a small tree, and a forest's trees in this process need neither.
        if function is not forest_module._parallel_build_trees:
            function = self.function
        return run_in(self.scope, function, *args, **kwargs)

    def __reduce__(self) -> tuple[Any, ...]:
        # Bagging gives a worker many trees in one task, and they can share a ranked table there.
        shares = self.scope is not None and not self.scope.trees_are_alike
        return functools.partial, (_run_patched, self.patch, shares, self.function)


def _run_patched(
    patch: Function, shares: bool, function: Function, /, *args: Any, **kwargs: Any
) -> Any:
    # Only for this task: joblib keeps its workers, and they must not outlive `unpatch` patched.
    with patch() as handle:
        result = run_in(Scope() if shares else None, function, *args, **kwargs)
    return _Report(result, _this_process(), handle.accelerated, handle.fallbacks)


class _Report(NamedTuple):
    """The result of a task that was pickled, and the trees that it built."""

    result: Any
    process: tuple[str, int]
    accelerated: int
    fallbacks: dict[str, int]


def _this_process() -> tuple[str, int]:
    return platform.node(), os.getpid()


def _receive(output: Any) -> Any:
    if type(output) is not _Report:
        return output
    if output.process != _this_process():  # a worker in this process has been counted already
        count_trees(output.accelerated, output.fallbacks)
    return output.result


def _receive_each(outputs: Any) -> Iterator[Any]:
    with closing(outputs):
        yield from map(_receive, outputs)


class _SizedTasks:
    """Tasks that are still made one by one, and whose number joblib can report."""

    def __init__(self, tasks: Iterator[Any], source: Sized) -> None:
        self.tasks, self.source = tasks, source

    def __iter__(self) -> Iterator[Any]:
        return self.tasks

    def __len__(self) -> int:
        return len(self.source)


def dispatch(patch: Function, call: Function, /, self: Any, iterable: Any) -> Any:
    """`patch` is what a worker process calls to be patched like this one."""
    scope, patch = current_scope.get(), functools.partial(patch, is_strict(), for_task=True)
    tasks = ((Task(function, scope, patch), *rest) for function, *rest in iterable)
    outputs = call(self, _SizedTasks(tasks, iterable) if isinstance(iterable, Sized) else tasks)
    return list(map(_receive, outputs)) if isinstance(outputs, list) else _receive_each(outputs)
