"""The progress bar of an ensemble's `fit`."""

from contextlib import nullcontext
from types import SimpleNamespace
from typing import Any


def progress_bar(estimator: Any, total: int, unit: str, initial: int = 0) -> Any:
    """A context manager whose value is like tqdm's. It shows nothing unless `verbose`."""
    if not estimator.verbose:
        return nullcontext(SimpleNamespace(update=lambda n: None, set_postfix=lambda **_: None))
    from tqdm.auto import tqdm

    return tqdm(desc=type(estimator).__name__, total=total, unit=unit, initial=initial)
