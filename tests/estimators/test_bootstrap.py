"""A forest's draws against NumPy's own."""

import numpy as np
import pytest

from fastsplit._kernel.ensemble import bootstrap as draws
from fastsplit.sklearn._estimators.bootstrap import Bootstrap, draw_rows


@pytest.mark.parametrize("n_rows", [1, 2, 3, 255, 256, 257, 70_001, 2**30])
@pytest.mark.parametrize("n_draws", [0, 1, 2000])
def test_rows_and_first_draw_are_numpys(n_rows, n_draws):
    for seed in (0, 1, 2**32 - 1):
        rows, first_draw = draw_rows(seed, n_rows, n_draws)
        assert np.array_equal(rows, np.random.RandomState(seed).randint(0, n_rows, n_draws))
        assert first_draw == np.random.RandomState(seed).randint(0, 2**31 - 1)


@pytest.mark.parametrize(("n_rows", "n_draws"), [(8, 1), (8, 5), (9, 5)])
def test_words_that_the_first_draw_skips_may_still_be_rows(n_rows, n_draws):
    def bits():
        generator = np.random.MT19937(0)
        state = generator.state
        state["state"]["pos"], state["state"]["key"][:3] = 0, 0x12DD9BB3
        generator.state = state
        return generator

    assert bits().random_raw() == 2**32 - 1
    rows, first_draw = draws.draw_rows(bits(), n_rows, n_draws)
    assert np.array_equal(rows, np.random.RandomState(bits()).randint(0, n_rows, n_draws))
    assert first_draw == np.random.RandomState(bits()).randint(0, 2**31 - 1)


def test_a_generator_is_drawn_from_and_tells_no_first_draw():
    rows, first_draw = draw_rows(np.random.RandomState(3), 10, 20)
    assert np.array_equal(rows, np.random.RandomState(3).randint(0, 10, 20))
    assert first_draw is None


@pytest.mark.parametrize("n_draws", [1, 50, 5000])
@pytest.mark.parametrize("weights", [[2.0], [0, 0, 1, 0, 3, 0], np.arange(300) % 7])
def test_weighted_counts_are_those_of_choice(weights, n_draws):
    weights = np.array(weights, float)
    n_rows = len(weights)
    sample = Bootstrap(np.zeros((n_rows, 1)), n_draws, weights, balanced=False).draw(5)
    rows = np.random.RandomState(5).choice(n_rows, n_draws, p=weights / weights.sum())
    assert np.array_equal(sample.weights, np.bincount(rows, minlength=n_rows))


def test_a_point_on_an_end_belongs_to_the_next_row_with_weight():
    counts = draws.count_points(np.array([0, 0.5, 0.5]), np.array([0, 0.5, 0.5, 1]))
    assert counts.tolist() == [0, 1, 0, 2]
