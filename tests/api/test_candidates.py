"""candidate_splits lists every valid split of a column, and shows them."""

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt
from numpy.testing import assert_allclose, assert_array_equal

from fastsplit import best_split, candidate_splits
from support.checks import close, refused
from support.oracle import REGRESSION, Oracle
from support.problems import CRITERIA_AND_TARGETS, SIX_ROWS, WEIGHTS, problem, seeded

FIELDS = (
    "threshold",
    "impurity",
    "gain",
    "n_left",
    "n_right",
    "impurity_left",
    "impurity_right",
    "missing_go_to_left",
)


@pytest.fixture
def headless():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def side_impurity(oracle, rows):
    """A side is as precise as its part in the weighted impurity."""
    share = sum(oracle.weights[row] for row in rows) / sum(oracle.weights)
    return close(oracle.impurity(rows), oracle.impurity(oracle.root) / share)


def test_six_rows_give_five_scores():
    found = candidate_splits(*SIX_ROWS)
    assert (len(found), found.best) == (5, 1)
    assert_array_equal(found.threshold, [1.5, 2.5, 3.5, 4.5, 5.5])
    assert_allclose(found.impurity, [2 / 5, 1 / 3, 4 / 9, 5 / 12, 2 / 5], rtol=1e-14)


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize(("criterion", "target"), CRITERIA_AND_TARGETS)
def test_every_candidate_agrees_with_the_brute_force(criterion, target, weights):
    rng = seeded(criterion, target, weights)
    for extra in ({}, {"tie_break": "highest"}, {"min_samples_leaf": 3, "tolerance": 0.125}):
        X, y, options = problem(rng, criterion, target, weights, shape=(14, 1))
        x, options = X[:, 0], options | extra
        found, oracle = candidate_splits(x, y, **options), Oracle(x, y, **options)
        candidates, parent = oracle.cuts(oracle.root), oracle.impurity(oracle.root)
        assert len(found) == len(candidates)
        for row, candidate in enumerate(candidates):
            assert {name: getattr(found, name)[row] for name in FIELDS} == {
                "threshold": candidate.threshold,
                "impurity": close(candidate.impurity, parent),
                "gain": close(candidate.gain, parent),
                "n_left": len(candidate.left),
                "n_right": len(candidate.right),
                "impurity_left": side_impurity(oracle, candidate.left),
                "impurity_right": side_impurity(oracle, candidate.right),
                "missing_go_to_left": candidate.missing_go_to_left,
            }
        if (split := best_split(x, y, **options)) is not None:
            assert found.threshold[found.best] == split.threshold
            assert found.missing_go_to_left[found.best] == split.missing_go_to_left


def test_k_values_give_k_minus_one_splits():
    x = seeded().permutation(np.repeat(np.arange(500), 3))
    found = candidate_splits(x, np.arange(1500) % 2)
    assert_array_equal(found.threshold, np.arange(499) + 0.5)


def test_missing_values_are_tried_on_both_sides_and_alone():
    found = candidate_splits([1, 2, 3, np.nan], [0, 1, 1, 0])
    assert_array_equal(found.threshold, [1.5, 1.5, 2.5, 2.5, np.inf])
    assert_array_equal(found.missing_go_to_left, [False, True, False, True, False])
    assert_array_equal(found.n_left, [1, 2, 2, 3, 3])
    assert found.best == 1


@pytest.mark.parametrize(
    "x",
    [2**60 + np.arange(4), np.datetime64("2027-03-11") + np.arange(4).astype("m8[D]")],
    ids=["integers past 2**53", "dates"],
)
def test_thresholds_that_no_float_holds_keep_the_type_of_the_column(x):
    assert candidate_splits(x, [0, 0, 1, 1]).threshold.tolist() == x[:-1].tolist()


def test_a_constant_column_has_no_candidates():
    found = candidate_splits([7, 7, 7], [0, 1, 0])
    assert (len(found), found.best) == (0, None)
    assert found.to_frame().empty
    assert str(found)


def test_a_table_is_refused():
    with refused("x"):
        candidate_splits(np.eye(3), [0, 1, 0])


def test_the_printed_table_marks_the_winner_alone():
    x, y = [1, 2, 3, 4], [0, 1, 1, 0]

    def rows(tie_break):
        lines = str(candidate_splits(x, y, tie_break=tie_break)).splitlines()
        return [
            [line for line in lines if candidate in line.split()][-1] for candidate in candidates
        ]

    # The two tables hold the same numbers, so only the mark can differ.
    candidates = ("1.5", "2.5", "3.5")
    changed = [low != high for low, high in zip(rows("lowest"), rows("highest"), strict=True)]
    assert changed == [True, False, True]


def test_the_frame_holds_the_arrays():
    found = candidate_splits([1, 2, 3, np.nan], [0, 1, 1, 0])
    frame = found.to_frame()
    assert isinstance(frame, pd.DataFrame)
    for name in FIELDS:
        assert_array_equal(frame[name], getattr(found, name))


@pytest.mark.usefixtures("headless")
def test_the_plot_draws_impurity_against_threshold():
    found = candidate_splits(*SIX_ROWS)
    ax = found.plot()
    drawn = [line.get_xydata() for line in ax.lines] + [c.get_offsets() for c in ax.collections]
    points = {tuple(point) for points in drawn for point in points.tolist()}
    assert points >= set(zip(found.threshold, found.impurity, strict=True))
    assert ax.get_xlabel()
    assert ax.get_ylabel()


@pytest.mark.usefixtures("headless")
@pytest.mark.parametrize(
    "x",
    [[1, 2, 3, np.nan], [-np.inf, 1, 2, np.inf], [7] * 4, np.arange(4).astype("M8[D]")],
    ids=["missing", "infinite", "constant", "dates"],
)
def test_the_plot_renders_on_the_axes_given(x):
    figure, ax = plt.subplots()
    assert candidate_splits(x, [0, 1, 1, 0]).plot(ax=ax) is ax
    figure.canvas.draw()
    assert plt.get_fignums() == [figure.number]


@pytest.mark.parametrize("criterion", ["gini", "entropy", *REGRESSION])
def test_a_constant_target_gives_splits_without_gain_and_no_winner(criterion):
    found = candidate_splits([1, 2, 3, np.nan], [5.0] * 4, criterion=criterion)
    assert (len(found), found.best) == (5, None)
    assert not found.gain.any() and not found.impurity.any()
    assert len(candidate_splits([1], [5.0], criterion=criterion)) == 0


@pytest.mark.parametrize("dtype", [np.float16, np.float32, ">f8"])
def test_thresholds_of_floats_are_those_of_the_same_integers(dtype):
    rng = np.random.default_rng(0)
    x, y, weights = rng.integers(-50, 50, 200), rng.integers(0, 2, 200), rng.integers(0, 2, 200)
    options = {"sample_weight": weights, "min_samples_leaf": 3}
    found = candidate_splits(x.astype(dtype)[::-1], y, **options)
    assert_array_equal(found.threshold, candidate_splits(x[::-1], y, **options).threshold)
