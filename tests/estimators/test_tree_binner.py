import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from fastsplit import bin_edges
from fastsplit.sklearn import TreeBinner
from support.estimator_cases import EPOCH, TREES, table


@pytest.mark.parametrize(("kind", "criterion"), [(TREES[0], "gini"), (TREES[1], "squared_error")])
def test_edges_are_those_of_bin_edges(kind, criterion):
    X, y = table(kind)
    weights, directions = np.arange(len(y)) % 3, [1, 0, 0, -1]
    binner = TreeBinner(5, min_samples_leaf=10, monotonic_cst=directions).fit(X, y, weights)
    options = {"max_bins": 5, "min_samples_leaf": 10, "criterion": criterion}
    for j, edges in enumerate(binner.bin_edges_):
        expected = bin_edges(
            X[:, j], y, sample_weight=weights, monotonic_cst=directions[j], **options
        )
        assert_array_equal(edges, expected)
        assert binner.n_bins_[j] == len(edges) + 1


def test_bins_are_exact_and_closed_on_the_right_and_missing_values_have_their_own():
    binner = TreeBinner().fit(EPOCH + np.arange(4.0)[:, None], ["a", "a", "b", "b"])
    x = np.array([-np.inf, EPOCH + 1.5, EPOCH + 1.6, np.inf, np.nan])
    assert binner.transform(x[:, None]).ravel().tolist() == [0, 0, 1, 1, 2]


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_set_output_keeps_the_names(library):
    frame = pd.DataFrame({"age": pd.array([1, 2, None, 4], "Int64"), "empty": np.nan})
    binner = TreeBinner().set_output(transform=library)
    binned = binner.fit_transform(frame, [0, 0, 0, 1])
    assert type(binned).__module__.startswith(library)
    assert list(binned.columns) == binner.get_feature_names_out().tolist() == ["age", "empty"]
    assert binned.to_numpy().tolist() == [[0, 1], [0, 1], [2, 1], [1, 1]]


def test_lets_a_linear_model_learn_a_band():
    X = np.linspace(-1, 1, 100)[:, None]
    y = np.abs(X[:, 0]) < 0.5
    model = make_pipeline(TreeBinner(3), OneHotEncoder(), LogisticRegression())
    assert model.fit(X, y).score(X, y) == 1


@pytest.mark.parametrize(
    "options", [{"max_bins": 1}, {"criterion": "best"}, {"monotonic_cst": [1]}], ids=str
)
def test_bad_parameters_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        TreeBinner(**options).fit(*table(TREES[0]))


def test_many_rows_get_the_bins_that_few_do():
    rng = np.random.default_rng(0)
    X = rng.choice([-np.inf, 0, 1, 1.5, 2, 3, np.inf, np.nan], (2000, 2))
    binner = TreeBinner().fit(X, rng.integers(0, 2, 2000))
    X[:4, 0] = binner.bin_edges_[0][:4]
    in_parts = np.vstack([binner.transform(part) for part in np.split(X, 4)])
    assert np.array_equal(binner.transform(X), in_parts)
