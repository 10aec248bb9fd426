"""What the kernel does not do goes to scikit-learn, unless its cast would do harm."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.tree._criterion import MSE

from fastsplit.sklearn import RandomForestRegressor
from support.estimator_cases import (
    EPOCH,
    TREES,
    make,
    table,
)


@pytest.mark.parametrize("kind", [TREES[1], RandomForestRegressor])
def test_a_criterion_object(kind):
    X, y = table(kind)
    model, stock = (make(kind, s, criterion=MSE(1, len(y))).fit(X, y) for s in (False, True))
    assert_allclose(model.predict(X), stock.predict(X))
    with pytest.raises(ValueError, match="Criterion object.*column 2"):
        model.fit(X + [0, 0, EPOCH, 0], y)


def with_criterion_object(n_rows, **parameters):
    return make(TREES[1], criterion=MSE(1, n_rows), **parameters)


@pytest.mark.parametrize("values", [EPOCH + np.arange(3.0), [1e-9] * 3, [1e39] * 3])
def test_a_harmed_sparse_column_is_named(values):
    X = sparse.csc_array((values, [0, 1, 2], [0, 0, 3]), shape=(4, 2))
    with pytest.raises(ValueError, match="Criterion object.*column 1"):
        with_criterion_object(4).fit(X, [0, 0, 1, 1])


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
    with pytest.raises(ValueError, match="Criterion object.*column 'reading'"):
        with_criterion_object(4).fit(frame, [0, 0, 1, 1])


def test_chance_collisions_in_continuous_data_do_no_harm():
    X = np.random.default_rng(0).normal(size=(200_000, 1))
    assert len(np.unique(X.astype(np.float32))) < len(X)
    model = with_criterion_object(len(X), max_depth=1).fit(X, X[:, 0] > 0)
    assert model.score(X, X[:, 0] > 0) > 0.9
