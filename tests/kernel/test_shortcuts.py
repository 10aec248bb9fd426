"""Work that only large inputs skip must leave the result as it was."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fastsplit import grow_tree
from fastsplit._engine import grower as _grower
from support.checks import assert_same_cuts
from support.feeds import forced


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"criterion": "entropy", "max_leaf_nodes": 30},
        {"tie_break": "random", "max_features": 2, "random_state": 0},
        {"criterion": "absolute_error", "max_depth": 5},
        {"min_weight_fraction_leaf": 0.01, "n_jobs": 2},
    ],
    ids=str,
)
def test_merging_repeated_rows_gives_the_same_tree(options, weighted, monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.integers(0, [2, 3, 5, 9], (5000, 4))
    y = (X.sum(axis=1) + rng.integers(0, 4, 5000)) % 3
    options = options | {"sample_weight": rng.integers(0, 4, 5000) if weighted else None}
    with forced("sorted"):
        expected = grow_tree(X, y, **options)
    merges, grow_on = [], _grower._grow_on
    monkeypatch.setattr(_grower, "_grow_on", lambda *args: merges.append(1) or grow_on(*args))
    tree = grow_tree(X, y, **options)
    assert merges
    assert_same_cuts(tree, expected)
    for name in ("n_node_samples", "weighted_n_node_samples", "missing_go_to_left", "value"):
        assert_array_equal(getattr(tree, name), getattr(expected, name))


@pytest.mark.parametrize("categorical_features", [None, [0, 1]])
def test_many_rows_at_once_reach_the_same_leaves_as_few(categorical_features):
    rng = np.random.default_rng(1)
    X = rng.integers(0, [700, 40, 9, 9], (3000, 4)).astype(float)
    X[:, 3] = rng.choice([-np.inf, -0.0, 0.0, 5e-324, 1, np.inf], 3000)
    X[rng.random(X.shape) < 0.1] = np.nan
    tree = grow_tree(X[:2000], rng.integers(0, 2, 2000), categorical_features=categorical_features)
    leaves = tree.apply(X)
    assert_array_equal(leaves, np.concatenate([tree.apply(part) for part in np.split(X, 300)]))
    counts = np.bincount(leaves[:2000], minlength=tree.node_count)
    assert_array_equal(counts, np.where(tree.children_left < 0, tree.n_node_samples, 0))


def test_monotonic_bounds_do_not_depend_on_threads_or_feed():
    rng = np.random.default_rng(2)
    X = rng.normal(size=(40_000, 4))
    y = X[:, 0] / 4 + np.sin(3 * X[:, 1]) / 4 + rng.normal(size=len(X))
    options = {"criterion": "squared_error", "monotonic_cst": [1, 0, 0, -1], "max_depth": 12}
    with forced("sorted"):
        expected = grow_tree(X, y, **options)
    for n_jobs in (1, 2):
        assert_array_equal(grow_tree(X, y, n_jobs=n_jobs, **options).value, expected.value)
