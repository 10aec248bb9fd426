"""Cost-complexity pruning against scikit-learn's own, on the very same grown trees."""

import copy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.tree import DecisionTreeRegressor
from sklearn.tree._tree import ccp_pruning_path

from fastsplit.sklearn import patch
from fastsplit.sklearn._pruning import prune, pruning_path
from support.estimator_cases import TREES, assert_same_trees, make, table


@pytest.mark.parametrize("kind", TREES)
@pytest.mark.parametrize("seed", range(20))
def test_the_path_and_each_subtree_are_scikit_learns(kind, seed):
    rng = np.random.default_rng(seed)
    X, y = table(kind, int(rng.integers(3, 300)), n_classes=3, seed=seed)
    weights = rng.integers(1, 4, len(y)) if seed % 2 else None
    options = {"max_leaf_nodes": 40} if seed % 3 else {}
    whole = make(kind, stock=True, **options).fit(X // rng.choice([1, 20]), y, weights)
    path, expected = pruning_path(whole.tree_), ccp_pruning_path(whole.tree_)
    for name in ("ccp_alphas", "impurities"):
        assert_allclose(path[name], expected[name], rtol=1e-12, atol=1e-15)
    for alpha in [*rng.choice(path["ccp_alphas"], 4), 0.01, 1e9]:
        ours, stock = (copy.copy(whole).set_params(ccp_alpha=alpha) for _ in range(2))
        prune(ours)
        stock._prune_tree()
        assert_same_trees(ours, stock)
        assert ours.get_depth() == stock.get_depth()


@pytest.mark.parametrize("kind", [DecisionTreeRegressor, TREES[1]])
@pytest.mark.parametrize("y", [[7, 2, 0, 0, 2, 7], [1, 3, 8, 8, 3, 1], [9, 1, 4, 4, 9, 1]])
def test_fit_accepts_every_alpha_of_the_path(kind, y):
    X, y = np.c_[[0, 0, 0, 1, 1, 1]], 0.1 * np.array(y)
    with patch(strict=True):
        alphas = kind().cost_complexity_pruning_path(X, y).ccp_alphas
        models = [kind(ccp_alpha=alpha).fit(X, y) for alpha in alphas]
    assert_array_equal(alphas, np.sort(np.abs(alphas)))
    assert_allclose([model.predict(X) for model in models], y.mean())
