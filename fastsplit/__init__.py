"""Exact decision-tree split search."""

from ._input.arrays import MAX_ROWS
from .binning import bin_edges
from .candidates import Candidates, candidate_splits
from .growing import grow_tree
from .split import Split, best_split, best_threshold
from .tree import Tree

__version__ = "0.2.0"

__all__ = [
    "MAX_ROWS",
    "Candidates",
    "Split",
    "Tree",
    "best_split",
    "best_threshold",
    "bin_edges",
    "candidate_splits",
    "grow_tree",
]


def load_ipython_extension(ipython: object) -> None:
    """`%load_ext fastsplit` patches scikit-learn."""
    from .sklearn import patch

    patch()


def unload_ipython_extension(ipython: object) -> None:
    from .sklearn import unpatch

    unpatch()
