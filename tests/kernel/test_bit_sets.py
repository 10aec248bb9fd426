"""Small subtrees are searched as bit sets. They must get the sweep's splits, ties included."""

import numpy as np
import pytest

from fastsplit import grow_tree
from support.checks import assert_optimal_tree, assert_same_tree
from support.feeds import forced
from support.problems import CRITERIA_AND_TARGETS, problem, seeded, table

CASES = [case for case in CRITERIA_AND_TARGETS if case[0] in ("gini", "squared_error")]


def assert_bit_sets_agree(X, y, **options):
    with forced("sorted"):
        expected = grow_tree(X, y, **options)
    with forced("bit sets"):
        assert_same_tree(grow_tree(X, y, **options), expected)


@pytest.mark.parametrize("tie_break", ["lowest", "highest"])
@pytest.mark.parametrize(("criterion", "target"), CASES)
def test_every_node_has_the_best_split(criterion, target, tie_break):
    rng = seeded(criterion, target, tie_break)
    X, y, options = problem(rng, criterion, target, "whole", shape=(24, 3))
    with forced("bit sets"):
        tree = grow_tree(X, y, tie_break=tie_break, **options)
    assert_optimal_tree(tree, X, y, tie_break=tie_break, **options)


@pytest.mark.parametrize("n_rows", [2, 3, 15, 16, 17, 32, 33, 63, 64, 65, 200])
@pytest.mark.parametrize(("criterion", "target"), CASES)
def test_any_size_and_limit_gives_the_same_tree(criterion, target, n_rows):
    rng = seeded(criterion, target, n_rows)
    for tie_break in ("lowest", "highest", "random"):
        weights = rng.choice(["unweighted", "whole"])
        X, y, options = problem(rng, criterion, target, weights, shape=(n_rows, rng.integers(1, 9)))
        limits = [
            {},
            {"min_samples_leaf": int(rng.integers(2, 6))},
            {"min_weight_fraction_leaf": 0.1},
            {"min_impurity_decrease": 0.01, "max_depth": 4},
            {"max_features": 1},
        ]
        for limit in limits:
            assert_bit_sets_agree(X, y, tie_break=tie_break, random_state=1, **options, **limit)


@pytest.mark.parametrize("n_classes", [8, 9, 17, 64])
def test_classes_that_fill_several_words(n_classes):
    rng = seeded(n_classes)
    assert_bit_sets_agree(table(rng, 64, 4), np.arange(64) % n_classes, criterion="gini")


@pytest.mark.parametrize("total_weight", [254, 255, 256])
@pytest.mark.parametrize("criterion", ["gini", "squared_error"])
def test_weights_that_fill_a_byte_or_overflow_it(criterion, total_weight):
    X, y, _ = problem(seeded(criterion), criterion, shape=(20, 3))
    weights = np.r_[np.ones(19), total_weight - 19]
    assert_bit_sets_agree(X, y, criterion=criterion, sample_weight=weights)


def test_targets_that_differ_in_their_last_bits_beside_an_outlier():
    rng = seeded()
    X, y = table(rng, 40, 3), 1 + rng.integers(0, 4, 40) * 2.0**-52
    y[0] = 1e12
    with forced("bit sets"):
        tree = grow_tree(X, y, criterion="squared_error")
    assert_optimal_tree(tree, X, y, criterion="squared_error")
