"""Prediction follows the trees through pickles, warm starts and edits."""

import copy
import pickle

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import InconsistentVersionWarning

from fastsplit.sklearn import TreeBinner, to_sklearn
from support.estimator_cases import (
    ALL,
    BOOSTERS,
    FORESTS,
    TREES,
    every_estimator,
    make,
    output,
    table,
    trees_of,
)


@every_estimator
def test_round_trips(kind, tmp_path):
    X, y = table(kind)
    model = make(kind).fit(X, y)
    size = len(pickle.dumps(model))
    expected = output(model, X)
    assert len(pickle.dumps(model)) == size  # prediction leaves nothing in the model
    joblib.dump(model, tmp_path / "model")
    loaded = joblib.load(tmp_path / "model", mmap_mode="r")
    for twin in (pickle.loads(pickle.dumps(model)), copy.deepcopy(model), loaded):
        assert_array_equal(output(twin, X), expected)


@pytest.mark.parametrize("kind", [*ALL, TreeBinner])
def test_the_stored_form_is_versioned(kind):
    state = kind().fit(*table(TREES[0], 30)).__getstate__()
    assert state["_fastsplit_version"] == 1
    for version in (2, None):
        with pytest.raises(ValueError, match=f"format version {version}"):
            kind().__setstate__(state | {"_fastsplit_version": version})
    with pytest.warns(InconsistentVersionWarning):
        kind().__setstate__(state | {"_sklearn_version": "1.0"})


@pytest.mark.parametrize("kind", FORESTS + BOOSTERS)
def test_prediction_follows_a_warm_start(kind):
    X, y = table(kind)
    model = make(kind, n_estimators=3, warm_start=True).fit(X, y)
    model.predict(X)
    model.set_params(n_estimators=8).fit(X, y)
    assert_allclose(output(model, X), output(make(kind).fit(X, y), X))


def drop_trees(model, _):
    model.estimators_ = model.estimators_[:3]


def swap_in_a_stock_tree(model, stock):
    model.estimators_[1] = stock.estimators_[0]


def change_values(model, _):
    trees_of(model)[0].value[:] = 0.5


def move_a_threshold(model, _):
    trees_of(model)[0].threshold[0] += 20


def prune_by_hand(model, _):
    tree = trees_of(model)[0]
    tree.children_left[0] = tree.children_right[0] = -1


@pytest.mark.parametrize("kind", FORESTS + BOOSTERS)
@pytest.mark.parametrize(
    "edit", [drop_trees, swap_in_a_stock_tree, change_values, move_a_threshold, prune_by_hand]
)
def test_prediction_follows_an_edit(kind, edit):
    X, y = table(kind)
    model = make(kind).fit(X, y)
    before = output(model, X)
    edit(model, make(kind, stock=True).fit(X[:50], y[:50]))
    assert not np.allclose(output(model, X), before)
    assert_allclose(output(model, X), output(to_sklearn(model), X))
    assert_array_equal(output(pickle.loads(pickle.dumps(model)), X), output(model, X))


@every_estimator
@pytest.mark.parametrize(
    ("field", "value"),
    [("children_left", 0), ("children_left", 10**9), ("children_right", -7), ("feature", 10**9)],
)
def test_a_damaged_tree_raises(kind, field, value):
    X, y = table(kind)
    model = make(kind).fit(X, y)
    getattr(trees_of(model)[0], field)[0] = value
    with pytest.raises(ValueError, match="damaged"):
        model.predict(X)
    with pytest.raises(ValueError, match="damaged"):
        pickle.loads(pickle.dumps(model))


def test_a_wrong_node_count_is_refused():
    model = make(TREES[0]).fit(*table(TREES[0]))
    model.tree_.__setstate__(model.tree_.__getstate__() | {"node_count": 10**9})
    with pytest.raises(ValueError, match="damaged"):
        TREES[0]().__setstate__(model.__getstate__())
    with pytest.raises(ValueError, match="damaged"):
        model.predict(np.zeros((1, 4)))
