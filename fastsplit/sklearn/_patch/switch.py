"""Make scikit-learn's own estimators build their trees on fastsplit's kernel."""

import warnings
from functools import cache

from .._version import version_fault
from .handles import FallbackError, Patch, deactivate


def patch(strict: bool = False) -> Patch:
    """Build scikit-learn's trees on the kernel from now on, here and in joblib's workers.

    What the kernel does not do goes to scikit-learn's builder, or raises `FallbackError` if
    `strict`, as an unsupported scikit-learn then does. The latest call decides `strict`.
    """
    if fault := version_fault():
        if strict:
            raise FallbackError(fault)
        _warn_once(f"{fault}, so it patches nothing")
        return Patch(strict)
    from .hooks import install  # it needs private names that other versions may lack

    return install(strict)


def unpatch() -> None:
    """Undo every call of `patch`."""
    deactivate()


@cache
def _warn_once(message: str) -> None:
    warnings.warn(message, stacklevel=3)
