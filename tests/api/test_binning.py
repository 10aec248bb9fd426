"""bin_edges gives the sorted, finite splits of a best-first tree on one column."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from fastsplit import bin_edges, grow_tree
from support.checks import LEAF, refused
from support.oracle import CRITERIA, Oracle
from support.problems import SIX_ROWS, large_problem, seeded


def column_problem(criterion, n_rows):
    X, y, options = large_problem(seeded(criterion), criterion, n_rows, "real")
    return X[:, 0], y, options


@pytest.mark.parametrize("max_bins", [2, 5, 100])
@pytest.mark.parametrize("criterion", CRITERIA)
def test_edges_agree_with_the_brute_force(criterion, max_bins):
    x, y, options = column_problem(criterion, 16)
    edges = bin_edges(x, y, max_bins=max_bins, **options)
    assert edges.dtype == np.float64
    assert list(edges) == sorted(c.threshold for c in Oracle(x, y, **options).best_first(max_bins))


@pytest.mark.parametrize(
    "limits",
    [
        {"min_samples_leaf": 60},
        {"min_weight_fraction_leaf": 0.2},
        {"min_impurity_decrease": 0.05},
        {"tolerance": 0.05},
    ],
    ids=str,
)
def test_limits_act_as_they_do_in_a_tree(limits):
    x, y, options = column_problem("squared_error", 400)
    tree = grow_tree(x[:, None], y, max_leaf_nodes=12, **options, **limits)
    edges = bin_edges(x, y, max_bins=12, **options, **limits)
    assert_array_equal(edges, np.sort(tree.threshold[tree.children_left != LEAF]))
    assert not np.array_equal(edges, bin_edges(x, y, max_bins=12, **options))


@pytest.mark.parametrize("direction", [1, -1])
def test_a_constraint_orders_the_rates_of_the_bins(direction):
    x, y, _ = column_problem("gini", 500)
    x = x * direction
    edges = bin_edges(x, y, max_bins=10, monotonic_cst=direction)
    rates = pd.Series(y).groupby(np.searchsorted(edges, x)).mean()
    assert len(rates) > 2
    assert np.all(direction * np.diff(rates) >= 0)


@pytest.mark.parametrize("criterion", CRITERIA)
def test_missing_rows_place_no_edge(criterion):
    x, y, _ = column_problem(criterion, 200)
    known = y < np.median(y[y > 0])
    known[::2] = True
    expected = bin_edges(x[known], y[known], max_bins=6, criterion=criterion)
    edges = bin_edges(np.where(known, x, np.nan), y, max_bins=6, criterion=criterion)
    assert_array_equal(edges, expected)


def test_edges_are_finite_beside_infinite_values():
    edges = bin_edges([-np.inf, 1, 2, 3, np.inf], [1, 0, 1, 1, 0], max_bins=9)
    assert np.isfinite(edges).all()
    assert 1.5 in edges


@pytest.mark.parametrize(
    ("x", "y"), [([7, 7], [0, 1]), ([1, 2], [1, 1]), ([7, np.nan], [0, 1]), ([np.nan] * 2, [0, 1])]
)
def test_nothing_to_split_gives_no_edges(x, y):
    edges = bin_edges(x, y, max_bins=4)
    assert (edges.shape, edges.dtype) == ((0,), np.float64)


def test_pandas_cuts_at_the_edges_as_the_tree_does():
    x = pd.Series([5, 1, 9, 2, 6, 8])
    edges = bin_edges(x, ["mid", "low", "high", "low", "mid", "high"], max_bins=3)
    assert list(pd.cut(x, [-np.inf, *edges, np.inf], labels=False)) == [1, 0, 2, 0, 1, 2]


@pytest.mark.parametrize(
    ("name", "value"), [("max_bins", 0), ("max_bins", 2.5), ("monotonic_cst", 2)]
)
def test_a_bad_option_is_named(name, value):
    with refused(name):
        bin_edges(*SIX_ROWS, **{"max_bins": 3, name: value})


def test_a_table_is_refused():
    with refused("x"):
        bin_edges(np.eye(3), [0, 1, 0], max_bins=2)
