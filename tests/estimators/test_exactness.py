"""Values that float32 merges stay apart, in fit and wherever rows are routed."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.inspection import partial_dependence

from support.estimator_cases import (
    BOOSTERS,
    EPOCH,
    FORESTS,
    REGRESSORS,
    TREES,
    every_estimator,
    make,
    make_memoriser,
    output,
    table,
    trees_of,
)

HARD_COLUMNS = {
    "epoch": EPOCH + np.array([0, 10, 20, 30]),
    "tiny": [1e-9, 2e-9, 3e-9, 4e-9],
    "dates": [20270311, 20270312, 20270313, 20270314],
    "adjacent": 1 + np.arange(4) * 2.0**-52,
    "overflowing": [1e300, 2e300, 3e300, 4e300],
    "infinite": [-np.inf, -np.inf, np.inf, np.inf],
    "below infinity": [0, 1, np.inf, np.inf],
    "missing": [0, np.inf, np.nan, np.nan],
}


@every_estimator
@pytest.mark.parametrize("column", HARD_COLUMNS)
def test_separates(kind, column):
    X, y = np.reshape(HARD_COLUMNS[column], (4, 1)), [0, 0, 1, 1]
    assert_allclose(make_memoriser(kind).fit(X, y).predict(X), y, atol=1e-12)


@pytest.mark.parametrize("kind", REGRESSORS)
def test_fits_a_target_with_a_large_offset(kind):
    X, y = np.arange(4.0)[:, None], 1e9 + np.array([0, 0, 1, 1])
    assert_array_equal(make_memoriser(kind).fit(X, y).predict(X), y)


def plain_and_shifted(kind, **parameters):
    """Two models that must agree: only an offset tells their data apart."""
    X, y = table(kind)
    # With multiples of four, no value lies so near a midpoint that its placement matters.
    X = np.rint(X) * 4
    return [(make(kind, **parameters).fit(each, y), each) for each in (X, X + 2.0**40)]


@every_estimator
@pytest.mark.parametrize("container", [np.asarray, csr_array])
def test_an_offset_changes_no_route(kind, container):
    (plain, X), (shifted, far) = plain_and_shifted(kind)
    assert_array_equal(shifted.apply(container(far)), plain.apply(X))
    assert_array_equal(output(shifted, container(far)), output(plain, X))
    if kind in TREES:
        assert (shifted.decision_path(container(far)) != plain.decision_path(X)).nnz == 0
    if kind in FORESTS:
        assert (shifted.decision_path(container(far))[0] != plain.decision_path(X)[0]).nnz == 0


@pytest.mark.parametrize("kind", FORESTS)
def test_an_offset_changes_no_out_of_bag_score(kind):
    (plain, _), (shifted, _) = plain_and_shifted(kind, oob_score=True, n_estimators=25)
    assert shifted.oob_score_ == plain.oob_score_ > 0.4


@pytest.mark.parametrize("kind", BOOSTERS)
@pytest.mark.parametrize(
    "options", [{}, {"subsample": 0.5}, {"ccp_alpha": 0.005}, {"n_iter_no_change": 1, "tol": 0.03}]
)
def test_an_offset_changes_no_round(kind, options):
    (plain, X), (shifted, far) = plain_and_shifted(kind, n_estimators=20, **options)
    assert_array_equal(shifted.train_score_, plain.train_score_)
    assert_array_equal(list(shifted.staged_predict(far)), list(plain.staged_predict(X)))


@pytest.mark.parametrize("kind", [*REGRESSORS, BOOSTERS[0]])
@pytest.mark.parametrize("method", ["recursion", "brute"])
def test_an_offset_changes_no_partial_dependence(kind, method):
    grid = np.arange(-99.0, 100, 20)
    plain, shifted = (
        partial_dependence(model, X, [0], method=method, custom_values={0: grid + offset}).average
        for (model, X), offset in zip(plain_and_shifted(kind), (0, 2.0**40), strict=True)
    )
    assert_allclose(shifted, plain)
    assert np.ptp(plain) > 0.1


@every_estimator
def test_thresholds_route_decimals_as_their_float32_cast(kind):
    X, y = table(kind, 2000)
    X = np.round(X / 25, 1)  # held-out decimals land on the midpoints of others
    model = make(kind).fit(X[:300], y[:300])
    leaves = np.column_stack([tree.apply(X.astype(np.float32)) for tree in trees_of(model)])
    assert_array_equal(model.apply(X).reshape(len(X), -1), leaves)


@pytest.mark.parametrize("pair", [(1.0, 2.0), (EPOCH + 1.0, EPOCH + 3.0), (1e300, 3e300)])
def test_the_threshold_is_the_midpoint_where_the_cast_cannot_help(pair):
    tree = make(TREES[0]).fit(np.reshape(pair, (2, 1)), [0, 1]).tree_
    assert tree.threshold[0] == sum(pair) / 2


@every_estimator
def test_negative_weights_are_refused(kind):
    X, y = table(kind, 20)
    with pytest.raises(ValueError, match="[Nn]egative"):
        make(kind).fit(X, y, np.append(-1.0, np.ones(19)))


@pytest.mark.parametrize("kind", [TREES[0], FORESTS[0]])
def test_negative_class_weights_are_refused(kind):
    with pytest.raises(ValueError, match="negative"):
        make(kind, class_weight={0: -1, 1: 2}).fit(*table(kind))
