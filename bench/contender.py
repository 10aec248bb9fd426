"""The interface between the runner and an adapter."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any

from bench.cases import Case
from bench.data import Data, load


class UnsupportedError(Exception):
    """The contender has no way to run this case, so its cell stays empty."""


@dataclass
class Run:
    """A fit that is ready to time: imports and conversions are already done."""

    fit: Callable[[], Any]
    predict: Callable[[Any, Any], Any] | None = lambda model, X: model.predict(X)
    impurity: Callable[[Any], float] | None = None  # Of the cut that a split search returned.
    around: Callable[[], AbstractContextManager[Any]] = nullcontext  # Entered off the clock.
    values: dict[str, float] = field(default_factory=dict)  # Further columns for the row.
    notes: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Contender:
    name: str
    module: str
    prepare: Callable[[Case, Data], Run]
    vary: Callable[[Case], Case] | None = None  # For a column that changes threads or size.

    @property
    def is_ours(self) -> bool:
        return self.module.startswith("fastsplit")

    @property
    def is_installed(self) -> bool:
        try:
            return find_spec(self.module) is not None
        except ModuleNotFoundError:
            return False

    def set_up(self, case: Case) -> tuple[Run, Data]:
        case = self.vary(case) if self.vary else case
        data = load(case.workload)
        return self.prepare(case, data), data
