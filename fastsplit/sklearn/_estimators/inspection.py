"""Look into fitted estimators: their trees, their links and their features."""

from typing import Any

import numpy as np

from ..._kernel.predict.links import find_parents
from .._compat import Tree
from .validation import name_column


def members_of(model: Any) -> list[Any]:
    """The fitted tree estimators of an ensemble, in order, or the model itself if it is one."""
    members = getattr(model, "estimators_", [model] * hasattr(model, "tree_"))
    return list(members.flat if isinstance(members, np.ndarray) else members)


def refuse_times_and_orders(model: Any, tool: str) -> None:
    """Only our own input path turns times and ordered categories into the numbers of training."""
    schema = vars(model).get("_schema")
    for feature in () if schema is None else (*schema.time_dtypes, *schema.orders):
        raise ValueError(
            f"{tool} cannot read the times or ordered categories in"
            f" {name_column(model, feature)}. Turn them into numbers before fitting."
        )


def check_links(tree: Tree) -> None:
    """scikit-learn's compiled methods follow links unchecked."""
    if not 0 < tree.node_count <= tree.capacity:
        raise ValueError("the tree is damaged: it counts more nodes than it holds, or none")
    find_parents(tree.children_left, tree.children_right, tree.feature, tree.n_features)
