"""Results as Markdown."""

import math
from collections.abc import Iterable
from statistics import geometric_mean

from bench.tables import Result, Row, Unit

_SCALES = {
    "seconds": ((1, "s"), (1e-3, "ms"), (1e-6, "µs")),
    "bytes": ((1e6, "MB"), (1e3, "kB")),
}


def format_setting(setting: dict[str, str]) -> str:
    lines = [f"- {key.capitalize()}: {value}" for key, value in setting.items()]
    lines.append("- One thread unless a column says otherwise. Times are the best of the repeats.")
    lines.append('- "A vs B" is the time of B over the time of A. Scores are accuracy or R².')
    return "\n".join(lines) + "\n"


def format_table(result: Result) -> str:
    rows = result["rows"]
    values = _names(row["values"] for row in rows)
    ratios = _names(row["ratios"] for row in rows)
    scores = _names(row["scores"] for row in rows) if result["shows_scores"] else []
    header = ["workload", "shape", *values, *ratios, *(f"{name} score" for name in scores)]
    grid = [header]
    for row in rows:
        grid.append(
            [
                row["name"],
                _shape(row),
                *(_quantity(row["values"].get(name), result["unit"]) for name in values),
                *(format_ratio(row["ratios"].get(name)) for name in ratios),
                *(f"{row['scores'][name]:.4f}" if name in row["scores"] else "" for name in scores),
            ]
        )
    remarks = [_summary(rows, name, name in result["lower_is_better"]) for name in ratios]
    if len(rows) == 1:
        remarks = []
    for row in rows:
        remarks += [f"- {row['name']}: {note}" for note in row["notes"]]
        remarks += [f"- **Failed** {row['name']}: {error}" for error in row["errors"]]
    blocks = [f"### {result['title']}", result["caption"], _markdown(grid), "\n".join(remarks)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def format_ratio(ratio: float | None) -> str:
    return "" if ratio is None else f"{_three_digits(ratio)}\N{MULTIPLICATION SIGN}"


def _summary(rows: list[Row], name: str, lower_is_better: bool) -> str:
    found = [
        (row["ratios"][name], f"{row['name']}; {_shape(row)}")
        for row in rows
        if name in row["ratios"]
    ]
    worst, where = max(found) if lower_is_better else min(found)
    # A memory ratio can be zero, which has no logarithm.
    mean = geometric_mean(ratio for ratio, _ in found) if min(found)[0] else 0
    return (
        f"- **{name}**: geometric mean {format_ratio(mean)}, worst {format_ratio(worst)} ({where})"
    )


def _shape(row: Row) -> str:
    return "{:,} x {:,}".format(*row["shape"])


def _names(mappings: Iterable[dict[str, float]]) -> list[str]:
    return list({name: None for mapping in mappings for name in mapping})


def _quantity(value: float | None, unit: Unit) -> str:
    if value is None:
        return ""
    scale, symbol = next((pair for pair in _SCALES[unit] if value >= pair[0]), _SCALES[unit][-1])
    return f"{_three_digits(value / scale)} {symbol}"


def _three_digits(value: float) -> str:
    return f"{value:.{max(0, 2 - math.floor(math.log10(value or 1)))}f}"


def _markdown(grid: list[list[str]]) -> str:
    """Pad the cells, so that the table also reads well in a terminal."""
    first, *others = (max(3, *map(len, column)) for column in zip(*grid, strict=True))
    rule = ["-" * first, *("-" * (width - 1) + ":" for width in others)]
    lines = (
        [name.ljust(first), *map(str.rjust, cells, others, strict=False)]
        for name, *cells in [grid[0], rule, *grid[1:]]
    )
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
