"""The figures that are reported: which readings each divides, and what it should reach."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from statistics import geometric_mean
from typing import NamedTuple

from bench.contenders import ESTIMATOR, PATCH, SKLEARN
from bench.measure import STOPPED, Readings
from bench.records import Record
from bench.workloads import FORMS


class Row(NamedTuple):
    workload: str
    form: str
    shape: str


class Cell(NamedTuple):
    value: float  # NaN if a contender failed.
    mark: str = ""  # ">" or "<" if a time limit makes the value a bound.


@dataclass(frozen=True)
class Figure:
    """The least `base_reading` among `bases`, over the `reading` of `contender`."""

    name: str
    suite: str
    model: str
    # The least geometric mean of a form or of "all" rows, and the least "worst" row.
    targets: dict[str, float] = field(default_factory=dict)
    contender: str = ESTIMATOR
    reading: str = "time"
    bases: tuple[str, ...] = (SKLEARN,)
    base_reading: str = "time"
    is_cost: bool = False  # If so, the ratio is inverted, and the targets are upper limits.

    def cells(self, records: Iterable[Record]) -> dict[Row, Cell]:
        rows: dict[Row, dict[str, Readings]] = defaultdict(lambda: defaultdict(dict))
        for record in records:
            if (record.suite, record.model) == (self.suite, self.model):
                jobs = rows[Row(record.workload, record.form, record.shape)]
                jobs[record.contender][record.reading] = float(record.value or "nan")
        return {row: self._cell(jobs) for row, jobs in rows.items() if self.contender in jobs}

    def _cell(self, jobs: dict[str, Readings]) -> Cell:
        ours = _reading(jobs[self.contender], self.reading, "<")
        if not self.bases:
            return ours
        bases = [_reading(jobs[name], self.base_reading, ">") for name in self.bases]
        base = min((each for each in bases if not math.isnan(each.value)), default=bases[0])
        if ours.mark and base.mark:
            return Cell(math.nan)
        ratio = ours.value / base.value if self.is_cost else base.value / ours.value
        mark = ours.mark or base.mark
        return Cell(ratio, {"<": ">", ">": "<", "": ""}[mark] if self.is_cost else mark)

    def worst(self, cells: dict[Row, Cell]) -> Row:
        """A failure is worse than any ratio."""
        sign = -1 if self.is_cost else 1
        return min(
            cells, key=lambda row: (not math.isnan(cells[row].value), sign * cells[row].value)
        )

    def summary(self, cells: dict[Row, Cell], part: str) -> Cell | None:
        """The "worst" row, or the geometric mean of a form or of "all" rows."""
        chosen = [cell for row, cell in cells.items() if part in (row.form, "all", "worst")]
        if not chosen:
            return None
        if part == "worst":
            return cells[self.worst(cells)]
        marks = {cell.mark for cell in chosen} - {""}
        if len(marks) > 1 or any(math.isnan(cell.value) for cell in chosen):
            return Cell(math.nan)
        return Cell(geometric_mean(cell.value for cell in chosen), "".join(marks))


def _reading(readings: Readings, name: str, mark: str) -> Cell:
    if name == "time" and STOPPED in readings:
        return Cell(readings[STOPPED], mark)
    return Cell(readings.get(name, math.nan))


def _both(figure: Figure) -> tuple[Figure, Figure]:
    """The figure for the estimator and for the patch. One that is its own base stays so."""
    bases = (PATCH,) if figure.bases == (ESTIMATOR,) else figure.bases
    return figure, replace(figure, name=f"{figure.name}, patch", contender=PATCH, bases=bases)


def _prediction(
    name: str, suite: str, model: str, rows: str, targets: dict[str, float]
) -> tuple[Figure, Figure]:
    return _both(
        Figure(name, suite, model, targets, ESTIMATOR, rows, (PATCH,), f"{rows}, unpatched")
    )


def _own_cost(
    name: str, suite: str, model: str, reading: str, base: str, most: float
) -> tuple[Figure, Figure]:
    return _both(
        Figure(name, suite, model, {"worst": most}, ESTIMATOR, reading, (ESTIMATOR,), base, True)
    )


def _by_form(*least: float, worst: float) -> dict[str, float]:
    return dict(zip(FORMS, least, strict=False)) | {"worst": worst}


FOREST = Figure("Random forest", "forests", "forest", _by_form(12, 8, 20, 8, worst=4))
PATCHED_FOREST = replace(_both(FOREST)[1], targets={"sparse": 20, "tf-idf": 8})
PATCH_TO_ESTIMATOR = Figure(
    "Patched forest against the estimator",
    "forests",
    "forest",
    {"all": 0.9},
    PATCH,
    bases=(ESTIMATOR,),
)
INTELEX = Figure("Forest against intelex", "peers", "forest", {"worst": 2}, bases=("intelex",))
EXACT_PEER = replace(
    INTELEX, name="Forest against the fastest exact peer", bases=("exact intelex", "Snap ML", "YDF")
)
TREE = Figure("Full-depth tree", "trees", "tree", _by_form(15, 12, worst=5))
EXTRA_TREES = _both(
    Figure("Extra trees", "extra_trees", "extra trees", _by_form(5, 5, 5, 5, worst=2))
)
ISOLATION = Figure("Isolation forest, patch", "isolation", "isolation forest", {"worst": 1}, PATCH)
ISOLATION_SCORES = _prediction(
    "Isolation scores", "isolation", "isolation forest", "many rows", {"all": 4}
)[1]
_PREDICTION_TARGETS = _by_form(4, 3, 3, 2, worst=1.2)
PREDICTION = _prediction(
    "Forest predicts 5,000 rows", "forests", "forest", "many rows", _PREDICTION_TARGETS
)
ONE_ROW = _prediction("Forest predicts one row", "forests", "forest", "one row", {"all": 20})
BOOSTING = _both(Figure("Gradient boosting", "boosting", "boosting", {"sparse": 8, "tf-idf": 8}))
BOOSTED_PREDICTION = _prediction(
    "Boosting predicts 5,000 rows", "boosting", "boosting", "many rows", _PREDICTION_TARGETS
)
BOOSTED_ONE_ROW = _prediction(
    "Boosting predicts one row", "boosting", "boosting", "one row", {"all": 20}
)
LIGHTGBM = Figure(
    "Boosting against LightGBM",
    "lightgbm",
    "leaf-wise boosting",
    {"all": 1.5, "worst": 0.8},
    bases=("LightGBM",),
)
LIGHTGBM_LOSS = replace(
    LIGHTGBM,
    name="Held-out loss over LightGBM's",
    targets={"all": 1},
    reading="loss",
    base_reading="loss",
    is_cost=True,
)
HELD_OUT = [
    replace(figure, suite="held_out")
    for figure in (FOREST, PATCHED_FOREST, TREE, *EXTRA_TREES, PREDICTION[1], ONE_ROW[1])
]

# Each group is one figure, or the estimator's and the patch's.
CASES = [
    (Figure("Whole project", "project", "project", {"worst": 5}, PATCH),),
    _both(Figure("Tree, absolute error", "cases", "absolute error", {"all": 15})),
    _both(Figure("Tree, many outputs", "cases", "many outputs", {"worst": 4})),
    _both(Figure("Tree, small table", "cases", "small table", {"worst": 1})),
    _both(Figure("Forest of three trees", "cases", "three trees", {"worst": 1})),
    _both(Figure("Forest, `max_samples=1000`", "cases", "small max_samples", {"worst": 1})),
    (
        Figure(
            "`candidate_splits` against a stump",
            "splits",
            "candidate_splits",
            {"worst": 1},
            "function",
        ),
    ),
    (
        Figure(
            "`best_split` against `np.sort`",
            "splits",
            "best_split",
            {"worst": 1},
            "function",
            bases=("np.sort",),
        ),
    ),
    *(
        (
            Figure(
                f"Two threads against one, {model}",
                "threads",
                model,
                {"all": least},
                "n_jobs=2",
                bases=("n_jobs=1",),
            ),
        )
        for model, least in (("forest", 1.9), ("boosting", 1.6))
    ),
]
COSTS = [
    _own_cost(
        "Time with `ccp_alpha=0.001`, over a plain fit",
        "pruning",
        "pruning",
        "ccp_alpha",
        "plain fit",
        2,
    ),
    _own_cost(
        "Time of the pruning path, over a plain fit", "pruning", "pruning", "path", "plain fit", 2
    ),
    _own_cost(
        "Peak memory beyond the model, over X",
        "memory",
        "forest",
        "peak beyond the model",
        "matrix",
        5,
    ),
    _both(
        Figure(
            "Share of a forest's fit with the GIL",
            "gil",
            "forest",
            {"worst": 0.02},
            reading="share",
            bases=(),
            is_cost=True,
        )
    ),
]
