"""Categorical columns are split into the best two subsets."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fastsplit import best_split, grow_tree
from support.checks import LEAF, assert_same_tree, close, refused, rows_by_node
from support.feeds import FEEDS, forced
from support.oracle import Oracle
from support.problems import WEIGHTS, problem, seeded

SUPPORTED = ["gini", "entropy", "squared_error", "poisson"]
COLOURS = ["blue", "green", "red", "blue", "green", "red", "green"]
IS_GREEN = [colour == "green" for colour in COLOURS]

FRAMES = {
    "pandas category": lambda values: pd.DataFrame({"colour": pd.Categorical(values)}),
    "pandas string": lambda values: pd.DataFrame({"colour": pd.array(values, "string")}),
    "pandas object": lambda values: pd.DataFrame({"colour": values}, dtype=object),
    "polars category": lambda values: pl.DataFrame({"colour": values}, {"colour": pl.Categorical}),
    "polars enum": lambda values: pl.DataFrame(
        {"colour": values}, {"colour": pl.Enum(sorted(set(values) - {None}))}
    ),
    "polars string": lambda values: pl.DataFrame({"colour": values}),
}


def coded_problem(rng, criterion, weights, n_columns):
    """Up to five categories a column, and missing values in about half of the problems."""
    X, y, options = problem(rng, criterion, weights=weights, shape=(20, n_columns))
    return np.where(np.isnan(X), np.nan, rng.integers(0, 5, X.shape)), y, options


def impurity_of(oracle, goes_left):
    left = tuple(row for row in oracle.root if goes_left[row])
    return oracle.impurity_after(left, tuple(row for row in oracle.root if row not in left))


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("criterion", SUPPORTED)
def test_the_split_is_the_best_of_all_subsets(criterion, weights):
    rng = seeded(criterion, weights)
    for _ in range(3):
        X, y, options = coded_problem(rng, criterion, weights, 1)
        split = best_split(X[:, 0], y, categorical_features=[0], **options)
        oracle = Oracle(X, y, **options)
        best = close(oracle.best_subset_impurity(oracle.root), oracle.impurity(oracle.root))
        assert split.impurity == best
        assert float(impurity_of(oracle, split.goes_left(X[:, 0]))) == best


@pytest.mark.parametrize("criterion", SUPPORTED)
def test_under_a_leaf_limit_the_split_is_the_best_split_of_the_order(criterion):
    rng = seeded(criterion)
    for _ in range(5):
        x = rng.integers(0, 6, 60)
        _, y, options = problem(rng, criterion, weights="real", shape=(60, 1))
        weights = options["sample_weight"]
        means = np.bincount(x, weights * y) / np.bincount(x, weights)
        oracle = Oracle(means[x], y, min_samples_leaf=18, **options)
        split = best_split(x, y, categorical_features=[0], min_samples_leaf=18, **options)
        assert split.impurity == close(oracle.best(oracle.root).impurity)
        assert min(split.n_left, split.n_right) >= 18


@pytest.mark.parametrize("weights", ["unweighted", "real"])
@pytest.mark.parametrize("criterion", SUPPORTED)
def test_every_node_takes_the_best_of_all_subsets(criterion, weights):
    X, y, options = coded_problem(seeded(criterion, weights), criterion, weights, 2)
    oracle = Oracle(X, y, **options)
    tree = grow_tree(X, y, categorical_features=[0, 1], **options)
    reached = {node: tuple(rows) for node, rows in rows_by_node(tree, X).items()}
    for node, rows in reached.items():
        assert tree.n_node_samples[node] == len(rows)
        best = oracle.best_subset_impurity(rows)
        if tree.children_left[node] == LEAF:
            assert best is None or oracle.is_pure(rows)
            assert set(tree.apply(X[list(rows)])) == {node}
        else:
            sides = reached[tree.children_left[node]], reached[tree.children_right[node]]
            assert float(oracle.impurity_after(*sides)) == close(best, oracle.impurity(rows))
    for feed in FEEDS:
        with forced(feed):
            assert_same_tree(grow_tree(X, y, categorical_features=[0, 1], **options), tree)


def test_a_subset_split_has_categories_and_no_threshold():
    split = best_split(COLOURS, IS_GREEN, categorical_features=[0])
    assert isinstance(split.categories_left, tuple)
    assert set(split.categories_left) == {"blue", "red"}
    assert (split.threshold, split.lower, split.upper) == (None, None, None)
    assert (split.n_left, split.n_right, split.impurity) == (4, 3, 0)
    assert "blue" in str(split)


@pytest.mark.parametrize("kind", FRAMES)
def test_category_and_string_columns_work(kind):
    X, y = FRAMES[kind]([*COLOURS, None]), [*IS_GREEN, True]
    split = best_split(X, y, categorical_features=["colour"])
    assert (set(split.categories_left), split.missing_go_to_left) == ({"blue", "red"}, False)
    tree = grow_tree(X, y, categorical_features=["colour"])
    assert set(tree.categories_left(0)) == {"blue", "red"}
    assert all(word in str(tree) for word in ("colour", "blue", "red"))
    # This frame numbers its categories differently: they must be matched by value.
    new = FRAMES[kind](["red", "amber", None, "green"])
    assert_array_equal(tree.predict(new), [False, True, True, True])


@pytest.mark.parametrize("which", [[1], ["colour"], [False, True], "from_dtype"], ids=str)
@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_columns_are_chosen_by_index_name_mask_or_dtype(library, which):
    X = pd.DataFrame({"age": range(7), "colour": pd.Categorical(COLOURS)})
    X = X if library == "pandas" else pl.from_pandas(X)
    split = best_split(X, IS_GREEN, categorical_features=which)
    assert (split.feature, split.feature_name, split.impurity) == (1, "colour", 0)
    by_age = best_split(X, np.arange(7) > 3, categorical_features=which)
    assert (by_age.threshold, by_age.categories_left) == (3.5, None)


@pytest.mark.parametrize("missing_left", [True, False])
def test_unseen_categories_count_as_missing(missing_left):
    x, y = [*COLOURS, None], [*IS_GREEN, not missing_left]
    split = best_split(x, y, categorical_features=[0])
    assert_array_equal(split.goes_left(["amber", None]), [missing_left] * 2)
    frame = FRAMES["pandas object"]
    tree = grow_tree(frame(x), y, categorical_features=[0])
    assert_array_equal(tree.predict(frame(["amber", None])), [not missing_left] * 2)


@pytest.mark.parametrize(("n_low", "n_high", "expected"), [(3, 1, 0), (1, 3, 1)])
def test_categories_that_a_node_did_not_see_follow_its_missing_side(n_low, n_high, expected):
    rows = [(0, "a", 0)] * n_low + [(0, "b", 1)] * n_high + [(1, "c", 50), (1, "a", 50)]
    X = pd.DataFrame(rows, columns=["group", "kind", "y"])
    y = X.pop("y")
    tree = grow_tree(X, y, criterion="squared_error", categorical_features=["kind"])
    assert tree.feature[0] == 0
    new = pd.DataFrame({"group": 0, "kind": ["c", None]})
    assert_allclose(tree.predict(new), [expected] * 2)


@pytest.mark.parametrize("n_categories", [257, 70_000])
def test_the_number_of_categories_has_no_cap(n_categories):
    x = np.arange(n_categories)
    y = seeded().integers(0, 2, n_categories)
    assert set(best_split(x, y, categorical_features=[0]).categories_left) == set(x[y == 0])
    tree = grow_tree(x[:, None], y, categorical_features=[0])
    assert tree.node_count == 3
    assert_array_equal(tree.predict(x[:, None]), y)


@pytest.mark.parametrize(
    ("function", "y", "criterion"),
    [
        (best_split, [0, 1, 2, 0], "gini"),
        (grow_tree, [0, 1, 2, 0], "gini"),
        (best_split, [0, 1, 2, 0], "absolute_error"),
        (grow_tree, [0, 1, 2, 0], "absolute_error"),
        (grow_tree, np.eye(4, 2), "squared_error"),
    ],
)
def test_targets_with_no_order_of_categories_are_refused(function, y, criterion):
    with refused(r"[Cc]ategorical\w*"):
        function(np.c_[[0, 1, 2, 3]], y, criterion=criterion, categorical_features=[0])


@pytest.mark.parametrize("which", [[1], ["size"], [True, False], "auto"], ids=str)
def test_a_bad_choice_of_columns_is_named(which):
    with refused("categorical_features"):
        grow_tree(pd.DataFrame({"code": range(7)}), IS_GREEN, categorical_features=which)


def test_a_categorical_column_cannot_be_monotonic():
    with refused(r"monotonic\w*"):
        grow_tree(np.c_[[0, 1]], [0, 1], categorical_features=[0], monotonic_cst=[1])


@pytest.mark.parametrize("criterion", ["gini", "squared_error"])
def test_hundreds_of_categories_split_like_their_mean_targets(criterion):
    rng = seeded(criterion)
    codes, y = rng.integers(0, 700, 3000), rng.integers(0, 2, 3000)
    means = np.bincount(codes, y)[codes] / np.bincount(codes)[codes]
    options = {"criterion": criterion, "max_depth": 1}
    tree = grow_tree(codes[:, None], y, categorical_features=[0], **options)
    expected = grow_tree(means[:, None], y, **options)
    assert tree.apply(codes[:, None]).tolist() == expected.apply(means[:, None]).tolist()
