"""The hardware and package versions that a run's figures belong to."""

import os
import platform
import re
from contextlib import suppress
from importlib import metadata
from pathlib import Path

PACKAGES = (
    "fastsplit",
    "numpy",
    "scikit-learn",
    "xgboost",
    "xgboost-cpu",
    "lightgbm",
    "snapml",
    "scikit-learn-intelex",
    "ydf",
)


def describe() -> dict[str, str]:
    versions = [f"Python {platform.python_version()}"]
    for package in PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions.append(f"{package} {metadata.version(package)}")
    system = f"{platform.system()} {platform.machine()}"
    return {
        "hardware": f"{_processor()}, {os.cpu_count()} logical cores, {system}",
        "versions": ", ".join(versions),
    }


def _processor() -> str:
    with suppress(OSError):
        if match := re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()):
            return match[1]
    return platform.processor()
