"""The pickled form of a `Tree`: plain arrays under a format version, checked in full on load."""

from typing import Any

import numpy as np

from .._input.schema import Schema
from .._input.targets import CRITERIA
from .._kernel.grow.grower import NODE_DTYPE
from .._kernel.predict.links import find_depths, find_parents
from .arrays import TreeArrays

VERSION = 1

# Each field of a node is stored as one array, under the name on the left.
_FIELDS = {
    "children_left": "left_child",
    "children_right": "right_child",
    "feature": "feature",
    "threshold": "threshold",
    "impurity": "impurity",
    "n_node_samples": "n_node_samples",
    "weighted_n_node_samples": "weighted_n_node_samples",
    "cost": "cost",
    "missing_go_to_left": "missing_go_to_left",
}


def pack(tree: TreeArrays) -> dict[str, Any]:
    return {
        "version": VERSION,
        **{name: tree.nodes[field].copy() for name, field in _FIELDS.items()},
        "value": tree.values,
        "category_exceptions": tree.exceptions,
        "classes": tree.classes,
        "criterion": tree.criterion,
        "float64_features": tree.float64_features,
        **pack_schema(tree.schema),
    }


def pack_schema(schema: Schema) -> dict[str, Any]:
    return {
        "n_features": schema.n_features,
        "feature_names": schema.names,
        "categories": list(schema.categories.items()),
        "time_dtypes": list(schema.time_dtypes.items()),
        "zones": list(schema.zones.items()),
        "orders": list(schema.orders.items()),
    }


def unpack(state: Any) -> TreeArrays:
    version = state.get("version") if isinstance(state, dict) else None
    if type(version) is not int or version != VERSION:
        raise ValueError(
            f"cannot load a Tree of format version {version!r}: this fastsplit reads {VERSION}"
        )
    try:
        return _unpack(state)
    except (KeyError, TypeError, ValueError, IndexError, OverflowError) as error:
        raise ValueError(f"the stored Tree is damaged: {error!r}") from None


def _require(condition: Any, what: str) -> None:
    if not condition:
        raise ValueError(f"invalid {what}")


def _array(state: dict[str, Any], name: str, dtype: Any, ndim: int) -> np.ndarray:
    array = state[name]
    _require(isinstance(array, np.ndarray) and array.ndim == ndim, name)
    _require(array.dtype.kind == np.dtype(dtype).kind, name)
    return np.array(array, dtype, order="C")


def _unpack(state: dict[str, Any]) -> TreeArrays:
    values = _array(state, "value", np.float64, 3)
    _require(values.size and not np.isnan(values).any(), "value")
    nodes = np.zeros(len(values), NODE_DTYPE)
    for name, field in _FIELDS.items():
        array = _array(state, name, NODE_DTYPE[field], 1)
        _require(len(array) == len(nodes) and (array == array).all(), name)
        nodes[field] = array
    schema = unpack_schema(state)
    depth = _check_links(nodes, schema.n_features)

    classes = state["classes"]
    if classes is None:
        _require(values.shape[2] == 1, "value")
    else:
        _require(isinstance(classes, list) and len(classes) == values.shape[1], "classes")
        for k, labels in enumerate(classes):
            _require(isinstance(labels, np.ndarray) and labels.ndim == 1, "classes")
            _require(values[:, k].argmax(axis=1).max() < len(labels), "classes")
        _require(values.min() >= 0 and values.max() <= 1 + 1e-9, "value")
        _require(max(map(len, classes)) == values.shape[2], "classes")

    exceptions = _array(state, "category_exceptions", np.int64, 1)
    _require((np.diff(exceptions, prepend=-1) > 0).all(), "category_exceptions")
    features = nodes["feature"][exceptions >> 32].tolist()
    limits = [len(schema.categories[feature]) for feature in features]
    _require((exceptions & 0xFFFFFFFF < limits).all(), "category_exceptions")
    criterion, float64_features = state.get("criterion"), state.get("float64_features")
    _require(criterion is None or criterion in CRITERIA, "criterion")
    _require(all(0 <= j < schema.n_features for j in float64_features or ()), "float64_features")
    return TreeArrays(
        nodes, values, exceptions, schema, classes, depth, criterion, float64_features
    )


def unpack_schema(state: dict[str, Any]) -> Schema:
    n_features, names = state["n_features"], state["feature_names"]
    _require(type(n_features) is int and 0 < n_features < 2**31, "n_features")
    _require(names is None or isinstance(names, list) and len(names) == n_features, "feature_names")
    schema = Schema(n_features, names, dict(state["categories"]), dict(state["time_dtypes"]))
    # fastsplit 0.1 stored neither of these.
    schema.zones, schema.orders = dict(state.get("zones", ())), dict(state.get("orders", ()))
    _require(all(isinstance(name, str) and name for name in schema.zones.values()), "zones")
    for j, categories in (*schema.categories.items(), *schema.orders.items()):
        _require(type(j) is int and 0 <= j < n_features, "categories")
        _require(isinstance(categories, np.ndarray) and categories.ndim == 1, "categories")
    for j, name in schema.time_dtypes.items():
        _require(type(j) is int and 0 <= j < n_features, "time_dtypes")
        _require(isinstance(name, str) and np.dtype(name).kind in "mM", "time_dtypes")
    return schema


def _check_links(nodes: np.ndarray, n_features: int) -> int:
    """Return the depth, if every node but the root is the child of exactly one earlier node."""
    parents = find_parents(nodes["left_child"], nodes["right_child"], nodes["feature"], n_features)
    _require((parents[1:] >= 0).all(), "children")
    leaves = nodes[nodes["left_child"] == -1]
    _require((leaves["right_child"] == -1).all() and (leaves["feature"] == -2).all(), "leaf")
    sizes, is_split = nodes["n_node_samples"], nodes["left_child"] != -1
    parts = np.bincount(parents[1:], sizes[1:], len(nodes))
    _require(sizes.min() > 0 and (parts == sizes * is_split).all(), "n_node_samples")
    _require((nodes["missing_go_to_left"] <= 1).all(), "missing_go_to_left")
    return int(find_depths(parents).max())
