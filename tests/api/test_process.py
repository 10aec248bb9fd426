"""What only a fresh interpreter can show: imports, Ctrl-C and running out of memory."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import fastsplit


def run(script, *arguments):
    """The words that `script` prints, run on the same fastsplit as these tests."""
    paths = [Path(fastsplit.__file__).parents[1], Path(__file__).parents[1]]
    prelude = f"import sys; sys.path[:0] = {[str(path) for path in paths]!r}\n"
    result = subprocess.run(
        [sys.executable, "-c", prelude + script, *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.split()


WITHOUT_EXTRAS = """
for name in ("pandas", "polars", "pyarrow", "matplotlib", "sklearn", "scipy"):
    sys.modules[name] = None  # importing it now fails
import fastsplit

x, y = [2, 4, 7, None], ["A", "A", "B", "B"]
tree = fastsplit.grow_tree([[value] for value in x], y)
assert str(tree) and str(fastsplit.candidate_splits(x, y))
print(fastsplit.best_split(x, y).threshold, *tree.predict([[9]]))
"""

INTERRUPTED = """
import gc, os, signal, threading, time
from fastsplit import grow_tree
from support.problems import chain

signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs start with it ignored
X, y = chain(500_000)  # quadratic work: minutes, if nothing stops it
references = sys.getrefcount(X)
threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
start = time.monotonic()
try:
    grow_tree(X, y, n_jobs=int(sys.argv[1]))
except KeyboardInterrupt:
    print(time.monotonic() - start - 1)
busy = time.process_time()
time.sleep(0.3)
assert time.process_time() - busy < 0.15, "a thread is still growing the tree"
gc.collect()
assert sys.getrefcount(X) == references, "the input is still held"
assert grow_tree(X[:9], y[:9]).max_depth == 8
"""

# All splits tie, and scikit-learn's formula for two outputs reads every class for each of them.
INTERRUPTED_TIES = """
import os, signal, threading, time, warnings
import numpy as np
from fastsplit.sklearn import DecisionTreeClassifier

signal.signal(signal.SIGINT, signal.default_int_handler)
warnings.simplefilter("ignore")
x = np.arange(200_000)
threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
start = time.monotonic()
try:
    DecisionTreeClassifier(max_depth=1).fit(x[:, None], np.c_[x, x])
except KeyboardInterrupt:
    print(time.monotonic() - start - 1)
"""

STARVED = """
import resource
import numpy as np
from fastsplit import grow_tree

X = np.random.default_rng(0).random((100_000, 2))
y = X[:, 0] + X[:, 1]
grow_tree(X[:9], y[:9], criterion="squared_error")  # so that lazy imports are done
limits = resource.getrlimit(resource.RLIMIT_AS)
for megabytes in (1, 2, 4, 8, 12, 16, 24, 4000):
    with open("/proc/self/statm") as file:
        used = int(file.read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + megabytes * 2**20, limits[1]))
    try:
        outcome = grow_tree(X, y, criterion="squared_error").n_leaves
    except MemoryError:
        outcome = "MemoryError"
    resource.setrlimit(resource.RLIMIT_AS, limits)
    print(outcome)
"""


def test_numpy_is_the_only_dependency():
    assert run(WITHOUT_EXTRAS) == ["5.5", "B"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(
    ("script", "n_jobs"),
    [(INTERRUPTED, 1), (INTERRUPTED, 2), (INTERRUPTED_TIES, 1)],
    ids=["one thread", "two threads", "Gini ties"],
)
def test_ctrl_c_stops_a_long_fit(script, n_jobs):
    (delay,) = run(script, n_jobs)
    assert float(delay) < 5  # ten times the promise, for a busy machine


@pytest.mark.skipif(sys.platform != "linux", reason="needs an enforced address-space limit")
@pytest.mark.skipif(
    "asan" in os.environ.get("LD_PRELOAD", ""), reason="AddressSanitizer aborts at the limit"
)
def test_running_out_of_memory_raises_memory_error():
    outcomes = run(STARVED)
    assert (outcomes[0], outcomes[-1]) == ("MemoryError", "100000")
    assert set(outcomes) == {"MemoryError", "100000"}
