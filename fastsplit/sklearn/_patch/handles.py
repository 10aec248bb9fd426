"""The active calls of `patch`, what they have replaced, and what they count."""

import functools
import logging
import threading
from collections import Counter
from collections.abc import Callable
from typing import Any

Function = Callable[..., Any]
# The owner of a name, the name, and a function that is called with the original and its arguments.
Hook = tuple[Any, str, Function]

logger = logging.getLogger("fastsplit")

_lock = threading.Lock()
_active: list[Patch] = []
_originals: list[tuple[Any, str, Function]] = []


class FallbackError(RuntimeError):
    """Under `patch(strict=True)`, a tree, or every tree, would be left to scikit-learn.

    Examples
    --------
    >>> from fastsplit.sklearn import FallbackError, patch
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> try:
    ...     with patch(strict=True):
    ...         DecisionTreeRegressor().fit([[0], [1]], [0, 1], sample_weight=[-1, 2])
    ... except FallbackError as error:
    ...     print(error)
    fastsplit cannot build this tree: negative weights
    """


class Patch:
    """What `patch` returns. Leaving it as a context manager undoes that one call.

    Attributes
    ----------
    accelerated : int
        The trees built on the kernel while it was active, here or in joblib's workers.
    fallbacks : collections.Counter
        The trees left to scikit-learn, by reason.

    Examples
    --------
    >>> from fastsplit.sklearn import patch
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> with patch() as handle:
    ...     tree = DecisionTreeRegressor().fit([[0], [1]], [0, 1])
    ...     tree = DecisionTreeRegressor().fit([[0], [1]], [0, 1], sample_weight=[-1, 2])
    >>> handle
    Patch(accelerated=1, fallbacks={'negative weights': 1})
    """

    def __init__(self, strict: bool, for_task: bool = False) -> None:
        self.strict, self._for_task = strict, for_task
        self.accelerated = 0
        self.fallbacks: Counter[str] = Counter()

    def __enter__(self) -> Patch:
        return self

    def __exit__(self, *exception: object) -> None:
        deactivate(self)

    def __repr__(self) -> str:
        return f"Patch(accelerated={self.accelerated}, fallbacks={dict(self.fallbacks)})"


def activate(handle: Patch, hooks: list[Hook]) -> Patch:
    with _lock:
        if not _active:
            for owner, name, hook in hooks:
                _originals.append((owner, name, vars(owner)[name]))
                setattr(owner, name, _hooked(hook, vars(owner)[name]))
        _active.append(handle)
    return handle


def _hooked(hook: Function, original: Function) -> Function:
    # scikit-learn reads the signature of `fit` to route arguments.
    return functools.wraps(original)(lambda *args, **kwargs: hook(original, *args, **kwargs))


def deactivate(handle: Patch | None = None) -> None:
    """Undo one call of `patch`, or all. The last to go puts the originals back."""
    with _lock:
        _active[:] = [each for each in _active if handle not in (None, each)]
        while _originals and not _active:
            setattr(*_originals.pop())


def is_strict() -> bool:
    return any(handle.strict for handle in _active[-1:])


def count_trees(accelerated: int, fallbacks: dict[str, int] | None = None) -> None:
    with _lock:
        # A worker may run several tasks at once, and only one of them must report each tree.
        of_tasks = [handle for handle in _active if handle._for_task]
        for handle in _active:
            if handle not in of_tasks[1:]:
                handle.accelerated += accelerated
                if fallbacks:
                    handle.fallbacks.update(fallbacks)


def count_fallback(reason: str) -> None:
    count_trees(0, {reason: 1})
    if is_strict():
        raise FallbackError(f"fastsplit cannot build this tree: {reason}")
    logger.info("scikit-learn builds this tree itself: %s", reason)
