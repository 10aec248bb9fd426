"""Skipping by bounds, forced on or off, changes no split, tie or tree."""

import numpy as np
import pytest

from fastsplit import best_split, grow_tree
from support.checks import assert_optimal_split, assert_same_tree, close, place
from support.feeds import FEEDS, forced
from support.oracle import CLASSIFICATION, CRITERIA
from support.problems import CRITERIA_AND_TARGETS, WEIGHTS, large_problem, problem, seeded


def by_every_feed(function, *arguments, **options):
    results = [function(*arguments, **options)]
    for feed in FEEDS:
        with forced(feed):
            results.append(function(*arguments, **options))
    return results


def agreed_split(x, y, **options):
    first, *others = by_every_feed(best_split, x, y, **options)
    for split in others:
        assert place(split) == place(first)
        assert (split.lower, split.upper) == (first.lower, first.upper)
        assert split.impurity == close(first.impurity, first.parent_impurity)
    return first


def assert_trees_agree(X, y, **options):
    first, *others = by_every_feed(grow_tree, X, y, **options)
    assert first.node_count > 1
    for tree in others:
        assert_same_tree(tree, first)


@pytest.mark.parametrize("feed", FEEDS)
@pytest.mark.parametrize(("criterion", "target"), CRITERIA_AND_TARGETS)
def test_each_feed_agrees_with_the_brute_force(criterion, target, feed):
    rng = seeded(criterion, target, feed)
    for weights in ("unweighted", "whole", "spanning"):
        X, y, options = problem(rng, criterion, target, weights, shape=(12, 2))
        with forced(feed):
            split = best_split(X, y, **options)
        assert_optimal_split(split, X, y, **options)


@pytest.mark.parametrize("signal", [0, 1], ids=["noise", "signal"])
@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("criterion", CRITERIA)
def test_large_columns_get_the_same_split(criterion, weights, signal):
    rng = seeded(criterion, weights, signal)
    X, y, options = large_problem(rng, criterion, 8000, weights, signal=signal)
    for column in X.T:
        agreed_split(column, y, **options)
    agreed_split(X, y, min_samples_leaf=2900, **options)
    agreed_split(X, y, tolerance=1e-3, tie_break="highest", **options)


@pytest.mark.parametrize("criterion", ["gini", "squared_error"])
def test_a_long_column_with_outliers_gets_the_same_split(criterion):
    X, y, options = large_problem(seeded(), criterion, 200_000)
    x = X[:, 4].copy()
    x[:4] = -np.inf, -1e308, 1e308, np.inf  # they stretch any range that bins divide
    agreed_split(x, y, **options)


@pytest.mark.parametrize("nudge", [0, 1e-15, 1e-9])
@pytest.mark.parametrize("weight", [1, 0.1])
@pytest.mark.parametrize("criterion", CRITERIA)
def test_distant_ties_and_near_ties_fall_the_same_way(criterion, weight, nudge):
    # Mirrored targets give each split a twin at the far end, in another bin.
    rng = seeded(criterion)
    half = 1 + (rng.random(5000) < np.where(np.arange(5000) < 1700, 0.2, 0.8))
    x, y = np.arange(10_000.0), np.r_[half, half[::-1]]
    weights = np.full(10_000, float(weight))
    weights[0] *= 1 + nudge
    order = rng.permutation(10_000)
    options = {"criterion": criterion, "sample_weight": weights[order]}
    lowest = agreed_split(x[order], y[order], **options)
    highest = agreed_split(x[order], y[order], tie_break="highest", **options)
    if not nudge:
        assert lowest.n_left == highest.n_right < 5000


@pytest.mark.parametrize(("tie_break", "threshold"), [("lowest", 0.5), ("highest", 4998.5)])
@pytest.mark.parametrize("criterion", CRITERIA)
def test_no_split_is_skipped_when_all_of_them_tie(criterion, tie_break, threshold):
    x, y = np.repeat(np.arange(5000.0), 2), np.tile([1, 2], 5000)
    assert agreed_split(x, y, criterion=criterion, tie_break=tie_break).threshold == threshold


@pytest.mark.parametrize("criterion", CRITERIA)
def test_a_split_inside_a_dense_cluster_is_found(criterion):
    x = seeded().permutation(np.r_[np.linspace(-1e6, 1e6, 10_000), 1 + np.arange(500) * 1e-15])
    boundary = 1 + 333 * 1e-15
    split = agreed_split(x, 1 + (x > boundary), criterion=criterion)
    assert (split.lower, split.impurity) == (boundary, 0)


@pytest.mark.parametrize("weights", ["unweighted", "whole", "real", "spanning"])
@pytest.mark.parametrize("criterion", CRITERIA)
def test_large_trees_are_the_same(criterion, weights):
    X, y, options = large_problem(seeded(criterion, weights), criterion, 4000, weights)
    assert_trees_agree(np.c_[X, -X[:, 0]], y, max_depth=7, **options)


@pytest.mark.parametrize("criterion", ["gini", "squared_error"])
@pytest.mark.parametrize(
    "extra",
    [
        {},
        {"tie_break": "highest"},
        {"tie_break": "random", "random_state": 0, "max_features": 2},
        {"min_samples_leaf": 150},
        {"min_weight_fraction_leaf": 0.07},
        {"max_leaf_nodes": 30},
        {"monotonic_cst": [1, -1, 0, 0, 0]},
        {"categorical_features": [2]},
        {"tolerance": 1e-3},
    ],
    ids=str,
)
def test_trees_are_the_same_under_every_option(criterion, extra):
    X, y, options = large_problem(seeded(criterion, extra), criterion, 4000, "whole")
    X[:, 2] -= X[:, 2].min()
    assert_trees_agree(X, y, **options, **extra)


@pytest.mark.parametrize("n_outputs", [1, 2])
@pytest.mark.parametrize(("criterion", "target"), CRITERIA_AND_TARGETS)
def test_trees_are_the_same_for_every_kind_of_target(criterion, target, n_outputs):
    rng = seeded(criterion, target, n_outputs)
    weights = "whole" if criterion in CLASSIFICATION else "tenths"
    X, y, options = problem(rng, criterion, target, weights, shape=(1500, 4), n_outputs=n_outputs)
    assert_trees_agree(X, y, max_depth=5, **options)


@pytest.mark.parametrize("weights", ["unweighted", "whole", "real"])
@pytest.mark.parametrize(("criterion", "target"), [("gini", "binary"), ("squared_error", "smooth")])
def test_bundles_and_sorted_rows_give_the_sorted_tree(criterion, target, weights):
    """Best-first growth bundles the few-valued features, and sorts the rows by the others."""
    rng = seeded(criterion, weights)
    X, y, options = problem(rng, criterion, target, weights, shape=(5000, 16))
    X[:, 0], X[:, 1] = 1, X[:, 1] * (X[:, 2] > 0)  # These are constant in all nodes, or in some.
    assert_trees_agree(X, y, max_leaf_nodes=31, min_samples_leaf=20, **options)
