"""Turn fastsplit's models into scikit-learn's own."""

import copy
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.utils.validation import check_is_fitted

from .._engine.grower import Grown
from ..tree import Tree
from ._compat import HAS_CATEGORIES, describe_categories, shape_of
from ._estimators.base import ExactEstimator
from ._estimators.inspection import members_of, refuse_times_and_orders
from ._estimators.validation import name_column
from ._export import export_tree
from .trees import DecisionTreeClassifier, DecisionTreeRegressor

# Stored pickles hold these names, so they cannot change.
_OWN_ATTRIBUTES = {"_float64_cuts", "_saw_missing", "_schema"}
_ROUNDING_ADVICE = "Pass allow_rounding=True to accept that."


def to_sklearn(model: Any, *, allow_rounding: bool = False, allow_categories: bool = False) -> Any:
    """Copy a model into scikit-learn's own classes, so that it loads without fastsplit.

    Parameters
    ----------
    model : estimator or fastsplit.Tree
        A fitted fastsplit tree, forest or boosting model; a fitted pipeline, search or other
        estimator that holds some; or the result of `grow_tree`.
    allow_rounding : bool, default=False
        Convert the model even if scikit-learn's cast of X to float32 changes its predictions,
        or if fastsplit 0.1 stored it without what the checks need.
    allow_categories : bool, default=False
        Convert splits into subsets of categories, for a copy that only scikit-learn will read.
        shap, treelite and skl2onnx take them for numeric splits.

    Returns
    -------
    estimator
        An independent copy that predicts as `model` does.

    Raises
    ------
    ValueError
        If the copy would predict differently: for a split that float32 cannot express, a
        categorical split, a column of times or ordered categories, or boosting that was fitted on
        missing values.
    TypeError
        If `model` holds nothing to convert, a `TreeBinner`, or a subclass of an estimator.

    Examples
    --------
    >>> from fastsplit.sklearn import DecisionTreeClassifier, to_sklearn
    >>> stock = to_sklearn(DecisionTreeClassifier().fit([[1.0], [2.0], [3.0]], [0, 0, 1]))
    >>> type(stock).__module__
    'sklearn.tree._classes'
    >>> stock.predict([[2.8]])
    array([1])
    """
    if isinstance(model, Tree):
        model = _as_estimator(model, allow_rounding)
    if isinstance(model, BaseEstimator):
        check_is_fitted(model)
    # `deepcopy` lists all that it has copied, so it finds our estimators wherever they are held.
    copies: dict[int, Any] = {}
    twin = copy.deepcopy(model, copies)
    for each in list(copies.values()):
        # A search keeps its candidates in masked arrays, which do not list what they copy.
        if isinstance(each, np.ma.MaskedArray) and each.dtype == object:
            each.data[...] = copy.deepcopy(each.data, copies)
    ours = [
        each
        for each in copies.values()
        if isinstance(each, BaseEstimator) and any(map(_is_ours, type(each).__mro__))
    ]
    if not ours:
        raise TypeError(f"to_sklearn found no fastsplit model in the {type(model).__name__}")
    # An ensemble comes before its members here, as only it knows the columns' names.
    for estimator in sorted(ours, key=lambda each: not hasattr(each, "estimators_")):
        _check_convertible(estimator, allow_rounding)
        if not allow_categories:
            _refuse_categorical_splits(estimator)
    for estimator in ours:
        _become_stock(estimator)
    return twin


def _is_ours(kind: type) -> bool:
    return kind.__module__.startswith("fastsplit.")


def _check_convertible(model: Any, allow_rounding: bool) -> None:
    name = type(model).__name__
    if not isinstance(model, ExactEstimator):
        raise TypeError(f"scikit-learn has no counterpart of {name}")
    if not _is_ours(type(model)):
        raise TypeError(f"to_sklearn would lose what the subclass {name} adds")
    refuse_times_and_orders(model, "scikit-learn")
    if getattr(model, "_saw_missing", False):
        raise ValueError(
            f"This {name} was fitted on missing values, which scikit-learn's does not take."
            " Impute them before fitting."
        )
    if allow_rounding:
        return
    if hasattr(model, "init_") and not hasattr(model, "_saw_missing"):
        raise ValueError(
            f"fastsplit 0.1 stored this {name}, and did not record whether it was fitted on missing"
            " values. Fit it again, or pass allow_rounding=True if it saw none."
        )
    features: set[int] = set()
    init = getattr(model, "init_", "zero")
    for member in members_of(model) + members_of(init):
        if noted := getattr(member, "_float64_cuts", None):  # Pruning may have removed some.
            kept = zip(member.tree_.feature.tolist(), member.tree_.threshold.tolist(), strict=True)
            features.update(feature for feature, _ in set(noted).intersection(kept))
    _refuse_float64_features(model, features)
    if not isinstance(init, str | DummyClassifier | DummyRegressor | ExactEstimator):
        raise ValueError(f"scikit-learn would give init={init} rounded rows. {_ROUNDING_ADVICE}")


def _refuse_float64_features(model: Any, features: set[int]) -> None:
    if features:
        columns = ", ".join(name_column(model, j) for j in sorted(features)[:10])
        raise ValueError(
            f"The model has splits on {columns} that float32 cannot express, so scikit-learn would"
            f" predict differently. {_ROUNDING_ADVICE} Or, before fitting, subtract the column's"
            " offset or round away its noise."
        )


def _refuse_categorical_splits(model: Any) -> None:
    if (is_categorical := getattr(model, "is_categorical_", None)) is None:
        return
    for member in members_of(model):
        features = member.tree_.feature[member.tree_.feature >= 0]
        for feature in features[is_categorical[features]]:
            raise ValueError(
                f"The model splits {name_column(model, feature)} by its categories, which"
                " shap, treelite and skl2onnx would misread in the copy. Give shap or treelite the"
                " estimator itself, or pass allow_categories=True if only scikit-learn will read"
                " the copy."
            )


def _become_stock(model: Any) -> None:
    namesake: Any = next(base for base in type(model).__mro__ if not _is_ours(base))
    for name in set(model._defaults) - set(namesake._get_param_names()) | _OWN_ATTRIBUTES:
        vars(model).pop(name, None)
    if hasattr(model, "estimators_"):  # After early stopping, treelite would read past the end.
        model.n_estimators = len(model.estimators_)
    model.__class__ = namesake


def _as_estimator(tree: Tree, allow_rounding: bool) -> Any:
    """Our estimator with the nodes of a `grow_tree` result."""
    arrays, schema = tree._arrays, tree._arrays.schema
    if schema.categories and not HAS_CATEGORIES:
        raise ValueError("scikit-learn's trees split categories only from version 1.10 on")
    if max(map(len, schema.categories.values()), default=0) > 256:
        raise ValueError("scikit-learn's trees split up to 256 categories")
    kind = DecisionTreeRegressor if arrays.classes is None else DecisionTreeClassifier
    model = kind(criterion=arrays.criterion)
    model.n_features_in_ = model.max_features_ = tree.n_features
    model.n_outputs_, model._schema = tree.n_outputs, schema
    if schema.names is not None and all(isinstance(name, str) for name in schema.names):
        model.feature_names_in_ = np.array(schema.names, object)
    if is_classifier(model):
        sizes = np.array([len(classes) for classes in arrays.classes or ()], np.intp)
        model.classes_, model.n_classes_ = tree.classes, sizes if len(sizes) > 1 else sizes[0]
    if HAS_CATEGORIES:
        model.categorical_features = list(schema.categories) or None
        describe_categories(model, schema)
    if not allow_rounding:
        # A tree that fastsplit 0.1 stored does not say which of its splits need float64.
        noted = arrays.float64_features
        features = tree.feature[tree.feature >= 0].tolist() if noted is None else noted
        _refuse_float64_features(model, set(features) - set(schema.categories))
    nodes = arrays.nodes.copy()
    nodes["threshold"] = _for_float32(nodes["threshold"])
    grown = Grown(nodes, nodes["threshold"], arrays.values, arrays.exceptions, arrays.max_depth)
    model.tree_ = export_tree(grown, shape_of(model))
    return model


def _for_float32(thresholds: np.ndarray) -> np.ndarray:
    """Thresholds that keep a short decimal on its side after the cast to float32.

    Decimals often land on a midpoint: 0.3 goes left of a threshold of 0.3, but its float32 is
    larger. The threshold moves just far enough for that one float32 to change sides.
    """
    with np.errstate(over="ignore"):
        nearest = thresholds.astype(np.float32)
    goes_left = nearest.astype(str).astype(np.float64) <= thresholds
    stays = (nearest == thresholds) | (goes_left == (nearest <= thresholds)) | np.isinf(nearest)
    moved = np.where(goes_left, nearest, np.nextafter(nearest, np.float32(-np.inf)))
    return np.where(stays, thresholds, moved)
