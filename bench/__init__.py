"""Benchmarks of fastsplit beside its peers. `python -m bench --help` lists the suites.

workloads (data) -> cases (what to fit) -> suites (tables) -> adapters (who) -> runner -> report
"""

import os

# Native libraries size their thread pools on import, so this must come before any of them.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
