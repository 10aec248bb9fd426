"""Estimators that users have subclassed, nested or edited."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

from fastsplit.sklearn import DecisionTreeRegressor, GradientBoostingRegressor, to_sklearn

X, Y = np.arange(8.0)[:, None], np.arange(8.0)


class Unhashable(DecisionTreeRegressor):
    def __eq__(self, other):
        return self is other


def test_an_unhashable_subclass_predicts():
    assert_array_equal(Unhashable().fit(X, Y).predict(X), Y)


def test_to_sklearn_refuses_what_it_would_lose():
    with pytest.raises(TypeError, match="subclass Unhashable"):
        to_sklearn(Unhashable().fit(X, Y))
    nested = GradientBoostingRegressor(n_estimators=2, init=make_pipeline(DecisionTreeRegressor()))
    with pytest.raises(ValueError, match="init=Pipeline"):
        to_sklearn(nested.fit(X, Y))


def test_a_lifted_subtree_is_followed():
    model = DecisionTreeRegressor().fit(X, Y)
    model.tree_.children_left[0] = 2
    paths = pickle.loads(pickle.dumps(model)).decision_path(X).toarray()
    assert_array_equal(paths, model.tree_.decision_path(X.astype(np.float32)).toarray())
    assert not paths[:, 1].any()


def test_a_refused_fit_leaves_the_tree_unfitted():
    model = DecisionTreeRegressor()
    with pytest.raises(ValueError, match="negative"):
        model.fit(X, Y, sample_weight=-np.ones(8))
    with pytest.raises(NotFittedError):
        model.predict(X)
