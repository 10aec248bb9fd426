"""What the kernel does not do goes to scikit-learn, unless its cast would do harm."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.tree._criterion import MSE

from fastsplit.sklearn import RandomForestRegressor
from support.estimator_cases import (
    EPOCH,
    TREES,
    every_estimator,
    make,
    needs_categories,
    output,
    table,
    trees_of,
)


def wide(kind):
    X, y = table(kind, 200)
    noise = sparse.random_array((200, 400), density=0.003, rng=0)
    return sparse.hstack([noise, sparse.csr_array(X[:, :2] * np.pi)], "csc"), y


@pytest.mark.parametrize("kind", TREES)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_random_splitter_is_scikit_learns(kind, dtype):
    X, y = table(kind, 2000)
    X = (X * np.pi).astype(dtype)
    X[::7, 0] = np.nan
    model, stock = (make(kind, s, splitter="random").fit(X[:300], y[:300]) for s in (False, True))
    assert_array_equal(model.apply(X), stock.apply(X))


@needs_categories
@pytest.mark.parametrize("kind", TREES)
def test_random_categorical_splits(kind):
    X, y = table(kind)
    X[:, 0] = np.abs(X[:, 0]) // 5
    options = {"splitter": "random", "categorical_features": [0]}
    model, stock = (make(kind, stock, **options).fit(X, y) for stock in (False, True))
    assert_array_equal(model.apply(X), stock.apply(X))


@pytest.mark.parametrize("kind", [TREES[1], RandomForestRegressor])
def test_a_criterion_object(kind):
    X, y = table(kind)
    model, stock = (make(kind, s, criterion=MSE(1, len(y))).fit(X, y) for s in (False, True))
    assert_allclose(model.predict(X), stock.predict(X))
    with pytest.raises(ValueError, match="Criterion object.*column 2"):
        model.fit(X + [0, 0, EPOCH, 0], y)


@every_estimator
def test_very_wide_sparse_data(kind):
    X, y = wide(kind)
    options = {"min_samples_leaf": 10, "max_features": None}
    model, stock = (make(kind, stock, **options).fit(X, y) for stock in (False, True))
    assert_allclose(output(model, X), output(stock, X), atol=1e-12)
    assert max(tree.node_count for tree in trees_of(model)) > 1


@every_estimator
@pytest.mark.parametrize("values", [EPOCH + np.arange(3.0), [1e-9] * 3, [1e39] * 3])
def test_a_harmed_sparse_column_is_named(kind, values):
    X, y = wide(kind)
    harmed = sparse.csc_array((values, [0, 1, 2], [0, 3]), shape=(200, 1))
    with pytest.raises(ValueError, match="wide sparse.*column 402"):
        make(kind).fit(sparse.hstack([X, harmed]), y)


@pytest.mark.parametrize(
    "values",
    [
        EPOCH + np.arange(4.0),
        [0, 1e12, 20270312, 20270313],
        np.arange(4) * 1e-9,
        [0, 1, 2, 1e39],
        [0, 1, 2, np.inf],
    ],
)
def test_a_harmed_column_is_named(values):
    frame = pd.DataFrame({"fine": np.arange(4.0), "reading": values})
    with pytest.raises(ValueError, match="splitter='random'.*column 'reading'"):
        make(TREES[0], splitter="random").fit(frame, [0, 0, 1, 1])


def test_chance_collisions_in_continuous_data_do_no_harm():
    X = np.random.default_rng(0).normal(size=(200_000, 1))
    assert len(np.unique(X.astype(np.float32))) < len(X)
    model = make(TREES[0], splitter="random", max_depth=8).fit(X, X[:, 0] > 0)
    assert model.score(X, X[:, 0] > 0) > 0.9
