"""Plots. This module needs matplotlib, which the `plot` extra installs."""

import datetime
from numbers import Number
from typing import Any

import matplotlib.pyplot as plt
import numpy as np

from .text import number

_MOST_MARKERS = 60


def plot_candidates(candidates: Any, ax: Any = None) -> Any:
    """Draw the impurity of each split in a `Candidates`, and return the Axes."""
    if ax is None:
        ax = plt.subplots(layout="constrained")[1]
    impurity = candidates.impurity
    on_axis, positions, unit = _positions(candidates.threshold)
    sides = {"each split": on_axis}
    if candidates.has_missing:
        sides = {
            "missing go right": on_axis & ~candidates.missing_go_to_left,
            "missing go left": on_axis & candidates.missing_go_to_left,
        }
    marker = "o" if len(candidates) <= _MOST_MARKERS else None
    for label, chosen in sides.items():
        ax.plot(positions[chosen[on_axis]], impurity[chosen], marker=marker, ms=4, label=label)
    ax.axhline(candidates.parent_impurity, color="grey", linestyle="--", label="before the split")
    if candidates.has_missing and len(candidates) and _is_at(candidates.threshold[-1], np.inf):
        label = "missing against the rest" + " (best)" * (candidates.best == len(candidates) - 1)
        ax.axhline(impurity[-1], color="C2", linestyle=":", label=label)
    best = candidates.best
    if best is not None and on_axis[best]:
        label = _as_text(f"best: {number(candidates.threshold[best])}")
        position = positions[np.count_nonzero(on_axis[:best])]
        ax.plot([position], [impurity[best]], "*", color="C3", ms=14, label=label)
    name = candidates.feature_name
    # A column name is text, even if it has dollar signs.
    ax.set_xlabel(
        ("threshold" if name is None else f"threshold on {name}") + unit, parse_math=False
    )
    ax.set_ylabel(f"weighted impurity ({candidates.criterion})")
    if positions.dtype.kind != "f":
        ax.tick_params(axis="x", labelrotation=30)
    ax.legend()
    return ax


def _as_text(value: Any) -> str:
    return str(value).replace("$", r"\$")  # Plain dollar signs would start a formula.


def _is_at(threshold: Any, infinity: float) -> bool:
    return isinstance(threshold, float) and threshold == infinity


def _positions(thresholds: np.ndarray) -> tuple[np.ndarray, np.ndarray, str]:
    """Which thresholds have a place on an axis, those places, and their unit."""
    if thresholds.dtype.kind == "O":
        on_axis = np.array(
            [not (_is_at(t, np.inf) or _is_at(t, -np.inf)) for t in thresholds], bool
        )
        values = list(thresholds[on_axis])
        if values and isinstance(values[0], datetime.datetime):
            return on_axis, thresholds[on_axis], f" [{values[0].tzinfo}]"
        if not all(isinstance(value, Number | np.datetime64) for value in values):
            return on_axis, np.array(list(map(_as_text, values)), object), ""  # Ordered categories.
        positions = np.array(values)
    else:
        on_axis = np.isfinite(thresholds)
        positions = thresholds[on_axis]
    if positions.dtype.kind == "M":
        return on_axis, positions, ""
    unit = f" [{np.datetime_data(positions.dtype)[0]}]" if positions.dtype.kind == "m" else ""
    return on_axis, positions.astype(float), unit
