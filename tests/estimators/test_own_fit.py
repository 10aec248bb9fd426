"""The estimators own their `fit`: it does not run scikit-learn's, and makes its own checks."""

import inspect
import subprocess
import sys

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError

from fastsplit._engine import grower
from support.estimator_cases import BOOSTERS, FORESTS, TREES, make, needs_categories, table

WRAPPED = """
import numpy as np, sklearn.ensemble as e, sklearn.tree as t

def wrap(original):
    return lambda self, *a, **k: original(self, *a, **k)

def wrap_all():
    stock = [t.DecisionTreeClassifier, t.DecisionTreeRegressor, e.RandomForestClassifier,
             e.GradientBoostingClassifier]
    for owner in {base for kind in stock for base in kind.__mro__}:
        for name in {"fit", "_fit"} & set(vars(owner)):
            setattr(owner, name, wrap(vars(owner)[name]))

wrap_all()  # before fastsplit is imported, and again after
from fastsplit.sklearn import *
wrap_all()
X, y = 1_800_000_000 + np.arange(40.0)[:, None], np.arange(40) // 20
for model in [
    DecisionTreeClassifier(), DecisionTreeRegressor(),
    RandomForestClassifier(3, bootstrap=False), RandomForestRegressor(3, bootstrap=False),
    GradientBoostingClassifier(), GradientBoostingRegressor(learning_rate=1.0),
]:
    assert np.allclose(model.fit(X, y).predict(X), y), model
"""


def test_all_are_exact_when_scikit_learns_methods_are_wrapped():
    result = subprocess.run([sys.executable, "-c", WRAPPED], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_a_forest_reaches_the_kernel_in_a_few_calls(monkeypatch):
    depths, original = [], grower.Grower

    def spy(*arguments, **keywords):
        depths.append(
            sum(f.frame.f_globals["__name__"].startswith("fastsplit") for f in inspect.stack(0))
        )
        return original(*arguments, **keywords)

    monkeypatch.setattr(grower, "Grower", spy)
    make(FORESTS[0]).fit(*table(FORESTS[0]))
    assert 0 < max(depths) <= 6


@pytest.mark.parametrize(
    ("kinds", "options", "message"),
    [
        (TREES + FORESTS + BOOSTERS, {"max_depth": 0}, "max_depth"),
        (TREES + FORESTS + BOOSTERS, {"min_samples_leaf": 1.0}, "min_samples_leaf"),
        (TREES + FORESTS, {"monotonic_cst": [1, 0]}, "each of the 4"),
        (TREES + FORESTS, {"monotonic_cst": [2, 0, 0, 0]}, "-1, 0 or 1"),
        ([TREES[0], FORESTS[0]], {"monotonic_cst": [1, 0, 0, 0]}, "two classes"),
        ([TREES[0], FORESTS[0]], {"class_weight": {0: -1}}, "negative"),
        ([TREES[1], FORESTS[1]], {"criterion": "poisson"}, "never negative"),
        (FORESTS, {"bootstrap": False, "max_samples": 5}, "max_samples"),
        (FORESTS, {"bootstrap": False, "oob_score": True}, "oob_score"),
    ],
)
def test_bad_parameters_are_refused(kinds, options, message):
    for kind in kinds:
        n_classes = 2 if message in ("each of the 4", "-1, 0 or 1") else 3
        with pytest.raises(ValueError, match=message):
            make(kind, **options).fit(*table(kind, n_classes=n_classes))


@needs_categories
@pytest.mark.parametrize("kind", [TREES[1], FORESTS[1]])
@pytest.mark.parametrize(
    ("options", "n_categories", "n_outputs", "message"),
    [
        ({}, 257, 1, "257 categories"),
        ({}, 3, 2, "several outputs"),
        ({"criterion": "absolute_error"}, 3, 1, "absolute_error"),
        ({"monotonic_cst": [1]}, 3, 1, "must be 0"),
    ],
)
def test_unusable_categories_are_refused(kind, options, n_categories, n_outputs, message):
    X = np.arange(300)[:, None] % n_categories
    with pytest.raises(ValueError, match=message):
        make(kind, categorical_features=[0], **options).fit(X, np.tile(X, n_outputs).squeeze())


@pytest.mark.parametrize("kind", FORESTS + BOOSTERS)
def test_a_warm_start_cannot_shrink(kind):
    model = make(kind, warm_start=True).fit(*table(kind))
    with pytest.raises(ValueError, match="at least 8"):
        model.set_params(n_estimators=7).fit(*table(kind))


@pytest.mark.parametrize("kind", FORESTS + BOOSTERS)
def test_members_have_all_that_scikit_learns_have(kind):
    ours, stock = (np.ravel(make(kind, s).fit(*table(kind)).estimators_)[0] for s in (False, True))
    for name in set(vars(stock)) - {"tree_", "random_state"}:
        np.testing.assert_array_equal(getattr(ours, name), getattr(stock, name), name, strict=True)


@pytest.mark.parametrize("kind", TREES + FORESTS + BOOSTERS)
def test_a_failed_refit_leaves_no_model(kind):
    X, y = table(kind)
    model = make(kind).fit(X, y)
    with pytest.raises(ValueError, match="negative"):
        model.fit(X, y + 10, sample_weight=-np.ones(len(y)))
    with pytest.raises(NotFittedError):
        model.predict(X)


@pytest.mark.parametrize("kind", FORESTS + BOOSTERS)
def test_a_failed_warm_start_leaves_the_old_model(kind):
    X, y = table(kind)
    model = make(kind, warm_start=True).fit(X, y)
    expected = model.predict(X)
    with pytest.raises(ValueError, match="negative"):
        model.fit(X[:, 1:], y + 10, sample_weight=-np.ones(len(y)))
    np.testing.assert_array_equal(model.predict(X), expected)
