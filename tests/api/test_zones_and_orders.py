"""Results come in the terms of their column: its time zone, or its order of categories."""

import datetime
import pickle
from zoneinfo import ZoneInfo

import matplotlib
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from fastsplit import best_split, bin_edges, candidate_splits, grow_tree

matplotlib.use("agg")

HALVES = [0, 0, 1, 1]
TOKYO = pd.Series(pd.date_range("2027-03-01 08:00", periods=4, freq="2h", tz="Asia/Tokyo"))
ZONED = {
    "pandas": TOKYO,
    "pandas seconds": TOKYO.dt.as_unit("s"),
    "pandas index": pd.DatetimeIndex(TOKYO),
    "pandas arrow": TOKYO.astype("timestamp[us, tz=Asia/Tokyo][pyarrow]"),
    "fixed offset": TOKYO.dt.tz_convert("+09:00"),
    "polars": pl.from_pandas(TOKYO),
    "polars nanoseconds": pl.from_pandas(TOKYO.dt.as_unit("ns") + pd.to_timedelta([1, 0, 1, 0])),
    "arrow": pa.array(TOKYO),
    "list": [time.to_pydatetime() for time in TOKYO],
}


def at_most(column, threshold):
    if isinstance(column, list | pa.Array):
        return [time <= threshold for time in pa.array(column).to_pylist()]
    return list(column <= threshold)


@pytest.mark.parametrize("kind", ZONED)
def test_a_zoned_threshold_compares_with_its_column_and_prints_in_its_zone(kind):
    x, left = ZONED[kind], [True, True, False, False]
    split, candidates = best_split(x, HALVES), candidate_splits(x, HALVES)
    (edge,) = bin_edges(x, HALVES, max_bins=2)
    for threshold in (split.threshold, candidates.threshold[candidates.best], edge):
        assert at_most(x, threshold) == left
    assert split.lower <= split.threshold < split.upper
    assert split.goes_left(x).tolist() == left
    assert split.goes_left(TOKYO.dt.tz_convert("America/Lima")).tolist() == left
    assert "2027-03-01T11:00:00+09:00" in str(split)
    assert "2027-03-01T11:00:00+09:00" in str(candidates)
    tree = pickle.loads(pickle.dumps(grow_tree(x, HALVES)))
    assert "2027-03-01T11:00+0900" in str(tree)


def test_a_split_in_the_hour_that_the_clocks_repeat_keeps_its_side():
    start = datetime.datetime(2027, 10, 31, 0, 10, tzinfo=datetime.UTC)
    times = [start + datetime.timedelta(minutes=40 * i) for i in range(4)]
    x = pl.Series([*times, None]).dt.convert_time_zone("Europe/Berlin")
    split = best_split(pl.DataFrame({"noise": [0] * 5, "when": x}), [*HALVES, 1])
    assert "when <= 2027-10-31T02:10:00+01:00" in str(split)
    assert split.threshold.tzinfo == ZoneInfo("Europe/Berlin")
    assert split.goes_left(x).tolist() == [True, True, False, False, False]
    assert "Berlin" in candidate_splits(x, [*HALVES, 1]).plot().get_xlabel()


def test_zoned_times_a_nanosecond_apart_are_still_told_apart():
    x = pd.Series(TOKYO[0] + pd.to_timedelta(np.arange(4), "ns"))
    assert at_most(x, best_split(x, HALVES).threshold) == [True, True, False, False]
    in_polars = pl.from_pandas(x)
    assert best_split(in_polars, HALVES).goes_left(in_polars).tolist() == [True, True, False, False]


@pytest.mark.parametrize("x", [TOKYO, TOKYO.dt.tz_localize(None), TOKYO - TOKYO[0]])
def test_bin_edges_of_times_are_times(x):
    edges = bin_edges(x, HALVES, max_bins=2)
    assert list(edges) == list(edges.astype("int64").astype(x.dtype)) == [x[1] + (x[2] - x[1]) / 2]
    assert edges.searchsorted(x).tolist() == HALVES


SIZES = ["S", "M", "L", "XL", "XXL"]
WORN = ["L", "S", "XXL", "M", "S", "L"]  # No row is "XL".
IS_LARGE = [1, 0, 1, 0, 0, 1]
ORDERED = {
    "pandas": pd.Series(pd.Categorical(WORN, SIZES, ordered=True)),
    "categorical": pd.Categorical(WORN, SIZES, ordered=True),
    "polars": pl.Series(WORN, dtype=pl.Enum(SIZES)),
    "arrow": pa.chunked_array([pa.array(pd.Categorical(WORN, SIZES, ordered=True))]),
}
ORDERED["pandas arrow"] = pd.Series(pd.arrays.ArrowExtensionArray(ORDERED["arrow"]))


@pytest.mark.parametrize("kind", ORDERED)
def test_ordered_categories_are_split_in_their_own_order(kind):
    x = ORDERED[kind]
    split = best_split(x, IS_LARGE)
    assert (split.lower, split.threshold, split.upper, split.impurity) == ("M", "M", "L", 0)
    assert (split.categories_left, split.categories_right) == (("S", "M"), ("L", "XL", "XXL"))
    assert "<= 'M'" in str(split)
    assert split.goes_left(SIZES).tolist() == [True, True, False, False, False]
    assert candidate_splits(x, IS_LARGE).threshold.tolist() == ["S", "M", "XL"]
    assert bin_edges(x, IS_LARGE, max_bins=3).tolist() == ["M"]
    tree = pickle.loads(pickle.dumps(grow_tree(x, IS_LARGE)))
    assert_array_equal(tree.predict(x), IS_LARGE)
    assert tree.predict(SIZES).tolist() == [0, 0, 1, 1, 1]
    assert tree.categories_left(0) == ("S", "M")
    assert "> 'M'" in str(tree)


@pytest.mark.parametrize("order", [[3, 1, 2], [2.5, 1.5, 0.5], ["$c_$", "$a_$", "$b_$"]])
@pytest.mark.parametrize("option", [None, "from_dtype"])
def test_an_order_overrules_the_values_and_missing_ones_keep_their_side(order, option):
    x = pd.Series(pd.Categorical([*order, None], order, ordered=True))
    X, y = pd.DataFrame({"noise": 0.0, "rank": x}), [0, 1, 1, 0]
    split = best_split(X, y, categorical_features=option)
    assert (split.threshold, split.missing_go_to_left, split.impurity) == (order[0], True, 0)
    assert (x <= split.threshold).tolist() == [True, False, False, False]
    assert split.goes_left(X).tolist() == [True, False, False, True]
    assert grow_tree(X, y, categorical_features=option, max_depth=1).predict(X).tolist() == y
    candidates = candidate_splits(x, y)
    assert candidates.threshold.tolist() == [order[0], order[0], order[1], order[1], np.inf]
    candidates.plot().figure.canvas.draw()
    apart = best_split(X, [0, 0, 0, 1])
    assert (apart.threshold, apart.goes_left(x).tolist()) == (np.inf, [True, True, True, False])


def test_the_intervals_of_pandas_cut_are_an_order():
    x = pd.cut(pd.Series([1, 15, 25, 35]), [0, 10, 20, 30, 40])
    assert best_split(x, HALVES).threshold == pd.Interval(10, 20)
    assert grow_tree(x, HALVES).predict(x[::-1]).tolist() == HALVES[::-1]


def test_an_ordered_column_that_is_named_as_categorical_is_split_into_subsets():
    split = best_split(ORDERED["pandas"], [0, 1, 1, 0, 1, 0], categorical_features=[0])
    assert (split.threshold, split.impurity) == (None, 0)


@pytest.mark.parametrize("dtype", [pl.Datetime("ns"), pl.Date, pl.Duration("us")])
def test_a_threshold_without_a_zone_compares_in_a_polars_expression(dtype):
    frame = pl.DataFrame({"when": pl.Series([1, 2, 4, 9]).cast(dtype)})
    left = frame.filter(pl.col("when") <= best_split(frame, HALVES).threshold)
    assert left.equals(frame[:2])
