import numpy as np

def export_nodes(
    nodes: np.ndarray,
    values: np.ndarray,
    out_nodes: np.ndarray,
    out_values: np.ndarray,
    impurity_at: int,
    missing_at: int,
    kind_at: int,
) -> None: ...
