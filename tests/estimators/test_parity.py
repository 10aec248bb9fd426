"""Where the cast to float32 merges nothing, trees and forests are scikit-learn's."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array

from fastsplit.sklearn._compat import DRAWS_ROWS_BY_WEIGHT
from support.estimator_cases import (
    FORESTS,
    SAME_WITH_MISSING,
    TREES,
    assert_same_trees,
    make,
    needs_categories,
    output,
    table,
)

CLASSIFIERS = [TREES[0], FORESTS[0]]


def fit_both(kind, X, y, weights=None, **options):
    return [make(kind, stock, **options).fit(X, y, weights) for stock in (False, True)]


@pytest.mark.parametrize("kind", CLASSIFIERS)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"criterion": "entropy"},
        {"max_depth": 3, "max_features": 0.5},
        {"min_samples_leaf": 0.02, "min_samples_split": 20},
        {"min_weight_fraction_leaf": 0.03},
        {"max_leaf_nodes": 6},
        {"min_impurity_decrease": 0.004},
        {"ccp_alpha": 0.01},
        {"class_weight": {0: 1, 1: 3, 2: 2}},
    ],
    ids=str,
)
@pytest.mark.parametrize("variant", ["plain", "weighted"] + ["missing"] * SAME_WITH_MISSING)
def test_same_classifier(kind, options, variant):
    X, y = table(kind, 600, n_classes=3)
    if variant == "missing":
        X[np.random.default_rng(0).random(X.shape) < 0.1] = np.nan
    weights = np.arange(300) % 4 if variant == "weighted" else None
    model, stock = fit_both(kind, X[:300], y[:300], weights, **options)
    assert_same_trees(model, stock)
    assert_array_equal(model.predict(X), stock.predict(X))
    assert_array_equal(model.apply(X), stock.apply(X))
    assert_allclose(model.predict_proba(X), stock.predict_proba(X))
    assert_allclose(model.feature_importances_, stock.feature_importances_)


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_same_predictions_on_doubles(kind):
    X, y = table(kind, 1000)
    X = X * np.pi
    model, stock = fit_both(kind, X[:300], y[:300])
    assert_allclose(model.predict_proba(X), stock.predict_proba(X))


@pytest.mark.parametrize("kind", [TREES[1], FORESTS[1]])
@pytest.mark.parametrize("criterion", ["squared_error", "poisson"])
def test_same_regressor_where_no_cuts_tie(kind, criterion):
    X, y = table(kind)
    options = {"criterion": criterion, "min_samples_leaf": 20, "max_depth": 3}
    assert_same_trees(*fit_both(kind, X, np.exp(y / 3), **options))


@pytest.mark.parametrize("kind", [TREES[1], FORESTS[1]])
def test_absolute_error_fits_as_well(kind):
    X, y = table(kind)
    model, stock = fit_both(kind, X, y, criterion="absolute_error", max_depth=2)
    assert model.score(X, y) == pytest.approx(stock.score(X, y), abs=0.02)


@pytest.mark.parametrize("kind", TREES + FORESTS)
@pytest.mark.parametrize("variant", ["two outputs", "monotonic"])
def test_same_with_several_outputs_or_constraints(kind, variant):
    X, y = table(kind)
    options = {"min_samples_leaf": 20}
    if variant == "monotonic":
        options["monotonic_cst"] = [1, 0, 0, -1]
    else:
        y = np.column_stack([y, table(kind, n_classes=3, seed=1)[1]])
    model, stock = fit_both(kind, X, y, **options)
    assert_allclose(model.predict(X), stock.predict(X))


@pytest.mark.parametrize("kind", CLASSIFIERS)
@pytest.mark.parametrize(
    "classes",
    [
        np.array(["b", "a", "ccc"]),
        np.array(["b", "a", "ccc"], object),
        np.array([127, -128, 0], np.int8),
        np.array([2**63 + 1, 2**63, 5], np.uint64),
        np.array([3.0, -1.0, 1e6]),
        np.array([3.0, -1.0, 0], np.float32),
        np.array([True, False, True]),
    ],
    ids=lambda classes: classes.dtype.name,
)
@pytest.mark.parametrize("weighing", [None, "balanced", "dict"])
def test_labels_of_any_type(kind, classes, weighing):
    X, y = table(kind, n_classes=3)
    class_weight = {classes[0]: 3} if weighing == "dict" else weighing
    model, stock = fit_both(kind, X, classes[y], class_weight=class_weight, max_depth=2)
    assert_array_equal(model.classes_, stock.classes_, strict=True)
    assert_allclose(model.predict_proba(X), stock.predict_proba(X))


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_labels_that_hardly_repeat_get_the_usual_warning(kind):
    with pytest.warns(UserWarning, match="unique classes"):
        make(kind).fit(table(kind, 30)[0], np.arange(30) % 29)


@pytest.mark.parametrize("kind", TREES)
def test_same_pruning_path_and_decision_path(kind):
    X, y = table(kind)
    model, stock = fit_both(kind, X, y, min_samples_leaf=20)
    paths = [each.cost_complexity_pruning_path(X, y) for each in (model, stock)]
    assert_allclose(paths[0].ccp_alphas, paths[1].ccp_alphas, atol=1e-12)
    assert type(model.decision_path(X)) is type(stock.decision_path(X))
    assert (model.decision_path(X) != stock.decision_path(X)).nnz == 0


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"max_samples": 0.5},
        {"class_weight": "balanced"},
        {"class_weight": "balanced_subsample", "max_depth": 2},
    ],
    ids=str,
)
@pytest.mark.parametrize("dtype", [None, np.float32, np.float64])
def test_same_samples_and_out_of_bag_scores(options, dtype):
    X, y = table(FORESTS[0])
    weights = dtype and np.random.default_rng(0).uniform(0.5, 1.5, len(y)).astype(dtype)
    if not DRAWS_ROWS_BY_WEIGHT:  # Fractional weights reach the trees, whose small nodes tie.
        options = options | {"max_depth": 2}
    model, stock = fit_both(FORESTS[0], X, y, weights, oob_score=True, n_estimators=25, **options)
    assert_array_equal(model.estimators_samples_, stock.estimators_samples_)
    assert_allclose(model.oob_decision_function_, stock.oob_decision_function_)


@pytest.mark.parametrize("kind", FORESTS)
@pytest.mark.parametrize("container", [np.asarray, csr_array])
def test_same_forest_from_small_samples(kind, container):
    X, y = table(kind, 20_000, n_classes=30)
    options = {"max_samples": 60, "max_depth": 2, "min_samples_leaf": 0.0004}
    assert_same_trees(*fit_both(kind, container(X), y, **options))


@pytest.mark.parametrize("kind", FORESTS)
def test_a_tree_is_the_same_whether_it_ranks_its_own_rows_or_all(kind):
    X, y = table(kind, 6000)
    few, many = (make(kind, n_estimators=n, max_samples=60).fit(X, y) for n in (2, 100))
    del many.estimators_[2:]
    assert_same_trees(few, many)


def test_a_warm_start_grows_the_same_forest():
    X, y = table(FORESTS[0])
    model = make(FORESTS[0], warm_start=True, n_estimators=3).fit(X, y)
    assert_same_trees(
        model.set_params(n_estimators=8).fit(X, y), make(FORESTS[0], stock=True).fit(X, y)
    )


@needs_categories
@pytest.mark.parametrize("kind", TREES + FORESTS)
def test_same_categorical_splits(kind):
    X, y = table(kind)
    frame = pd.DataFrame({"x": X[:, 1], "band": [f"band {int(x // 12)}" for x in X[:, 0]]})
    options = {"categorical_features": ["band"], "max_depth": 2, "min_samples_leaf": 20}
    model, stock = fit_both(kind, frame, y, **options)
    frame.loc[:5, "band"] = "unseen"
    assert_allclose(output(model, frame), output(stock, frame))
    with pytest.raises(NotImplementedError, match="sparse"):
        model.predict(csr_array(X[:, :2]))


@needs_categories
@pytest.mark.parametrize("kind", TREES + FORESTS)
def test_numbers_stay_exact_beside_categories(kind):
    frame = pd.DataFrame({"time": 2**40 + np.arange(40), "side": ["left", "right"] * 20})
    y = np.arange(40) // 20
    model = make(kind, categorical_features=["side"]).fit(frame, y)
    assert model.score(frame, y) > 0.9
