"""Run benchmark suites and print Markdown tables."""

import argparse
import json
import shlex
import sys
from pathlib import Path

from bench import machine, report
from bench.runner import Options, run_table
from bench.suites import SUITES


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    names = [*SUITES, "all"]
    parser.add_argument("suites", nargs="+", choices=names, metavar="SUITE", help=", ".join(names))
    parser.add_argument(
        "--only", default="", metavar="REGEX", help="run the rows whose 'title: row' matches"
    )
    parser.add_argument("--quick", action="store_true", help="tiny sizes, to check that it runs")
    parser.add_argument("--fastsplit-only", action="store_true", help="skip every peer")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the results here")
    return parser.parse_args()


def main() -> int:
    """Return 1 if a contender raised or found a different cut, and 2 if nothing ran."""
    arguments = parse_arguments()
    options = Options(arguments.only, arguments.quick, arguments.fastsplit_only)
    setting = {"command": f"python -m bench {shlex.join(sys.argv[1:])}", **machine.describe()}
    print(
        "# Benchmark results\n", report.format_setting(setting), "## Tables\n", sep="\n", flush=True
    )

    results = []
    for suite in SUITES if "all" in arguments.suites else arguments.suites:
        for table in SUITES[suite]():
            result = run_table(table, options)
            if not result["rows"]:
                continue
            results.append(result)
            print(report.format_table(result), flush=True)
            if arguments.json:  # After every table, so that an interrupted run keeps its figures.
                text = json.dumps({"setting": setting, "tables": results}, indent=1)
                arguments.json.write_text(text, encoding="utf-8")
    if not results:
        print("No row ran: check --only, and that fastsplit is installed.", file=sys.stderr)
        return 2
    return int(any(row["errors"] for result in results for row in result["rows"]))


if __name__ == "__main__":
    sys.exit(main())
