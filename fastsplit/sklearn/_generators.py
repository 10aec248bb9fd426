"""scikit-learn's reading of `random_state`, without the cost of a new generator."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from .._input.seeds import seed_spare


def lend_generator(seed: Any) -> np.random.RandomState:
    """`check_random_state`, valid until this thread seeds another."""
    return seed_spare(seed)[0] if type(seed) is int else check_random_state(seed)
