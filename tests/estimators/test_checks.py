"""scikit-learn's conventions, and what the estimators add to their namesakes."""

import inspect
import subprocess
import sys

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree._tree import Tree
from sklearn.utils._test_common.instance_generator import _get_expected_failed_checks
from sklearn.utils.estimator_checks import parametrize_with_checks

from fastsplit.sklearn import DecisionTreeClassifier, TreeBinner
from support.estimator_cases import (
    ALL,
    BOOSTERS,
    EXTRA,
    FORESTS,
    RANDOM_TREES,
    TREES,
    assert_same_trees,
    every_estimator,
    make,
    namesake,
    output,
    table,
    trees_of,
)


def failures_of_namesake(model):
    kind = type(model)
    return _get_expected_failed_checks(namesake(kind)()) if kind in ALL + EXTRA else {}


@parametrize_with_checks(
    [*map(make, ALL + EXTRA), TreeBinner()], expected_failed_checks=failures_of_namesake
)
def test_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", ALL + EXTRA)
def test_has_all_that_its_namesake_has(kind):
    X, y = table(kind)
    model, stock = make(kind).fit(X, y), make(kind, stock=True).fit(X, y)
    added = {"n_jobs": None} if kind in BOOSTERS else {}
    if kind in TREES + RANDOM_TREES:
        added = {"n_jobs": None, "tie_break": "random"}
    assert isinstance(model, type(stock))
    assert model.get_params() == stock.get_params() | added
    assert set(vars(stock)) <= set(vars(model))
    assert inspect.signature(model.fit).parameters.keys() == (
        inspect.signature(stock.fit).parameters.keys()
    )
    assert {type(tree) for tree in trees_of(model)} == {Tree}


def test_importing_and_fitting_patch_nothing():
    script = """
import joblib, sklearn.ensemble as e, sklearn.tree as t
owners = [joblib.Parallel, e._forest, e._gb, t._classes, *t.DecisionTreeClassifier.__mro__,
          *e.RandomForestClassifier.__mro__, *e.GradientBoostingClassifier.__mro__]
before = [dict(vars(owner)) for owner in owners]
from fastsplit.sklearn import *
for kind in DecisionTreeClassifier, RandomForestClassifier, GradientBoostingClassifier:
    kind().fit([[0], [1]], [0, 1])
assert all(vars(o)[name] is value for o, old in zip(owners, before) for name, value in old.items())
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@every_estimator
def test_grid_search_over_a_pipeline(kind):
    X = table(kind)[0]
    y = (X[:, 0] > -10) ^ (X[:, 1] > -10)  # no sum of stumps fits it
    grid = {f"{kind.__name__.lower()}__max_depth": [1, 4]}
    search = GridSearchCV(
        make_pipeline(StandardScaler(), make(kind, max_features=None)), grid, cv=2
    ).fit(X, y)
    assert list(search.best_params_.values()) == [4]
    assert type(search.best_estimator_[-1]) is kind


@every_estimator
def test_clone_keeps_the_added_parameters_and_forgets_the_fit(kind):
    X, y = table(kind)
    twin = clone(make(kind, n_jobs=2).fit(X, y))
    assert (type(twin), twin.n_jobs) == (kind, 2)
    with pytest.raises(NotFittedError):
        twin.predict(X)


@every_estimator
def test_metadata_routing_delivers_weights(kind):
    X, y = table(kind)
    weights = np.arange(len(y)) % 3
    with sklearn.config_context(enable_metadata_routing=True):
        model = make(kind).set_fit_request(sample_weight="importance")
        make_pipeline(model).fit(X, y, importance=weights)
        assert "check_input" not in model.get_metadata_routing().fit.requests
    assert_same_trees(model, make(kind).fit(X, y, weights))


@pytest.mark.parametrize("ensemble", [AdaBoostClassifier, BaggingClassifier])
def test_a_tree_serves_in_other_ensembles(ensemble):
    X, y = table(DecisionTreeClassifier)
    X = (X * 8).astype(np.int32)
    ours, stock = (
        ensemble(make(DecisionTreeClassifier, stock, max_depth=2), random_state=0).fit(X, y)
        for stock in (False, True)
    )
    assert (ours.predict(X) == stock.predict(X)).mean() > 0.98


@pytest.mark.parametrize("kind", ALL + EXTRA)
def test_threads_change_neither_the_model_nor_its_predictions(kind):
    X, y = table(kind, 21_000)
    options = {"tie_break": "lowest"} if kind in TREES + RANDOM_TREES else {}
    one, three = (make(kind, n_jobs=n, max_depth=5, **options).fit(X, y) for n in (1, 3))
    assert_same_trees(one, three)
    assert_array_equal(output(one, X), output(three, X))
    assert_array_equal(one.apply(X), three.apply(X))


@pytest.mark.parametrize("kind", TREES)
def test_tie_break(kind):
    X, y = np.repeat([[0.0], [1.0]], 5, axis=1), [0, 1]

    def roots(rule):
        models = (kind(tie_break=rule, random_state=seed).fit(X, y) for seed in range(20))
        return {model.tree_.feature[0] for model in models}

    assert (roots("lowest"), roots("highest")) == ({0}, {4})
    assert len(roots("random")) > 2
    with pytest.raises(ValueError, match="tie_break"):
        roots("first")


@pytest.mark.parametrize("kind", FORESTS + BOOSTERS)
def test_verbose_shows_a_progress_bar(kind, capsys):
    make(kind).fit(*table(kind))
    assert capsys.readouterr() == ("", "")
    make(kind, verbose=1).fit(*table(kind))
    assert "8/8" in capsys.readouterr().err


@every_estimator
@pytest.mark.parametrize(
    ("name", "splits"),
    [
        ("max_depth", True),
        ("max_features", True),
        ("max_leaf_nodes", True),
        ("n_jobs", True),
        ("min_samples_leaf", False),
        ("min_samples_split", False),
    ],
)
def test_huge_parameters(kind, name, splits):
    model = make(kind, **{name: 2**62}).fit(*table(kind, 40))
    assert (trees_of(model)[0].node_count > 1) == splits
