"""Time Snap ML's forests. `bench.peers` runs this file in a Python that Snap ML supports.

It reads pickled jobs from stdin, as importing Snap ML takes longer than most fits. For each it
prints a line: the seconds of the fit, "stopped" or "failed". It imports nothing from `bench` or
fastsplit, since that Python is too old for them.
"""

import os
import pickle
import signal
import sys
from time import perf_counter

import snapml

if __name__ == "__main__":
    while sys.stdin.buffer.peek(1):
        class_name, params, X, y, limit = pickle.load(sys.stdin.buffer)
        if os.fork() == 0:
            forest = getattr(snapml, class_name)(**params)
            signal.setitimer(signal.ITIMER_REAL, limit)  # The signal ends the process.
            start = perf_counter()
            forest.fit(X, y)
            signal.setitimer(signal.ITIMER_REAL, 0)
            print(perf_counter() - start, flush=True)
            os._exit(0)
        if code := os.waitstatus_to_exitcode(os.wait()[1]):
            print("stopped" if code == -signal.SIGALRM else "failed", flush=True)
