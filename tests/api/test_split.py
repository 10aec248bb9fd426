"""best_split and best_threshold give the answer of exact arithmetic."""

import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from fastsplit import best_split, best_threshold
from support.checks import assert_optimal_split, close, place
from support.known_cases import CASES
from support.oracle import CRITERIA, REGRESSION, Oracle
from support.problems import CRITERIA_AND_TARGETS, SIX_ROWS, WEIGHTS, large_problem, problem, seeded

REPEATABLE = settings(derandomize=True, database=None, deadline=None, max_examples=100)
TIE_BREAKS = ("lowest", "highest")


def labelled(values):
    return st.lists(st.tuples(values, st.integers(0, 2)), min_size=1, max_size=10)


def test_six_rows_fill_every_field():
    split = best_split(*SIX_ROWS)
    assert (split.feature, split.feature_name, split.categories_left) == (0, None, None)
    assert (split.lower, split.threshold, split.upper) == (2, 2.5, 3)
    assert (split.n_left, split.n_right, split.missing_go_to_left) == (2, 4, False)
    assert split.impurity == close(1 / 3)
    assert split.parent_impurity == close(4 / 9)
    assert split.gain == close(1 / 9)


def test_separable_labels_leave_no_impurity():
    split = best_split([2, 4, 7, 9], ["A", "A", "B", "B"])
    assert (split.threshold, split.impurity) == (5.5, 0)


@pytest.mark.parametrize("name", CASES)
def test_known_answers(name):
    x, y, options, answer = CASES[name]
    split = best_split(x, y, **options)
    if answer is None:
        assert split is None
        return
    assert (split.lower, split.upper, split.n_left) == answer[:3]
    assert split.impurity == close(answer.impurity)
    assert split.parent_impurity == close(answer.parent_impurity)
    assert answer.missing_go_to_left in (None, split.missing_go_to_left)
    if answer.upper is None:
        assert split.threshold == math.inf
    else:
        assert answer.lower <= split.threshold < answer.upper
    counted = np.array(options.get("sample_weight", 1)) > 0
    assert np.sum(split.goes_left(x) & counted) == answer.n_left


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize(("criterion", "target"), CRITERIA_AND_TARGETS)
def test_split_agrees_with_the_brute_force(criterion, target, weights):
    rng = seeded(criterion, target, weights)
    for trial in range(6):
        shape = (rng.integers(2, 18), 1 + trial % 3)
        X, y, options = problem(rng, criterion, target, weights, shape=shape)
        options |= {"tie_break": TIE_BREAKS[trial % 2], "min_samples_leaf": 3 if trial > 3 else 1}
        x = X[:, 0] if shape[1] == 1 else X
        assert_optimal_split(best_split(x, y, **options), x, y, **options)


@REPEATABLE
@given(labelled(st.floats(allow_subnormal=False)), st.sampled_from(TIE_BREAKS))
def test_any_floats_agree_with_the_brute_force(rows, tie_break):
    x, y = map(list, zip(*rows, strict=True))
    assert_optimal_split(best_split(x, y, tie_break=tie_break), x, y, tie_break=tie_break)


@REPEATABLE
@given(labelled(st.floats(allow_nan=False) | st.sampled_from([0.0, 5e-324, 1e-323, -5e-324])))
def test_threshold_separates_the_neighbours(rows):
    x, y = map(np.array, zip(*rows, strict=True))
    split = best_split(x, y)
    assert (split is None) == (len(set(x)) == 1 or len(set(y)) == 1)
    if split is not None:
        assert split.lower <= split.threshold < split.upper
        assert_array_equal(split.goes_left(x), x <= split.lower)


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_every_row_may_have_its_own_class(criterion):
    x, y = seeded().permutation(300) // 30, np.arange(300)
    assert_optimal_split(best_split(x, y, criterion=criterion), x, y, criterion=criterion)


def test_log_loss_is_entropy():
    split = best_split(*SIX_ROWS, criterion="log_loss")
    assert_optimal_split(split, *SIX_ROWS, criterion="entropy")


@pytest.mark.parametrize(
    ("x", "y", "options"),
    [
        ([1], [0], {}),
        ([np.nan, np.nan], [0, 1], {}),
        ([1, 2, 3], [0, 1, 0], {"min_samples_leaf": 2}),
        ([1, 2, 3], [0, 0, 1], {"sample_weight": [1, 1, 0]}),
        ([1, 2, 3], [0, 1, 0], {"tolerance": 1}),
        ([1, 2, 3], [0, 0, 5], {"criterion": "poisson"}),
    ],
)
def test_no_valid_split_gives_none(x, y, options):
    assert best_split(x, y, **options) is None


@pytest.mark.parametrize("field", ["threshold", "feature", "gain"])
def test_split_is_immutable(field):
    split = best_split(*SIX_ROWS)
    with pytest.raises(AttributeError):
        setattr(split, field, 1)


@pytest.mark.parametrize("show", [str, repr])
def test_split_prints_its_column_and_threshold(show):
    x, y = SIX_ROWS
    text = show(best_split(pd.DataFrame({"flat": 0, "age": x}), y))
    assert "age" in text
    assert "2.5" in text
    assert "np.float64" not in text


@pytest.mark.parametrize(("y", "missing_left"), [([0, 1, 1, 0], True), ([0, 1, 1, 1], False)])
def test_goes_left_routes_new_values(y, missing_left):
    split = best_split([1, 2, 3, np.nan], y)
    new = [-np.inf, 1.5, np.nextafter(1.5, 2), np.inf, np.nan]
    assert_array_equal(split.goes_left(new), [True, True, False, False, missing_left])


@pytest.mark.parametrize(("n_left", "missing_left"), [(1, False), (2, False), (3, True)])
def test_unseen_missing_values_follow_the_side_with_more_rows(n_left, missing_left):
    split = best_split([0, 1, 2, 3], np.arange(4) < n_left, sample_weight=[9, 1, 1, 1])
    assert split.missing_go_to_left == missing_left
    assert_array_equal(split.goes_left([np.nan]), [missing_left])


def test_infinity_is_not_missing():
    x = [1, np.inf, np.nan, np.nan]
    split = best_split(x, [0, 0, 1, 1])
    assert (split.threshold, split.upper) == (np.inf, None)
    assert_array_equal(split.goes_left(x), [True, True, False, False])


def test_tolerance_joins_neighbours_in_a_chain():
    split = best_split([0, 1, 2, 3, 10, 11], [0, 0, 1, 1, 1, 1], tolerance=1)
    assert (split.lower, split.threshold, split.upper) == (3, 6.5, 10)


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("tolerance", [0.1, 0.125, 30])
def test_tolerance_agrees_with_the_brute_force(criterion, tolerance):
    X, y, options = problem(seeded(criterion, tolerance), criterion, weights="whole")
    options["tolerance"] = tolerance
    assert_optimal_split(best_split(X, y, **options), X, y, **options)


@pytest.mark.parametrize("criterion", CRITERIA)
def test_zero_weight_rows_might_as_well_be_absent(criterion):
    rng = seeded(criterion)
    for _ in range(10):
        X, y, _ = problem(rng, criterion, shape=(40, 2))
        kept = rng.random(40) < 0.6
        options = {"criterion": criterion, "min_samples_leaf": 4}
        weighted = best_split(X, y, sample_weight=kept.astype(float), **options)
        assert place(weighted) == place(best_split(X[kept], y[kept], **options))


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("scale", [1e-300, 0.1, 3, 1e300])
def test_scaling_the_weights_does_not_move_the_split(criterion, scale):
    rng = seeded(criterion, scale)
    for _ in range(20):
        X, y, options = problem(rng, criterion, weights="whole")
        scaled = options | {"sample_weight": options["sample_weight"] * scale}
        assert place(best_split(X, y, **scaled)) == place(best_split(X, y, **options))


@pytest.mark.parametrize("criterion", REGRESSION)
@pytest.mark.parametrize("scale", [1e-300, 1e-8, 0.1, 1e300])
def test_scaling_the_target_does_not_move_the_split(criterion, scale):
    rng = seeded(criterion, scale)
    for _ in range(20):
        X, y, options = problem(rng, criterion, "counts")
        assert place(best_split(X, y * scale, **options)) == place(best_split(X, y, **options))


@pytest.mark.parametrize("criterion", ["squared_error", "absolute_error"])
@pytest.mark.parametrize("shift", [-2, 1e8, -1e12, 1e15])
def test_shifting_the_target_does_not_move_the_split(criterion, shift):
    rng = seeded(criterion, shift)
    for _ in range(20):
        X, y, options = problem(rng, criterion, "counts", "tenths")
        assert place(best_split(X, y + shift, **options)) == place(best_split(X, y, **options))


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("criterion", CRITERIA)
def test_row_order_does_not_move_the_split(criterion, weights):
    rng = seeded(criterion, weights)
    for _ in range(10):
        X, y, options = problem(rng, criterion, weights=weights, shape=(30, 3))
        expected = place(best_split(X, y, **options))
        order = rng.permutation(30)
        if options["sample_weight"] is not None:
            options["sample_weight"] = options["sample_weight"][order]
        assert place(best_split(X[order], y[order], **options)) == expected


@pytest.mark.parametrize("tie_break", TIE_BREAKS)
@pytest.mark.parametrize("criterion", CRITERIA)
def test_thread_count_does_not_move_the_split(criterion, tie_break):
    X, y, options = large_problem(seeded(criterion), criterion, 15_000, "real")
    X = np.hstack([X, -X])  # every split ties with one that another thread may find
    splits = [best_split(X, y, tie_break=tie_break, n_jobs=n, **options) for n in (None, 2, 3)]
    assert len(set(map(place, splits))) == 1
    assert (splits[0].feature < 5) == (tie_break == "lowest")


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize(
    ("tie_break", "expected"), [("lowest", (0, 1.5, False)), ("highest", (1, math.inf, False))]
)
def test_ties_go_by_column_then_split(criterion, tie_break, expected):
    x = [1, 1, 2, 2, 3, 3, np.nan, np.nan]  # no split gains anything, so all of them tie
    split = best_split(np.c_[x, x], [1, 2] * 4, criterion=criterion, tie_break=tie_break)
    assert place(split)[:3] == expected


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("tie_break", TIE_BREAKS)
def test_tied_missing_sides_follow_the_tie_rule(criterion, tie_break):
    x, y = [1, 1, 1, 1, 2, 2, 2, 2, np.nan, np.nan], [1, 2] * 5
    # The leaf size rules out missing-against-the-rest, which leaves one threshold.
    split = best_split(x, y, criterion=criterion, tie_break=tie_break, min_samples_leaf=3)
    assert (split.threshold, split.missing_go_to_left) == (1.5, tie_break == "highest")


@pytest.mark.parametrize("tie_break", TIE_BREAKS)
def test_gini_on_counts_sees_a_difference_below_rounding(tie_break):
    # Nearly even classes: the gains are under 1e-15 of the impurity, and still not equal.
    x, y = [1, 1, 2, 2, 3, 3, 4, 4], [0, 1] * 4
    rng = seeded(tie_break)
    for _ in range(20):
        options = {"sample_weight": 10**8 + rng.integers(0, 4, 8), "tie_break": tie_break}
        assert_optimal_split(best_split(x, y, **options), x, y, **options)


@pytest.mark.parametrize("criterion", ["squared_error", "poisson"])
def test_targets_one_float_apart_are_split_like_zeros_and_ones(criterion):
    # Their rounded mean may be the rare value, which is far from the true mean by their measure.
    rng = seeded(criterion)
    for _ in range(300):
        n_rows, usual = rng.integers(50, 3000), rng.uniform(1, 2)
        x, y = np.arange(n_rows), np.full(n_rows, usual)
        y[rng.integers(1, n_rows // 3)] = np.nextafter(usual, rng.choice([0, 9]))
        expected = best_split(x, y != usual).threshold
        assert best_split(x, y, criterion=criterion).threshold == expected


def test_best_threshold_gives_the_split_and_its_gini():
    assert best_threshold(*SIX_ROWS) == (2.5, close(Fraction(1, 3)))
    assert best_threshold([2, 4, 7, 9], ["A", "A", "B", "B"]) == (5.5, 0.0)


@pytest.mark.parametrize(("values", "labels"), [([7], [0]), ([7, 7], [0, 1]), ([7, 7], [1, 1])])
def test_best_threshold_of_one_value_is_none(values, labels):
    assert best_threshold(values, labels) == (None, math.inf)


def test_best_threshold_of_pure_labels_is_the_lowest_split():
    assert best_threshold([9, 2, 4, 2], ["A"] * 4) == (3.0, 0.0)


@REPEATABLE
@given(labelled(st.integers(-5, 5)))
def test_best_threshold_agrees_with_the_brute_force(rows):
    values, labels = map(list, zip(*rows, strict=True))
    oracle = Oracle(values, labels)
    candidate = oracle.winner(oracle.cuts(oracle.root))
    expected = (
        (None, math.inf) if candidate is None else (candidate.threshold, close(candidate.impurity))
    )
    assert best_threshold(values, labels) == expected
