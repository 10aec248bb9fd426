"""A sparse matrix gives what its dense table gives, however it is stored."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from fastsplit import best_split, best_threshold, bin_edges, candidate_splits, grow_tree
from support.checks import assert_same_tree, close, place, refused
from support.oracle import CRITERIA
from support.problems import problem, seeded
from support.sparse_cases import LAYOUTS, stored_as, thinned

every_layout = pytest.mark.parametrize("layout", LAYOUTS)


@every_layout
@pytest.mark.parametrize("criterion", CRITERIA)
def test_tables_give_the_dense_result(criterion, layout):
    rng = seeded(criterion, layout)
    for weights in ("unweighted", "whole", "real"):
        shape = rng.integers(2, 90), rng.integers(2, 9)
        X, y, options = problem(rng, criterion, weights=weights, shape=shape)
        given = stored_as(layout, X := thinned(rng, X), rng)
        before = pickle.dumps(given)

        split, expected = best_split(given, y, **options), best_split(X, y, **options)
        assert place(split) == place(expected)
        if expected is not None:
            assert (split.lower, split.upper) == (expected.lower, expected.upper)
            assert split.gain == close(expected.gain, expected.parent_impurity)
            assert_array_equal(split.goes_left(given), expected.goes_left(X))
        tree = grow_tree(given, y, **options)
        assert_same_tree(tree, grow_tree(X, y, **options))
        assert_array_equal(tree.apply(given), tree.apply(X))
        assert pickle.dumps(given) == before


@every_layout
def test_one_column_gives_the_dense_result(layout):
    rng = seeded(layout)
    X, y, options = problem(rng, "gini", weights="whole", shape=(60, 1))
    given = stored_as(layout, X := thinned(rng, X), rng)
    options["tolerance"] = 0.125
    ours, dense = candidate_splits(given, y, **options), candidate_splits(X, y, **options)
    assert_array_equal(ours.threshold, dense.threshold)
    assert_allclose(ours.gain, dense.gain)
    assert_array_equal(*(bin_edges(x, y, max_bins=4, **options) for x in (given, X)))
    assert best_threshold(given, y) == best_threshold(X, y)


@pytest.mark.parametrize("kind", [sparse.coo_array, sparse.csr_array, sparse.dok_array])
def test_a_matrix_of_one_dimension_is_a_column(kind):
    x, y = kind(np.array([-2, 0, 0, 4])), [0, 0, 0, 1]
    assert best_split(x, y).goes_left(x).tolist() == [True, True, True, False]
    assert grow_tree(x, y).predict(x).tolist() == y


@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint64, np.float32, np.longdouble])
def test_values_keep_their_type(dtype):
    X, y = np.array([[1, 0], [0, 0], [1, 3], [0, 3]]).astype(dtype), [0, 0, 1, 1]
    split = best_split(sparse.csr_array(X), y)
    assert (split, type(split.upper)) == (best_split(X, y), type(best_split(X, y).upper))
    assert grow_tree(sparse.csr_array(X), y).predict(sparse.csc_array(X)).tolist() == y


def test_integers_past_float64_do_not_merge():
    X, y = np.array([[0, -5], [0, 0], [1, 2**60], [0, 2**60 + 1]]), [0, 0, 0, 1]
    assert best_split(sparse.csr_array(X), y) == best_split(X, y)
    with refused("column 1"):
        grow_tree(sparse.csr_array(X), y)


def test_a_table_too_large_to_be_made_dense():
    n_rows, n_columns = 2**17, 2**20  # Dense, it would take a terabyte.
    X = sparse.coo_array(
        ([2.0, np.nan, 1], ([5, 6, 7], [999_999, 999_999, 3])), (n_rows, n_columns)
    )
    y = np.isin(np.arange(n_rows), [5, 6])
    split = best_split(X, y)
    assert (split.feature, split.threshold, split.missing_go_to_left) == (999_999, 1, False)
    assert_array_equal(split.goes_left(X), ~y)
    assert_array_equal(grow_tree(X, y).predict(X), y)


@pytest.mark.parametrize("function", [best_split, grow_tree])
@pytest.mark.parametrize("option", [{"tolerance": 0.1}, {"categorical_features": [0]}], ids=str)
def test_an_option_for_dense_tables_is_named(function, option):
    with refused(next(iter(option))):
        function(sparse.eye_array(2), [0, 1], **option)


def test_a_tree_refuses_sparse_rows_that_it_cannot_read():
    with refused("columns"):
        grow_tree(np.eye(2), [0, 1]).predict(sparse.eye_array(3))
    with refused("categories"):
        grow_tree(np.eye(2), [0, 1], categorical_features=[1]).predict(sparse.eye_array(2))


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "bsr", "lil"])
@pytest.mark.parametrize("index", [-1, 10**8])
def test_indices_out_of_range_are_refused(layout, index):
    X = sparse.eye_array(2).asformat(layout)
    (X.rows[0] if layout == "lil" else X.col if layout == "coo" else X.indices)[0] = index
    for function in (best_split, grow_tree, lambda X, y: grow_tree(np.eye(2), y).predict(X)):
        with refused("indices"):
            function(X, [0, 1])


def test_the_functions_do_not_import_scipy():
    code = (
        "import sys, fastsplit; fastsplit.grow_tree([1, 2], [0, 1]); print('scipy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
