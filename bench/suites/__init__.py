"""The suites by name. Each is a function that lists its tables."""

from collections.abc import Callable, Iterable

from bench.suites import fitting, patch, predict, resources, split, strategies, wide
from bench.tables import Table

SUITES: dict[str, Callable[[], Iterable[Table]]] = {
    "split": split.tables,
    "trees": fitting.trees,
    "forests": fitting.forests,
    "boosting": fitting.boosting,
    "peers": fitting.peers,
    "patch": patch.tables,
    "predict": predict.tables,
    "threads": resources.threads,
    "memory": resources.memory,
    "scaling": resources.scaling,
    "wide": wide.tables,
    "strategies": strategies.tables,
}
