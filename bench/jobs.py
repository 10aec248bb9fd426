"""What a suite is given, and what it yields."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from bench.measure import Readings
from bench.workloads import FORMS, TABLES, Table, Workload, load


@dataclass(frozen=True)
class Job:
    model: str
    workload: Workload
    contender: str
    run: Callable[[], Readings]
    limit: float = 40  # Seconds, after which the job is stopped.


@dataclass(frozen=True)
class Scale:
    """The real benchmark, or with `quick` a tiny one that only shows that everything runs."""

    quick: bool

    @property
    def budget(self) -> float:
        """The seconds that the repeats of one fit should fill."""
        return 0 if self.quick else 0.25

    def count(self, real: int, tiny: int) -> int:
        return tiny if self.quick else real

    def cut(self, workload: Workload) -> Workload:
        if not self.quick:
            return workload
        return workload.take(np.random.default_rng(0).permutation(len(workload.y))[:200])

    def workloads(
        self, forms: Sequence[str] = FORMS, tables: Sequence[Table] = TABLES, least_rows: int = 0
    ) -> Iterator[Workload]:
        for table in tables[:: self.count(1, 4)]:
            for workload in load(table):
                if workload.form in forms and len(workload.y) >= least_rows:
                    yield self.cut(workload)

    def workload(self, name: str, form: str) -> Workload:
        return next(self.workloads([form], [t for t in TABLES if t.source.endswith(f"/{name}")]))
