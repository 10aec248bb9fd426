"""Rare dummies are searched from their entries. That must give the tree of a plain search."""

from functools import partial

import numpy as np
import pytest
from scipy import sparse

from fastsplit import grow_tree, growing
from fastsplit._engine.ranking import ranked_table
from support.checks import assert_optimal_tree, assert_same_tree
from support.feeds import forced
from support.oracle import CRITERIA
from support.problems import problem, seeded


def rare(rng, X):
    """Keep one value in 30, which is rare enough for a feature to be sparse."""
    return np.where(rng.random(X.shape) < 1 / 30, X, 0.0)


@pytest.mark.parametrize("n_outputs", [1, 2])
@pytest.mark.parametrize("criterion", CRITERIA)
def test_negative_and_missing_entries_get_the_best_split(criterion, n_outputs):
    rng = seeded(criterion, n_outputs)
    X, y, options = problem(rng, criterion, None, "whole", shape=(100, 4), n_outputs=n_outputs)
    X = rare(rng, X)
    assert_optimal_tree(grow_tree(sparse.csc_array(X), y, **options), X, y, **options)


@pytest.mark.parametrize("weights", ["unweighted", "whole", "real"])
@pytest.mark.parametrize("criterion", CRITERIA)
def test_dummies_beside_dense_features_give_the_plain_tree(criterion, weights, monkeypatch):
    rng = seeded(criterion, weights)
    X, y, options = problem(rng, criterion, None, weights, shape=(1500, 36))
    X[:, 12:] = rare(rng, np.nan_to_num(np.abs(X[:, 12:])))
    limits = [
        {},
        {"max_features": 2},
        {"max_features": 20, "min_samples_leaf": 3},
        {"max_leaf_nodes": 40, "min_samples_leaf": 5},
        {"tie_break": "random"},
    ]
    trees = [grow_tree(X, y, random_state=0, **options, **limit) for limit in limits]
    monkeypatch.setattr(growing, "ranked_table", partial(ranked_table, sparse_dummies=False))
    for tree, limit in zip(trees, limits, strict=True):
        assert_same_tree(tree, grow_tree(X, y, random_state=0, **options, **limit))


@pytest.mark.parametrize("weights", ["unweighted", "whole", "real"])
@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error", "poisson"])
@pytest.mark.parametrize("n_dense", [0, 2])
def test_histograms_of_entries_give_the_sorted_tree(n_dense, criterion, weights):
    rng = seeded(n_dense, criterion, weights)
    X, y, options = problem(rng, criterion, None, weights, shape=(3000, 16), missing=False)
    X[:, n_dense:] = rare(rng, np.abs(X[:, n_dense:]))
    y[X[:, 5] > np.median(X[X[:, 5] > 0, 5])] = 1
    for limit in ({"max_depth": 9}, {"max_leaf_nodes": 20, "min_samples_leaf": 7}):
        with forced("sorted"):
            expected = grow_tree(sparse.csr_array(X), y, **options, **limit)
        with forced("histogram"):
            assert_same_tree(grow_tree(sparse.csr_array(X), y, **options, **limit), expected)
        assert_same_tree(grow_tree(sparse.csr_array(X), y, **options, **limit), expected)
