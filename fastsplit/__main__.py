"""Run a program with scikit-learn patched."""

import os
import runpy
import sys

USAGE = """usage: python -m fastsplit [--strict] script.py [args]
       python -m fastsplit [--strict] -m module [args]

Runs the program with scikit-learn's trees built by fastsplit.
With --strict, a tree that fastsplit cannot build raises."""


def main(arguments: list[str]) -> None:
    if arguments[:1] in (["-h"], ["--help"]):
        print(USAGE)
        return
    strict = arguments[:1] == ["--strict"]
    is_module = arguments[strict : strict + 1] == ["-m"]
    sys.argv = arguments[strict + is_module :]
    if not sys.argv or sys.argv[0].startswith("-"):
        print(USAGE, file=sys.stderr)
        raise SystemExit(2)
    if not is_module and not os.path.exists(sys.argv[0]):
        print(f"fastsplit: cannot open {sys.argv[0]!r}: no such file", file=sys.stderr)
        raise SystemExit(2)

    from .sklearn import patch

    patch(strict)
    if is_module:
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    else:
        if not sys.flags.safe_path:
            sys.path[0] = os.path.dirname(os.path.realpath(sys.argv[0]))
        runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    main(sys.argv[1:])
