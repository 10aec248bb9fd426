"""The results page and the README's table, as Markdown."""

import math
from collections.abc import Iterable, Sequence

from bench import figures as f
from bench.contenders import PATCH
from bench.figures import Cell, Figure, Row
from bench.records import ERROR, MACHINE, Record
from bench.workloads import FORMS

HEADLINE = [f.FOREST, f.PATCHED_FOREST, f.EXTRA_TREES[0], f.TREE, f.BOOSTING[0], f.PREDICTION[1]]

# A title, a caption and the columns of a table that has a row for each workload.
SECTIONS = [
    (
        "Fitting",
        "Forests have 20 trees, and isolation forests 100. Other parameters are the defaults.",
        [f.FOREST, f.PATCHED_FOREST, f.INTELEX, f.EXACT_PEER, f.TREE, *f.EXTRA_TREES, f.ISOLATION],
    ),
    (
        "Prediction",
        "The same forests. An isolation forest scores 5,000 rows.",
        [*f.PREDICTION, *f.ONE_ROW, f.ISOLATION_SCORES],
    ),
    (
        "Boosting",
        "The defaults: 100 rounds of depth 3.",
        [*f.BOOSTING, *f.BOOSTED_PREDICTION, *f.BOOSTED_ONE_ROW],
    ),
    (
        "Boosting against LightGBM",
        "Exact splits with 31 leaves and `min_samples_leaf=20`, against LightGBM's defaults, which"
        " bin. For the loss, lower is better.",
        [f.LIGHTGBM, f.LIGHTGBM_LOSS],
    ),
]


def results(records: list[Record]) -> str:
    blocks = [
        "# Benchmark results",
        "Each figure is fastsplit's speed as a multiple of scikit-learn's, on one thread, unless it"
        " says otherwise.\nIt is the estimator's if it does not name the patch. `>` and `<` mark a"
        " bound from a time limit.\n[Benchmarks](benchmarks.md) has the method, and the commands"
        " that write this page.",
        "\n".join(f"- {r.reading.capitalize()}: {r.note}" for r in records if r.suite == MACHINE),
        "## Summary",
        "Geometric means over the tables in each form.",
        summary(records, [figure for *_, columns in SECTIONS for figure in columns]),
        "## Held-out tables",
        "The same, on tables that were not used to tune fastsplit.",
        summary(records, f.HELD_OUT),
    ]
    for title, caption, columns in SECTIONS:
        blocks += [f"## {title}", caption, _by_workload(records, columns)]
    blocks += ["## Particular cases", _by_case(records, f.CASES)]
    blocks += ["## Costs", "Lower is better.", _by_case(records, f.COSTS)]
    if errors := [f"- {r.label}: `{r.note}`" for r in records if r.reading == ERROR]:
        blocks += ["## Failures", "\n".join(errors)]
    return "\n\n".join(blocks) + "\n"


def summary(records: list[Record], figures: Iterable[Figure]) -> str:
    lines = []
    for figure in figures:
        if cells := figure.cells(records):
            means = [show(figure, figure.summary(cells, form)) for form in FORMS]
            row = figure.worst(cells)
            lines.append(
                [figure.name, *means, f"{show(figure, cells[row])} ({row.workload}, {row.form})"]
            )
    return _table(["", *FORMS, "worst row"], lines, n_labels=1)


def show(figure: Figure, cell: Cell | None) -> str:
    if cell is None:
        return ""
    if math.isnan(cell.value):
        return "failed"
    if figure.reading == "share":
        return f"{cell.value:.1%}"
    decimals = 0 if cell.value >= 20 else 1 if cell.value >= 2 else 2
    return f"{cell.mark}{cell.value:.{decimals}f}×"


def _by_workload(records: list[Record], figures: Sequence[Figure]) -> str:
    # A suite that takes only some of a table's rows has another shape, so the first is shown.
    rows: dict[tuple[str, str], tuple[Row, list[str]]] = {}
    for index, figure in enumerate(figures):
        for row, cell in figure.cells(records).items():
            _, shown = rows.setdefault(row[:2], (row, [""] * len(figures)))
            shown[index] = show(figure, cell)
    ordered = sorted(
        rows.values(), key=lambda each: (FORMS.index(each[0].form), each[0].workload.lower())
    )
    lines = [[row.workload, row.form, _shape(row), *shown] for row, shown in ordered]
    return _table(["Table", "Form", "Shape", *(figure.name for figure in figures)], lines, 2)


def _by_case(records: list[Record], groups: Iterable[Sequence[Figure]]) -> str:
    lines = []
    for group in groups:
        for row in group[0].cells(records):
            shown = ["", ""]
            for figure in group:
                shown[figure.contender == PATCH] = show(figure, figure.cells(records).get(row))
            lines.append([group[0].name, f"{row.workload} ({row.form})", _shape(row), *shown])
    return _table(["Case", "Data", "Shape", "Estimator or function", "Patch"], lines, 2)


def _shape(row: Row) -> str:
    return " × ".join(f"{int(size):,}" for size in row.shape.split("x"))


def _table(header: list[str], lines: list[list[str]], n_labels: int) -> str:
    rule = ["---"] * n_labels + ["---:"] * (len(header) - n_labels)
    return "\n".join(f"| {' | '.join(line)} |" for line in [header, rule, *lines])
