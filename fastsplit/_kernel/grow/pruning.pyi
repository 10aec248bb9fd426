import numpy as np

def prune_weakest_links(
    left: np.ndarray, right: np.ndarray, costs: np.ndarray, most_alpha: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]: ...
