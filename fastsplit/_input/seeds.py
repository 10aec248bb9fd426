"""One generator for each thread, seeded again for each use: a new one takes ten times as long."""

import threading

import numpy as np

_spare = threading.local()


def seed_spare(seed: int) -> tuple[np.random.RandomState, np.random.BitGenerator]:
    """`RandomState(seed)` and its source of bits, valid until the next call."""
    if not hasattr(_spare, "generator"):
        _spare.bits = np.random.MT19937()
        _spare.generator = np.random.RandomState(_spare.bits)
    _spare.generator.seed(seed)
    return _spare.generator, _spare.bits
