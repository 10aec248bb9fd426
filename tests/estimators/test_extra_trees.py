"""The estimators whose thresholds are drawn at random."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.base import is_classifier

from support.estimator_cases import (
    EPOCH,
    EXTRA,
    SAME_WITH_MISSING,
    make,
    needs_categories,
    output,
    table,
)

each_kind = pytest.mark.parametrize("kind", EXTRA)


@each_kind
@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("container", [np.asarray, csr_array])
def test_same_model_as_scikit_learns(kind, seed, container):
    X, y = table(kind, 2000, n_classes=3, seed=seed)
    X[X < -10] = 0
    if container is np.asarray and SAME_WITH_MISSING:
        X[::7, 0] = np.nan
    # In a regression's small nodes, rounding would choose among equal splits.
    options = {"random_state": seed, "min_samples_leaf": 1 if is_classifier(kind()) else 15}
    X_fit, X = container(X[:300]), container(X)
    model, stock = (make(kind, s, **options).fit(X_fit, y[:300]) for s in (False, True))
    assert_array_equal(model.apply(X), stock.apply(X))
    assert_allclose(output(model, X), output(stock, X), atol=1e-12)


@needs_categories
@each_kind
def test_random_subsets_of_categories(kind):
    X, y = table(kind, 2000, n_classes=3)
    X[:, 0] = np.abs(X[:, 0]) // 5
    X[::7, 0] = np.nan
    leaf = 1 if is_classifier(kind()) else 15
    options = {"categorical_features": [0], "min_samples_leaf": leaf}
    model, stock = (make(kind, s, **options).fit(X[:300], y[:300]) for s in (False, True))
    assert_array_equal(model.apply(X), stock.apply(X))
    assert_allclose(output(model, X), output(stock, X), atol=1e-12)


@each_kind
@pytest.mark.parametrize(
    "values",
    [
        EPOCH + np.arange(6.0),
        np.arange(6) * 1e-9,
        1 + np.arange(6) * 2.0**-52,
        [-np.inf, -1.7e308, 0, 1e39, 1.7e308, np.inf],
    ],
)
def test_values_that_float32_would_merge_are_told_apart(kind, values):
    X, y = np.reshape(values, (-1, 1)), np.arange(6) % 2
    assert_array_equal(make(kind).fit(X, y).predict(X), y)
