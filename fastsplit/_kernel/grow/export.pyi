import numpy as np

def export_nodes(
    nodes: np.ndarray, out: np.ndarray, impurity_at: int, missing_at: int, kind_at: int
) -> None: ...
