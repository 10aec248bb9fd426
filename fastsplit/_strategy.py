"""A switch for tests and benchmarks that forces one way of feeding the sweep."""

from collections.abc import Iterator
from contextlib import contextmanager

STRATEGIES = ("sort", "presort", "buckets", "screen")
AUTOMATIC = len(STRATEGIES)

current = AUTOMATIC


@contextmanager
def forced(name: str) -> Iterator[None]:
    """Use this feed wherever it applies, whatever the size of the node."""
    global current
    previous, current = current, STRATEGIES.index(name)
    try:
        yield
    finally:
        current = previous
