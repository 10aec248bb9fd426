"""How values and column names read when printed."""

import datetime
import math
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
    if isinstance(value, datetime.datetime):
        return value.isoformat()
    if not isinstance(value, float):
        return str(value)
    value, short = float(value), float(f"{value:.12g}")
    if upper is None:
        is_faithful = abs(short - value) <= math.ulp(value)
    else:
        is_faithful = lower <= short < upper and math.isclose(short, value, rel_tol=1e-15)
    return repr(short if is_faithful else value).removesuffix(".0")


def category_set(categories: Sequence[Any]) -> str:
    shown = [repr(category) for category in categories[:_MOST_CATEGORIES_SHOWN]]
    if len(categories) > len(shown):
        shown.append(f"... {len(categories) - len(shown)} more")
    return "{" + ", ".join(shown) + "}"
