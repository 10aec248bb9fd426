"""A long double has 53, 64 or 113 bits of precision, depending on the platform.

With 53, NumPy holds it equal to float64 but gives its buffers another format.
"""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.sparse import csr_array
from sklearn import ensemble

import fastsplit
import fastsplit.sklearn as fast


def test_a_split_separates_the_last_bit():
    x = 1 + np.finfo(np.longdouble).eps * np.arange(4, dtype=np.longdouble)
    assert_array_equal(fastsplit.best_split(x, [0, 0, 0, 1]).goes_left(x), [1, 1, 1, 0])
    assert_array_equal(fastsplit.candidate_splits(x, [0, 0, 0, 1]).n_left, [1, 2, 3])


def fit_patched_forest(X, y, sample_weight):
    return ensemble.RandomForestRegressor(3, random_state=0).fit(X, y, sample_weight)


def fit_forest(X, y, sample_weight):
    return fast.RandomForestRegressor(3, random_state=0).fit(X, y, sample_weight)


def fit_boosting(X, y, sample_weight):
    return fast.GradientBoostingRegressor(n_estimators=3, random_state=0).fit(X, y, sample_weight)


def grow_tree(X, y, sample_weight):
    return fastsplit.grow_tree(X, y, criterion="squared_error", sample_weight=sample_weight)


@pytest.mark.parametrize("container", [np.asarray, csr_array])
@pytest.mark.parametrize("fit", [grow_tree, fit_forest, fit_boosting, fit_patched_forest])
def test_models_are_those_of_float64(fit, container):
    rng = np.random.default_rng(0)
    problem = container(rng.random((60, 3))), rng.random(60), rng.random(60)
    X, y, weights = (array.astype(np.longdouble) for array in problem)
    with fast.patch():
        assert_array_equal(fit(X, y, weights).predict(X), fit(*problem).predict(problem[0]))
