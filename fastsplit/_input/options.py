"""Check the options of a search, and put them in the form that the kernel reads."""

import math
import sys
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from .._kernel.ensemble.bootstrap import draw_tree_seed

TIE_RULES = {"lowest": 0, "highest": 1, "random": 2}
HASHED_TIES = 3  # This is random too, but does not follow scikit-learn's sequence of draws.
FEEDS = ("sorted", "presorted", "histogram", "prefilter", "bit sets")
AUTOMATIC = len(FEEDS)
NO_LIMIT = sys.maxsize // 4


class Options(NamedTuple):
    """The checked parameters of one tree or search. The kernel reads them by name."""

    tie_rule: int
    min_samples_leaf: int = 1
    min_weight_fraction_leaf: float = 0.0
    max_depth: int = NO_LIMIT
    max_features: int = NO_LIMIT
    seed: int = 0
    monotonic: np.ndarray | None = None  # For two classes it constrains the first one's share.
    min_samples_split: int = 2
    max_leaf_nodes: int = 0  # With 0 there is no limit, and the tree grows depth first.
    min_impurity_decrease: float = 0.0
    # If true, categories that a node lacks follow scikit-learn's rule and not the missing values.
    places_absent_categories: bool = False
    random_splitter: bool = False  # If true, each feature offers one split, at a drawn threshold.
    draws_missing_side_last: bool = False  # If true, the side of NaN is drawn after the threshold.
    draws_for_float32: bool = False  # If true, casting a row to float32 does not change its side.
    fused_multiply_add: bool = False  # True if the installed scikit-learn's formulas are fused.
    feed: int = AUTOMATIC  # Tests and benchmarks force a feed by its index in FEEDS.


def choose[Option](name: str, value: object, options: dict[str, Option]) -> Option:
    if isinstance(value, str) and value in options:
        return options[value]
    raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}")


def check_integer(name: str, value: Any, least: float = -math.inf) -> int:
    if type(value) is not int and (isinstance(value, bool) or not isinstance(value, Integral)):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    if value < least:
        raise ValueError(f"{name} must be at least {least}, not {value}")
    return int(value) if value < NO_LIMIT else NO_LIMIT


def check_number(name: str, value: Any, most: float = math.inf) -> float:
    if type(value) is not float and (isinstance(value, bool) or not isinstance(value, Real)):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if value < 0 or not value <= most:
        raise ValueError(f"{name} must be between 0 and {most}, not {value}")
    return float(value)


def count_rows(name: str, value: Any, n_rows: int, least: int) -> int:
    """An integer counts rows, and a float is a fraction of them."""
    if not isinstance(value, float | np.floating):
        return check_integer(name, value, least)
    if not (0 < value < 1 or value == 1 and least > 1):
        raise ValueError(f"{name} must be an integer, or a fraction between 0 and 1, not {value}")
    return max(least, math.ceil(value * n_rows))


def count_features(max_features: Any, n_features: int) -> int:
    if max_features is None:
        return n_features
    if isinstance(max_features, str):
        counts = {"sqrt": math.isqrt(n_features), "log2": n_features.bit_length() - 1}
        return max(1, choose("max_features", max_features, counts))
    if not isinstance(max_features, float | np.floating):
        return check_integer("max_features", max_features, 1)
    if not 0 < max_features <= 1:
        raise ValueError(f"max_features as a fraction must be in (0, 1], not {max_features}")
    return max(1, int(max_features * n_features))


def draw_seed(random_state: Any) -> int:
    """Take one number from the generator, as scikit-learn does for each tree."""
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31 - 1))
    if random_state is None:
        random_state = np.random
    elif not isinstance(random_state, np.random.RandomState):
        if not 0 <= check_integer("random_state", random_state) < 2**32:
            raise ValueError(f"random_state must be between 0 and 2**32 - 1, not {random_state}")
        return draw_tree_seed(random_state)
    return int(random_state.randint(0, 2**31 - 1))


def read_monotonic(monotonic_cst: Any, n_features: int) -> np.ndarray:
    directions = np.asarray(monotonic_cst)
    if directions.shape != (n_features,) or not np.isin(directions, (-1, 0, 1)).all():
        raise ValueError(
            f"monotonic_cst must hold -1, 0 or 1 for each of the {n_features} columns,"
            f" not {monotonic_cst!r}"
        )
    return directions.astype(np.int8)


_SPLIT_OPTIONS = {name: Options(TIE_RULES[name]) for name in ("lowest", "highest")}


def split_options(tie_break: str, min_samples_leaf: int | float, n_rows: int) -> Options:
    options = choose("tie_break", tie_break, _SPLIT_OPTIONS)
    if type(min_samples_leaf) is int and min_samples_leaf == 1:
        return options
    return Options(options.tie_rule, count_rows("min_samples_leaf", min_samples_leaf, n_rows, 1))
