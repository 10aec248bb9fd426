"""Draw the README's chart from a run of the trees, forests and boosting suites."""

import argparse
import json
from pathlib import Path

from matplotlib.figure import Figure

from bench.report import format_ratio
from bench.suites.fitting import BOOSTING_TITLE, ESTIMATOR_SPEED_UP, FORESTS_TITLE, TREES_TITLE
from bench.tables import Result

PANELS = {
    TREES_TITLE: "Full-depth tree",
    FORESTS_TITLE: "Random forest",
    BOOSTING_TITLE: "Gradient boosting",
}


def speed_ups(table: Result) -> dict[str, float]:
    """The first row of each workload, which for trees is the one at full depth."""
    found: dict[str, float] = {}
    for row in table["rows"]:
        if ESTIMATOR_SPEED_UP.name in row["ratios"]:
            label = "{} ({:,} \N{MULTIPLICATION SIGN} {})".format(row["workload"], *row["shape"])
            found.setdefault(label, row["ratios"][ESTIMATOR_SPEED_UP.name])
    return found


def draw(panels: dict[str, dict[str, float]], hardware: str) -> Figure:
    figure = Figure(figsize=(10, 3.4), layout="constrained")
    grid = figure.subplots(1, len(panels), sharex=True, sharey=True, squeeze=False)[0]
    for axes, (title, ratios) in zip(grid, panels.items(), strict=True):
        bars = axes.barh(list(ratios), list(ratios.values()), height=0.65, color="#2b6cb0")
        axes.bar_label(bars, [format_ratio(ratio) for ratio in ratios.values()], padding=3)
        axes.set_title(title, loc="left", fontsize=11)
        axes.set_xticks([])
        axes.margins(x=0.25)
        axes.tick_params(length=0)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    grid[0].invert_yaxis()
    figure.suptitle("Fitting speed as a multiple of scikit-learn's", fontweight="bold")
    figure.supxlabel(f"One thread each. {hardware}.", fontsize=9, color="#555555")
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.chart", description=__doc__)
    parser.add_argument("results", type=Path, help="the file that --json wrote")
    parser.add_argument("image", type=Path, help="a .png or .svg file to write")
    arguments = parser.parse_args()
    run = json.loads(arguments.results.read_text(encoding="utf-8"))
    panels = {
        PANELS[table["title"]]: ratios
        for table in run["tables"]
        if table["title"] in PANELS and (ratios := speed_ups(table))
    }
    if not panels:
        parser.error("the results compare no trees, forests or boosting with scikit-learn")
    draw(panels, run["setting"]["hardware"]).savefig(arguments.image, dpi=150)


if __name__ == "__main__":
    main()
