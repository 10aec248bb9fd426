"""A forest's draws against NumPy's own."""

from types import SimpleNamespace

import numpy as np
import pytest

from fastsplit._kernel.ensemble import bootstrap as draws
from fastsplit.sklearn._bootstrap import Bootstrap
from fastsplit.sklearn._compat import DRAWS_ROWS_BY_WEIGHT

SEEDS = (0, 1, 12345, 2**31, 2**32 - 1)


@pytest.mark.parametrize("n_rows", [1, 2, 3, 255, 256, 257, 70_001, 2**22 + 1])
@pytest.mark.parametrize("n_draws", [0, 1, 2000])
def test_uniform_counts_are_numpys(n_rows, n_draws):
    for seed in SEEDS:
        rows = np.random.RandomState(seed).randint(0, n_rows, n_draws)
        counts = draws.count_uniform_draws(seed, n_rows, n_draws)
        assert np.array_equal(counts, np.bincount(rows, minlength=n_rows))


@pytest.mark.parametrize("seed", SEEDS)
def test_points_and_tree_seeds_are_numpys(seed):
    points = np.random.RandomState(seed).random_sample(2000)
    assert np.array_equal(draws.draw_points(seed, 2000), points)
    assert draws.draw_tree_seed(seed) == np.random.RandomState(seed).randint(0, 2**31 - 1)


@pytest.mark.skipif(not DRAWS_ROWS_BY_WEIGHT, reason="this scikit-learn draws all rows alike")
@pytest.mark.parametrize("n_draws", [1, 50, 5000])
@pytest.mark.parametrize("weights", [[2.0], [0, 0, 1, 0, 3, 0], np.arange(300) % 7])
def test_weighted_counts_are_those_of_choice(weights, n_draws):
    weights = np.array(weights, float)
    n_rows = len(weights)
    forest = SimpleNamespace(_n_samples_bootstrap=n_draws, class_weight=None)
    counts = Bootstrap(forest, np.zeros((n_rows, 1)), weights).count_draws(5)
    rows = np.random.RandomState(5).choice(n_rows, n_draws, p=weights / weights.sum())
    assert np.array_equal(counts, np.bincount(rows, minlength=n_rows))


def test_a_point_on_an_end_belongs_to_the_next_row_with_weight():
    counts = draws.count_points(np.array([0, 0.5, 0.5]), np.array([0, 0.5, 0.5, 1]))
    assert counts.tolist() == [0, 1, 0, 2]
