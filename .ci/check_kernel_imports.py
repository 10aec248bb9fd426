"""Check the kernel's imports and cimports, which import-linter cannot read.

Folders import only those below them, modules form no cycle, and nothing imports the facade.
"""

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).parent.parent
KERNEL = "fastsplit._kernel."
LAYERS = ["predict", "ensemble", "grow", "search", "criteria", "ranking", "base"]  # top first

IMPORT = re.compile(
    r"^[ \t]*(?:from ([\w.]+) c?import (\([^)]*\)|.*)|c?import ([\w.]+))", re.MULTILINE
)


def imports_of(path: Path, package: str, modules: set[str]) -> Iterator[str]:
    for source, names, plain in IMPORT.findall(path.read_text()):
        source = resolve_name(source or plain, package)
        submodules = {f"{source}.{name}" for name in re.findall(r"\w+", names)} & modules
        yield from submodules or [source]


def layer_of(module: str) -> int:
    return LAYERS.index(module.removeprefix(KERNEL).partition(".")[0])


def find_faults() -> Iterator[str]:
    paths = sorted((ROOT / "fastsplit/_kernel").glob("*/**/*.p[xy]*"))
    names = {
        path: ".".join(path.relative_to(ROOT).with_suffix("").parts)
        for path in paths
        if path.suffix != ".pyc"
    }
    graph: dict[str, set[str]] = {module: set() for module in names.values()}
    for path, module in names.items():
        for imported in imports_of(path, module.rpartition(".")[0], set(graph)):
            if imported.partition(".")[0] != "fastsplit" or imported == module:
                continue
            if not imported.startswith(KERNEL):
                yield f"{path.relative_to(ROOT)} imports {imported}, from outside the kernel"
            elif layer_of(imported) < layer_of(module):
                yield f"{path.relative_to(ROOT)} imports {imported}, from a higher layer"
            graph[module].add(imported)
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        yield "import cycle: " + " -> ".join(reversed(error.args[1]))


if __name__ == "__main__":
    sys.exit("\n".join(find_faults()) or None)
