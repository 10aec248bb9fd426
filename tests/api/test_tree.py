"""grow_tree makes the best split at every node, and the Tree predicts what it learnt."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import datasets
from sklearn.tree import DecisionTreeClassifier

from fastsplit import best_split, grow_tree
from support.checks import (
    LEAF,
    UNDEFINED,
    assert_optimal_tree,
    assert_same_cuts,
    assert_same_tree,
    close,
    refused,
    rows_by_node,
)
from support.feeds import FEEDS, forced
from support.oracle import CLASSIFICATION, CRITERIA, REGRESSION, Oracle
from support.problems import (
    CRITERIA_AND_TARGETS,
    WEIGHTS,
    chain,
    large_problem,
    problem,
    seeded,
    table,
)


def assert_optimal_by_every_feed(X, y, **options):
    tree = grow_tree(X, y, **options)
    assert_optimal_tree(tree, X, y, **options)
    for feed in FEEDS:
        with forced(feed):
            assert_same_tree(grow_tree(X, y, **options), tree)


def assert_equals_scikit_learn(X, y, sample_weight=None, **options):
    model = DecisionTreeClassifier(**options).fit(X, y, sample_weight=sample_weight)
    tree = grow_tree(X, y, sample_weight=sample_weight, tie_break="random", **options)
    assert_same_tree(tree, model.tree_)
    assert (tree.max_depth, tree.n_leaves) == (model.get_depth(), model.get_n_leaves())
    assert_array_equal(tree.apply(X), model.apply(X))
    assert_array_equal(tree.predict(X), model.predict(X))
    assert_allclose(tree.feature_importances_, model.feature_importances_, atol=1e-12)


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize(("criterion", "target"), CRITERIA_AND_TARGETS)
def test_every_node_is_optimal(criterion, target, weights):
    rng = seeded(criterion, target, weights)
    for tie_break in ("lowest", "highest"):
        X, y, options = problem(rng, criterion, target, weights, shape=(14, 2))
        assert_optimal_by_every_feed(X, y, tie_break=tie_break, **options)


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize(
    "limits",
    [
        {"max_depth": 2},
        {"min_samples_split": 7},
        {"min_samples_leaf": 3},
        {"min_weight_fraction_leaf": 0.137},
        {"min_impurity_decrease": 0.0137},
    ],
    ids=str,
)
def test_every_node_is_optimal_within_the_limits(criterion, limits):
    rng = seeded(criterion, limits)
    for weights in ("whole", "real"):
        X, y, options = problem(rng, criterion, weights=weights, shape=(20, 2))
        assert_optimal_by_every_feed(X, y, **options, **limits)


@pytest.mark.parametrize("weights", ["unweighted", "whole", "spanning"])
@pytest.mark.parametrize("criterion", CRITERIA)
def test_every_node_is_optimal_for_several_outputs(criterion, weights):
    target = "multiclass" if criterion in CLASSIFICATION else "counts"
    rng = seeded(criterion, weights)
    X, y, options = problem(rng, criterion, target, weights, shape=(14, 2), n_outputs=3)
    assert_optimal_by_every_feed(X, y, **options)


@pytest.mark.parametrize("directions", [[1, 1, 0], [-1, 0, 1]], ids=str)
@pytest.mark.parametrize("missing", [False, True])
@pytest.mark.parametrize("criterion", CRITERIA)
def test_every_node_is_optimal_under_monotonic_constraints(criterion, missing, directions):
    rng = seeded(criterion, missing, directions)
    X, y, options = problem(rng, criterion, weights="real", missing=missing)
    assert_optimal_by_every_feed(X, y, monotonic_cst=directions, **options)


@pytest.mark.parametrize("criterion", CRITERIA)
def test_every_node_is_optimal_under_random_ties(criterion):
    X, y, options = problem(seeded(criterion), criterion, weights="whole")
    tree = grow_tree(X, y, tie_break="random", random_state=0, max_depth=2, **options)
    assert_optimal_tree(tree, X, y, tie_break="random", max_depth=2, **options)


@pytest.mark.parametrize("max_leaf_nodes", [None, 40])
@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("criterion", CRITERIA)
def test_predictions_are_monotonic(criterion, direction, max_leaf_nodes):
    X, y, options = large_problem(seeded(criterion), criterion, 600)
    X[:, 0] *= direction
    constraints = [direction, 0, 0, 0, 0]
    tree = grow_tree(X, y, monotonic_cst=constraints, max_leaf_nodes=max_leaf_nodes, **options)
    grid = np.repeat(X[:50], 60, axis=0)
    grid[:, 0] = np.tile(np.linspace(-3, 3, 60), 50)
    scores = tree.predict_proba(grid)[:, 1] if criterion in CLASSIFICATION else tree.predict(grid)
    steps = direction * np.diff(scores.reshape(50, 60))
    assert steps.min() >= 0
    assert steps.max() > 0


@pytest.mark.parametrize("max_leaf_nodes", [2, 5, 100])
@pytest.mark.parametrize("criterion", CRITERIA)
def test_best_first_takes_the_largest_gain_next(criterion, max_leaf_nodes):
    # Real weights keep the gains of different nodes apart.
    X, y, options = problem(seeded(criterion), criterion, weights="real", shape=(20, 2))
    tree = grow_tree(X, y, max_leaf_nodes=max_leaf_nodes, **options)
    candidates = Oracle(X, y, **options).best_first(max_leaf_nodes)
    expected = {
        frozenset(side) for candidate in candidates for side in (candidate.left, candidate.right)
    }
    assert {frozenset(rows) for node, rows in rows_by_node(tree, X).items() if node} == expected
    assert tree.n_leaves == len(candidates) + 1


def test_best_first_keeps_to_the_depth_limit():
    X, y, options = large_problem(seeded(), "squared_error", 200)
    tree = grow_tree(X, y, max_leaf_nodes=50, max_depth=3, **options)
    assert tree.max_depth == 3
    assert_allclose(tree.predict(X), grow_tree(X, y, max_depth=3, **options).predict(X))


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("criterion", CRITERIA)
def test_a_stump_is_best_split(criterion, weights):
    rng = seeded(criterion, weights)
    for extra in ({}, {"tie_break": "highest"}, {"min_samples_leaf": 9}, {"tolerance": 0.125}):
        X, y, options = problem(rng, criterion, weights=weights, shape=(60, 6))
        split = best_split(X, y, **options, **extra)
        tree = grow_tree(X, y, max_depth=1, **options, **extra)
        assert (tree.feature[0], tree.threshold[0]) == (split.feature, split.threshold)
        assert tree.missing_go_to_left[0] == split.missing_go_to_left
        assert list(tree.n_node_samples[1:]) == [split.n_left, split.n_right]
        assert tree.impurity[0] == close(split.parent_impurity)


@pytest.mark.parametrize("criterion", CLASSIFICATION)
@pytest.mark.parametrize("name", ["digits", "breast_cancer", "wine"])
def test_random_ties_give_the_trees_of_scikit_learn(name, criterion):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    for seed in range(20):
        assert_equals_scikit_learn(X.astype(np.float32), y, criterion=criterion, random_state=seed)


@pytest.mark.parametrize(
    "options",
    [
        {"max_features": 2},
        {"max_features": 0.4},
        {"max_features": "sqrt"},
        {"max_features": "log2"},
        {"min_samples_leaf": 0.031},
        {"min_samples_split": 0.11},
        {"min_weight_fraction_leaf": 0.047},
        {"min_impurity_decrease": 0.0073},
    ],
    ids=str,
)
def test_parameters_mean_what_they_mean_in_scikit_learn(options):
    rng = seeded(options)
    for seed, weights in enumerate(["unweighted", "whole"] * 2):
        X, y, common = problem(rng, "gini", "multiclass", weights, shape=(120, 12), missing=False)
        X[:, 3] = 1  # a constant column uses up draws
        assert_equals_scikit_learn(X.astype(np.float32), y, random_state=seed, **common, **options)


def test_a_generator_seeds_the_draws_as_its_seed_does():
    X, y, _ = problem(seeded(), "gini", shape=(100, 8))
    seeds = (7, np.random.RandomState(7), 8)
    trees = [grow_tree(X, y, max_features=2, tie_break="random", random_state=s) for s in seeds]
    assert_same_tree(trees[0], trees[1])
    assert not np.array_equal(trees[0].feature, trees[2].feature)


def test_the_default_needs_no_seed():
    X, y, _ = problem(seeded(), "gini", shape=(100, 3))
    tree = grow_tree(np.hstack([X, X]), y)
    assert tree.feature.max() < 3
    assert_same_tree(grow_tree(np.hstack([X, X]), y, random_state=5), tree)


@pytest.mark.parametrize("criterion", CRITERIA)
def test_row_order_does_not_change_the_tree(criterion):
    rng = seeded(criterion)
    X, y, options = problem(rng, criterion, shape=(300, 4))
    order = rng.permutation(300)
    assert_same_tree(grow_tree(X[order], y[order], **options), grow_tree(X, y, **options))


@pytest.mark.parametrize(
    ("criterion", "extra"),
    [
        *((criterion, {"min_samples_leaf": 20}) for criterion in CRITERIA),
        ("gini", {"tie_break": "highest"}),
        ("gini", {"tie_break": "random", "random_state": 0, "max_features": 3}),
        ("squared_error", {"max_leaf_nodes": 50}),
    ],
    ids=str,
)
def test_thread_count_does_not_change_the_tree(criterion, extra):
    X, y, options = large_problem(seeded(criterion), criterion, 15_000, "whole")
    tree = grow_tree(X, y, **options, **extra)
    for n_jobs in (3, -1):
        threaded = grow_tree(X, y, n_jobs=n_jobs, **options, **extra)
        assert_same_tree(threaded, tree)


@pytest.mark.parametrize(("scale", "shift"), [(1e-200, 0), (1e-8, 0), (1e200, 0), (1, 1e9)])
@pytest.mark.parametrize("criterion", ["squared_error", "absolute_error"])
def test_the_units_of_the_target_do_not_change_the_splits(criterion, scale, shift):
    X, y, options = problem(seeded(criterion), criterion, "counts", shape=(200, 3))
    assert_same_cuts(grow_tree(X, y * scale + shift, **options), grow_tree(X, y, **options))


def test_tolerance_groups_values_once_for_the_whole_tree():
    # After the split on column 0, a child holds 0 and 2 without the 1 that links them.
    X = np.array([[0, 0], [0, 2], [9, 1], [9, 1]])
    tree = grow_tree(X, [0, 1, 2, 2], tolerance=1)
    assert list(tree.feature) == [0, UNDEFINED, UNDEFINED]


@pytest.mark.parametrize("criterion", REGRESSION)
def test_a_constant_target_is_one_leaf(criterion):
    X = table(seeded(), 50, 2)
    tree = grow_tree(X, np.full(50, 3.3), criterion=criterion)
    assert (tree.node_count, tree.n_leaves, tree.max_depth) == (1, 1, 0)
    assert_allclose(tree.predict(X), 3.3, rtol=1e-14)
    assert_array_equal(tree.feature_importances_, [0, 0])
    assert "3.3" in str(tree)


def test_a_split_with_no_gain_is_taken():
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    assert_array_equal(grow_tree(X, y).predict(X), y)


def test_the_arrays_are_laid_out_as_in_scikit_learn():
    tree = grow_tree([[1], [2], [3], [4]], ["b", "a", "c", "c"])
    assert (tree.node_count, tree.n_leaves, tree.max_depth) == (5, 3, 2)
    assert (tree.n_features, tree.n_outputs, tree.feature_names) == (1, 1, None)
    assert list(tree.classes) == ["a", "b", "c"]
    assert list(tree.children_left) == [1, 2, LEAF, LEAF, LEAF]
    assert list(tree.children_right) == [4, 3, LEAF, LEAF, LEAF]
    assert list(tree.feature) == [0, 0, UNDEFINED, UNDEFINED, UNDEFINED]
    assert list(tree.threshold) == [2.5, 1.5, UNDEFINED, UNDEFINED, UNDEFINED]
    assert tree.threshold.dtype == np.float64
    assert tree.value.shape == (5, 1, 3)
    assert list(tree.value[0, 0]) == [0.25, 0.25, 0.5]


@pytest.mark.parametrize("criterion", CRITERIA)
def test_new_rows_get_the_value_of_the_leaf_they_reach(criterion):
    rng = seeded(criterion)
    X, y, options = problem(rng, criterion, weights="real", shape=(300, 4))
    tree = grow_tree(X, y, min_samples_leaf=3, **options)
    new = rng.permuted(np.tile(X, (3, 1)), axis=0) + rng.choice([0, 1 / 16], (900, 4))
    new[rng.random(new.shape) < 0.1] = np.nan
    leaves = np.empty(len(new), int)
    for node, rows in rows_by_node(tree, new).items():
        if tree.children_left[node] == LEAF:
            leaves[rows] = node
    assert_array_equal(tree.apply(new), leaves)
    values = tree.value[leaves, 0]
    if criterion in CLASSIFICATION:
        assert_allclose(tree.predict_proba(new), values)
        assert_array_equal(tree.predict(new), tree.classes[values.argmax(axis=1)])
    else:
        assert tree.classes is None
        assert_array_equal(tree.predict(new), values[:, 0])


def test_several_outputs_keep_their_own_classes():
    X, y = np.arange(4.0).reshape(-1, 1), np.array([[0, 5], [0, 6], [1, 7], [1, 7]])
    tree = grow_tree(X, y)
    assert (tree.n_outputs, tree.value.shape[1:]) == (2, (2, 3))
    assert [list(classes) for classes in tree.classes] == [[0, 1], [5, 6, 7]]
    assert [shares.shape for shares in tree.predict_proba(X)] == [(4, 2), (4, 3)]
    assert_array_equal(tree.predict(X), y)


def test_several_regression_outputs_predict_a_table():
    X, y = np.arange(9.0).reshape(-1, 1), seeded().normal(size=(9, 2))
    tree = grow_tree(X, y, criterion="squared_error")
    assert tree.value.shape == (17, 2, 1)
    assert_allclose(tree.predict(X), y)


def test_a_regression_tree_has_no_probabilities():
    tree = grow_tree([[1], [2]], [0.5, 1.5], criterion="squared_error")
    with pytest.raises((ValueError, TypeError, AttributeError), match=r"regression|classif"):
        tree.predict_proba([[1]])


def test_importances_do_not_depend_on_the_scale_of_the_weights():
    X, y, options = large_problem(seeded(), "squared_error", 200)
    plain = grow_tree(X, y, **options).feature_importances_
    tiny = grow_tree(X, y, **options | {"sample_weight": np.full(200, 1e-300)})
    assert plain.sum() == close(1)
    assert_allclose(tiny.feature_importances_, plain, atol=1e-9)


def test_prediction_compares_the_value_as_given():
    tree = grow_tree([[0.1], [0.2]], [0, 1])
    threshold = tree.threshold[0]
    new = np.array([[-np.inf], [threshold], [np.nextafter(threshold, 1)], [np.inf]])
    assert_array_equal(tree.predict(new), [0, 0, 1, 1])
    # The nearest float32 lies above the threshold, and equals it once that is cast too.
    assert_array_equal(tree.predict(np.float32([[threshold]])), [1])


def test_prediction_does_not_round_a_large_integer():
    tree = grow_tree([[0.0], [2.0**54]], [0, 1])
    assert_array_equal(tree.predict(np.array([[2**53], [2**53 + 1]])), [0, 1])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_prediction_checks_the_names_of_the_columns(frame):
    age, income, y = [1, 2, 3, 4], [9, 9, 9, 0], [0, 0, 1, 1]
    tree = grow_tree(frame({"age": age, "income": income}), y)
    assert list(tree.feature_names) == ["age", "income"]
    assert_array_equal(tree.predict(frame({"age": age, "income": income})), y)
    with refused("income|wage"):
        tree.predict(frame({"age": age, "wage": income}))
    with refused("age|income|order"):
        tree.predict(frame({"income": income, "age": age}))


@pytest.mark.parametrize("method", ["predict", "predict_proba", "apply"])
@pytest.mark.parametrize("width", [2, 4])
def test_prediction_checks_the_number_of_columns(method, width):
    tree = grow_tree(np.eye(3), [0, 1, 2])
    with refused("3"):
        getattr(tree, method)(np.zeros((5, width)))


def test_the_rules_name_columns_classes_and_the_missing_side():
    def rules(last_label):
        X = pd.DataFrame({"flat": 0, "age": [1, 2, 3, 4, np.nan]})
        lines = str(grow_tree(X, ["cat", "cat", "dog", "dog", last_label]))
        assert all(word in lines for word in ("age", "2.5", "cat", "dog"))
        return [line for line in lines.splitlines() if "missing" in line]

    assert rules("cat") != rules("dog")


def test_a_chain_50_000_deep_grows_predicts_prints_and_pickles():
    X, y = chain(50_001)
    tree = grow_tree(X, y)
    assert tree.max_depth == 50_000
    assert "49999.5" in str(tree)
    for copy in (tree, pickle.loads(pickle.dumps(tree))):
        assert_array_equal(copy.predict(X[-100:]), y[-100:])


@pytest.mark.parametrize("criterion", CLASSIFICATION)
def test_a_thousand_classes_are_all_learnt(criterion):
    y = seeded().permutation(np.repeat(np.arange(1000), 3))
    X = np.c_[y // 32, y % 32]
    tree = grow_tree(X, y, criterion=criterion)
    assert tree.n_leaves == 1000
    assert_array_equal(tree.predict(X), y)


def test_the_one_useful_column_of_20_000_is_found():
    X = seeded().random((60, 20_000), dtype=np.float32)
    tree = grow_tree(X, X[:, 17_345] > 0.5)
    assert list(tree.feature) == [17_345, UNDEFINED, UNDEFINED]
