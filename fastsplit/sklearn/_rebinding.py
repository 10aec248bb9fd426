"""Run scikit-learn's own methods with our parts in them.

scikit-learn's `fit` methods do much that is right (parameters, class weights, warm starts) around
a few global names that are not: the builder, and the validation that casts to float32. `rebind`
runs such a method with those names replaced, for one call, and leaves scikit-learn untouched.
"""

import inspect
from collections.abc import Callable
from types import FunctionType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from ._compat import STOCK_TREE_FIT, BestFirstTreeBuilder, DepthFirstTreeBuilder, Tree


def rebind(method: Callable[..., Any], **names: Any) -> Callable[..., Any]:
    """A copy of the method, without its decorators, that sees `names` among its globals."""
    plain = inspect.unwrap(method)
    return FunctionType(
        plain.__code__, plain.__globals__ | names, None, plain.__defaults__, plain.__closure__
    )


class Request(NamedTuple):
    """A tree's validated data and resolved limits, at the point where its builder would start."""

    estimator: Any
    builder_class: type
    builder_arguments: tuple[Any, ...]
    tree: Tree
    X: Any
    y: np.ndarray
    sample_weight: np.ndarray | None
    missing_mask: np.ndarray | None

    def build_with_sklearn(self) -> None:
        builder = self.builder_class(*self.builder_arguments)
        builder.build(self.tree, self.X, self.y, self.sample_weight, self.missing_mask)

    def limits(self) -> tuple[int, int, np.ndarray | None]:
        """min_samples_split, min_samples_leaf, and the monotonic directions."""
        splitter, min_samples_split, min_samples_leaf = self.builder_arguments[:3]
        directions = None
        if self.estimator.monotonic_cst is not None:
            directions = np.array(splitter.__reduce__()[1][5])
        return min_samples_split, min_samples_leaf, directions

    @property
    def random_state(self) -> np.random.RandomState:
        return self.builder_arguments[0].__reduce__()[1][4]


def fit_tree_with(
    build: Callable[[Request], None], estimator: Any, **names: Any
) -> Callable[..., Any]:
    """scikit-learn's `_fit` for this tree, with `build` in place of its builder."""

    def stand_in(builder_class: type) -> Callable[..., Any]:
        return lambda *arguments: SimpleNamespace(
            build=lambda *data: build(Request(estimator, builder_class, arguments, *data))
        )

    return rebind(
        STOCK_TREE_FIT,
        DepthFirstTreeBuilder=stand_in(DepthFirstTreeBuilder),
        BestFirstTreeBuilder=stand_in(BestFirstTreeBuilder),
        **names,
    ).__get__(estimator)
