"""Exact decision trees."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn import tree as stock
from sklearn.base import clone
from sklearn.utils import Bunch

from .._engine.threads import start_team
from .._input.options import TIE_RULES
from . import _tools  # noqa: F401 (Any estimator may be handed to the tools that this adapts.)
from ._builder import make_targets
from ._compat import StrOptions, fit_context
from ._estimators.base import ExactEstimator, extended_init
from ._estimators.inspection import check_links
from ._estimators.labels import encode_targets
from ._estimators.steps import make_builder, resolve_parameters
from ._estimators.validation import check_fit_input, names_of
from ._estimators.weights import apply_class_weight, check_weights, read_weights
from ._predictor import decision_paths, find_leaves, predictor_of, sum_partial_dependence
from ._pruning import prune, pruning_path
from ._threads import threads_for

_ADDED_CONSTRAINTS = {"tie_break": [StrOptions(set(TIE_RULES))], "n_jobs": [Integral, None]}


class _ExactTree(ExactEstimator):
    _trees_attribute = "tree_"

    @fit_context(prefer_skip_nested_validation=True)
    def fit(self: Any, X: Any, y: Any, sample_weight: Any = None, check_input: bool = True) -> Any:
        """Grow the tree. X keeps its precision, and may hold NaN and infinities."""
        with self._undone_on_error():
            X, y = check_fit_input(self, X, y)
            weights = read_weights(sample_weight, X, np.float64)
            y = encode_targets(self, y)
            weights = check_weights(apply_class_weight(self, self.class_weight, y, weights))
            resolve_parameters(self)
            with start_team(threads_for(self.n_jobs)) as team:
                builder = make_builder(
                    self, X, make_targets(self, y), names_of(self), team, single_tree=True
                )
                builder.build(self, builder.targets.weighted(weights), team)
        return self

    def _prune_tree(self) -> None:
        prune(self)

    def cost_complexity_pruning_path(self, X: Any, y: Any, sample_weight: Any = None) -> Bunch:
        """The `ccp_alphas` at which the tree fitted to X and y shrinks, and its `impurities`."""
        whole = clone(self).set_params(ccp_alpha=0.0).fit(X, y, sample_weight=sample_weight)
        return Bunch(**pruning_path(whole.tree_))

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        # A fit that failed may have left an empty tree.
        if "tree_" in state and state["tree_"].node_count:
            check_links(state["tree_"])

    def apply(self: Any, X: Any, check_input: bool = True) -> np.ndarray:
        """The index of the leaf that each row reaches."""
        X = self._validate_X_predict(X, check_input)
        return find_leaves(predictor_of([self]), X, self.n_jobs)[:, 0]

    def decision_path(self: Any, X: Any, check_input: bool = True) -> Any:
        """A sparse matrix, rows by nodes, of the nodes that each row passes."""
        return decision_paths([self], self._validate_X_predict(X, check_input))[0]

    def _leaf_values(self: Any, X: Any, check_input: bool) -> np.ndarray:
        leaves = self.apply(X, check_input)
        return self.tree_.value.take(leaves, axis=0)


class DecisionTreeClassifier(_ExactTree, stock.DecisionTreeClassifier):
    """A classification tree.

    It is scikit-learn's `DecisionTreeClassifier`, but faster, and X is not cast to float32.

    Examples
    --------
    >>> from fastsplit.sklearn import DecisionTreeClassifier
    >>> X, y = [[1e-9], [2e-9], [8e-9], [9e-9]], ["low", "low", "high", "high"]
    >>> DecisionTreeClassifier().fit(X, y).predict(X).tolist()
    ['low', 'low', 'high', 'high']
    """

    _parameter_constraints = (
        stock.DecisionTreeClassifier._parameter_constraints | _ADDED_CONSTRAINTS
    )
    __init__ = extended_init(stock.DecisionTreeClassifier, tie_break="random", n_jobs=None)

    def predict_proba(self, X: Any, check_input: bool = True) -> Any:
        """The class fractions of each row's leaf; a list of them for several outputs."""
        values = self._leaf_values(X, check_input)
        if self.n_outputs_ == 1:
            return values[:, 0]
        return [values[:, k, :n_classes] for k, n_classes in enumerate(self.n_classes_)]

    def predict(self, X: Any, check_input: bool = True) -> np.ndarray:
        """The likeliest class of each row."""
        leaves = self.apply(X, check_input)
        values = self.tree_.value
        if len(values) < len(leaves):
            likeliest = values.argmax(axis=2).take(leaves, axis=0)
        else:
            likeliest = values.take(leaves, axis=0).argmax(axis=2)
        if self.n_outputs_ == 1:
            return self.classes_.take(likeliest[:, 0])
        return np.column_stack([c.take(likeliest[:, k]) for k, c in enumerate(self.classes_)])


class DecisionTreeRegressor(_ExactTree, stock.DecisionTreeRegressor):
    """A regression tree.

    It is scikit-learn's `DecisionTreeRegressor`, but faster, and X is not cast to float32.

    Examples
    --------
    >>> from fastsplit.sklearn import DecisionTreeRegressor
    >>> X, y = [[1e-9], [2e-9], [8e-9], [float("nan")]], [1.0, 1.0, 5.0, 7.0]
    >>> DecisionTreeRegressor().fit(X, y).predict(X)
    array([1., 1., 5., 7.])
    """

    _parameter_constraints = stock.DecisionTreeRegressor._parameter_constraints | _ADDED_CONSTRAINTS
    __init__ = extended_init(stock.DecisionTreeRegressor, tie_break="random", n_jobs=None)

    def predict(self, X: Any, check_input: bool = True) -> np.ndarray:
        """The value of each row's leaf."""
        values = self._leaf_values(X, check_input)
        return values[:, 0, 0] if self.n_outputs_ == 1 else values[:, :, 0]

    def _compute_partial_dependence_recursion(self, grid: Any, target_features: Any) -> np.ndarray:
        return sum_partial_dependence([self], grid, target_features)[0]


class ExtraTreeClassifier(DecisionTreeClassifier, stock.ExtraTreeClassifier):
    """A classification tree whose thresholds are drawn at random.

    It is scikit-learn's `ExtraTreeClassifier`, but faster, and X is not cast to float32.

    Examples
    --------
    >>> from fastsplit.sklearn import ExtraTreeClassifier
    >>> X, y = [[1e-9], [2e-9], [8e-9], [9e-9]], ["low", "low", "high", "high"]
    >>> ExtraTreeClassifier().fit(X, y).predict(X).tolist()
    ['low', 'low', 'high', 'high']
    """

    __init__ = extended_init(stock.ExtraTreeClassifier, tie_break="random", n_jobs=None)


class ExtraTreeRegressor(DecisionTreeRegressor, stock.ExtraTreeRegressor):
    """A regression tree whose thresholds are drawn at random.

    It is scikit-learn's `ExtraTreeRegressor`, but faster, and X is not cast to float32.

    Examples
    --------
    >>> from fastsplit.sklearn import ExtraTreeRegressor
    >>> X, y = [[1e-9], [2e-9], [8e-9], [9e-9]], [1.0, 1.0, 5.0, 7.0]
    >>> ExtraTreeRegressor().fit(X, y).predict(X)
    array([1., 1., 5., 7.])
    """

    __init__ = extended_init(stock.ExtraTreeRegressor, tie_break="random", n_jobs=None)
