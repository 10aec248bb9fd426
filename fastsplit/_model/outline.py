"""A tree as indented rules."""

from collections.abc import Iterator

import numpy as np

from .._input.categories import plain
from .._input.zones import read_zone
from .arrays import TreeArrays
from .text import category_set, feature_label, number

# Deeper lines state their depth, so that the text grows with the nodes and not their square.
_MOST_INDENTS = 30


def outline(tree: TreeArrays) -> Iterator[str]:
    pending = [(0, -1, "")]
    while pending:
        node, depth, rule = pending.pop()
        if tree.nodes["left_child"][node] < 0:
            rule += ": " * bool(rule) + _describe_leaf(tree, node)
        else:
            left, right = _describe_split(tree, node)
            pending.append((int(tree.nodes["right_child"][node]), depth + 1, right))
            pending.append((int(tree.nodes["left_child"][node]), depth + 1, left))
        if rule:
            marker = f"[depth {depth}] " if depth > _MOST_INDENTS else ""
            yield "|   " * min(depth, _MOST_INDENTS) + marker + rule


def _describe_split(tree: TreeArrays, node: int) -> tuple[str, str]:
    schema, feature = tree.schema, int(tree.nodes["feature"][node])
    name = feature_label(feature, None if schema.names is None else schema.names[feature])
    threshold = float(tree.nodes["threshold"][node])
    missing_left = bool(tree.nodes["missing_go_to_left"][node])
    if feature in schema.categories:
        listed = category_set(plain(schema.categories[feature][tree.exceptions_at(node)]))
        inside, outside = f"{name} in {listed}", f"{name} not in {listed} or missing"
        return (outside, inside) if missing_left else (inside, outside)
    if threshold == np.inf:
        return f"{name} is not missing", f"{name} is missing"
    if feature in schema.orders:
        text = repr(plain(schema.orders[feature][[int(threshold)]])[0])
    elif feature in schema.time_dtypes and abs(threshold) < 2.0**63:
        time = np.int64(threshold // 1).astype(schema.time_dtypes[feature])
        text = number(time)
        if feature in schema.zones:
            text = str(np.datetime_as_string(time, "auto", read_zone(schema.zones[feature])))
    else:
        text = number(threshold)
    return (
        f"{name} <= {text}" + " or missing" * missing_left,
        f"{name} > {text}" + " or missing" * (not missing_left),
    )


def _describe_leaf(tree: TreeArrays, node: int) -> str:
    value = tree.values[node]
    if tree.classes is None:
        outputs = [f"{mean:.10g}" for mean in value[:, 0]]
    else:
        outputs = [
            f"{classes[shares.argmax()]} ({shares.max():.0%})"
            for classes, shares in zip(tree.classes, value, strict=True)
        ]
    n_rows = tree.nodes["n_node_samples"][node]
    return f"predict {', '.join(outputs)} from {n_rows} row{'s' * bool(n_rows != 1)}"
