from typing import TypeAlias

import numpy as np

_Rows: TypeAlias = np.ndarray | tuple[np.ndarray, np.ndarray, np.ndarray, int]

class Predictor:
    @property
    def n_trees(self) -> int: ...
    @property
    def width(self) -> int: ...
    @staticmethod
    def of_arrays(
        nodes: np.ndarray,
        values: np.ndarray,
        exceptions: np.ndarray,
        n_categories: np.ndarray | None,
    ) -> Predictor: ...
    @staticmethod
    def of_sklearn_trees(
        trees: list[object], tree_class: type, node_dtype: np.dtype, n_categories: np.ndarray | None
    ) -> Predictor: ...
    def apply(self, X: _Rows, out: np.ndarray) -> None: ...
    def add_values(self, X: _Rows, out: np.ndarray, scale: float = ...) -> None: ...
    def vote(self, X: _Rows, out: np.ndarray) -> None: ...
