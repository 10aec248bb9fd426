"""The README's chart: a bar for each form's geometric mean, and a dot for each table."""

import math
from pathlib import Path

from matplotlib import ticker
from matplotlib.figure import Figure

from bench import figures
from bench.page import show
from bench.records import Record
from bench.workloads import FORMS

PANELS = [figures.FOREST, figures.EXTRA_TREES[0], figures.BOOSTING[0], figures.PREDICTION[1]]
TITLES = ["Random forest", "Extra trees", "Gradient boosting", "Forest prediction (patch)"]


def draw(records: list[Record], path: Path) -> None:
    chart = Figure(figsize=(10, 2.9), layout="constrained")
    grid = chart.subplots(1, len(PANELS), sharex=True, sharey=True)
    for axes, figure, title in zip(grid, PANELS, TITLES, strict=True):
        cells = figure.cells(records)
        for place, form in enumerate(FORMS):
            mean = figure.summary(cells, form)
            if mean is None or math.isnan(mean.value):
                continue
            axes.barh(place, mean.value - 1, left=1, height=0.6, color="#9ec5ea")
            ratios = [cell.value for row, cell in cells.items() if row.form == form]
            axes.plot(ratios, [place] * len(ratios), "o", color="#1a4a7a", ms=3.5)
            axes.annotate(
                show(figure, mean),
                (max(1, *ratios), place),
                (6, 0),
                textcoords="offset points",
                va="center",
                weight="bold",
            )
        axes.axvline(1, color="#555555", lw=0.8)
        axes.set_title(title, loc="left", fontsize=11)
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(ticker.LogLocator())
        axes.xaxis.set_major_formatter("{x:g}×")
        axes.xaxis.set_minor_locator(ticker.NullLocator())
        axes.margins(x=0.25)
        axes.tick_params(axis="y", length=0)
        axes.spines[["top", "right", "left"]].set_visible(False)
    grid[0].set_yticks(range(len(FORMS)), FORMS)
    grid[0].set_ylim(len(FORMS) - 0.5, -0.5)
    chart.suptitle("Speed as a multiple of scikit-learn's, on one thread", weight="bold")
    chart.supxlabel("Each dot is a real table. Bars and labels are geometric means.", fontsize=9)
    chart.savefig(path, dpi=150)
