"""Each way of ranking a column gives the ranks of a plain sort."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fastsplit import best_split
from fastsplit._engine.ranking import ranked_table
from fastsplit._input.values import factorize
from support.checks import close
from support.feeds import forced
from support.problems import seeded


@pytest.mark.parametrize("dtype", ["f4", "f8", ">f8", "i8", "i2", "u8", "M8[ns]", "m8[s]"])
@pytest.mark.parametrize("share", [0, 0.5, 0.6, 0.97])
def test_columns_in_which_one_value_fills_a_share_of_the_rows(share, dtype):
    rng = seeded(share, dtype)
    for n_rows, n_values in [(20, 9), (3000, 50), (3000, 10**9), (9000, 10**9), (200_000, 10**9)]:
        x = rng.integers(-n_values, n_values, n_rows).astype(dtype)
        if x.dtype.kind in "fmM":
            x[rng.random(n_rows) < 0.05] = "nan" if x.dtype.kind == "f" else "NaT"
        present = x[x == x]
        # The common value is the lowest, the highest, any other, or missing.
        common = [present.min(), present.max(), x[0], x[(x != x).argmax()]][rng.integers(4)]
        x[rng.random(n_rows) < share] = common
        distinct, codes = factorize("x", x)
        expected, places = np.unique(x[x == x], return_inverse=True)
        assert_array_equal(distinct, expected)
        assert_array_equal(codes[x == x], places)
        assert np.isnan(codes[x != x]).all()


@pytest.mark.parametrize("layout", [np.ascontiguousarray, np.asfortranarray, np.flip])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("n_rows", [1, 2, 3, 7, 64, 150, 256, 257, 777, 1024])
def test_short_columns_that_are_sorted_together(n_rows, dtype, layout):
    rng = seeded(n_rows, dtype)
    X = rng.normal(size=(n_rows, 75)).astype(dtype)
    tiny, huge = np.finfo(dtype).eps, np.finfo(dtype).max
    X[:, 1] = X[:, 1].round(1)
    X[:, 2] = 1 + tiny * rng.permutation(n_rows)
    X[1:, 3] = X[1:, 2]  # All but the first row agree in their leading bits.
    X[:, 4] = rng.choice(X[:, 0], n_rows) * (1 + tiny * rng.integers(3, size=n_rows))
    X[:, 5:9] = rng.choice([np.nan, -np.inf, np.inf, -huge, huge, 0.0, -0.0, 0.5], (n_rows, 4))
    X[:, 9], X[0, 10] = np.nan, np.nan
    X = layout(X)
    table = ranked_table(X, sparse_dummies=False)
    for j, x in enumerate(X.T):
        distinct, places = np.unique(x, return_inverse=True)
        has_missing = int(np.isnan(distinct[-1]))  # NumPy puts it last, and the kernel first.
        assert table.has_missing(j) == has_missing
        assert_array_equal(table.ranks(j), (places + has_missing) % len(distinct))
        assert_array_equal(x[table.rows_by_rank(j)], np.roll(distinct, has_missing))


@pytest.mark.parametrize("dtype", ["f4", "f8", "i8", "m8[s]"])
@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error"])
def test_coarse_ranks_set_a_common_value_apart(criterion, dtype):
    rng = seeded(criterion, dtype)
    for _ in range(20):
        x = rng.integers(-(10**6), 10**6, 8000).astype(dtype)
        usual = rng.choice([x.min(), x.max(), x[0], x[1]])
        x[rng.random(len(x)) < rng.choice([0.05, 0.3, 0.6])] = usual
        is_high = [x > usual, x >= usual, x > x[2], x == usual][rng.integers(4)]
        y = is_high + rng.integers(rng.integers(2, 4), size=len(x)) * (rng.random(len(x)) < 0.3)
        if x.dtype.kind != "i":
            x[rng.random(len(x)) < rng.choice([0, 0.1])] = "nan" if x.dtype.kind == "f" else "NaT"
        options = {
            "criterion": criterion,
            "sample_weight": rng.integers(3, size=len(x)) if rng.integers(2) else None,
            "min_samples_leaf": rng.choice([1, 600]),
        }
        with forced("sorted"):
            expected = best_split(x, y, **options)
        with forced("histogram"):
            split = best_split(x, y, **options)
        assert split[:8] == expected[:8]
        assert split.impurity == close(expected.impurity)
