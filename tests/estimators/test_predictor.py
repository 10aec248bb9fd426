"""The quick ways to predict, against scikit-learn's plain walk and encoder."""

import pickle
import signal
import sys
import threading
import time
import tracemalloc
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from fastsplit._kernel.predict.codes import recode
from fastsplit.sklearn import RandomForestClassifier, patch, to_sklearn
from support.estimator_cases import (
    BOOSTERS,
    FORESTS,
    TREES,
    every_estimator,
    make,
    needs_categories,
    output,
    table,
    trees_of,
)


@every_estimator
@pytest.mark.parametrize("n_columns", [1, 32, 40])
@pytest.mark.parametrize("density", [0.05, 1])
@pytest.mark.parametrize("max_depth", [1, 3, None])
def test_many_rows_reach_the_leaves_of_a_plain_walk(kind, n_columns, density, max_depth):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3001, n_columns)).astype(np.float32)
    X[rng.random(X.shape) > density] = 0
    X[rng.random(X.shape) < 0.01] = np.nan
    size = {} if kind in TREES else {"n_estimators": 20}
    model = make(kind, max_depth=max_depth, **size).fit(X[:900], rng.integers(0, 2, 900))
    expected = np.column_stack([tree.apply(X) for tree in trees_of(model)])
    for rows in (X, np.asfortranarray(X, float)):
        assert_array_equal(model.apply(rows).reshape(expected.shape), expected)
    assert_array_equal(model.apply(X[::-2]).reshape(1501, -1), expected[::-2])


@pytest.mark.parametrize("size", [0, -1, 2**62])
def test_edited_node_sizes_change_no_leaf(size):
    X, y = table(TREES[1], n_rows=2000)
    model = make(TREES[1]).fit(X, y)
    expected = model.apply(X)
    model.tree_.n_node_samples[:] = size
    assert_array_equal(model.apply(X), expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_loop_that_few_of_many_rows_reach_is_refused(dtype):
    X, y = table(TREES[1], n_rows=3000)
    model = make(TREES[1]).fit(X, y)
    tree = model.tree_
    node = np.flatnonzero((tree.n_node_samples == 2) & (tree.children_left >= 0))[0]
    tree.children_left[node] = tree.children_right[node] = node
    with pytest.raises(ValueError, match="damaged"):
        model.predict(X.astype(dtype))


@pytest.mark.parametrize("n_classes", [1, 2, 3, 11, 200])
@pytest.mark.parametrize("n_rows", [1, 50, 3000])
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_forest_predicts_its_first_likeliest_class(n_classes, n_rows, n_jobs):
    model = make(FORESTS[0], n_jobs=n_jobs).fit(*table(FORESTS[0], 600, n_classes))
    X = table(FORESTS[0], n_rows, seed=1)[0]
    expected = model.classes_[model.predict_proba(X).argmax(axis=1)]
    assert_array_equal(model.predict(X), expected)
    assert_array_equal(model.predict(sparse.csr_array(X)), expected)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_sums_that_round_to_one_mean_are_tied(n_classes):
    X, y = table(FORESTS[0], n_classes=n_classes)
    model = make(FORESTS[0], n_estimators=3).fit(X, y)
    low = next(v for v in np.arange(1.51, 2, 0.01) if v / 3 == np.nextafter(v, 2) / 3)
    for tree in trees_of(model):
        tree.value[:] = 0
    trees_of(model)[0].value[:, 0, :2] = low, np.nextafter(low, 2)
    assert not model.predict(X).any()


def test_a_forest_follows_an_overridden_predict_proba():
    class Contrary(RandomForestClassifier):
        def predict_proba(self, X):
            return 1 - super().predict_proba(X)

    X, y = table(FORESTS[0])
    assert (Contrary(3, bootstrap=False).fit(X, y).predict(X) != y).all()


@every_estimator
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_sparse_rows_too_many_for_one_block(kind, dtype):
    rng = np.random.default_rng(0)
    X = sparse.random_array((1100, 1000), density=0.05, format="csr", dtype=dtype, rng=rng)
    model = make(kind, max_depth=4).fit(X[:200], np.arange(200) % 2)
    assert_array_equal(output(model, X), output(model, X.toarray()))
    for wrong in (X[:, :999], X[:0]):
        with pytest.raises(ValueError, match="999 features|0 sample"):
            model.predict(wrong)


@needs_categories
@pytest.mark.parametrize("kind", TREES + FORESTS)
@pytest.mark.parametrize("container", [np.array, lambda X: pd.DataFrame(X).add_prefix("x")])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "categories", [[0, 1, 2, 3], [-7, 0.1, 1, 300, np.nan], [2, 2**53, 2**60], [np.nan]]
)
def test_numeric_categories_get_the_encoders_codes(kind, container, dtype, categories):
    rng = np.random.default_rng(0)
    X, y = table(kind)
    X[:, 1] = rng.choice(categories, len(X))
    model = make(kind, categorical_features=[1]).fit(container(X), y)
    X[:, 1] = rng.choice([*categories, -0.0, -0.5, 1.5, 4, 1e30, np.nan], len(X))
    rows = container(X.astype(dtype))
    codes = model._preprocessor.transform(rows)[:, 0]
    assert_array_equal(model._validate_X_predict(rows)[:, 1], codes)
    assert_array_equal(rows, X.astype(dtype))
    X[0, 1] = np.inf  # It is one more unseen category.
    assert np.isnan(model._validate_X_predict(container(X))[0, 1])


@needs_categories
@pytest.mark.parametrize("kind", TREES + FORESTS)
@pytest.mark.parametrize("trained_as", ["category", "str", object])
@pytest.mark.parametrize("given_as", ["category", "str", object])
@pytest.mark.parametrize(
    ("seen", "unseen"),
    [(["b", "a", "nan"], "c"), (["b", "", np.nan], "c"), (["b", "a", None], "c"), ([5, 2, 9], 3)],
)
def test_labels_in_frames_get_the_encoders_codes(kind, trained_as, given_as, seen, unseen):
    def frame(labels, dtype):
        column = pd.Series(labels * (300 // len(labels)), dtype=dtype)
        return pd.DataFrame({"id": 2**60 + 999 * np.arange(300), "label": column})

    training = frame(seen, trained_as)
    model = make(kind, categorical_features=["label"]).fit(training, table(kind)[1])
    for labels in (seen, [*seen, unseen, np.nan], [np.nan]):
        rows = frame(labels, given_as)
        if rows["label"].isna().all():
            assert np.isnan(model._validate_X_predict(rows)[:, 1]).all()
        elif len({isinstance(each["label"][0], str) for each in (training, rows)}) == 1:
            # scikit-learn's encoder fails on numbers if it was fitted on objects.
            alike = rows.astype({"label": object}) if trained_as is object else rows
            codes = model._preprocessor.transform(alike)[:, 0]
            assert_array_equal(model._validate_X_predict(rows)[:, 1], codes)
        else:
            with pytest.raises(TypeError, match="'label' holds .* but its categories were like"):
                model.predict(rows)


def test_infinite_categories_are_found():
    values = np.array([np.inf, -np.inf, 0, np.nan, 1])
    recode(values, np.array([-np.inf, 1, np.inf]))
    assert_array_equal(values, [2, 0, np.nan, np.nan, 1])


@pytest.mark.parametrize("kind", FORESTS)
@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
def test_a_tree_may_have_no_out_of_bag_row(kind, container):
    X, y = container(np.arange(6.0)[:, None]), [0, 0, 0, 1, 1, 1]
    model, stock = (make(kind, s, n_estimators=100, oob_score=True).fit(X, y) for s in (0, 1))
    assert any(len(set(rows)) == 6 for rows in model.estimators_samples_)
    assert model.oob_score_ == pytest.approx(stock.oob_score_)


@pytest.mark.parametrize("kind", TREES)
def test_no_rows_are_refused_only_if_checked(kind):
    X, y = table(kind)
    model = make(kind).fit(X, y)
    assert model.predict(X[:0], check_input=False).shape == (0,)
    assert model.decision_path(X[:0], check_input=False).shape == (0, model.tree_.node_count)
    with pytest.raises(ValueError, match="0 sample"):
        model.predict(X[:0])


@pytest.mark.parametrize("missing_go_to_left", [0, 1])
@pytest.mark.parametrize("threshold", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("n_rows", [3, 300])
def test_edited_thresholds_act_as_in_scikit_learn(missing_go_to_left, threshold, n_rows):
    X, y = table(TREES[1])
    model = make(TREES[1], max_depth=2).fit(X, y)
    model.tree_.threshold[0], model.tree_.missing_go_to_left[0] = threshold, missing_go_to_left
    rows = X[:n_rows].astype(np.float32)
    rows[:3] = [[np.nan], [np.inf], [-np.inf]]
    assert_array_equal(model.apply(rows), model.tree_.apply(rows))
    assert_array_equal(model._compute_partial_dependence_recursion(X, range(4)), model.predict(X))


@needs_categories
def test_members_with_other_kinds_of_splits_are_refused():
    X, y = table(FORESTS[0])
    X[:, 0] = np.arange(300) % 5
    model = make(FORESTS[0], categorical_features=[0]).fit(X, y)
    subsets, numeric = model.estimators_, make(FORESTS[0]).fit(X, y).estimators_
    for model.estimators_ in (subsets + numeric, numeric + subsets):
        with pytest.raises(ValueError, match="categorical features"):
            model.predict(X)


@pytest.mark.parametrize("kind", [TREES[1], FORESTS[0], BOOSTERS[0]])
@pytest.mark.parametrize("n_rows", [1, 20, 3000])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("index_type", [np.int16, np.int32, np.int64])
def test_sparse_entries_may_be_unsorted_repeated_or_missing(kind, n_rows, dtype, index_type):
    rng = np.random.default_rng(0)
    starts = np.append(0, rng.integers(0, 12, 3000).cumsum())
    values = rng.choice([-1, 0.1, 0.2, 3, np.inf, np.nan], starts[-1]).astype(dtype)
    X = sparse.csr_array((values, rng.integers(0, 90, starts[-1]), starts), (3000, 90))
    model = make(kind, n_jobs=2).fit(X.toarray()[:500], rng.integers(0, 3, 500))
    X = X[:n_rows]
    dense, indices = X.toarray(), X.indices
    X.indices, X.has_canonical_format = indices.astype(index_type), True  # SciPy's flag goes stale
    for method in (model.apply, model.predict):
        assert_array_equal(method(X), method(dense))
    assert_array_equal(X.indices, indices)


@pytest.mark.parametrize("n_rows", [2, 300])
@pytest.mark.parametrize("part", ["indices", "indptr"])
@pytest.mark.parametrize("wrong", [-1, 10**6])
def test_damaged_sparse_rows_are_refused(n_rows, part, wrong):
    X, y = table(TREES[0])
    rows = sparse.csr_array(X[:n_rows])
    getattr(rows, part)[1] = wrong
    with pytest.raises(ValueError, match="damaged sparse"):
        make(TREES[0]).fit(X, y).predict(rows)


@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
def test_stages_follow_replaced_trees(container):
    X, y = table(BOOSTERS[0], n_classes=3)
    model, X = make(BOOSTERS[0]).fit(X, y), container(X)
    for _ in range(2):
        *_, last = model.staged_decision_function(X)
        assert_array_equal(last, model.decision_function(X))
        model.estimators_[0, 1] = model.estimators_[1, 2]


@pytest.mark.parametrize("kind", FORESTS)
@pytest.mark.parametrize("n_rows", [1, 300])
def test_a_forests_paths_are_scikit_learns(kind, n_rows):
    X, y = table(kind)
    model = make(kind).fit(X, y)
    paths, firsts = model.decision_path(X[:n_rows])
    expected, expected_firsts = to_sklearn(model).decision_path(X[:n_rows])
    assert (type(paths), paths.dtype) == (type(expected), expected.dtype)
    assert_array_equal(paths.toarray(), expected.toarray())
    assert_array_equal(firsts, expected_firsts)


@pytest.mark.parametrize(
    "dtypes", ["f4 f4", "? ?", "? f4", "u2 i1", "f2 i2", "i4 f4", "i8 i8", "u8 i8", "i8 ?"]
)
def test_frames_are_read_in_the_narrowest_exact_floats(dtypes):
    a, b = dtypes.split()
    low = {"i4": 2**24, "i8": 2**53, "u8": 2**53}.get(a, 0)
    model = make(TREES[0]).fit(pd.DataFrame({"a": [low - 0.0, low + 2.0], "b": 0}), [0, 1])
    model.tree_.threshold[0] = low
    rows = pd.DataFrame({"a": np.array([low, low + 1], a), "b": np.zeros(2, b)})
    assert_array_equal(model.predict(rows), [0, 1])
    assert model._validate_X_predict(rows).dtype == (np.float64 if low else np.float32)


@every_estimator
def test_predicting_keeps_nothing(kind):
    X, y = table(kind)
    model = make(kind).fit(X, y)
    tree = trees_of(model)[0]
    n_references, pickled = sys.getrefcount(tree), pickle.dumps(model)
    model.predict(X)
    assert (sys.getrefcount(tree), pickle.dumps(model)) == (n_references, pickled)


@pytest.mark.parametrize("place", [0, 1])
def test_a_member_without_a_real_tree_is_refused(place):
    X, y = table(FORESTS[0])
    model = make(FORESTS[0]).fit(X, y)
    model.estimators_[place].tree_ = Mock(spec=type(model.estimators_[0].tree_))
    with pytest.raises(TypeError, match="Tree"):
        model.predict(X)


@pytest.mark.parametrize("kind", [TREES[1], FORESTS[1]])
def test_the_path_of_one_row_takes_no_memory_for_the_other_nodes(kind):
    X = np.arange(20_000.0)[:, None]
    model = make(kind).fit(X, X[:, 0])
    model.decision_path(X[:1])
    tracemalloc.start()
    model.decision_path(X[:1])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < trees_of(model)[0].node_count


@pytest.fixture
def ctrl_c():
    """Background jobs start with the signal ignored."""
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda: signal.raise_signal(signal.SIGINT)
    signal.signal(signal.SIGINT, handler)


@pytest.mark.parametrize("is_stock", [False, True])
@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
def test_ctrl_c_stops_a_prediction_in_every_thread(is_stock, n_jobs, container, ctrl_c):
    """The clock is this process's own time, which a busy machine does not stretch."""
    X, y = table(FORESTS[1], n_rows=2000)
    model = make(FORESTS[1], is_stock, n_estimators=1, n_jobs=n_jobs).fit(X, y)
    model.estimators_ *= 5000
    rows, pressed = container(np.tile(X, (100, 1))), []
    timer = threading.Timer(0.1, lambda: (pressed.append(time.process_time()), ctrl_c()))
    with patch(), pytest.raises(KeyboardInterrupt):
        timer.start()
        model.predict(rows)
    # The pool does not wait for a thread that it was just starting.
    for thread in threading.enumerate():
        if thread.name.startswith("fastsplit"):
            thread.join()
    assert time.process_time() - pressed[0] < 0.5 * n_jobs
