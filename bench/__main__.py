"""Run benchmark suites, and replace their lines in the data file."""

import argparse
import re
import sys
from pathlib import Path
from time import perf_counter

from bench import records
from bench.jobs import Job, Scale
from bench.measure import in_own_process
from bench.records import ERROR, Record
from bench.suites import SUITES


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument(
        "suites", nargs="*", metavar="SUITE", help=f"{', '.join(SUITES)} (default: all)"
    )
    parser.add_argument(
        "--only",
        default="",
        metavar="REGEX",
        help="run the jobs whose 'model: table form: contender' matches",
    )
    parser.add_argument(
        "--resume", action="store_true", help="skip the jobs that already have a reading"
    )
    parser.add_argument("--quick", action="store_true", help="tiny sizes, to check that it runs")
    parser.add_argument("--data", type=Path, default=records.DATA_FILE, help="the data file")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(SUITES):
        parser.error(f"no suite is called {', '.join(sorted(unknown))}")
    if arguments.quick and arguments.data.resolve() == records.DATA_FILE.resolve():
        parser.error("--quick needs --data, so that it does not replace real results")
    return arguments


def run(job: Job, heading: Record, path: Path) -> bool:
    """Record the job's readings, and return whether it ran without an error."""
    readings, error = in_own_process(job.run, job.limit)
    lines = [
        heading._replace(reading=name, value=f"{value:.5g}") for name, value in readings.items()
    ]
    records.append(path, lines or [heading._replace(reading=ERROR, note=error)])
    shown = error or "; ".join(f"{name} {value:.3g}" for name, value in readings.items())
    print(f"{heading.label}: {shown}", flush=True)
    return not error


def main() -> int:
    arguments = parse_arguments()
    suites = arguments.suites or list(SUITES)

    def is_chosen(record: Record) -> bool:
        return record.suite in suites and bool(re.search(arguments.only, record.label))

    def is_replaced(record: Record) -> bool:
        return is_chosen(record) and (record.reading == ERROR or not arguments.resume)

    done = {record.job for record in records.start(arguments.data, is_replaced)}
    n_errors = 0
    for suite in suites:
        start = perf_counter()
        for job in SUITES[suite](Scale(arguments.quick)):
            workload = job.workload
            shape = "{}x{}".format(*workload.X.shape)
            heading = Record(suite, job.model, workload.name, workload.form, shape, job.contender)
            if is_chosen(heading) and heading.job not in done:
                n_errors += not run(job, heading, arguments.data)
        print(f"== {suite} took {perf_counter() - start:.0f} s", flush=True)
    print(f"{n_errors} jobs failed.")
    return int(n_errors > 0)


if __name__ == "__main__":
    sys.exit(main())
