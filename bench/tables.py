"""What a suite asks for (`Table`) and what comes back (`Result`, which is also the JSON)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypedDict

from bench.cases import Case
from bench.contender import Contender

Unit = Literal["seconds", "bytes"]


@dataclass(frozen=True)
class Ratio:
    """The least of the values named in `above`, over the value named `below`."""

    name: str
    above: Sequence[str]
    below: str
    lower_is_better: bool = False


def speed_up(ours: Contender, peer: Contender) -> Ratio:
    return Ratio(f"{ours.name} vs {peer.name}", [peer.name], ours.name)


def time_over(ours: Contender, peer: Contender) -> Ratio:
    return Ratio(f"time over {peer.name}", [ours.name], peer.name, lower_is_better=True)


@dataclass(frozen=True)
class Table:
    title: str
    cases: Sequence[Case]
    contenders: Sequence[Contender]
    ratios: Sequence[Ratio]
    caption: str = ""
    unit: Unit = "seconds"
    budget: float = 0.25  # Seconds of repeats for each contender of a row.
    shows_scores: bool = False
    derive: Callable[[Case, dict[str, float]], dict[str, float]] | None = None  # More values.


class Row(TypedDict):
    name: str
    workload: str
    shape: list[int]
    values: dict[str, float]
    ratios: dict[str, float]
    scores: dict[str, float]  # Held-out accuracy or R².
    notes: list[str]
    errors: list[str]


class Result(TypedDict):
    title: str
    caption: str
    unit: Unit
    shows_scores: bool
    lower_is_better: list[str]
    rows: list[Row]
