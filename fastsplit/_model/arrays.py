"""The data of a fitted tree."""

from typing import NamedTuple

import numpy as np

from .._input.schema import Schema


class TreeArrays(NamedTuple):
    nodes: np.ndarray
    values: np.ndarray  # Its shape is (nodes, outputs, classes).
    # Sorted keys `node << 32 | code`, for the categories that go away from the missing values.
    exceptions: np.ndarray
    schema: Schema
    classes: list[np.ndarray] | None
    max_depth: int
    # A tree that fastsplit 0.1 stored has None for both of these.
    criterion: str | None
    float64_features: list[int] | None  # Each has a split that float32 cannot express.

    def exceptions_at(self, node: int) -> np.ndarray:
        start, end = np.searchsorted(self.exceptions, [node << 32, (node + 1) << 32])
        return self.exceptions[start:end] & 0xFFFFFFFF
