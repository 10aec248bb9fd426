"""Every kind of column and label is taken as it is, and bad input is refused by name."""

import datetime
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from fastsplit import MAX_ROWS, best_split, bin_edges, candidate_splits, grow_tree
from support.checks import assert_same_tree, close, place, refused
from support.problems import problem, seeded

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float16", "float32", "float64", "longdouble"]
TIMES = ["M8[D]", "M8[s]", "M8[ns]", "m8[s]", "m8[ns]"]
VALUES, HALVES = [1, 2, 3, 4], [0, 0, 1, 1]


def grow_on_column(x, y, **options):
    return grow_tree(np.asarray(x)[:, None], y, **options)


every_function = pytest.mark.parametrize(
    "function",
    [best_split, candidate_splits, grow_on_column, partial(bin_edges, max_bins=3)],
    ids=["best_split", "candidate_splits", "grow_tree", "bin_edges"],
)


def assert_split_between(x, n_left):
    """On a sorted column, the labels ask for a split after `n_left` rows and get it."""
    left = np.arange(len(x)) < n_left
    split = best_split(x[::-1], left[::-1])
    assert (split.lower, split.upper, split.n_left) == (x[n_left - 1], x[n_left], n_left)
    assert_array_equal(split.goes_left(x), left)
    return split


@pytest.mark.parametrize("dtype", [*INTEGERS, *FLOATS, ">i4", ">f8", "object"])
def test_every_numeric_dtype_gives_the_midpoint(dtype):
    x = np.array(VALUES, dtype)
    assert assert_split_between(x, 2).threshold == 2.5
    tree = grow_on_column(x, HALVES)
    assert tree.threshold[0] == 2.5
    assert_array_equal(tree.predict(x[:, None]), HALVES)


def test_booleans_are_split_at_a_half():
    x = np.array([False, False, True, True])
    assert assert_split_between(x, 2).threshold == 0.5
    assert grow_on_column(x, HALVES).threshold[0] == 0.5


@pytest.mark.parametrize("n_left", [1, 2, 3])
@pytest.mark.parametrize("dtype", INTEGERS)
def test_integers_are_exact_to_the_ends_of_their_range(dtype, n_left):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    values = [low, low + 1, high - 1, high]
    split = assert_split_between(np.array(values, dtype), n_left)
    # Python compares an int with a float exactly; NumPy would round the int first.
    assert values[n_left - 1] <= np.asarray(split.threshold).item() < values[n_left]


def test_a_threshold_past_2_to_the_53_is_an_integer():
    split = assert_split_between(2**60 + np.array([0, 1, 3, 4]), 2)
    assert isinstance(split.threshold, int | np.integer)
    assert split.threshold == 2**60 + 2


@pytest.mark.parametrize("n_left", [1, 2, 3, 4, 5, 6, 7])
@pytest.mark.parametrize("dtype", FLOATS)
def test_floats_are_exact_to_their_last_bit(dtype, n_left):
    info = np.finfo(dtype)
    one = info.dtype.type(1)
    values = [-np.inf, 0, info.smallest_subnormal, one, one + info.eps, one + 2 * info.eps]
    assert_split_between(np.array([*values, info.max, np.inf], dtype), n_left)


@pytest.mark.parametrize("gap", [1, 10])
@pytest.mark.parametrize("dtype", TIMES)
def test_times_are_split_in_their_own_type(dtype, gap):
    start = 1_800_000_000 * 10**9 if "ns" in dtype else 20_000
    x = (start + gap * np.arange(4)).astype(dtype)
    split = assert_split_between(x, 2)
    assert np.asarray(split.threshold).dtype.kind == x.dtype.kind
    assert x[1] <= split.threshold < x[2]


def test_goes_left_converts_between_time_units():
    days = np.array(["2027-03-10", "2027-03-12"], "M8[D]")
    new = np.array(["2027-03-11T00:00:00", "2027-03-11T00:00:01", "NaT"], "M8[s]")
    assert_array_equal(best_split(days, [0, 1]).goes_left(new), [True, False, False])


def test_a_tree_predicts_dates_in_any_unit():
    days = np.arange(20_000, 20_004).astype("M8[D]")[:, None]
    tree = grow_tree(days, HALVES)
    assert_array_equal(tree.predict(days), HALVES)
    assert_array_equal(tree.predict(days.astype("M8[s]")), HALVES)


DAYS = [datetime.date(2027, 3, day) for day in (1, 2, 3)]
WITH_LAST_MISSING = {
    "nan": np.array([1, 2, 3, np.nan], np.float32),
    "negative nan": np.array([1, 2, 3, -np.nan]),
    "none": [1, 2, 3, None],
    "object array": np.array([1, 2.0, 3, pd.NA], object),
    "masked floats": np.ma.array([1.0, 2, 3, 9], mask=[0, 0, 0, 1]),
    "masked integers": np.ma.array([1, 2, 3, 9], mask=[0, 0, 0, 1]),
    "NaT date": np.array([*DAYS, "NaT"], "M8[D]"),
    "NaT duration": np.array([1, 2, 3, "NaT"], "m8[s]"),
    "pandas Int64": pd.Series([1, 2, 3, None], dtype="Int64"),
    "pandas large Int64": pd.Series([2**60, 2**60 + 1, 2**60 + 2, None], dtype="Int64"),
    "pandas Float64": pd.Series([1, 2, 3, None], dtype="Float64"),
    "pandas boolean": pd.Series([False, True, True, None], dtype="boolean"),
    "pandas arrow": pd.Series([1, 2, 3, None], dtype="int64[pyarrow]"),
    "pandas dates": pd.Series(pd.to_datetime([*DAYS, None])),
    "pandas zoned dates": pd.Series(pd.to_datetime([*DAYS, None], utc=True)),
    "polars integers": pl.Series([1, 2, 3, None]),
    "polars large integers": pl.Series([2**60, 2**60 + 1, 2**60 + 2, None]),
    "polars floats": pl.Series([1.0, 2.0, 3.0, None]),
    "polars boolean": pl.Series([False, True, True, None]),
    "polars dates": pl.Series([*DAYS, None]),
    "arrow large integers": pa.array([2**60, 2**60 + 1, 2**60 + 2, None]),
    "arrow dictionary": pa.chunked_array([[1, 2], [3, None]]).dictionary_encode(),
    "masked constant": [1, 2, 3, np.ma.masked],
}


@pytest.mark.parametrize("missing_left", [True, False])
@pytest.mark.parametrize("kind", WITH_LAST_MISSING)
def test_every_kind_of_null_is_missing(kind, missing_left):
    x, left = WITH_LAST_MISSING[kind], [True, False, False, missing_left]
    split = best_split(x, left)
    assert (split.impurity, split.missing_go_to_left) == (0, missing_left)
    assert_array_equal(split.goes_left(x), left)


@pytest.mark.parametrize(
    "X",
    [
        [[1], [2], [3], [None]],
        np.ma.array([[1], [2], [3], [9]], mask=[[0], [0], [0], [1]]),
        pd.DataFrame({"a": WITH_LAST_MISSING["pandas Int64"]}),
        pd.DataFrame({"a": WITH_LAST_MISSING["pandas dates"]}),
        pl.DataFrame({"a": WITH_LAST_MISSING["polars integers"]}),
        pa.table({"a": [1, 2, 3, None]}),
        list(np.ma.array([[1], [2], [3], [9]], mask=[[0], [0], [0], [1]])),
        [list(row) for row in np.ma.array([[1.0], [2], [3], [9]], mask=[[0], [0], [0], [1]])],
    ],
    ids=["list", "masked", "pandas", "dates", "polars", "arrow", "masked rows", "masked cells"],
)
def test_nulls_in_a_table_are_missing(X):
    tree = grow_tree(X, [0, 1, 1, 0])
    assert (tree.node_count, tree.missing_go_to_left[0]) == (3, True)
    assert_array_equal(tree.predict(X), [0, 1, 1, 0])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_each_column_of_a_frame_keeps_its_type(frame):
    X = frame({"noise": [0.5, 1.5, 0.5, 1.5], "id": 2**60 + np.arange(4)})
    split = best_split(X, HALVES)
    assert split.goes_left(X).tolist() == [True, True, False, False]
    assert (split.feature, split.feature_name) == (1, "id")
    assert (int(split.lower), int(split.upper)) == (2**60 + 1, 2**60 + 2)


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    "convert",
    [np.asfortranarray, read_only, np.ndarray.tolist, lambda a: np.repeat(a, 2, axis=0)[::2]],
    ids=["fortran", "read-only", "lists", "strided"],
)
def test_memory_layout_does_not_matter(convert):
    X, y, options = problem(seeded(), "squared_error", weights="real", shape=(50, 3))
    converted = options | {"sample_weight": convert(options["sample_weight"])}
    split = best_split(convert(X), convert(y), **converted)
    assert place(split) == place(best_split(X, y, **options))
    tree = grow_tree(convert(X), convert(y), **converted)
    assert_same_tree(tree, grow_tree(X, y, **options))
    assert_array_equal(tree.apply(convert(X)), tree.apply(X))


@every_function
def test_the_arguments_are_left_unchanged(function):
    X, y, options = problem(seeded(), "absolute_error", weights="whole", shape=(50, 1))
    arguments = (X, y, options["sample_weight"])
    before = [array.tobytes() for array in arguments]
    function(X[:, 0], y, **options)
    assert [array.tobytes() for array in arguments] == before


LABELS = {
    "bool": np.array([True, True, False, False]),
    "negative": np.array([-128, -128, 127, 127], np.int8),
    "large": np.array([2**64 - 1] * 2 + [2**64 - 2] * 2, np.uint64),
    "whole floats": np.array([3.0, 3.0, -1.0, -1.0]),
    "str": np.array(list("bbaa")),
    "bytes": np.array(list("bbaa"), "S"),
    "StringDType": np.array(list("bbaa"), np.dtypes.StringDType()),
    "object": np.array(list("bbaa"), object),
    "mixed objects": np.array([1, 1, "1", "1"], object),
    "dates": np.array([9, 9, 5, 5], "M8[D]"),
    "pandas string": pd.Series(list("bbaa"), dtype="string"),
    "pandas category": pd.Series(pd.Categorical(list("bbaa"), categories=list("zba"))),
    "pandas Int64": pd.Series([7, 7, 1, 1], dtype="Int64"),
    "polars string": pl.Series(list("bbaa")),
    "polars category": pl.Series(list("bbaa"), dtype=pl.Categorical),
}


@pytest.mark.parametrize("kind", LABELS)
def test_labels_of_any_type_are_classes(kind):
    y = LABELS[kind]
    split = best_split(VALUES, y)
    assert (split.threshold, split.impurity, split.parent_impurity) == (2.5, 0, 0.5)
    assert list(grow_on_column(VALUES, y).predict(np.c_[VALUES])) == list(y)


@every_function
@pytest.mark.parametrize(
    "y",
    [
        np.arange(4) / 2,
        np.arange(101),
        np.arange(101.0),
        [100.0, 110.0, 120.0, 900.0, 910.0, 920.0],
        np.array([0, 1, 2, 255], np.uint8),
        pd.Series([0, 0, 3, 7], dtype="Int64"),
        np.array([1, 2, 2**70], object),
        np.array([100, 110, 900], "m8[s]"),
        [datetime.timedelta(days) for days in (1, 2, 3)],
    ],
    ids=["fractional", "int", "float", "prices", "a gap", "counts", "objects", "seconds", "days"],
)
def test_a_regression_target_needs_a_criterion(function, y):
    with refused("criterion"):
        function(np.arange(len(y)), y)


@pytest.mark.parametrize(
    ("y", "criterion"),
    [(np.arange(100), None), (np.arange(200).astype(str), None), (np.arange(200), "gini")],
    ids=["100 numbers", "200 strings", "gini asked for"],
)
def test_many_labels_can_still_be_classes(y, criterion):
    split = best_split(np.arange(len(y)), y, criterion=criterion)
    assert split.parent_impurity == close(1 - 1 / len(y))


@pytest.mark.parametrize(
    "y",
    [
        [-1, -1, 50, 50],
        [3.0, 3.0, 4.0, 5.0],
        pd.Series([10, 10, 20, 50], dtype="category"),
        pd.DataFrame({"grade": [10, 10, 20, 50]}, dtype="category"),
    ],
    ids=["two", "consecutive", "declared", "declared in a frame"],
)
def test_numbers_that_are_plainly_classes_need_no_criterion(y):
    assert best_split(VALUES, y) == best_split(VALUES, y, criterion="gini")


REGRESSING = {"criterion": "squared_error"}
BAD_ARGUMENTS = {
    "short y": ("y", {"y": [0, 1]}),
    "no rows": ("x|X", {"x": [], "y": []}),
    "text x": ("x|X", {"x": list("abcd")}),
    "digits as text": ("x|X", {"x": list("1234")}),
    "text among objects": ("x|X", {"x": np.array([1, 2, "3", 4], object)}),
    "complex x": ("x|X", {"x": [1j, 2, 3, 4]}),
    "three dimensions": ("x|X", {"x": np.zeros((4, 2, 2))}),
    "NaN label": ("y", {"y": [0, 1, np.nan, 1]}),
    "None label": ("y", {"y": ["a", "b", None, "a"]}),
    "NaT label": ("y", {"y": np.array([1, 2, "NaT", 1], "m8[s]")}),
    "masked label": ("y", {"y": np.ma.array(HALVES, mask=[0, 0, 1, 0])}),
    "pandas null label": ("y", {"y": pd.Series(["a", "b", None, "a"], dtype="category")}),
    "polars null label": ("y", {"y": pl.Series(["a", "b", None, "a"])}),
    "infinite label": ("y", {"y": [0, 1, np.inf, 1]}),
    "NaN target": ("y", {"y": [0, 1, np.nan, 1], **REGRESSING}),
    "infinite target": ("y", {"y": [0, 1, -np.inf, 1], **REGRESSING}),
    "text target": ("y", {"y": list("aabb"), **REGRESSING}),
    "negative count": ("y", {"y": [1, 2, -1, 3], "criterion": "poisson"}),
    "short weights": ("sample_weight", {"sample_weight": [1, 1]}),
    "negative weight": ("sample_weight", {"sample_weight": [1, -1, 1, 1]}),
    "NaN weight": ("sample_weight", {"sample_weight": [1, np.nan, 1, 1]}),
    "infinite weight": ("sample_weight", {"sample_weight": [1, np.inf, 1, 1]}),
    "all-zero weights": ("sample_weight", {"sample_weight": [0, 0, 0, 0]}),
    "unknown criterion": ("criterion", {"criterion": "variance"}),
    "empty leaves": ("min_samples_leaf", {"min_samples_leaf": 0}),
    "negative tolerance": ("tolerance", {"tolerance": -1}),
    "NaN tolerance": ("tolerance", {"tolerance": np.nan}),
}


@every_function
@pytest.mark.parametrize("case", BAD_ARGUMENTS)
def test_a_bad_argument_is_named(function, case):
    name, arguments = BAD_ARGUMENTS[case]
    options = dict(arguments)
    x, y = options.pop("x", VALUES), options.pop("y", HALVES)
    with refused(name):
        function(x, y, **options)


@pytest.mark.parametrize("function", [best_split, grow_on_column])
@pytest.mark.parametrize(("name", "value"), [("tie_break", "first"), ("n_jobs", 0)])
def test_a_bad_search_option_is_named(function, name, value):
    with refused(name):
        function(VALUES, HALVES, **{name: value})


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("max_depth", -1),
        ("max_depth", 1.5),
        ("min_samples_split", 1),
        ("min_weight_fraction_leaf", 0.6),
        ("min_impurity_decrease", -0.1),
        ("max_leaf_nodes", 0),
        ("max_features", 0),
        ("max_features", "half"),
        ("monotonic_cst", [2]),
        ("monotonic_cst", [1, 0]),
    ],
)
def test_a_bad_tree_option_is_named(name, value):
    with refused(name):
        grow_on_column(VALUES, HALVES, **{name: value})


@pytest.mark.parametrize("y", [[0, 1, 2, 2], np.c_[HALVES, HALVES]], ids=["classes", "outputs"])
def test_a_monotonic_constraint_needs_one_number_to_order(y):
    with refused("monotonic_cst"):
        grow_on_column(VALUES, y, monotonic_cst=[1])


@pytest.mark.parametrize("function", [best_split, grow_tree])
@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame({"age": VALUES, "odd": list("abcd")}),
        pd.DataFrame({"age": VALUES, "odd": [1j, 2, 3, 4]}),
        pl.DataFrame({"age": VALUES, "odd": list("abcd")}),
    ],
    ids=["pandas text", "pandas complex", "polars text"],
)
def test_a_bad_column_is_named(function, X):
    with refused("odd"):
        function(X, HALVES)


@pytest.mark.parametrize("dtype", ["int64", "uint64", "M8[ns]", "m8[ns]"])
def test_a_tree_names_a_column_that_float64_would_merge(dtype):
    X = pd.DataFrame({"age": VALUES, "stamp": (2**60 + np.arange(4)).astype(dtype)})
    with refused("stamp"):
        grow_tree(X, HALVES)


@pytest.mark.parametrize("dtype", ["int64", "M8[ns]"])
def test_a_tree_takes_large_values_that_float64_keeps_apart(dtype):
    X = (2**60 + 1 + 10**9 * np.arange(4)).astype(dtype)[:, None]
    assert_array_equal(grow_tree(X, HALVES).predict(X), HALVES)


@every_function
def test_rows_past_the_limit_are_refused(function):
    assert MAX_ROWS == 2**30
    column = np.broadcast_to(np.int8(0), MAX_ROWS + 1)  # one byte of memory
    with pytest.raises(ValueError, match="rows"):
        function(column, column)
