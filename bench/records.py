"""The data file: a CSV with one reading on each line."""

import csv
import os
import platform
import re
import subprocess
from collections.abc import Callable, Iterable
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

import fastsplit
from bench.peers import SNAP_ML_PYTHON

DATA_FILE = Path(__file__).with_name("results.csv")
MACHINE = "machine"  # The suite of the lines that describe the machine.
ERROR = "error"  # The reading of a job that failed.

_PACKAGES = ("numpy", "scikit-learn", "scikit-learn-intelex", "ydf", "lightgbm")


class Record(NamedTuple):
    suite: str
    model: str = ""
    workload: str = ""
    form: str = ""
    shape: str = ""
    contender: str = ""
    reading: str = ""
    value: str = ""  # Times are in seconds, and sizes in bytes.
    note: str = ""

    @property
    def job(self) -> tuple[str, ...]:
        """The fields that all readings of one job share."""
        return self.suite, self.label, self.shape

    @property
    def label(self) -> str:
        return f"{self.model}: {self.workload} {self.form}: {self.contender}"


def read(path: Path) -> list[Record]:
    with path.open(newline="", encoding="utf-8") as file:
        return [Record(**line) for line in csv.DictReader(file)]


def append(path: Path, records: Iterable[Iterable[str]], mode: str = "a") -> None:
    with path.open(mode, newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows(records)


def start(path: Path, is_replaced: Callable[[Record], bool]) -> list[Record]:
    """Describe this machine, and keep and return the lines that the run will not replace."""
    earlier = read(path) if path.exists() else []
    kept = [record for record in earlier if record.suite != MACHINE and not is_replaced(record)]
    append(path, [Record._fields, *_machine(), *kept], mode="w")
    return kept


def _machine() -> list[Record]:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    hardware = [*models[:1], f"{os.cpu_count()} logical cores", f"Linux {platform.machine()}"]
    installed = {
        package.name.replace("_", "-"): package.version for package in metadata.distributions()
    }
    versions = [f"Python {platform.python_version()}", f"fastsplit {fastsplit.__version__}"]
    versions += [f"{name} {installed[name]}" for name in _PACKAGES if name in installed]
    if SNAP_ML_PYTHON:
        code = "from importlib.metadata import version; print('snapml', version('snapml'), end='')"
        versions.append(subprocess.check_output([SNAP_ML_PYTHON, "-c", code], text=True))
    return [
        Record(MACHINE, reading="hardware", note=", ".join(hardware)),
        Record(MACHINE, reading="versions", note=", ".join(versions)),
    ]
