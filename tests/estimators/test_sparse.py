"""A sparse X gives the model of the dense table, and is never made dense."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import is_classifier

from fastsplit.sklearn import patch
from support.estimator_cases import ALL, EXTRA, assert_same_trees, make, output, trees_of

each_kind = pytest.mark.parametrize("kind", ALL + EXTRA)


def problem(kind, seed):
    """It has stored zeros, duplicate entries, negative values and NaN."""
    rng = np.random.default_rng(seed)
    n_rows, n_features = rng.integers(100, 400), rng.choice([3, 40, 600])
    rows = rng.integers(0, n_rows, 3 * n_rows)
    features = (rng.random(len(rows)) ** 3 * n_features).astype(int)
    values = rng.choice([0, 1, 1, 1, -2, 0.5, 2.0**-30, np.nan], len(rows))
    X = sparse.coo_array((values, (rows, features)), shape=(n_rows, n_features))
    y = np.nan_to_num(X.toarray()[:, :10], nan=3) @ rng.normal(size=min(n_features, 10))
    y += rng.normal(size=n_rows)
    return X, np.digitize(y, [-0.5, 0.5]) if is_classifier(kind()) else y


@each_kind
@pytest.mark.parametrize(("seed", "layout"), list(enumerate(["coo", "csr", "csc", "lil"] * 2)))
def test_same_model_as_from_the_dense_table(kind, seed, layout):
    X, y = problem(kind, seed)
    dense = X.toarray()
    model, expected = (make(kind).fit(each, y) for each in (X.asformat(layout), dense))
    assert_same_trees(model, expected)
    assert_allclose(output(model, X), output(expected, dense), atol=1e-12)


@each_kind
@pytest.mark.parametrize("stock", [False, True])
def test_a_table_that_would_take_100_gb_if_it_were_dense(kind, stock):
    n_rows, n_features = 2**17, 2**18
    y = np.arange(n_rows) % 2
    features = np.where(y, 12345, 2 * np.arange(n_rows)).astype(np.int32)
    starts = np.arange(n_rows + 1, dtype=np.int32)
    X = sparse.csr_array((np.ones(n_rows), features, starts), (n_rows, n_features))
    model = make(kind, stock, max_depth=1, max_features=None)
    if hasattr(model, "n_estimators"):
        model.n_estimators = 2
    with patch(strict=True):
        model.fit(X, y)
    assert {tree.feature[0] for tree in trees_of(model)} == {12345}
