"""Measure the rows of a table."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial

from bench import answers, memory
from bench.cases import Case, shrink
from bench.contender import Contender, Run, UnsupportedError
from bench.data import Data, load
from bench.tables import Result, Row, Table
from bench.timing import Timer, repeat_in_turn


@dataclass(frozen=True)
class Options:
    only: str
    quick: bool
    fastsplit_only: bool


def run_table(table: Table, options: Options) -> Result:
    wanted = [c for c in table.contenders if c.is_ours or not options.fastsplit_only]
    contenders = [c for c in wanted if c.is_installed]
    caption = table.caption
    if absent := sorted({c.module for c in wanted if c not in contenders}):
        caption += f" Not installed: {', '.join(absent)}."
    cases = [case for case in table.cases if re.search(options.only, f"{table.title}: {case.name}")]
    if options.quick:
        cases = [shrink(case) for case in cases]
    if not any(contender.is_ours for contender in contenders):
        cases = []
    budget = 0 if options.quick else table.budget
    return Result(
        title=table.title,
        caption=caption.strip(),
        unit=table.unit,
        shows_scores=table.shows_scores,
        lower_is_better=[ratio.name for ratio in table.ratios if ratio.lower_is_better],
        rows=[_run_row(table, case, contenders, budget) for case in cases],
    )


def _run_row(table: Table, case: Case, contenders: list[Contender], budget: float) -> Row:
    if sys.stderr.isatty():
        print(f"\033[K{table.title}: {case.name}", end="\r", file=sys.stderr)
    row = Row(
        name=case.name,
        workload=case.workload.name,
        shape=list(load(case.workload).X.shape),
        values={},
        ratios={},
        scores={},
        notes=[],
        errors=[],
    )
    values = row["values"]
    if table.unit == "seconds":
        _time(row, case, contenders, budget)
    else:
        for contender in contenders:
            with _recording_errors(row, contender):
                values |= memory.measure(contender, case)
    if table.derive and not row["errors"]:
        values |= table.derive(case, values)
    for ratio in table.ratios:
        above = [values[name] for name in ratio.above if name in values]
        if above and ratio.below in values:
            row["ratios"][ratio.name] = min(above) / values[ratio.below]
    if sys.stderr.isatty():
        print(end="\033[K", file=sys.stderr, flush=True)
    return row


def _time(row: Row, case: Case, contenders: list[Contender], budget: float) -> None:
    started: dict[str, tuple[Run, Timer]] = {}
    impurities = {}
    for contender in contenders:
        with _recording_errors(row, contender):
            run, data = contender.set_up(case)
            timer = Timer(run.fit, run.around)
            model = timer.sample()
            if case.step != "fit":
                timer = _prediction_timer(case, run, model, data)
                timer.sample()
            if contender.vary is None:
                if run.impurity:
                    impurities[contender.name] = run.impurity(model)
                elif run.predict and case.model != "bins":
                    row["scores"][contender.name] = answers.held_out_score(case, run, model, data)
            started[contender.name] = run, timer
    repeat_in_turn([timer for _, timer in started.values()], budget)

    for name, (run, timer) in started.items():
        row["values"] |= {name: timer.best, **run.values}
        row["notes"] += sorted(run.notes)
    row["errors"] += answers.compare_impurities(impurities)
    row["notes"] += answers.compare_scores(row["scores"], len(load(case.workload).y_test))


def _prediction_timer(case: Case, run: Run, model: object, data: Data) -> Timer:
    assert run.predict is not None
    X = data.X if case.step == "predict" else data.X_test[:1]
    return Timer(partial(run.predict, model, X), nullcontext)


@contextmanager
def _recording_errors(row: Row, contender: Contender) -> Iterator[None]:
    """One failing cell must not cost the rest of a long run."""
    try:
        yield
    except UnsupportedError:
        pass
    except Exception as error:  # noqa: BLE001
        row["errors"].append(f"{contender.name} raised {error!r}")
