"""With absolute error or several outputs, most features are skipped by a bound on their gain."""

import numpy as np
import pytest

from fastsplit import best_split
from support.problems import TARGETS, problem, seeded


@pytest.mark.parametrize("n_rows", [3, 17, 40, 3000])
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    ("criterion", "n_outputs", "weights"),
    [
        ("absolute_error", 1, "unweighted"),
        ("absolute_error", 1, "spanning"),
        ("squared_error", 2, "whole"),
        ("squared_error", 19, "unweighted"),
    ],
)
def test_the_best_of_close_features_is_never_skipped(criterion, n_outputs, weights, target, n_rows):
    rng = seeded(criterion, n_outputs, weights, target, n_rows)
    for _ in range(5):
        X, y, options = problem(
            rng, criterion, target, weights, shape=(n_rows, 1), n_outputs=n_outputs
        )
        # Near copies have gains that differ by less than the slack of a bound.
        X = np.where(rng.random((n_rows, 8)) < 2 / n_rows, rng.permutation(X), X)
        # A lone feature is swept without a bound.
        alone = [split for x in X.T if (split := best_split(x, y, **options))]
        together = best_split(X, y, **options)
        assert (together is None) == (not alone)
        if alone:
            best = max(split.gain for split in alone)
            assert together.gain >= best - 1e-11 * together.parent_impurity
