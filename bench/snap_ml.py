"""Time a Snap ML forest. `bench.peers` runs this file in a Python that Snap ML supports.

It reads a pickled job from stdin and prints the seconds of the fit. It imports nothing from
`bench` or fastsplit, since that Python is too old for them.
"""

import pickle
import signal
import sys
from time import perf_counter

import snapml

if __name__ == "__main__":
    class_name, params, X, y, limit = pickle.load(sys.stdin.buffer)
    forest = getattr(snapml, class_name)(**params)
    signal.setitimer(signal.ITIMER_REAL, limit)  # The signal ends the process.
    start = perf_counter()
    forest.fit(X, y)
    print(perf_counter() - start)
