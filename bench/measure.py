"""Ways to measure a call: its time, its peak memory and its share of the GIL. Linux only."""

import ctypes
import math
import multiprocessing
import os
import re
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import Any

type Readings = dict[str, float]

STOPPED = "stopped after"  # The reading of a job that reached its time limit.


def in_own_process(run: Callable[[], Readings], limit: float) -> tuple[Readings, str]:
    """The readings and any error. A crash or an endless fit then costs only its own row."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def report() -> None:
        try:
            sender.send((run(), ""))
        except Exception as error:
            sender.send(({}, " ".join(f"{type(error).__name__}: {error}".split())[:200]))

    process = context.Process(target=report)
    process.start()
    sender.close()
    try:
        return receiver.recv() if receiver.poll(limit) else ({STOPPED: limit}, "")
    except EOFError:
        process.join()
        return {}, f"the process ended with code {process.exitcode}"
    finally:
        process.kill()
        process.join()


def best_time(call: Callable[[], Any], budget: float) -> tuple[float, Any]:
    """The least time of the calls that fill `budget` seconds, and the last result.

    A first call is cold, so a second follows unless the first took three times the budget.
    """
    best, spent, n_calls = math.inf, 0.0, 0
    while n_calls == 0 or spent < (3 * budget if n_calls == 1 else budget):
        result = None  # Freeing the last result is no part of the next call.
        start = perf_counter()
        result = call()
        elapsed = perf_counter() - start
        best, spent, n_calls = min(best, elapsed), spent + elapsed, n_calls + 1
    return best, result


def peak_memory(call: Callable[[], Any]) -> tuple[int, Any]:
    """The bytes by which the call raises peak resident memory, and its result."""
    ctypes.CDLL(None).malloc_trim(0)  # Freed pages that stay resident would hide allocations.
    Path("/proc/self/clear_refs").write_text("5")  # This resets the peak.
    before = _peak_resident()
    result = call()
    return _peak_resident() - before, result


def _peak_resident() -> int:
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def gil_share(call: Callable[[], Any], seconds: int) -> float:
    """py-spy's samples that hold the GIL, over all of its samples in an equal time."""
    return _count_samples(call, seconds, "--gil") / _count_samples(call, seconds, "--idle")


def _count_samples(call: Callable[[], Any], seconds: int, which: str) -> int:
    with tempfile.TemporaryDirectory() as folder:
        stacks = Path(folder, "stacks")
        options = f"--pid {os.getpid()} --duration {seconds} --rate 1000 --format raw {which}"
        command = ["py-spy", "record", *options.split(), "--output", str(stacks)]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as spy:
            while spy.poll() is None:
                call()
        return sum(int(line.split()[-1]) for line in stacks.read_text().splitlines())
