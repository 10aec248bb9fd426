"""Print each figure beside its target, and rewrite the results page, the README's table and its
chart, all from the data file."""

import argparse
import re
from itertools import chain
from pathlib import Path

from bench import chart, figures, page, records
from bench.figures import Cell

ROOT = Path(__file__).parent.parent
README_TABLE = re.compile(r"(<!-- bench.publish writes this table. -->\n\n).*?(\n\n)", re.DOTALL)


def print_targets(data: list[records.Record]) -> None:
    groups = [columns for *_, columns in page.SECTIONS] + figures.CASES + figures.COSTS
    for figure in chain(*groups, [figures.PATCH_TO_ESTIMATOR], figures.HELD_OUT):
        cells = figure.cells(data)
        for part, target in figure.targets.items():
            if cell := figure.summary(cells, part):
                is_met = cell.value <= target if figure.is_cost else cell.value >= target
                is_sure = cell.mark != (">" if figure.is_cost else "<")
                if part == "worst":
                    part = "worst ({}, {})".format(*figure.worst(cells))
                print(
                    f"{'met   ' if is_met and is_sure else 'MISSED'} {page.show(figure, cell):>7}"
                    f"  target {page.show(figure, Cell(target)):>5}"
                    f"  {figure.suite}: {figure.name}: {part}"
                )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.publish", description=__doc__)
    parser.add_argument("--data", type=Path, default=records.DATA_FILE, help="the data file")
    parser.add_argument("--check", action="store_true", help="only print the targets")
    arguments = parser.parse_args()
    data = records.read(arguments.data)
    print_targets(data)
    if arguments.check:
        return
    (ROOT / "docs/results.md").write_text(page.results(data), encoding="utf-8")
    chart.draw(data, ROOT / "docs/speed.png")
    table = page.summary(data, page.HEADLINE)
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    readme, n_tables = README_TABLE.subn(lambda found: found[1] + table + found[2], readme)
    if n_tables != 1:
        parser.error("README.md has lost the comment that marks its table")
    (ROOT / "README.md").write_text(readme, encoding="utf-8")


if __name__ == "__main__":
    main()
