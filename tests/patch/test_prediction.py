"""Under the patch, a prediction has the bits and the errors of scikit-learn's on one thread."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn import ensemble, tree
from sklearn.base import is_classifier
from sklearn.inspection import partial_dependence
from sklearn.linear_model import LinearRegression

from fastsplit.sklearn import _predictor, patch
from fastsplit.sklearn._version import installed_version
from support.estimator_cases import needs_categories, trees_of

FORESTS = [
    ensemble.RandomForestClassifier,
    ensemble.RandomForestRegressor,
    ensemble.ExtraTreesClassifier,
    ensemble.ExtraTreesRegressor,
]
BOOSTERS = [ensemble.GradientBoostingClassifier, ensemble.GradientBoostingRegressor]
ALL = [*FORESTS, *BOOSTERS, ensemble.IsolationForest]
METHODS = ["predict", "predict_proba", "decision_function", "apply", "score_samples"]

every_ensemble = pytest.mark.parametrize("kind", ALL)


@pytest.fixture
def kernel_calls(monkeypatch):
    """One entry for each prediction on the kernel: falling back would pass every comparison."""
    calls, share = [], _predictor._share_rows
    monkeypatch.setattr(_predictor, "_share_rows", lambda *given: calls.append(share(*given)))
    return calls


def make_rows(rng, n_rows, n_features=6):
    """Decimals, which land on thresholds and change in float32. Each column has its own density."""
    X = rng.normal(size=(n_rows, n_features)).round(1)
    return X * (rng.random(X.shape) < np.geomspace(1, 0.01, n_features))


def fit(kind, X=None, n_classes=3, n_outputs=1, **parameters):
    rng = np.random.default_rng(0)
    X = make_rows(rng, 200) if X is None else X
    model = kind(**{"n_estimators": 5, "random_state": 0} | parameters)
    y = rng.normal(size=(X.shape[0], n_outputs))
    if is_classifier(model):
        y = rng.integers(0, n_classes + np.arange(n_outputs), y.shape)
    return model.fit(X, y.squeeze()), X


def outcome(model, method, X):
    with warnings.catch_warnings(record=True, action="always") as caught:
        warnings.simplefilter("ignore", DeprecationWarning)  # NumPy's, about an old scikit-learn.
        try:
            result = getattr(model, method)(X)
        except Exception as error:
            return type(error), str(error)
    arrays = result if type(result) is list else [result]
    parts = [(array.dtype, array.shape, array.tobytes()) for array in arrays]
    return type(result), parts, {str(each.message) for each in caught}


def assert_same(model, X, kernel_calls=None, n_jobs=None):
    """With `kernel_calls`, each method must also have run on the kernel."""
    for method in filter(lambda name: hasattr(model, name), METHODS):
        expected = outcome(model, method, X)
        model.n_jobs = n_jobs
        with patch():
            assert outcome(model, method, X) == expected, method
        model.n_jobs = None
        if kernel_calls is not None:
            assert kernel_calls, method
            kernel_calls.clear()


@every_ensemble
@pytest.mark.parametrize("seed", range(12))
def test_random_models_predict_the_same_bits(kind, seed, kernel_calls):
    rng = np.random.default_rng([seed, ALL.index(kind)])
    pick = lambda *choices: choices[rng.integers(len(choices))]  # noqa: E731
    is_sparse, n_features = seed % 3 == 0, pick(1, 6, 70)
    X = make_rows(rng, 250 + [1, 9, 700, 9000][seed % 4], n_features)
    if not is_sparse and kind not in BOOSTERS:
        X[rng.random(X.shape) < pick(0, 0.05)] = np.nan
    parameters = {"max_features": pick(1.0, 0.5)}
    if kind is not ensemble.IsolationForest:
        parameters |= {"max_depth": pick(2, 5, None), "n_classes": pick(2, 3, 7)}
    if kind in FORESTS:
        parameters["n_outputs"] = pick(1, 1, 2)
    model = pickle.loads(pickle.dumps(fit(kind, X[:250], **parameters)[0]))
    X = X[250:].astype(pick(np.float32, np.float64), pick("C", "F"))
    rows = pick(sparse.csr_array, sparse.csc_matrix)(X) if is_sparse else X
    assert_same(model, rows, kernel_calls, pick(None, 3))


def read_only(X):
    X.flags.writeable = False
    return X


def with_value(value):
    return lambda X: np.where(X[0, 0] == X, value, X)


def with_repeated_entries(X):
    rows = sparse.csr_array(X)
    rows.indices[rows.indices == 1] = 0
    return rows


def with_long_indices(X):
    rows = sparse.csr_array(X)
    rows.indices, rows.indptr = rows.indices.astype(np.int64), rows.indptr.astype(np.int64)
    return rows


FORMS = {
    "list": np.ndarray.tolist,
    "ragged": lambda X: [[1.0], [1.0, 2.0]],
    "text": lambda X: X.astype(str),
    "integers": lambda X: (X * 2**26).astype(int),
    "booleans": lambda X: X > 0,
    "float16": lambda X: X.astype(np.float16),
    "big-endian": lambda X: X.astype(">f8"),
    "complex": lambda X: X + 1j,
    "read-only": read_only,
    "strided": lambda X: X[::-3, ::-1],
    "masked": lambda X: np.ma.masked_greater(X, 1),
    "frame": lambda X: pd.DataFrame(X).add_prefix("x"),
    "reordered frame": lambda X: pd.DataFrame(X).add_prefix("x").iloc[:, ::-1],
    "nullable frame": lambda X: pd.DataFrame(with_value(np.nan)(X), dtype="Float64").add_prefix(
        "x"
    ),
    "one dimension": lambda X: X[0],
    "no rows": lambda X: X[:0],
    "too narrow": lambda X: X[:, :5],
    "NaN": with_value(np.nan),
    "infinity": with_value(-np.inf),
    "overflow": with_value(1e300),
    "sparse NaN": lambda X: sparse.csr_array(with_value(np.nan)(X)),
    "sparse integers": lambda X: sparse.csr_array((X * 3).astype(int)),
    "coo": sparse.coo_array,
    "repeated entries": with_repeated_entries,
    "long indices": with_long_indices,
}


@pytest.mark.parametrize("kind", [FORESTS[0], FORESTS[3], *ALL[4:]])
@pytest.mark.parametrize("has_names", [False, True])
def test_any_input_gets_the_same_result_warning_or_error(kind, has_names, subtests):
    X = make_rows(np.random.default_rng(0), 100)
    model, _ = fit(kind, FORMS["frame"](X) if has_names else X, n_estimators=2)
    for name, form in FORMS.items():
        if kind is ensemble.IsolationForest and name in ("overflow", "long indices"):
            continue  # The patch scores these without NumPy's warning or Cython's error.
        if name == "sparse NaN" and installed_version() < (1, 10):
            continue  # Those versions ignore the side that a split has for missing values.
        with subtests.test(name):
            assert_same(model, form(X.copy()))


@every_ensemble
def test_an_unfitted_model_raises_the_same_error(kind):
    assert_same(kind(), np.zeros((2, 2)))


@every_ensemble
@pytest.mark.parametrize("n_rows", [1, 200])
def test_edits_between_calls_are_obeyed(kind, n_rows, kernel_calls):
    model, X = fit(kind)
    first = trees_of(model)[0]

    def turn_round():
        first.children_left[0], first.children_right[0] = first.children_right[0], 1

    def drop_members():
        model.estimators_ = model.estimators_[:3]

    for edit in (
        lambda: first.threshold.fill(0.1),
        lambda: first.value.__imul__(-3),
        turn_round,
        lambda: first.children_left.__setitem__(0, -1),
        drop_members,
    ):
        with patch():
            model.predict(X[:n_rows])
        edit()
        assert_same(model, X[:n_rows], kernel_calls)


@pytest.mark.parametrize("kind", FORESTS[:2])
def test_members_and_subclasses_keep_their_own_methods(kind):
    class Shifted(kind):
        def _validate_X_predict(self, X):
            return super()._validate_X_predict(X + 1)

    class Contrary(type(kind().estimator)):
        def predict(self, X, check_input=True):
            return -super().predict(X)

        def predict_proba(self, X, check_input=True):
            return 1 - super().predict_proba(X)

    assert_same(*fit(Shifted))
    model, X = fit(kind)
    model.estimators_[1].apply = lambda X, check_input: np.zeros(len(X), np.intp)
    assert_same(model, X)
    model.estimators_[2].__class__ = Contrary
    assert_same(model, X)


@pytest.mark.parametrize(
    ("kind", "parameters"),
    [
        (BOOSTERS[0], {"init": "zero"}),
        (BOOSTERS[0], {"init": tree.DecisionTreeClassifier(max_depth=1)}),
        (BOOSTERS[0], {"loss": "exponential", "n_classes": 2}),
        (BOOSTERS[1], {"init": LinearRegression()}),
        (BOOSTERS[1], {"loss": "quantile", "learning_rate": 0.37}),
        (ensemble.IsolationForest, {"max_samples": 1}),
        (ensemble.IsolationForest, {"contamination": 0.2, "max_features": 2, "bootstrap": True}),
    ],
)
def test_other_parameters(kind, parameters, kernel_calls):
    assert_same(*fit(kind, **parameters), kernel_calls)


@needs_categories
@pytest.mark.parametrize("kind", FORESTS)
@pytest.mark.parametrize("n_rows", [3, 400])
def test_categories(kind, n_rows, kernel_calls):
    rng = np.random.default_rng(0)
    X = make_rows(rng, 600)
    X[:, 1] = rng.integers(0, 90, 600)
    X[::9, 1] = np.nan
    model, _ = fit(kind, X[:200], n_classes=2, categorical_features=[1])
    assert_same(model, X[-n_rows:], kernel_calls)


@pytest.mark.parametrize("kind", [FORESTS[1], *BOOSTERS])
@pytest.mark.parametrize("features", [[0], [2, 1]])
def test_partial_dependence_has_the_same_bits(kind, features):
    model, X = fit(kind)
    expected = partial_dependence(model, X, features, method="recursion").average
    with patch():
        assert_array_equal(partial_dependence(model, X, features).average, expected, strict=True)


@every_ensemble
def test_predicting_leaves_the_model_as_it_was(kind):
    model, X = fit(kind)
    stored = pickle.dumps(model)
    with patch():
        model.predict(X)
    assert pickle.dumps(model) == stored


@pytest.mark.parametrize("rows", [[[np.complex128(1 + 2j)]], [np.array([1j])]])
def test_a_list_of_complex_numbers_is_refused(rows):
    forest = ensemble.RandomForestRegressor(2).fit([[0], [1]], [0, 1])
    with patch(), pytest.raises(ValueError, match="Complex"):
        forest.predict(rows)
