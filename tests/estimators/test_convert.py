"""`to_sklearn` returns a model that answers the same, or raises."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import StackingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import export_text, plot_tree

from fastsplit import grow_tree
from fastsplit.sklearn import TreeBinner, to_sklearn
from fastsplit.sklearn._version import installed_version
from stored.make import SKLEARN_SERIES
from support.estimator_cases import (
    BOOSTERS,
    EPOCH,
    EXTRA,
    FORESTS,
    TREES,
    diamonds,
    every_estimator,
    fit_on_diamonds,
    make,
    namesake,
    needs_categories,
    output,
    table,
    trees_of,
)


def timed(kind):
    X, y = table(kind)
    return pd.DataFrame({"size": X[:, 1] / 10, "time": EPOCH + X[:, 0] * 8}), y


@pytest.mark.parametrize("kind", EXTRA)
@pytest.mark.parametrize("missing", [0, 0.3])
def test_random_thresholds_convert_unless_float32_merges_the_values(kind, missing):
    X, y = table(kind, 3000)
    X = (X / 10).round(1)
    X[np.random.default_rng(0).random(X.shape) < missing] = np.nan
    model = make(kind).fit(X[:300], y[:300])
    assert_array_equal(to_sklearn(model).apply(X), model.apply(X))
    with pytest.raises(ValueError, match="column 'time'"):
        to_sklearn(make(kind).fit(*timed(kind)))


@every_estimator
def test_to_sklearn_is_an_independent_stock_model(kind):
    model, X = fit_on_diamonds(kind)
    stock = to_sklearn(model)
    assert type(stock) is namesake(kind)
    assert b"fastsplit" not in pickle.dumps(stock)
    assert_allclose(output(stock, X), output(model, X))
    assert not np.shares_memory(trees_of(stock)[0].value, trees_of(model)[0].value)


@every_estimator
def test_to_sklearn_refuses_cuts_that_need_float64(kind):
    frame, y = timed(kind)
    model = pickle.loads(pickle.dumps(make(kind).fit(frame, y)))
    with pytest.raises(ValueError, match="on X column 'time' that"):
        to_sklearn(model)
    rounded = to_sklearn(model, allow_rounding=True)
    assert_allclose(output(rounded, frame), output(model, frame.astype(np.float32)))


def test_to_sklearn_ignores_cuts_that_were_pruned():
    frame, y = timed(TREES[0])
    assert to_sklearn(make(TREES[0], ccp_alpha=1.0).fit(frame, y)).tree_.node_count == 1


def test_to_sklearn_looks_at_the_initial_estimator():
    frame, y = timed(BOOSTERS[1])
    model = make(BOOSTERS[1], init=make(TREES[1]), min_samples_split=1000).fit(frame, y)
    with pytest.raises(ValueError, match="column 'time'"):
        to_sklearn(model)


def test_to_sklearn_needs_a_fitted_model_of_ours():
    with pytest.raises(NotFittedError):
        to_sklearn(make(TREES[0]))
    with pytest.raises(TypeError, match="fastsplit"):
        to_sklearn(make(TREES[0], stock=True).fit(*table(TREES[0])))


@pytest.mark.parametrize("kind", BOOSTERS)
@pytest.mark.parametrize("y", [[0, 0, 9, 9, 9], [5, 5, 1, 1, 5]])
def test_boosting_that_learnt_a_side_for_nan_is_refused(kind, y):
    model = make(kind).fit([[1], [2], [3], [4], [np.nan]], y)
    with pytest.raises(ValueError, match="missing values"):
        to_sklearn(pickle.loads(pickle.dumps(model)), allow_rounding=True)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("kind", BOOSTERS)
def test_stored_boosting_that_may_have_seen_nan_is_refused(kind):
    folder = Path(__file__).parents[1] / "stored/version_1" / f"sklearn_{SKLEARN_SERIES}"
    if not folder.exists():
        pytest.skip("fastsplit 0.1 did not support this scikit-learn")
    model = pickle.loads((folder / f"{kind.__name__}.pickle").read_bytes())
    with pytest.raises(ValueError, match="missing values"):
        to_sklearn(model)
    assert type(to_sklearn(model, allow_rounding=True)) is namesake(kind)


@pytest.mark.parametrize("kind", TREES + FORESTS)
def test_trees_and_forests_keep_their_side_for_nan(kind):
    X, y = table(kind)
    X[::3, 0] = np.nan
    model = make(kind).fit(X, y)
    X[::2, 1] = np.nan
    assert_array_equal(output(to_sklearn(model), X), output(model, X))


@pytest.mark.parametrize("kind", [TREES[0], FORESTS[1]])
def test_requests_for_metadata_are_kept_without_fastsplit(kind):
    with sklearn.config_context(enable_metadata_routing=True):
        model = make(kind).set_fit_request(sample_weight="w").fit(*table(kind))
        stored = pickle.dumps(to_sklearn(model))
        assert b"fastsplit" not in stored
        assert pickle.loads(stored).get_metadata_routing().fit.requests["sample_weight"] == "w"


@pytest.mark.parametrize(
    "wrap",
    [
        lambda forest: make_pipeline(StandardScaler(), forest),
        lambda forest: GridSearchCV(make_pipeline(forest), {"memory": [None]}, cv=2),
        lambda forest: GridSearchCV(
            make_pipeline(forest), {"randomforestclassifier": [forest, make(BOOSTERS[0])]}, cv=2
        ),
        lambda forest: CalibratedClassifierCV(forest, cv=2),
        lambda forest: StackingClassifier([("forest", forest)], make(TREES[0]), cv=2),
    ],
)
def test_estimators_that_hold_ours_are_converted(wrap):
    X, y = table(FORESTS[0])
    model = wrap(make(FORESTS[0], max_depth=3)).fit(X, y)
    stored = pickle.dumps(to_sklearn(model))
    assert b"fastsplit" not in stored and b"fastsplit" in pickle.dumps(model)
    stock = pickle.loads(stored)
    assert_allclose(output(stock, X), output(model, X))
    assert_allclose(output(stock.fit(X, y), X), output(model, X), atol=0.2)


def test_what_has_no_counterpart_is_refused():
    class Tree(TREES[1]):
        pass

    X, y = table(TREES[1])
    with pytest.raises(TypeError, match="TreeBinner"):
        to_sklearn(make_pipeline(TreeBinner(), make(TREES[1])).fit(X, y))
    with pytest.raises(TypeError, match="subclass Tree"):
        to_sklearn(Tree().fit(X, y))
    with pytest.raises(ValueError, match="rounded rows"):
        to_sklearn(make(BOOSTERS[1], init=LinearRegression()).fit(X, y))
    days = pd.DataFrame({"day": np.arange(300).astype("M8[D]")})
    for model in (make(TREES[1]).fit(days, y), grow_tree(days, y, criterion="squared_error")):
        with pytest.raises(ValueError, match="column 'day'"):
            to_sklearn(model)


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error", "absolute_error"])
@pytest.mark.parametrize("n_outputs", [1, 2])
def test_a_grown_tree_predicts_the_same_on_held_out_decimals(criterion, n_outputs):
    X, price = diamonds(2000)
    X = X.copy()
    if criterion != "absolute_error" or installed_version() >= (1, 9):  # Earlier ones refuse NaN.
        X[::5, 0] = np.nan
    y = price if "error" in criterion else np.where(price > 2400, "dear", "cheap")
    y = y if n_outputs == 1 else np.column_stack([y, y[::-1]])
    tree = grow_tree(X[:500], y[:500], criterion=criterion, max_depth=8)
    stock = to_sklearn(tree)
    assert b"fastsplit" not in pickle.dumps(stock)
    assert_array_equal(stock.predict(X), tree.predict(X))
    assert_allclose(stock.feature_importances_, tree.feature_importances_, atol=1e-9)


def test_a_grown_tree_can_be_drawn():
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    stock = to_sklearn(grow_tree(pd.DataFrame({"age": [1, 2, 4]}), ["no", "no", "yes"]))
    assert "<= 3.00" in export_text(stock)
    axes = FigureCanvasAgg(Figure()).figure.subplots()
    boxes = plot_tree(stock, feature_names=stock.feature_names_in_, ax=axes)
    assert boxes[0].get_text().startswith("age <= 3.0\ngini = 0.444")


def test_a_grown_tree_that_needs_float64_is_refused():
    frame, y = timed(TREES[0])
    with pytest.raises(ValueError, match="column 'time'"):
        to_sklearn(grow_tree(frame, y))


@needs_categories
def test_categorical_splits_are_converted_only_on_request():
    X, y = table(TREES[0])
    frame = pd.DataFrame({"size": X[:, 1], "group": [f"g{int(x // 8)}" for x in X[:, 0]]})
    rows = pd.concat([frame, frame[:10].assign(group=["new", np.nan] * 5)])
    for model in (
        grow_tree(frame, y, categorical_features=["group"]),
        make(FORESTS[0], categorical_features=["group"]).fit(frame, y),
    ):
        with pytest.raises(ValueError, match="column 'group' by its categories"):
            to_sklearn(model, allow_rounding=True)
        stock = to_sklearn(model, allow_categories=True)
        assert_array_equal(stock.predict_proba(rows), model.predict_proba(rows))


@needs_categories
@pytest.mark.parametrize("kind", [TREES[1], FORESTS[1]])
def test_only_categories_that_are_split_are_refused(kind):
    X = np.column_stack([np.arange(40) % 4, np.arange(40)])
    pipeline = make_pipeline(make(kind, categorical_features=[0], max_depth=1))
    with pytest.raises(ValueError, match="column 0 by its categories"):
        to_sklearn(pipeline.fit(X, X[:, 0] % 2))
    assert_array_equal(to_sklearn(pipeline.fit(X, X[:, 1] > 9)).predict(X), pipeline.predict(X))
