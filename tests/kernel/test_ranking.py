"""Each way of ranking a column gives the ranks of a plain sort."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fastsplit._input.values import factorize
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
