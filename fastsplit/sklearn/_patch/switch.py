"""Make scikit-learn's own estimators build their trees on fastsplit's kernel."""

import warnings
from functools import cache

import sklearn

from .handles import Patch, deactivate

SUPPORTED_VERSIONS = ("1.9", "1.10")


def patch(strict: bool = False) -> Patch:
    """Build scikit-learn's trees on the kernel from now on, here and in joblib's workers.

    What the kernel does not do goes to scikit-learn's builder, or raises `FallbackError` if
    `strict`. The latest call decides `strict`.
    """
    if ".".join(sklearn.__version__.split(".")[:2]) not in SUPPORTED_VERSIONS:
        _warn_untested(sklearn.__version__)
        return Patch(strict)
    from .hooks import install  # it needs private names that other versions may lack

    return install(strict)


def unpatch() -> None:
    """Undo every call of `patch`."""
    deactivate()


@cache
def _warn_untested(version: str) -> None:
    warnings.warn(
        f"fastsplit is tested with scikit-learn {' and '.join(SUPPORTED_VERSIONS)}, so it leaves"
        f" {version} unpatched",
        stacklevel=3,
    )
