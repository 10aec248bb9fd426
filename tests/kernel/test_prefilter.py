"""The prefilter rounds, and packs totals into few bits. Neither may move a split."""

import numpy as np
import pytest

from fastsplit import best_split, grow_tree
from support.checks import assert_same_tree
from support.feeds import forced
from support.problems import CRITERIA_AND_TARGETS, large_problem, problem, seeded

PREFILTERED = ["gini", "squared_error"]


def assert_prefilter_agrees(X, y, **options):
    with forced("sorted"):
        expected = grow_tree(X, y, **options)
    with forced("prefilter"):
        assert_same_tree(grow_tree(X, y, **options), expected)
    assert_same_tree(grow_tree(X, y, **options), expected)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    ("criterion", "target"), [pair for pair in CRITERIA_AND_TARGETS if pair[0] in PREFILTERED]
)
def test_any_size_width_and_limit_gives_the_same_tree(criterion, target, seed):
    rng = seeded(criterion, target, seed)
    for n_rows in (17, 33, 129, 700):
        weights = rng.choice(["unweighted", "whole"])
        shape = n_rows, rng.choice([1, 3, 33, 70])
        X, y, options = problem(rng, criterion, target, weights, shape=shape)
        options["tie_break"] = rng.choice(["lowest", "highest", "random"]).item()
        options["min_samples_leaf"] = int(rng.choice([1, 1, 2, 7]))
        options["min_weight_fraction_leaf"] = rng.choice([0, 0, 0.02])
        assert_prefilter_agrees(X, y, random_state=0, **options)


@pytest.mark.parametrize("signal", [0, 1], ids=["noise", "signal"])
@pytest.mark.parametrize("n_rows", [10, 300, 4095])
@pytest.mark.parametrize("total_weight", [4095, 4096])
@pytest.mark.parametrize("criterion", PREFILTERED)
def test_weights_that_fill_a_word_or_overflow_it(criterion, total_weight, n_rows, signal):
    rng = seeded(criterion, n_rows, signal)
    X, y, options = large_problem(rng, criterion, n_rows, signal=signal)
    options["sample_weight"] = 1 + rng.multinomial(total_weight - n_rows, [1 / n_rows] * n_rows)
    assert_prefilter_agrees(X, y, **options)


@pytest.mark.parametrize("n_rows", [40, 1000])
def test_gains_closer_than_the_rounding_keep_their_order(n_rows):
    # Each column puts a different one of several nearly equal rows on the wrong side.
    rng = seeded(n_rows)
    for _ in range(30):
        y = np.repeat([0.0, 1.0], n_rows // 2) + rng.normal(size=n_rows) * 2.0**-19 * n_rows
        X = np.tile(np.arange(n_rows)[:, None] >= n_rows // 2, 16)
        for column in X.T:
            column[rng.integers(0, n_rows, 3)] ^= True
        assert_prefilter_agrees(X, y, criterion="squared_error", max_depth=1)


@pytest.mark.parametrize("criterion", PREFILTERED)
def test_a_split_inside_a_range_beats_every_edge(criterion):
    # Rows without weight stretch the ranks, so that the whole signal lies in one range.
    x = np.r_[np.arange(300.0), np.arange(1000, 200_000)]
    weights = (x < 300) | (x == x[-1])
    X, y = np.c_[x % 2 * (x < 200), x], (x >= 123).astype(int)
    with forced("prefilter"):
        split = best_split(X, y, criterion=criterion, sample_weight=weights)
    assert (split.feature, split.threshold, split.impurity) == (1, 122.5, 0)
