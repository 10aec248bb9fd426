"""Run a program with scikit-learn patched."""

import atexit
import builtins
import sys
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from itertools import takewhile
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

USAGE = """usage: python -m fastsplit [--strict] [--quiet] script.py [args]
       python -m fastsplit [--strict] [--quiet] -m module [args]

Runs the program with scikit-learn's trees built by fastsplit.
It ends with a line on stderr that counts those trees, unless --quiet.
With --strict, a tree that fastsplit cannot build is an error."""


def main(arguments: list[str]) -> None:
    if arguments[:1] in (["-h"], ["--help"]):
        print(USAGE)
        return
    options = list(takewhile(("--strict", "--quiet").__contains__, arguments))
    is_module = arguments[len(options) :][:1] == ["-m"]
    sys.argv = arguments[len(options) + is_module :]
    if not sys.argv or sys.argv[0].startswith("-"):
        print(USAGE, file=sys.stderr)
        raise SystemExit(2)

    from .sklearn import FallbackError, patch

    try:
        handle = patch("--strict" in options)
    except FallbackError as error:
        raise SystemExit(str(error)) from None
    try:
        code, spec = _find_module(sys.argv[0]) if is_module else _find_script(sys.argv[0])
    except (OSError, ImportError) as error:
        print(f"fastsplit: cannot open {sys.argv[0]!r}: {error}", file=sys.stderr)
        raise SystemExit(2) from None

    if "--quiet" not in options:
        atexit.register(_report, handle)  # so that it follows the program's threads and traceback
    # Unlike runpy's, this module stays `__main__` for threads and exit handlers that outlive it.
    program = sys.modules["__main__"] = ModuleType("__main__")
    program.__file__, program.__spec__ = code.co_filename, spec
    vars(program)["__builtins__"] = builtins  # `exec` would add its dict, not the module
    if spec is not None:
        program.__package__, sys.argv[0] = spec.parent, code.co_filename
    exec(code, vars(program))


def _report(handle: Any) -> None:
    line = f"fastsplit: {handle.accelerated} tree{'s' * (handle.accelerated != 1)} accelerated"
    if handle.fallbacks:
        reasons = "; ".join(f"{why}: {count}" for why, count in handle.fallbacks.most_common())
        line += f", {handle.fallbacks.total()} left to scikit-learn ({reasons})"
    print(line, file=sys.__stderr__)  # The program may have replaced `sys.stderr`, and closed it.


def _find_script(name: str) -> tuple[CodeType, ModuleSpec | None]:
    path = Path(name).absolute()
    if path.is_dir():
        path /= "__main__.py"
    code = compile(path.read_bytes(), path, "exec")
    if not sys.flags.safe_path:
        sys.path[0] = str(path.resolve().parent)
    return code, None


def _find_module(name: str) -> tuple[CodeType, ModuleSpec | None]:
    spec: Any = find_spec(name)
    if spec is None:
        raise ImportError("no such module")
    if spec.submodule_search_locations is not None:
        return _find_module(f"{name}.__main__")
    return spec.loader.get_code(name), spec


if __name__ == "__main__":
    main(sys.argv[1:])
