"""The data file: a CSV with one reading on each line."""

import csv
import os
import platform
import re
from collections.abc import Callable, Iterable
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

DATA_FILE = Path(__file__).with_name("results.csv")
MACHINE = "machine"  # The suite of the lines that describe the machine.

_PACKAGES = (
    "fastsplit",
    "numpy",
    "scikit-learn",
    "scikit-learn-intelex",
    "snapml",
    "ydf",
    "lightgbm",
)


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
    def label(self) -> str:
        return f"{self.model}: {self.workload} {self.form}: {self.contender}"


def read(path: Path) -> list[Record]:
    with path.open(newline="", encoding="utf-8") as file:
        return [Record(**line) for line in csv.DictReader(file)]


def append(path: Path, records: Iterable[Iterable[str]], mode: str = "a") -> None:
    with path.open(mode, newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows(records)


def start(path: Path, is_replaced: Callable[[Record], bool]) -> None:
    """Describe this machine, and keep the earlier lines that the coming run will not replace."""
    earlier = read(path) if path.exists() else []
    kept = [record for record in earlier if record.suite != MACHINE and not is_replaced(record)]
    append(path, [Record._fields, *_machine(), *kept], mode="w")


def _machine() -> list[Record]:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    hardware = [*models[:1], f"{os.cpu_count()} logical cores", f"Linux {platform.machine()}"]
    installed = {
        package.name.replace("_", "-"): package.version for package in metadata.distributions()
    }
    versions = [f"{name} {installed[name]}" for name in _PACKAGES if name in installed]
    return [
        Record(MACHINE, reading="hardware", note=", ".join(hardware)),
        Record(
            MACHINE,
            reading="versions",
            note=", ".join([f"Python {platform.python_version()}", *versions]),
        ),
    ]
