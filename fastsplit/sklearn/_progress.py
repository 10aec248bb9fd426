"""The progress bar of an ensemble's `fit`."""

from contextlib import nullcontext
from types import SimpleNamespace
from typing import Any


def progress_bar(estimator: Any, total: int, unit: str, initial: int = 0) -> Any:
    """A context manager whose value has `update(n)`. It shows nothing unless `verbose`."""
    if not estimator.verbose:
        return nullcontext(SimpleNamespace(update=lambda n: None))
    from tqdm.auto import tqdm

    return tqdm(desc=type(estimator).__name__, total=total, unit=unit, initial=initial)
