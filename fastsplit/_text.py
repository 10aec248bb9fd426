"""How values and column names read when printed."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

_MOST_CATEGORIES_SHOWN = 20


def feature_label(feature: int, name: Hashable | None) -> str:
    return f"x[{feature}]" if name is None else str(name)


def number(value: Any, lower: Any = None, upper: Any = None) -> str:
    """A threshold without rounding noise, but with the digits that keep it between its values."""
    if isinstance(value, np.datetime64):
        return str(np.datetime_as_string(value, unit="auto"))
    if not isinstance(value, float):
        return str(value)
    short = f"{value:.15g}"
    if upper is not None and not lower <= float(short) < upper:
        return repr(float(value))
    return short


def category_set(categories: Sequence[Any]) -> str:
    shown = [repr(category) for category in categories[:_MOST_CATEGORIES_SHOWN]]
    if len(categories) > len(shown):
        shown.append(f"... {len(categories) - len(shown)} more")
    return "{" + ", ".join(shown) + "}"
