"""Make scikit-learn's own estimators build their trees on fastsplit's kernel."""

import warnings
from functools import cache

from .._version import version_fault
from .handles import FallbackError, Patch, deactivate


def patch(strict: bool = False) -> Patch:
    """Build scikit-learn's trees on the kernel from now on, here and in joblib's workers.

    Parameters
    ----------
    strict : bool, default=False
        If true, a tree that would be left to scikit-learn raises `FallbackError`, and so does
        this call on an unsupported scikit-learn. The latest call that is still active decides.

    Returns
    -------
    Patch
        It counts the trees. As a context manager, it undoes this call at the end of the block.

    Examples
    --------
    >>> from fastsplit.sklearn import patch
    >>> from sklearn.ensemble import RandomForestClassifier
    >>> with patch() as handle:
    ...     forest = RandomForestClassifier(10).fit([[0], [1], [2]], [0, 0, 1])
    >>> handle.accelerated
    10
    """
    if fault := version_fault():
        if strict:
            raise FallbackError(fault)
        _warn_once(f"{fault}, so it patches nothing")
        return Patch(strict)
    from .hooks import install  # it needs private names that other versions may lack

    return install(strict)


def unpatch() -> None:
    """Undo every call of `patch`.

    Examples
    --------
    >>> from fastsplit.sklearn import patch, unpatch
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> handle = patch()
    >>> unpatch()
    >>> tree = DecisionTreeClassifier().fit([[0], [1]], [0, 1])
    >>> handle.accelerated
    0
    """
    deactivate()


@cache
def _warn_once(message: str) -> None:
    warnings.warn(message, stacklevel=3)
