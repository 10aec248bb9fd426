"""Switching the patch on and off, its fall-backs, and what it shares within a fit."""

import gc
import logging
import pickle
import time
import warnings
import weakref
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
import sklearn
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    ExtraTreesClassifier,
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    IsolationForest,
    RandomForestClassifier,
)
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, plot_tree
from sklearn.tree._criterion import Gini
from sklearn.utils.validation import has_fit_parameter

from fastsplit.sklearn import FallbackError, patch, unpatch
from fastsplit.sklearn._patch import hooks, scope, switch, workers

X, y = make_classification(200, 6, random_state=0)
GINI = Gini(1, np.array([2], np.intp))
ENSEMBLES = [
    RandomForestClassifier(6, random_state=0),
    RandomForestClassifier(6, class_weight="balanced_subsample", n_jobs=3, random_state=0),
    GradientBoostingClassifier(n_estimators=6, subsample=0.8, random_state=0),
    GradientBoostingRegressor(n_estimators=6, random_state=0),
    AdaBoostClassifier(n_estimators=6, random_state=0),
    BaggingClassifier(n_estimators=6, random_state=0),
    ExtraTreesClassifier(6, random_state=0),
    IsolationForest(n_estimators=6, random_state=0),
]
each_ensemble = pytest.mark.parametrize("model", ENSEMBLES, ids=lambda model: type(model).__name__)


@pytest.fixture(autouse=True)
def leave_unpatched():
    yield
    unpatch()


@pytest.fixture
def sorts(monkeypatch):
    """A weak reference to the array behind each table that gets ranked."""
    seen, rank_features = [], scope.rank_features

    def spy(tree, X, *rest):
        held_by_table_alone = X.copy()
        seen.append(weakref.ref(held_by_table_alone))
        return rank_features(tree, held_by_table_alone, *rest)

    monkeypatch.setattr(scope, "rank_features", spy)
    return seen


def thresholds(model):
    trees = np.ravel(np.array(getattr(model, "estimators_", [model]), object))
    return [tree.tree_.threshold.tolist() for tree in trees]


def test_unpatch_restores_everything_after_two_patches():
    owners = [owner for owner, _, _ in hooks.HOOKS]
    before = [dict(vars(owner)) for owner in owners]
    first, second = patch(), patch()
    DecisionTreeClassifier().fit(X, y)
    unpatch()
    unpatch()
    assert [dict(vars(owner)) for owner in owners] == before
    DecisionTreeClassifier().fit(X, y)
    assert (first.accelerated, second.accelerated) == (1, 1)


def test_leaving_a_block_undoes_that_call_alone():
    outer = patch()
    with pytest.raises(FallbackError), patch(strict=True) as inner:
        DecisionTreeClassifier(criterion=GINI).fit(X, y)
    DecisionTreeClassifier(criterion=GINI).fit(X, y)
    DecisionTreeClassifier().fit(X, y)
    assert (outer.accelerated, inner.accelerated) == (1, 0)


def test_signatures_and_subclass_parameters_are_kept():
    class Stump(DecisionTreeRegressor):
        def __init__(self, random_state=None):
            super().__init__(max_depth=1, random_state=random_state)

    with patch() as handle:
        assert has_fit_parameter(RandomForestClassifier(), "sample_weight")
        assert has_fit_parameter(DecisionTreeRegressor(), "check_input")
        assert "max_depth" in DecisionTreeRegressor().get_params()
        assert Stump(3).get_params() == {"random_state": 3}
        assert Stump().fit(X=X, y=y).get_depth() == 1
    assert handle.accelerated == 1


def test_bad_input_gets_the_usual_errors_and_warnings():
    with patch():
        with pytest.raises(ValueError, match="Unknown label type"):
            DecisionTreeClassifier().fit(X, X[:, 0])
        with pytest.warns(UserWarning, match="unique classes"):
            DecisionTreeClassifier().fit(X, np.arange(200) // 1.5)
        with pytest.warns(UserWarning, match="unique classes"):
            DecisionTreeClassifier().fit(X, np.arange(200) % 199)
        with pytest.raises(ValueError, match="max_depth"):
            GradientBoostingRegressor(max_depth=-1).fit(X, y)


def test_a_generator_of_the_users_advances_as_usual():
    generators = np.random.RandomState(0), np.random.RandomState(0)
    GradientBoostingRegressor(n_estimators=4, subsample=0.5, random_state=generators[0]).fit(X, y)
    patch()
    GradientBoostingRegressor(n_estimators=4, subsample=0.5, random_state=generators[1]).fit(X, y)
    assert generators[0].rand() == generators[1].rand()


@pytest.mark.parametrize(
    ("options", "data", "weights", "reason"),
    [
        ({"criterion": GINI}, X, None, "a Criterion object"),
        ({}, X, np.r_[-0.5, np.ones(199)], "negative weights"),
    ],
)
def test_fallbacks(options, data, weights, reason, caplog):
    model = DecisionTreeClassifier(random_state=0, **options)
    expected = thresholds(model.fit(data, y, weights))
    with patch() as handle, caplog.at_level(logging.INFO, "fastsplit"):
        assert thresholds(model.fit(data, y, weights)) == expected
    assert (handle.accelerated, handle.fallbacks) == (0, {reason: 1})
    assert reason in caplog.text
    with patch(strict=True), pytest.raises(FallbackError, match=reason):
        model.fit(data, y, weights)


def test_a_forest_that_falls_back_is_unchanged():
    model = ExtraTreesClassifier(4, criterion=GINI, bootstrap=True, n_jobs=2, random_state=0)
    expected = thresholds(model.fit(X, y))
    with patch() as handle:
        assert thresholds(model.fit(X, y)) == expected
    assert handle.fallbacks.total() == 4


def test_an_untested_version_warns_once_and_stays_unpatched(monkeypatch):
    monkeypatch.setattr(sklearn, "__version__", "1.100.0")
    switch._warn_once.cache_clear()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        handles = patch(), patch()
    assert ["1.100.0" in str(warning.message) for warning in caught] == [True]
    assert caught[0].filename == __file__
    DecisionTreeClassifier().fit(X, y)
    assert [handle.accelerated for handle in handles] == [0, 0]
    with pytest.raises(FallbackError, match="1.100.0"):
        patch(strict=True)


@each_ensemble
@pytest.mark.parametrize("container", [np.asarray, np.float32, sparse.csr_array])
def test_an_ensemble_sorts_once(model, container, sorts):
    with patch(strict=True) as handle:
        clone(model).fit(container(X), y)
    assert (handle.accelerated, len(sorts)) == (6, 1)


@each_ensemble
def test_nothing_is_kept_after_a_fit(model, sorts):
    data = X.astype(np.float32)
    references = [weakref.ref(data)]
    patch()
    gc.disable()  # a large table must not wait for the cycle collector
    try:
        fitted = clone(model).fit(data, y)
        del data
        for _ in range(1000):  # joblib does not wait for its threads to end
            kept = [reference() is not None for reference in references + sorts]
            if not any(kept):
                break
            time.sleep(0.01)
        assert kept == [False, False]
    finally:
        gc.enable()
    assert b"fastsplit" not in pickle.dumps(fitted)


def test_nothing_is_kept_after_a_fit_that_fails(sorts):
    def monitor(*_):
        raise KeyError

    with patch(), pytest.raises(KeyError):
        GradientBoostingRegressor().fit(X, y, monitor=monitor)
    gc.collect()
    assert [reference() for reference in sorts] == [None]


@pytest.mark.parametrize("model", [DecisionTreeClassifier(random_state=0), *ENSEMBLES], ids=str)
def test_x_may_change_in_place_between_fits(model):
    data, model = X.astype(np.float32), clone(model)
    patch()
    before = thresholds(model.fit(data, y))
    data[100:] = data[100:, ::-1].copy()
    assert before != thresholds(model.fit(data, y)) == thresholds(clone(model).fit(data.copy(), y))


def test_a_base_estimator_may_reuse_one_buffer():
    buffer, rng = X.astype(np.float32), np.random.default_rng(0)

    class Noisy(DecisionTreeClassifier):
        def fit(self, X, y, sample_weight=None):
            buffer[100:] = rng.normal(size=(100, 6))
            self.seen_ = buffer.copy(), y, sample_weight
            return super().fit(buffer, y, sample_weight, check_input=False)

    with patch():
        trees = BaggingClassifier(Noisy(), 3, random_state=0).fit(X, y).estimators_
    for tree in trees:
        stock = DecisionTreeClassifier(random_state=tree.random_state).fit(*tree.seen_)
        assert thresholds(tree) == thresholds(stock)


def test_a_tree_fitted_inside_boosting_keeps_its_own_parameters():
    data, depths = X.astype(np.float32), []

    def monitor(*_):
        tree = DecisionTreeRegressor(max_depth=1).fit(data, X[:, 0], check_input=False)
        depths.append(tree.get_depth())

    with patch():
        model = GradientBoostingRegressor(n_estimators=3).fit(data, y, monitor=monitor)
    assert depths == [1, 1, 1]
    assert [tree.get_depth() for tree in model.estimators_[:, 0]] == [3, 3, 3]


def test_warm_start():
    expected = thresholds(RandomForestClassifier(6, random_state=0).fit(X, y))
    with patch():
        model = RandomForestClassifier(3, warm_start=True, random_state=0).fit(X, y)
        assert thresholds(model.set_params(n_estimators=6).fit(X, y)) == expected


def test_threaded_forests_on_different_data_at_once():
    def fit(seed):
        data = make_classification(300, 6, random_state=seed)
        return thresholds(RandomForestClassifier(12, n_jobs=3, random_state=seed).fit(*data))

    expected = list(map(fit, range(4)))
    # scikit-learn's tasks reset the warning filters, which threads then restore out of order.
    with patch() as handle, warnings.catch_warnings(), ThreadPoolExecutor(4) as pool:
        warnings.simplefilter("ignore")
        assert list(pool.map(fit, range(4))) == expected
    assert handle.accelerated == 48


def test_worker_processes_follow_patch_strict_and_unpatch():
    # Stock scikit-learn finds no cut in so small a target, so the score tells who built the tree.
    data = X, X[:, 0] * 1e-12
    search = GridSearchCV(DecisionTreeRegressor(random_state=0), {"max_depth": [4]}, n_jobs=2, cv=2)
    left_out = DecisionTreeClassifier(criterion=GINI)
    assert search.fit(*data).best_score_ < 0.1
    with patch() as handle:
        assert search.fit(*data).best_score_ > 0.8
        assert cross_val_score(search.estimator, *data, n_jobs=2).min() > 0.8
        assert cross_val_score(left_out, X, y, n_jobs=2).min() > 0.5
    assert (handle.accelerated, handle.fallbacks.total()) == (2 + 1 + 5, 5)
    patch(strict=True)
    with pytest.raises(FallbackError):
        cross_val_score(left_out, X, y, n_jobs=2, error_score="raise")
    unpatch()
    assert search.fit(*data).best_score_ < 0.1


@pytest.mark.parametrize("ensemble", [RandomForestClassifier, BaggingClassifier])
def test_ensembles_in_worker_processes(ensemble):
    expected = thresholds(ensemble(n_estimators=4, random_state=0).fit(X, y))
    with patch(strict=True) as handle, joblib.parallel_config("loky"):
        assert thresholds(ensemble(n_estimators=4, n_jobs=2, random_state=0).fit(X, y)) == expected
    assert handle.accelerated == 4


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_trees_in_nested_parallel_work_are_counted_once(backend):
    with patch() as handle, joblib.parallel_config(backend):
        cross_val_score(RandomForestClassifier(4, n_jobs=2), X, y, cv=3, n_jobs=2)
    assert handle.accelerated == 12


def fit_two_trees():
    return [DecisionTreeClassifier().fit(X, y) for _ in range(2)]


def test_baggings_trees_share_a_sort_within_a_worker(sorts):
    task = pickle.loads(pickle.dumps(workers.Task(fit_two_trees, scope.Scope(), patch)))
    assert (len(task().result), len(sorts)) == (2, 1)


@pytest.mark.parametrize("return_as", ["list", "generator"])
def test_other_joblib_tasks_are_unaffected(return_as):
    with patch():
        tasks = [joblib.delayed(dict)(function=n, self=n) for n in range(3)]
        results = list(joblib.Parallel(2, return_as=return_as)(tasks))
    assert results == [{"function": n, "self": n} for n in range(3)]


def test_plot_tree():
    figure = pytest.importorskip("matplotlib.figure").Figure()
    pytest.importorskip("matplotlib.backends.backend_agg").FigureCanvasAgg(figure)
    model = DecisionTreeClassifier(max_depth=2, random_state=0)
    expected = [box.get_text() for box in plot_tree(model.fit(X, y), ax=figure.gca())]
    with patch():
        assert [box.get_text() for box in plot_tree(model.fit(X, y), ax=figure.gca())] == expected


@pytest.mark.parametrize("model", [ENSEMBLES[0], ENSEMBLES[3]], ids=["forest", "boosting"])
class TestOtherLibraries:
    @pytest.fixture
    def fitted(self, model):
        patch(strict=True)
        model = clone(model).fit(X, y)
        return model, getattr(model, "predict_proba", model.predict)(X)

    def test_shap(self, fitted):
        explainer = pytest.importorskip("shap").TreeExplainer(fitted[0])
        total = explainer.shap_values(X).sum(axis=1) + explainer.expected_value
        np.testing.assert_allclose(total, fitted[1], atol=1e-6)

    def test_treelite(self, fitted):
        treelite = pytest.importorskip("treelite")
        model = treelite.sklearn.import_model(fitted[0])
        predicted = treelite.gtil.predict(model, X.astype(np.float32), nthread=1)
        np.testing.assert_allclose(predicted.squeeze(), fitted[1], atol=1e-6)


def test_joblib_still_takes_tasks_one_by_one():
    events = []

    class Tasks:
        def __len__(self):
            return 3

        def __iter__(self):
            for _ in range(3):
                events.append("made")
                yield joblib.delayed(events.append)("run")

    with patch():
        joblib.Parallel(1)(Tasks())
    assert events == ["made", "run"] * 3


@pytest.mark.parametrize(
    "model",
    [
        GradientBoostingClassifier(n_estimators=6, subsample=0.8, random_state=0),
        AdaBoostClassifier(n_estimators=6, random_state=0),
    ],
)
def test_boosting_adds_up_duplicate_entries(model):
    halves = sparse.csr_array(X / 2)
    parts = halves.data.repeat(2), halves.indices.repeat(2), 2 * halves.indptr
    doubled = sparse.csr_array(parts, X.shape)
    with patch(strict=True):
        expected = clone(model).fit(X, y).decision_function(X)
        actual = clone(model).fit(X=doubled, y=y).decision_function(X)
    np.testing.assert_array_equal(actual, expected)
    assert doubled.nnz == 2 * X.size
