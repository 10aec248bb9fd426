"""A fitted tree: its arrays and its predictions."""

from collections.abc import Hashable
from functools import cached_property
from typing import Any

import numpy as np

from ._input.categories import plain
from ._kernel.predict.predictor import Predictor
from ._model import storage
from ._model.arrays import TreeArrays
from ._model.outline import outline

# A gain below this share of its node's cost is an error of rounding, and counts as zero.
_ROUNDING_NOISE = 2.0**-46


def _node_array(field: str, doc: str) -> Any:
    return property(lambda tree: tree._nodes[field], doc=doc)


class Tree:
    """What :func:`grow_tree` returns. ``print(tree)`` shows its rules.

    Node 0 is the root. The arrays are those of scikit-learn's ``tree_``, and are read-only.

    Attributes
    ----------
    max_depth : int
        The most splits between the root and a leaf.

    Examples
    --------
    >>> from fastsplit import grow_tree
    >>> tree = grow_tree([2, 4, 7, 9], ["A", "A", "B", "B"])
    >>> tree.threshold, tree.n_node_samples
    (array([ 5.5, -2. , -2. ]), array([4, 2, 2]))
    """

    children_left: np.ndarray = _node_array("left_child", "Each node's child; -1 in a leaf.")
    children_right: np.ndarray = _node_array("right_child", "Each node's child; -1 in a leaf.")
    feature: np.ndarray = _node_array("feature", "The feature of each split; -2 in a leaf.")
    threshold: np.ndarray = _node_array("threshold", "-2 in a leaf, -inf if categorical.")
    impurity: np.ndarray = _node_array("impurity", "Each node's impurity.")
    n_node_samples: np.ndarray = _node_array("n_node_samples", "Rows of non-zero weight.")
    weighted_n_node_samples: np.ndarray = _node_array("weighted_n_node_samples", "Their weight.")
    missing_go_to_left: np.ndarray = _node_array("missing_go_to_left", "1 if they do, else 0.")

    def __init__(self, arrays: TreeArrays) -> None:
        arrays.nodes.flags.writeable = arrays.values.flags.writeable = False
        self._arrays = arrays
        self._nodes, self._values, _, self._schema, self._classes, self.max_depth = arrays[:6]

    @property
    def value(self) -> np.ndarray:
        """Nodes by outputs by classes: class fractions, or one mean or median."""
        return self._values

    @property
    def node_count(self) -> int:
        """The number of splits and leaves."""
        return len(self._nodes)

    @property
    def n_leaves(self) -> int:
        """The number of leaves."""
        return (self.node_count + 1) // 2

    @property
    def n_features(self) -> int:
        """The number of training columns."""
        return self._schema.n_features

    @property
    def feature_names(self) -> list[Hashable] | None:
        """Their names, or None if they had none."""
        return None if self._schema.names is None else list(self._schema.names)

    @property
    def n_outputs(self) -> int:
        """The number of columns of y."""
        return self._values.shape[1]

    @property
    def classes(self) -> np.ndarray | list[np.ndarray] | None:
        """The sorted labels: a list for several outputs, None for regression."""
        return self._classes[0] if self._classes and self.n_outputs == 1 else self._classes

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each feature's share of the impurity that the tree removes."""
        splits = self._nodes[self.children_left >= 0]
        cost = self._nodes["cost"]
        gains = splits["cost"] - cost[splits["left_child"]] - cost[splits["right_child"]]
        gains[gains <= _ROUNDING_NOISE * splits["cost"]] = 0
        totals = np.bincount(splits["feature"], gains, self.n_features)
        return totals / (totals.sum() or 1.0)

    def categories_left(self, node: int) -> tuple[Any, ...] | None:
        """List the training categories that go left at a node.

        Parameters
        ----------
        node : int
            The node's index.

        Returns
        -------
        tuple or None
            None unless the node splits a categorical or an ordered column.

        Examples
        --------
        >>> from fastsplit import grow_tree
        >>> grow_tree(["a", "b", "c"], [0, 1, 0], categorical_features=[0]).categories_left(0)
        ('a', 'c')
        """
        node = range(self.node_count)[node]
        feature = int(self.feature[node])
        if (order := self._schema.orders.get(feature)) is not None:
            return tuple(plain(order[np.arange(len(order)) <= self.threshold[node]]))
        categories = self._schema.categories.get(feature)
        if categories is None:
            return None
        codes = self._arrays.exceptions_at(node)
        left = np.delete(categories, codes) if self.missing_go_to_left[node] else categories[codes]
        return tuple(plain(left))

    @cached_property
    def _predictor(self) -> Predictor:
        n_categories = None
        if self._schema.categories:
            n_categories = np.full(self.n_features, -1, np.int64)
            for j, categories in self._schema.categories.items():
                n_categories[j] = len(categories)
        return Predictor.of_arrays(self._nodes, self._values, self._arrays.exceptions, n_categories)

    def apply(self, X: Any) -> np.ndarray:
        """Find the leaf that each row reaches.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            New rows. A frame must have the training columns, in their order.

        Returns
        -------
        ndarray of shape (n_samples,)
            The leaves' indices among the nodes.

        Examples
        --------
        >>> from fastsplit import grow_tree
        >>> grow_tree([[2], [7]], ["A", "B"]).apply([[3], [8]])
        array([1, 2])
        """
        matrix = self._schema.matrix(X)
        leaves = np.empty(X.shape[0] if type(matrix) is tuple else len(matrix), np.intp)
        self._predictor.apply(matrix, leaves[:, None])
        return leaves

    def predict(self, X: Any) -> np.ndarray:
        """Predict each row's likeliest class, or its leaf's mean or median.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            New rows. A frame must have the training columns, in their order.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_outputs)
            The predictions.

        Examples
        --------
        >>> from fastsplit import grow_tree
        >>> grow_tree([[2], [2], [7]], [1, 2, 9], criterion="squared_error").predict([[3], [8]])
        array([1.5, 9. ])
        """
        leaves = self.apply(X)
        if self._classes is None:
            values = self._values[:, :, 0].take(leaves, axis=0)
            return values[:, 0] if self.n_outputs == 1 else values
        labels = [by_node.take(leaves) for by_node in self._likeliest]
        if len({column.dtype.kind for column in labels}) > 1:
            labels = [column.astype(object) for column in labels]
        return labels[0] if self.n_outputs == 1 else np.column_stack(labels)

    @cached_property
    def _likeliest(self) -> list[np.ndarray]:
        """For each output, each node's class."""
        codes = self._values.argmax(axis=2)
        return [classes.take(codes[:, k]) for k, classes in enumerate(self._classes or ())]

    def predict_proba(self, X: Any) -> np.ndarray | list[np.ndarray]:
        """Give the class fractions of each row's leaf.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            New rows. A frame must have the training columns, in their order.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            The fractions in the order of `classes`. Several outputs give a list of such arrays.

        Examples
        --------
        >>> from fastsplit import grow_tree
        >>> grow_tree([[2], [2], [7]], ["A", "B", "B"]).predict_proba([[3]])
        array([[0.5, 0.5]])
        """
        if self._classes is None:
            raise ValueError("predict_proba needs a classification tree: use predict")
        values = self._values.take(self.apply(X), axis=0)
        fractions = [values[:, k, : len(classes)] for k, classes in enumerate(self._classes)]
        return fractions[0] if self.n_outputs == 1 else fractions

    def __repr__(self) -> str:
        return f"Tree({self.node_count} nodes, {self.n_leaves} leaves, depth {self.max_depth})"

    def __str__(self) -> str:
        return "\n".join(outline(self._arrays))

    def __getstate__(self) -> dict[str, Any]:
        return storage.pack(self._arrays)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.clear()
        Tree.__init__(self, storage.unpack(state))
