"""The steps of `fit` that trees, forests and boosting have in common."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin

from ..._engine.threads import Team
from ..._input.categories import check_orderable
from ..._input.options import count_features
from ..._input.schema import check_monotonic
from ..._input.targets import CRITERIA, SQUARED_ERROR, Targets
from .._builder import TreeBuilder, copy_tree, rank_features, unsupported
from .._compat import categories_of, member_attributes
from .fallback import StockBuilder
from .labels import set_classes

_MOST_CATEGORIES = {"best": 256, "random": 2**24}  # that a `Tree` can hold, by splitter


def resolve_parameters(tree: Any) -> None:
    """Check a tree's parameters against the shape of its data, and set `max_features_`."""
    tree.max_features_ = count_features(tree.max_features, tree.n_features_in_)
    has_one_mean = tree.n_outputs_ == 1 and getattr(tree, "n_classes_", 1) <= 2
    counts = categories_of(tree)
    if tree.monotonic_cst is not None:
        categorical = () if counts is None else np.flatnonzero(counts >= 0).tolist()
        check_monotonic(tree.monotonic_cst, tree._schema, categorical, has_one_mean)
    if counts is None:
        return
    if counts.max() > (most := _MOST_CATEGORIES[tree.splitter]):
        raise ValueError(f"feature {counts.argmax()} has {counts.max()} categories, over {most}")
    criterion = CRITERIA.get(tree.criterion, SQUARED_ERROR)  # It may be a `Criterion` object.
    # The random splitter draws its subsets, so it needs no mean to order the categories by.
    check_orderable(criterion, has_one_mean or tree.splitter == "random")


def make_member(ensemble: Any, tree: Any, parameters: Iterable[str]) -> Any:
    """A copy of `tree` with the ensemble's `parameters`, which lacks only `tree_` to be fitted."""
    attributes = {name: getattr(ensemble, name) for name in parameters}
    member = copy_tree(tree, **attributes | member_attributes(ensemble))
    member.n_features_in_ = ensemble.n_features_in_
    # As in scikit-learn, a member has no names, and takes categories as the ensemble's codes.
    member._schema = replace(ensemble._schema, names=None, categories={})
    member.n_outputs_ = getattr(ensemble, "n_outputs_", 1)
    if isinstance(member, ClassifierMixin):  # its classes are the ensemble's codes
        set_classes(member, [np.arange(float(n)) for n in np.atleast_1d(ensemble.n_classes_)])
    resolve_parameters(member)
    return member


def make_builder(
    model: Any, X: Any, targets: Targets, names: Any, team: Team | None, single_tree: bool = False
) -> TreeBuilder | StockBuilder:
    """Rank X for trees like `model`. `names` are those of the features, for error messages."""
    if reason := unsupported(model, X):
        return StockBuilder(X, targets, names, reason)
    table = rank_features(model, X, True, team)
    return TreeBuilder(model, table, targets, exact=True, single_tree=single_tree)
