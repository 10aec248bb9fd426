"""Frames, sparse matrices, huge integers, and the caller's memory."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from fastsplit import MAX_ROWS
from fastsplit.sklearn import TreeBinner, to_sklearn
from fastsplit.sklearn._version import installed_version
from support.estimator_cases import (
    ALL,
    BOOSTERS,
    FORESTS,
    TREES,
    assert_same_trees,
    every_estimator,
    make,
    make_memoriser,
    output,
    table,
)
from support.problems import seeded
from support.sparse_cases import LAYOUTS, stored_as, thinned

COLUMNS = {
    "array": lambda values: np.array(values)[:, None],
    "objects": lambda values: np.array(values, object)[:, None],
    "lists": lambda values: [[value, 0.5] for value in values],
    "sparse": lambda values: sparse.csr_array(np.array(values)[:, None]),
    "pandas": lambda values: pd.DataFrame({"id": values, "other": 0.5}),
    "nullable": lambda values: pd.DataFrame({"id": pd.array(values, "Int64"), "other": 0.5}),
    "polars": lambda values: pl.DataFrame({"id": values, "other": 0.5}),
    "arrow": lambda values: pa.table({"id": values, "other": [0.5] * len(values)}),
}
HALVES = [0, 0, 1, 1]
every_reader = pytest.mark.parametrize("kind", [*ALL, TreeBinner])


def learn(kind, X, y):
    """A function that gives back y for X, if a split of X's last column separates its 0s and 1s."""
    if kind is TreeBinner:
        binner = TreeBinner().fit(X, y)
        return lambda rows: binner.transform(rows)[:, -1].tolist()
    model = make_memoriser(kind).fit(X, y)
    return lambda rows: np.rint(model.predict(rows)).tolist()


@every_estimator
@pytest.mark.parametrize("library", ["pandas", "nullable", "arrow", "polars"])
def test_frames_with_nulls(kind, library):
    X, y = table(kind)
    X[:, 0] = X[:, 0] * 8 + 2**40
    X[np.random.default_rng(0).random(X.shape) < 0.1] = np.nan
    frame = pd.DataFrame(X, columns=list("abcd"))
    if library == "polars":
        frame = pl.from_pandas(frame).cast({"a": pl.Int64, "b": pl.Float32})
    elif library != "pandas":
        frame = frame.convert_dtypes(
            dtype_backend="pyarrow" if library == "arrow" else "numpy_nullable"
        )
    model, expected = make(kind).fit(frame, y), make(kind).fit(X, y)
    assert_same_trees(model, expected)
    assert_array_equal(output(model, frame), output(expected, X))
    if library != "polars" or installed_version() >= (1, 9):  # Earlier ones cannot read its names.
        assert model.feature_names_in_.tolist() == list("abcd")


@every_estimator
def test_names_and_widths_are_checked(kind):
    X, y = table(kind)
    frame = pd.DataFrame(X, columns=list("abcd"))
    model = make(kind).fit(frame, y)
    with pytest.raises(ValueError, match="feature names"):
        model.predict(frame[list("bacd")])
    with pytest.warns(UserWarning, match="feature names"):
        model.predict(X)
    assert not hasattr(model.fit(X, y), "feature_names_in_")
    with pytest.raises(ValueError, match="features"):
        model.predict(X[:, :3])


@every_reader
@pytest.mark.parametrize("layout", LAYOUTS)
def test_sparse_input_gives_the_dense_model(kind, layout):
    rng = seeded(kind.__name__, layout)
    X, y = table(kind, 100)
    X[X[:, 0] > 0, 0] += 2**40
    X[rng.random(X.shape) < 0.05] = np.nan
    given = stored_as(layout, X := thinned(rng, X), rng)
    if kind is TreeBinner:
        binner = TreeBinner(min_impurity_decrease=0.0)
        assert_array_equal(binner.fit_transform(given, y).toarray(), binner.fit_transform(X, y))
        return
    model, expected = make(kind).fit(given, y), make(kind).fit(X, y)
    assert_same_trees(model, expected)
    assert_array_equal(output(model, given), output(expected, X))


@pytest.mark.parametrize("fill", [0.0, np.nan])
def test_a_frame_of_sparse_columns_gives_the_dense_model(fill):
    X, y = table(TREES[1])
    X[X < 0] = fill
    frame = pd.DataFrame(X, columns=list("abcd")).astype(pd.SparseDtype(float, fill))
    model, expected = make(TREES[1]).fit(frame, y), make(TREES[1]).fit(X, y)
    assert_same_trees(model, expected)
    assert_array_equal(model.predict(frame), expected.predict(X))
    assert model.feature_names_in_.tolist() == list("abcd")


@every_estimator
@pytest.mark.parametrize("layout", [sparse.csr_array, sparse.csc_array])
def test_sparse_indices_out_of_range_are_refused(kind, layout):
    broken = layout(([1.0, 2.0], [0, 10**8], [0, 1, 2]), shape=(2, 2))
    with pytest.raises(ValueError, match="ind"):
        make(kind).fit(broken, [0, 1])
    with pytest.raises(ValueError, match="ind"):
        make(kind).fit(np.eye(2), [0, 1]).predict(broken)


@every_estimator
@pytest.mark.parametrize("layout", [sparse.csr_array, sparse.csc_array])
def test_unsorted_and_repeated_entries_are_read_and_left_alone(kind, layout):
    parts = [1, 2, 3, 4], [1, 0, 1, 0], [0, 3, 4]
    X = layout(parts, shape=(2, 2))
    model = make_memoriser(kind).fit(X, [0, 1])
    assert_allclose(model.predict(X), [0, 1], atol=1e-12)
    assert (X.data.tolist(), X.indices.tolist(), X.indptr.tolist()) == parts
    assert_same_trees(model, make_memoriser(kind).fit(X.toarray(), [0, 1]))


@every_estimator
def test_read_only_arrays(kind):
    X, y = table(kind)
    arrays = X, y, np.linspace(0, 2, len(y)), np.array([1, 0, 0, -1], np.int8)
    copies = [array.copy() for array in arrays]
    for array in arrays:
        array.flags.writeable = False
    options = {} if kind in BOOSTERS else {"monotonic_cst": arrays[3]}
    make(kind, **options).fit(*arrays[:3]).predict(X)
    assert all(map(np.array_equal, arrays, copies, strict=False))


def unaligned(array):
    shifted = np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    shifted[...] = array
    return shifted


@every_estimator
@pytest.mark.parametrize(
    "convert",
    [
        np.asfortranarray,
        unaligned,
        lambda array: array[::-1].copy()[::-1],
        lambda array: array.astype(array.dtype.newbyteorder()),
        lambda array: array.astype(array.dtype.newbyteorder("<")),
        lambda array: array.astype(np.longdouble),
        lambda array: array.astype(np.int16),
        lambda array: array.astype(np.float16),
        lambda array: array.tolist(),
    ],
)
def test_layouts_and_types(kind, convert):
    X, y = table(kind)
    arrays = X * 8, np.rint(y * 1.0), np.arange(len(y)) % 3.0
    given = list(map(convert, arrays))
    assert_allclose(
        output(make(kind).fit(*given), given[0]),
        output(make(kind).fit(*arrays), arrays[0]),
        atol=1e-6,
    )


@every_estimator
@pytest.mark.parametrize("container", COLUMNS)
def test_integers_past_float64(kind, container):
    column, y = COLUMNS[container], [0, 0, 1, 1]
    model = make_memoriser(kind).fit(column([2**60 + 1024 * i for i in range(4)]), y)
    # Both round to the threshold itself.
    assert_allclose(model.predict(column([2**60 + 1536, 2**60 + 1537])), [0, 1], atol=1e-12)
    with pytest.raises(ValueError, match=r"X( column (0|'id'))? has distinct values"):
        model.fit(column([2**60 + i for i in range(4)]), y)


@pytest.mark.parametrize("kind", TREES)
@pytest.mark.parametrize("convert", [np.int32, np.ndarray.tolist, pd.DataFrame, sparse.coo_array])
def test_unchecked_input_is_still_safe(kind, convert):
    X, y = table(kind)
    X *= 8
    model = make(kind).fit(convert(X), y, check_input=False)
    assert_allclose(model.predict(convert(X), check_input=False), make(kind).fit(X, y).predict(X))
    with pytest.raises(ValueError, match="features"):
        model.predict(X[:, :1], check_input=False)


@pytest.mark.parametrize("kind", [TREES[1], FORESTS[1], BOOSTERS[1]])
@pytest.mark.parametrize("bad", [np.nan, np.inf, None])
@pytest.mark.parametrize("dtype", [float, object])
def test_targets_must_be_finite(kind, bad, dtype):
    with pytest.raises(ValueError, match="NaN|inf"):
        make(kind).fit(np.eye(3), np.array([0, 1, bad], dtype))


@every_estimator
def test_an_accepted_parameter_does_not_excuse_an_equal_one_of_another_type(kind):
    X, y = table(kind)
    make(kind, max_depth=2).fit(X, y)
    for _ in range(2):
        with pytest.raises(ValueError, match="max_depth"):
            make(kind, max_depth=2.0).fit(X, y)


@every_reader
@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("times", ["M8", "m8"])
def test_times_beside_a_number_are_read_in_any_unit(kind, frame, times):
    def in_unit(unit):
        days = np.arange(20_000, 20_004).astype(f"{times}[D]")
        return frame({"other": [0.5] * 4, "when": days.astype(f"{times}[{unit}]")})

    predict = learn(kind, in_unit("us"), HALVES)
    assert predict(in_unit("us")) == predict(in_unit("ns")) == predict(in_unit("ms")) == HALVES


@pytest.mark.parametrize("kind", [FORESTS[1], BOOSTERS[1]])
def test_a_warm_start_counts_times_as_the_first_fit_did(kind):
    days = np.arange(20_000, 20_004).astype("M8[D]")[:, None]
    model = make_memoriser(kind, warm_start=True).fit(days, HALVES)
    model.set_params(n_estimators=12).fit(days.astype("M8[s]"), HALVES)
    assert_allclose(model.predict(days), HALVES, atol=1e-12)


@every_reader
@pytest.mark.parametrize("order", [["low", "mid", "high", "top"], [4, 1, 3, 2]])
def test_ordered_categories_are_split_in_their_own_order(kind, order):
    X = pd.DataFrame({"level": pd.Categorical(order, order, ordered=True)})
    predict = learn(kind, X.iloc[[0, 1, 2]], HALVES[:3])
    assert predict(X) == predict(pd.DataFrame({"level": order})) == HALVES


@pytest.mark.parametrize("kind", [FORESTS[1], BOOSTERS[1]])
@pytest.mark.parametrize(
    ("trained", "given"),
    [
        (np.arange(4).astype("M8[D]").astype("M8[us]"), np.arange(4).astype("M8[D]")),
        (pd.Categorical([4, 1, 3, 2], [4, 1, 3, 2], ordered=True), np.array([4, 1, 3, 2])),
    ],
    ids=["times", "order"],
)
def test_members_read_times_and_orders_as_their_ensemble_does(kind, trained, given):
    model = make_memoriser(kind).fit(pd.DataFrame({"x": trained}), HALVES)
    member = np.ravel(pickle.loads(pickle.dumps(model)).estimators_)[0]
    assert member.apply(given[:, None]).tolist() == [1, 1, 2, 2]
    with pytest.raises(ValueError, match="times or ordered categories"):
        to_sklearn(member)


MASKED = np.ma.array([[1.0], [2], [3], [0]], mask=[[0], [0], [0], [1]])


@every_reader
@pytest.mark.parametrize(
    "X",
    [
        np.array([[1], [2], [3], [pd.NA]], object),
        pd.DataFrame({"digits": pd.array(["1", "2", "3", None], "string")}),
        MASKED,
        MASKED.astype(int),
        list(MASKED),
    ],
    ids=["NA", "NA among digits", "masked", "masked integers", "masked rows"],
)
def test_every_kind_of_null_is_missing(kind, X):
    clean = MASKED.filled(np.nan)
    assert learn(kind, X, HALVES)(X) == learn(kind, clean, HALVES)(clean)


@every_reader
@pytest.mark.parametrize(
    "y", [np.ma.array(HALVES, mask=[0, 0, 0, 1]), pd.array([0, 0, 1, None]), [0, 0, 1, pd.NA]]
)
def test_a_missing_target_is_refused_in_any_form(kind, y):
    with pytest.raises(ValueError, match="missing|NaN"):
        learn(kind, np.eye(4), y)


@every_reader
@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_text_column_is_named(kind, frame):
    X = frame({"age": [1, 2, 3, 4], "town": list("abcd")})
    with pytest.raises(ValueError, match="'town'"):
        learn(kind, X, HALVES)
    with pytest.raises(ValueError, match="'town'"):
        learn(kind, frame({"age": [1, 2, 3, 4], "town": [1, 2, 3, 4]}), HALVES)(X)


@every_reader
def test_rows_past_the_limit_are_refused(kind):
    X = np.broadcast_to(np.int8(0), (MAX_ROWS + 1, 1))  # It takes one byte of memory.
    for too_long in (X, sparse.csc_array(X.shape)):
        with pytest.raises(ValueError, match="limit"):
            learn(kind, too_long, X[:, 0])
    with pytest.raises(ValueError, match="limit"):
        learn(kind, [[0], [1]], [0, 1])(X)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("kind", ALL[::2])
def test_half_precision_labels_raise_no_warning(kind):
    y = np.array(HALVES, np.float16)
    assert learn(kind, np.c_[HALVES], y)(np.c_[HALVES]) == HALVES
