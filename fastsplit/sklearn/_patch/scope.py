"""What the trees of one patched ensemble share while it fits."""

import threading
from contextvars import ContextVar
from typing import Any

import numpy as np
from scipy.sparse import issparse

from ..._engine.threads import start_team
from ..._kernel.ranking.table import Table
from .._bootstrap import Bootstrap
from .._builder import TreeBuilder, rank_features
from .._compat import BaseForest, categories_of
from .._threads import threads_for
from .handles import Function


class FirstTree:
    """The tree of an ensemble that scikit-learn validated on behalf of the rest."""

    def __init__(self, tree: Any, X: Any, builder: TreeBuilder) -> None:
        self.tree, self.X, self.builder = tree, X, builder
        self._parameters = tree.get_params(deep=False)
        del self._parameters["random_state"]

    def stands_for(self, tree: Any, X: Any) -> bool:
        return (
            X is self.X
            and type(tree) is type(self.tree)
            and tree.class_weight is None
            and all(getattr(tree, name) is value for name, value in self._parameters.items())
        )


class Scope:
    """The state of one ensemble's `fit`. It ends with that `fit`."""

    def __init__(self, ensemble: Any = None, trees_are_alike: bool = False) -> None:
        self.ensemble, self.trees_are_alike = ensemble, trees_are_alike
        self.unfitted: Any = None  # a tree with the parameters of all
        self.first: FirstTree | None = None
        self.bootstrap: Bootstrap | None = None
        self.latest: tuple[Any, Any] = None, None  # a boosted `Tree`, and each row's leaf in it
        self._lock = threading.Lock()
        self._ranked: tuple[Any, np.ndarray | None, Table] | None = None

    def close(self) -> None:
        """Let go of the data. A thread that began during the fit may have inherited this scope."""
        self.ensemble = self.unfitted = self.first = self.bootstrap = self._ranked = None
        self.trees_are_alike, self.latest = False, (None, None)

    def table_for(self, tree: Any, X: Any, may_change: bool) -> Table:
        """`may_change` says that this X might be written to before the next tree."""
        counts: Any = categories_of(tree)
        with self._lock:
            last: Any = self._ranked
            if not (last and np.array_equal(counts, last[1]) and _are_equal(X, last[0])):
                self._ranked = last = None  # so that two tables never take memory at once
                X = X.copy() if may_change else X
                # The ensemble's other threads wait for the table, so as many may help to make it.
                is_forest = isinstance(self.ensemble, BaseForest)
                n_threads = threads_for(self.ensemble.n_jobs) if is_forest else 1
                with start_team(n_threads) as team:
                    table = rank_features(tree, X, False, team)
                self._ranked = last = X, counts, table
            return last[2]


current_scope: ContextVar[Scope | None] = ContextVar("fastsplit_scope", default=None)


def run_in(scope: Scope | None, function: Function, /, *args: Any, **kwargs: Any) -> Any:
    token = current_scope.set(scope)
    try:
        return function(*args, **kwargs)
    finally:
        current_scope.reset(token)


def _are_equal(a: Any, b: Any) -> bool:
    if a.shape != b.shape or a.dtype != b.dtype or issparse(a) != issparse(b):
        return False
    if a is b:
        return True
    if issparse(a):
        names = "indptr", "indices", "data"
        return a.format == b.format and all(_are_equal(getattr(a, n), getattr(b, n)) for n in names)
    # Bits, so that NaN equals itself. The first rows tell most resampled copies apart.
    bits = f"u{a.itemsize}"
    return all(np.array_equal(a[:n].view(bits), b[:n].view(bits)) for n in (8, len(a)))
