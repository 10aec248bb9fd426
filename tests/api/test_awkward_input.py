"""Columns whose container, unit or size could change the answer unnoticed."""

import datetime as dt
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from fastsplit import best_split, best_threshold, bin_edges, candidate_splits, grow_tree

Y = [0, 0, 0, 1, 1, 1]
DAYS = [dt.date(2020, 1, day) for day in range(1, 7)]


@pytest.mark.parametrize("search", [best_split, grow_tree])
@pytest.mark.parametrize("width", [0, 2, 768])
def test_a_column_of_arrays_is_refused_by_name(search, width):
    embedding = pl.Series([[0.5] * width] * 6, dtype=pl.Array(pl.Float64, width))
    with pytest.raises(TypeError, match="'embedding'"):
        search(pl.DataFrame({"age": range(6), "embedding": embedding}), Y)


def test_rounding_does_not_order_categories_with_equal_means():
    options = {"criterion": "squared_error", "categorical_features": [0], "min_samples_leaf": 2}
    x, y = np.array([0, 1, 2, 3, 3, 3]), np.array([0, 0.5, 0.7, 0.7, 0.6, 0.2])
    for order in (slice(None), slice(None, None, -1)):
        for scale in (1, 0.1, 3):
            assert best_split(x[order], y[order] * scale, **options).categories_left == (0, 1)


def test_tolerance_sees_nanoseconds_before_they_are_rounded():
    x = pd.Series(pd.date_range("2024", periods=6, freq="ms", unit="ns"))
    assert grow_tree(x, Y, tolerance=pd.Timedelta("1ms")).node_count == 1
    assert grow_tree(x, Y, tolerance=pd.Timedelta("999us")).node_count == 3


@pytest.mark.parametrize("trained", [DAYS, pl.Series(DAYS), pd.Series(pd.to_datetime(DAYS))])
@pytest.mark.parametrize("new", [DAYS, pl.Series(DAYS), np.array(DAYS, "M8[ns]")])
def test_dates_are_the_same_categories_in_any_container(trained, new):
    assert_array_equal(grow_tree(trained, Y, categorical_features=[0]).predict(new), Y)


def test_text_is_refused_where_categories_were_numbers():
    with pytest.raises(TypeError, match="categories"):
        grow_tree(range(6), Y, categorical_features=[0]).predict(["1", "4"])


def test_from_dtype_goes_by_what_an_object_column_holds():
    assert best_split(list("aaabbb"), Y, categorical_features="from_dtype").threshold is None
    assert best_split(pd.Series(DAYS), Y, categorical_features="from_dtype").lower == DAYS[2]


def test_printed_thresholds_keep_the_digits_that_matter():
    x, y = 1_700_000_000_000_000 + np.array([1, 2, 3]), [0, 1, 0]
    for printed in (str(grow_tree(x, y)), str(candidate_splits(x, y))):
        assert "1700000000000001.5" in printed and "1700000000000002.5" in printed
    assert "<= 0.15:" in str(grow_tree([0.1, 0.2], [0, 1]))


def test_units_that_cannot_be_mixed_are_refused():
    with pytest.raises(ValueError, match="units of time"):
        best_split([pd.Timestamp("2020").as_unit("ns"), dt.date(9999, 1, 1)], [0, 1])


def test_a_tree_and_a_split_agree_on_times_in_other_units():
    for unit, new, expected in [
        ("ns", [dt.date(1, 1, 1), dt.date(9999, 12, 31)], [0, 1]),
        ("D", np.array(["2020-01-03T00", "2020-01-03T06"], "M8[h]"), [0, 1]),
    ]:
        x = np.array(DAYS, f"M8[{unit}]")
        assert_array_equal(grow_tree(x, Y).predict(new), expected)
        assert_array_equal(~best_split(x, Y).goes_left(new), expected)


def test_edges_of_a_date_column_convert_back_to_dates():
    x = np.array(DAYS, "M8[D]")
    assert bin_edges(x, Y, max_bins=2).astype("int64").astype(x.dtype).tolist() == [DAYS[2]]


def test_poisson_targets_may_be_near_the_largest_float():
    tree = grow_tree(range(6), np.array(Y) * 1.7e308 + 1, criterion="poisson")
    assert pickle.loads(pickle.dumps(tree)).threshold[0] == 2.5


@pytest.mark.parametrize("criterion", ["squared_error", "absolute_error"])
def test_integer_targets_past_2_53_are_split(criterion):
    tree = grow_tree(range(6), 2**60 + np.array(Y), criterion=criterion)
    assert tree.threshold[0] == 2.5
    assert tree.predict([0])[0] == 2.0**60


def test_arrow_integers_with_nulls_stay_exact():
    x = pa.array([2**60 + 1, 2**60 + 2, 2**60 + 3, None])
    assert best_split(x, [0, 0, 1, 1]).lower == 2**60 + 2


def test_errors_point_at_the_cause():
    with pytest.raises(ValueError, match="values has 2 rows but labels has 3"):
        best_threshold([1, 2], [0, 1, 0])
    with pytest.raises(ValueError, match="row 4"):
        best_split(range(6), [0, 0, 0, 1, None, 1])
    with pytest.raises(TypeError, match="'city'"):
        bin_edges(pd.Series(list("abcdef"), name="city"), Y, max_bins=2)


@pytest.mark.filterwarnings("error")
def test_an_infinite_threshold_prints_without_a_warning():
    assert "inf" in str(candidate_splits([1, 2, None], [0, 0, 1]))


@pytest.mark.parametrize("search", [best_split, grow_tree])
@pytest.mark.parametrize("cell", ["#DIV/0!", "1,200.5"])
def test_the_cell_that_made_a_column_text_is_named(search, cell):
    X = pd.DataFrame({"age": [1, 2, 3], "income": ["980.75", None, cell]})
    with pytest.raises(TypeError, match=f"'income'.*'{cell}' in row 2"):
        search(X, [0, 1, 1])
