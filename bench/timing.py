"""Best-of-several timing, with the contenders taking turns so that drift hits them alike."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from time import perf_counter
from typing import Any

MIN_SAMPLE_SECONDS = 0.002  # Faster calls are looped, so that the clock's cost does not show.


@dataclass
class Timer:
    call: Callable[[], Any]
    around: Callable[[], AbstractContextManager[Any]]
    best: float = math.inf
    spent: float = 0.0
    n_samples: int = 0

    def sample(self) -> Any:
        """Time the call once more and return its result."""
        n_calls = max(1, int(MIN_SAMPLE_SECONDS / self.best))
        with self.around():
            start = perf_counter()
            for _ in range(n_calls):
                result = self.call()
            elapsed = perf_counter() - start
        self.best = min(self.best, elapsed / n_calls)
        self.spent += elapsed
        self.n_samples += 1
        return result

    def wants_more(self, budget: float) -> bool:
        """A first call is cold, so go over the budget for three samples unless that is slow."""
        return self.spent < (budget if self.n_samples >= 3 else 4 * budget)


def repeat_in_turn(timers: list[Timer], budget: float) -> None:
    while timers := [timer for timer in timers if timer.wants_more(budget)]:
        for timer in timers:
            timer.sample()
