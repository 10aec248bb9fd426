"""The random splitter against the oracle. tests/patch compares it with scikit-learn's."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import sparse

from fastsplit.sklearn import ExtraTreeClassifier, ExtraTreeRegressor
from support.checks import assert_optimal_tree, assert_same_tree
from support.feeds import forced
from support.oracle import CLASSIFICATION, CRITERIA
from support.problems import problem, seeded

ARRAYS = "children_left children_right feature missing_go_to_left value impurity node_count"
ARRAYS += " n_node_samples weighted_n_node_samples"


def extra_tree(X, y, criterion, sample_weight, max_features=None):
    kind = ExtraTreeClassifier if criterion in CLASSIFICATION else ExtraTreeRegressor
    model = kind(criterion=criterion, max_features=max_features, random_state=0)
    return model.fit(X, y, sample_weight=sample_weight).tree_


@pytest.mark.parametrize("container", [np.asarray, sparse.csc_array])
@pytest.mark.parametrize("criterion", CRITERIA)
def test_with_two_values_any_threshold_is_the_only_split(criterion, container):
    rng = seeded(criterion)
    _, y, options = problem(rng, criterion, weights="whole", shape=(90, 1))
    X = (rng.random((90, 6)) < [0.5, 0.5, 0.3, 0.9, 0.04, 0.04]).astype(float)
    tree = extra_tree(container(X), y, **options)
    thresholds = tree.threshold[tree.feature >= 0]
    assert np.all((thresholds >= 0) & (thresholds < 1)) and len(set(thresholds)) > 1
    arrays = {name: getattr(tree, name) for name in ARRAYS.split()}
    at_midpoints = SimpleNamespace(threshold=np.full(tree.node_count, 0.5), **arrays)
    assert_optimal_tree(at_midpoints, X, y, tie_break="random", **options)


@pytest.mark.parametrize("max_features", [2, None])
@pytest.mark.parametrize("n_rows", [50, 4000])
@pytest.mark.parametrize("criterion", ["gini", "squared_error"])
def test_bit_sets_draw_the_same_thresholds(criterion, n_rows, max_features):
    X, y, options = problem(seeded(criterion, n_rows), criterion, shape=(n_rows, 6))
    with forced("sorted"):
        expected = extra_tree(X, y, max_features=max_features, **options)
    with forced("bit sets"):
        assert_same_tree(extra_tree(X, y, max_features=max_features, **options), expected)
