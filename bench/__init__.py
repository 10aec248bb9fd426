"""Benchmarks of fastsplit beside scikit-learn and other peers. See docs/benchmarks.md.

`python -m bench` measures:          workloads -> suites -> measure -> the data file
`python -m bench.publish` reports:   the data file -> figures -> the results page and the README
"""

import os

# Native libraries size their thread pools on import, so this must come before any of them.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
