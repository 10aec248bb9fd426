"""The estimators beside tools that read their trees, most of which cast X to float32."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.base import is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.inspection import partial_dependence
from sklearn.tree import export_text, plot_tree

from fastsplit.sklearn import Float32Warning, to_sklearn
from support.estimator_cases import (
    BOOSTERS,
    EPOCH,
    FORESTS,
    REGRESSORS,
    TREES,
    diamonds,
    every_estimator,
    ignore_float32,
    make,
    make_memoriser,
    namesake,
    output,
    table,
    trees_of,
)


def timed(kind):
    X, y = table(kind)
    return pd.DataFrame({"size": X[:, 1] / 10, "time": EPOCH + X[:, 0] * 8}), y


def fit_on_diamonds(kind):
    X, y = diamonds(2600)
    y = y > 2400 if is_classifier(kind()) else y
    options = {} if kind in BOOSTERS else {"max_depth": 9}
    return make(kind, **options).fit(X[:2000], y[:2000]), X[2000:]


def assert_shap_adds_up(model, X):
    explainer = pytest.importorskip("shap").TreeExplainer(model)
    totals = explainer.shap_values(X).sum(axis=1) + explainer.expected_value
    expected = getattr(model, "decision_function", lambda X: output(model, X))(X)
    assert_allclose(totals, expected, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("kind", TREES)
def test_text_and_plot_are_the_namesakes(kind):
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    X, y = table(kind)
    models = [make(kind, stock, max_depth=2).fit(X, y) for stock in (False, True)]
    assert export_text(models[0]) == export_text(models[1])
    ours, stock = (
        plot_tree(model, ax=FigureCanvasAgg(Figure()).figure.subplots()) for model in models
    )
    assert [box.get_text() for box in ours] == [box.get_text() for box in stock]


@pytest.mark.parametrize("kind", [*REGRESSORS, BOOSTERS[0]])
def test_partial_dependence_is_the_namesakes(kind):
    X, y = table(kind, n_classes=3)
    model = make(kind).fit(X, y)
    ours, stock = (
        partial_dependence(each, X, [1, 0], grid_resolution=6, method="recursion").average
        for each in (model, to_sklearn(model))
    )
    assert_allclose(ours, stock)


@every_estimator
def test_shap_adds_up_on_held_out_diamonds(kind):
    assert_shap_adds_up(*fit_on_diamonds(kind))


@every_estimator
def test_the_shap_recipe_for_epoch_seconds(kind):
    frame, y = timed(kind)
    with pytest.warns(Float32Warning, match="column 'time'") as caught:
        exact = make_memoriser(kind).fit(frame, y)
    assert [warning.filename for warning in caught] == [__file__]
    shifted = frame.assign(time=frame["time"] - frame["time"].min())
    with warnings.catch_warnings(action="error"):
        model = make_memoriser(kind).fit(shifted, y)
    assert_array_equal(output(model, shifted), output(exact, frame))
    assert_shap_adds_up(model, shifted)


@every_estimator
def test_sparse_input_warns_too(kind):
    frame, y = timed(kind)
    with pytest.warns(Float32Warning, match="column 1"):
        make(kind).fit(csr_array(frame.to_numpy()), y)


@every_estimator
@pytest.mark.parametrize("n_rows", [100, 5000, 200_000])
def test_continuous_data_does_not_warn(kind, n_rows):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=n_rows), rng.uniform(10, 20, n_rows)])
    y = X[:, 0] + 3 * rng.normal(size=n_rows)
    model = make(kind) if kind in TREES else make(kind, n_estimators=2)
    with warnings.catch_warnings(record=True, action="always") as caught:
        model.fit(X, y > 0 if is_classifier(model) else y)
    assert not caught


@pytest.mark.parametrize(("n_close", "n_warnings"), [(10, 0), (40, 1)])
def test_the_warning_starts_at_one_row_in_a_hundred(n_close, n_warnings):
    x = np.append(np.arange(1000 - n_close), EPOCH + np.arange(n_close) % 2)
    with warnings.catch_warnings(record=True, action="always") as caught:
        make(TREES[0]).fit(x[:, None], x > EPOCH)
    assert len(caught) == n_warnings


@pytest.mark.parametrize("kind", FORESTS + BOOSTERS)
def test_treelite(kind):
    treelite = pytest.importorskip("treelite")
    model, X = fit_on_diamonds(kind)
    predicted = treelite.gtil.predict(treelite.sklearn.import_model(model), X)
    expected = output(model, X).reshape(len(X), -1)
    assert_allclose(predicted[:, 0, -1], expected[:, -1], rtol=1e-6, atol=1e-9)


@pytest.mark.skipif(not sklearn.__version__.startswith("1.9"), reason="skl2onnx needs 1.9")
@every_estimator
def test_onnx(kind):
    skl2onnx, runtime = pytest.importorskip("skl2onnx"), pytest.importorskip("onnxruntime")
    model, X = fit_on_diamonds(kind)
    options = {"zipmap": False} if is_classifier(model) else None
    graph = skl2onnx.to_onnx(to_sklearn(model), X[:1].astype(np.float32), options=options)
    session = runtime.InferenceSession(graph.SerializeToString())
    predicted = session.run(None, {"X": X.astype(np.float32)})[-1]
    assert_allclose(predicted.squeeze(), output(model, X), rtol=1e-5, atol=1e-5)


@every_estimator
def test_to_sklearn_is_an_independent_stock_model(kind):
    model, X = fit_on_diamonds(kind)
    stock = to_sklearn(model)
    assert type(stock) is namesake(kind)
    assert b"fastsplit" not in pickle.dumps(stock)
    assert_allclose(output(stock, X), output(model, X))
    assert not np.shares_memory(trees_of(stock)[0].value, trees_of(model)[0].value)


@ignore_float32
@every_estimator
def test_to_sklearn_refuses_cuts_that_need_float64(kind):
    frame, y = timed(kind)
    model = pickle.loads(pickle.dumps(make(kind).fit(frame, y)))
    with pytest.raises(ValueError, match="on column 'time' that"):
        to_sklearn(model)
    rounded = to_sklearn(model, allow_rounding=True)
    assert_allclose(output(rounded, frame), output(model, frame.astype(np.float32)))


def test_to_sklearn_ignores_cuts_that_were_pruned():
    frame, y = timed(TREES[0])
    assert to_sklearn(make(TREES[0], ccp_alpha=1.0).fit(frame, y)).tree_.node_count == 1


@ignore_float32
def test_to_sklearn_looks_at_the_initial_estimator():
    frame, y = timed(BOOSTERS[1])
    model = make(BOOSTERS[1], init=make(TREES[1]), min_samples_split=1000).fit(frame, y)
    with pytest.raises(ValueError, match="column 'time'"):
        to_sklearn(model)


def test_to_sklearn_needs_a_fitted_model_of_ours():
    with pytest.raises(NotFittedError):
        to_sklearn(make(TREES[0]))
    with pytest.raises(TypeError, match="fastsplit"):
        to_sklearn(make(TREES[0], stock=True))
