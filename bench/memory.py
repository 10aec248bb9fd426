"""Peak extra resident memory of one fit, in a fresh process. Linux only."""

import ctypes
import multiprocessing
import pickle
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from bench.cases import Case
from bench.contender import Contender, UnsupportedError
from bench.data import Data, load


def measure(contender: Contender, case: Case) -> dict[str, float]:
    if sys.platform != "linux":
        raise UnsupportedError
    data = load(case.workload)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        peak, model = pool.submit(_fit, contender, case, data).result()
    values = {"X": data.X.nbytes, "X and y": data.X.nbytes + data.y.nbytes, contender.name: peak}
    if case.model != "split":
        values[f"{contender.name} less its model"] = max(peak - model, 0)
    return values


def _fit(contender: Contender, case: Case, data: Data) -> tuple[int, int]:
    """Return the bytes of the fit's peak and of the pickled model."""
    run = contender.prepare(case, data)
    # Freed pages that are still resident would let the fit allocate unseen.
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the high-water mark.
    before = _high_water_mark()
    model = run.fit()
    return _high_water_mark() - before, len(pickle.dumps(model))


def _high_water_mark() -> int:
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
