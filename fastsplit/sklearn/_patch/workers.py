"""Carry the patch into joblib's threads and processes."""

import functools
from collections.abc import Iterator, Sized
from typing import Any

from .. import backend
from .scope import Function, Scope, current_scope, run_in


class Task:
    """A joblib task that takes the scope into a thread, and the patch into another process."""

    def __init__(self, function: Function, scope: Scope | None, strict: bool) -> None:
        self.function, self.scope, self.strict = function, scope, strict
        self.__name__ = getattr(function, "__name__", "task")

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return run_in(self.scope, self.function, *args, **kwargs)

    def __reduce__(self) -> tuple[Any, ...]:
        # Bagging gives a worker many trees in one task, and they can share a sort there.
        shares = self.scope is not None and not self.scope.trees_are_alike
        return functools.partial, (_run_patched, self.strict, shares, self.function)


def _run_patched(
    strict: bool, shares: bool, function: Function, /, *args: Any, **kwargs: Any
) -> Any:
    # Only for this task: joblib keeps its workers, and they must not outlive `unpatch` patched.
    with backend.patch(strict):
        return run_in(Scope() if shares else None, function, *args, **kwargs)


class _Counted:
    """Tasks that are still made one by one, and whose number joblib can report."""

    def __init__(self, tasks: Iterator[Any], source: Sized) -> None:
        self.tasks, self.source = tasks, source

    def __iter__(self) -> Iterator[Any]:
        return self.tasks

    def __len__(self) -> int:
        return len(self.source)


def dispatch(call: Function, /, self: Any, iterable: Any) -> Any:
    scope, strict = current_scope.get(), backend.is_strict()
    tasks = ((Task(function, scope, strict), *rest) for function, *rest in iterable)
    return call(self, _Counted(tasks, iterable) if isinstance(iterable, Sized) else tasks)
