"""Make scikit-learn's own estimators build their trees on fastsplit's kernel."""

import logging
import threading
import warnings
from collections import Counter
from functools import cache

import sklearn

SUPPORTED_VERSIONS = ("1.9", "1.10")

logger = logging.getLogger("fastsplit")

_lock = threading.Lock()
_active: list["Patch"] = []


class FallbackError(RuntimeError):
    """Under `patch(strict=True)`, a tree would have gone to scikit-learn's own builder."""


class Patch:
    """What `patch` returns. Leaving it as a context manager undoes that one call.

    Attributes:
        accelerated: Trees built on the kernel in this process while it was active.
        fallbacks: Trees left to scikit-learn, by reason.
    """

    def __init__(self, strict: bool) -> None:
        self.strict = strict
        self.accelerated = 0
        self.fallbacks: Counter[str] = Counter()

    def __enter__(self) -> "Patch":
        return self

    def __exit__(self, *exception: object) -> None:
        _remove([self])

    def __repr__(self) -> str:
        return f"Patch(accelerated={self.accelerated}, fallbacks={dict(self.fallbacks)})"


def patch(strict: bool = False) -> Patch:
    """Build scikit-learn's trees on the kernel from now on, here and in joblib's workers.

    What the kernel does not do goes to scikit-learn's builder, or raises `FallbackError` if
    `strict`. The latest call decides `strict`.
    """
    handle = Patch(strict)
    if ".".join(sklearn.__version__.split(".")[:2]) not in SUPPORTED_VERSIONS:
        _warn_untested(sklearn.__version__)
        return handle
    from ._patch import hooks

    with _lock:
        if not _active:
            hooks.install()
        _active.append(handle)
    return handle


def unpatch() -> None:
    """Undo every call of `patch`."""
    _remove(list(_active))


def _remove(handles: list[Patch]) -> None:
    with _lock:
        was_active = bool(_active)
        _active[:] = [handle for handle in _active if handle not in handles]
        if was_active and not _active:
            from ._patch import hooks

            hooks.uninstall()


@cache
def _warn_untested(version: str) -> None:
    warnings.warn(
        f"fastsplit is tested with scikit-learn {' and '.join(SUPPORTED_VERSIONS)}, so it leaves"
        f" {version} unpatched",
        stacklevel=3,
    )


def is_strict() -> bool:
    return any(handle.strict for handle in _active[-1:])


def count_accelerated() -> None:
    with _lock:
        for handle in _active:
            handle.accelerated += 1


def count_fallback(reason: str) -> None:
    with _lock:
        for handle in _active:
            handle.fallbacks[reason] += 1
    if is_strict():
        raise FallbackError(f"fastsplit cannot build this tree: {reason}")
    logger.info("scikit-learn builds this tree itself: %s", reason)
