"""Every loss and option of boosting, against scikit-learn's."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import log_loss

from fastsplit.sklearn import GradientBoostingClassifier
from support.estimator_cases import BOOSTERS, assert_same_trees, make, output, table, trees_of
from support.feeds import forced

CLASSIFIER, REGRESSOR = BOOSTERS
LOSSES = {
    "binary": (CLASSIFIER, {}, 2),
    "multiclass": (CLASSIFIER, {}, 3),
    "exponential": (CLASSIFIER, {"loss": "exponential"}, 2),
    "squared_error": (REGRESSOR, {}, 2),
    "absolute_error": (REGRESSOR, {"loss": "absolute_error"}, 2),
    "huber": (REGRESSOR, {"loss": "huber", "alpha": 0.7}, 2),
    "quantile": (REGRESSOR, {"loss": "quantile", "alpha": 0.3}, 2),
}
every_loss = pytest.mark.parametrize("loss", LOSSES)


def setting(loss, **options):
    """Both models and their data. Uneven weights and big leaves keep cuts from tying."""
    kind, parameters, n_classes = LOSSES[loss]
    options = {"min_samples_leaf": 15} | parameters | options
    weights = np.random.default_rng(1).uniform(0.5, 2, 400)
    if loss in ("absolute_error", "quantile") and "init" not in options:
        # The default would predict one row exactly, and that row's gradient differs.
        options["init"] = DummyRegressor()
    models = [make(kind, stock, **options) for stock in (False, True)]
    return *models, *table(kind, 400, n_classes), weights


def assert_same_fit(model, stock, X):
    assert model.n_estimators_ == stock.n_estimators_
    assert_allclose(output(model, X), output(stock, X), atol=1e-9)
    for name in ("train_score_", "oob_scores_", "oob_improvement_", "oob_score_"):
        assert hasattr(model, name) == hasattr(stock, name)
        assert_allclose(getattr(model, name, 0), getattr(stock, name, 0), atol=1e-9, err_msg=name)


@every_loss
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"subsample": 0.6},
        {"max_features": "sqrt", "learning_rate": 0.5},
        {"max_leaf_nodes": 4, "max_depth": None},
        {"min_samples_split": 100, "min_weight_fraction_leaf": 0.1},
        {"min_impurity_decrease": 0.002},
        {"ccp_alpha": 0.003},
        {"init": "zero"},
        {"n_iter_no_change": 2, "tol": 0.03, "n_estimators": 40, "validation_fraction": 0.2},
    ],
    ids=str,
)
def test_same_model(loss, options):
    model, stock, X, y, weights = setting(loss, **{"max_depth": 2} | options)
    assert_same_fit(model.fit(X, y, weights), stock.fit(X, y, weights), X)
    assert model.n_estimators_ < 40


@every_loss
@pytest.mark.parametrize("weighted", [False, True], ids=["no weights", "some zero"])
def test_same_stumps(loss, weighted):
    model, stock, X, y, weights = setting(loss, max_depth=1)
    weights = weights * (np.arange(len(y)) % 5 > 0) if weighted else None
    assert_same_fit(model.fit(X, y, weights), stock.fit(X, y, weights), X)


@every_loss
def test_same_stages_leaves_and_importances(loss):
    model, stock, X, y, weights = setting(loss, max_depth=2)
    model.fit(X, y, weights), stock.fit(X, y, weights)
    for name in (name for name in dir(stock) if name.startswith("staged_")):
        assert_allclose(list(getattr(model, name)(X)), list(getattr(stock, name)(X)), atol=1e-9)
    assert_array_equal(model.apply(X), stock.apply(X), strict=True)
    assert_allclose(model.feature_importances_, stock.feature_importances_, atol=1e-9)


@every_loss
def test_same_with_an_initial_estimator(loss):
    init = LogisticRegression() if LOSSES[loss][0] is CLASSIFIER else LinearRegression()
    model, stock, X, y, weights = setting(loss, init=init, max_depth=2)
    model, stock = (clone(each).fit(X, y, weights) for each in (model, stock))
    assert_allclose(output(model, X), output(stock, X), atol=1e-3)  # its init sees float32


@pytest.mark.parametrize("options", [{}, {"subsample": 0.5, "max_features": 2}], ids=str)
def test_the_trees_of_several_classes_do_not_depend_on_the_threads(options):
    X, y = table(CLASSIFIER, 3000, n_classes=5)
    alone, shared = (make(CLASSIFIER, n_jobs=n, **options).fit(X, y) for n in (1, 3))
    assert_same_trees(alone, shared)
    assert_array_equal(alone.train_score_, shared.train_score_)


@every_loss
def test_a_warm_start_continues_the_fit(loss):
    model, _, X, y, weights = setting(loss, subsample=0.7, warm_start=True)
    whole = clone(model).fit(X, y, weights)
    model.set_params(n_estimators=3).fit(X, y, weights)
    for _ in range(2):  # the second has nothing to add
        assert_same_fit(model.set_params(n_estimators=8).fit(X, y, weights), whole, X)


def test_a_warm_start_stops_on_the_loss_of_all_its_rounds():
    model, _, X, y, _ = setting("squared_error", n_iter_no_change=2, tol=1, warm_start=True)
    y = X[:, 0]
    whole = clone(model).set_params(n_estimators=500).fit(X, y)
    model.fit(X, y).set_params(n_estimators=500).fit(X, y)
    assert 10 < model.n_estimators_ == whole.n_estimators_ < 500


@pytest.mark.parametrize(("before", "after"), [(2, 3), (3, 2), (3, 4)])
def test_a_warm_start_refuses_other_classes(before, after):
    model = make(CLASSIFIER, warm_start=True).fit(*table(CLASSIFIER, n_classes=before))
    with pytest.raises(ValueError, match="classes"):
        model.set_params(n_estimators=9).fit(*table(CLASSIFIER, n_classes=after))


@pytest.mark.parametrize("kind", BOOSTERS)
def test_a_monitor_can_read_save_and_stop_the_fit(kind):
    X, y = table(kind)
    saved = []

    def monitor(index, model, variables):
        saved.append((pickle.loads(pickle.dumps(model)), variables["raw_predictions"].copy()))
        return index == 2

    model = make(kind).fit(X, y, monitor=monitor)
    assert_same_trees(model, make(kind, n_estimators=3).fit(X, y))
    assert_allclose(saved[-1][1], model._raw_predict(X))
    assert_array_equal(saved[-1][0].estimators_[2, 0].tree_.value, trees_of(model)[2].value)


@pytest.mark.parametrize("loss", ["binary", "multiclass", "exponential", "squared_error", "huber"])
def test_learns_from_missing_values(loss):
    kind, parameters, n_classes = LOSSES[loss]
    y = np.arange(90) % n_classes
    X = np.where(y == 0, np.nan, y)[:, None]
    model = make(kind, n_estimators=40, learning_rate=0.5, subsample=0.8, **parameters)
    assert_allclose(model.fit(X, y).predict(X), y, atol=0.01)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_divergence_is_an_error():
    with pytest.raises(ValueError, match="diverged"):
        make(REGRESSOR, learning_rate=1e200).fit(*table(REGRESSOR))


@pytest.mark.parametrize("subsample", [1.0, 0.5])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_merging_repeated_rows_gives_the_same_model(n_classes, subsample):
    rng = np.random.default_rng(0)
    X = rng.integers(0, [3, 5, 9], (3000, 3))
    y = (X.sum(axis=1) // 4 + rng.integers(0, 2, 3000)) % n_classes
    model = GradientBoostingClassifier(n_estimators=8, subsample=subsample, random_state=0)
    with forced("sorted"):  # a forced strategy also keeps rows apart
        expected = clone(model).fit(X, y)
    model.fit(X, y)
    np.testing.assert_allclose(model.predict_proba(X), expected.predict_proba(X), rtol=1e-10)
    for ours, other in zip(model.estimators_.flat, expected.estimators_.flat, strict=True):
        assert np.array_equal(ours.tree_.n_node_samples, other.tree_.n_node_samples)


ROBUST_LOSSES = [
    {"loss": "absolute_error"},
    {"loss": "quantile", "alpha": 0.5},
    {"loss": "quantile", "alpha": 0.2},
    {"loss": "huber", "alpha": 0.5},
]


@pytest.mark.parametrize("options", ROBUST_LOSSES, ids=str)
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("x", "weights"), [([0, 0, 0, 1, 1], None), ([0, 1, 1], [30, 1, 1])], ids=["rows", "weight"]
)
def test_learns_when_most_targets_equal_the_median(options, sign, x, weights):
    X, y = np.c_[x], 9 * sign * np.array(x)
    assert_allclose(REGRESSOR(**options).fit(X, y, weights).predict(X), y, atol=0.01)


@pytest.mark.parametrize("options", [*ROBUST_LOSSES, {"loss": "huber"}], ids=str)
@pytest.mark.parametrize("subsample", [1.0, 0.5])
def test_learns_claims_that_are_mostly_zero(options, subsample):
    rng = np.random.default_rng(0)
    X = rng.random((2000, 3))
    claims = (X[:, 0] > 0.8) & (X[:, 1] > 0.7)
    y = claims * rng.uniform(900, 1100, 2000)
    predicted = REGRESSOR(subsample=subsample, random_state=0, **options).fit(X, y).predict(X)
    assert 900 < np.median(predicted[claims]) < 1100
    assert np.median(np.abs(predicted[~claims])) < 1


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("sizes", "options"),
    [([2995, 5], {"subsample": 0.5}), ([1000, 990, 6, 4], {"subsample": 0.7, "n_estimators": 50})],
)
def test_a_rare_class_does_not_diverge(sizes, options, seed):
    y = np.repeat(np.arange(len(sizes)), sizes)
    X = np.random.default_rng(seed).normal(size=(len(y), 5))
    model = CLASSIFIER(random_state=seed, **options).fit(X, y)
    prior = np.tile(np.divide(sizes, len(y)), (len(y), 1))
    assert log_loss(y, model.predict_proba(X)) < log_loss(y, prior)
    assert np.abs(model.decision_function(X)).max() < 50
