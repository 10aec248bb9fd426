"""A row that no tree left out has no out-of-bag prediction."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fastsplit.sklearn import RandomForestClassifier, RandomForestRegressor


def fit_with_unscored_rows(model, X, y, weights=None):
    """The mask of the rows that every tree saw, which a warning must count."""
    with pytest.warns(UserWarning, match="never out of bag") as caught:
        model.fit(X, y, weights)
    unscored = np.all([np.isin(range(len(y)), rows) for rows in model.estimators_samples_], axis=0)
    assert str(caught[0].message).startswith(f"{unscored.sum()} of the {len(y)} rows")
    assert caught[0].filename == __file__
    return unscored


@pytest.mark.parametrize("n_outputs", [1, 2])
def test_a_regressor_scores_the_other_rows(n_outputs):
    X = np.arange(200.0)[:, None]
    y = np.tile(X + 1000, n_outputs).squeeze()
    model = RandomForestRegressor(5, oob_score=True, random_state=0)
    unscored = fit_with_unscored_rows(model, X, y)
    assert np.isnan(model.oob_prediction_[unscored]).all()
    assert_allclose(model.oob_prediction_[~unscored], y[~unscored], atol=10)
    assert model.oob_score_ > 0.999


@pytest.mark.parametrize("options", [{"class_weight": "balanced"}, {}], ids=str)
def test_a_classifier_scores_the_other_rows(options):
    y = np.arange(1000) >= 990
    X = y[:, None] + np.random.default_rng(0).random((1000, 1)) / 2
    model = RandomForestClassifier(4, oob_score=True, random_state=0, **options)
    unscored = fit_with_unscored_rows(model, X, y)
    assert np.isnan(model.oob_decision_function_[unscored]).all()
    assert_allclose(model.oob_decision_function_[~unscored, 1], y[~unscored])
    assert model.oob_score_ == 1


def test_with_no_row_out_of_bag_there_is_no_score():
    model = RandomForestRegressor(3, oob_score=True)
    fit_with_unscored_rows(model, [[0.0]], [1.0])
    assert np.isnan(model.oob_score_)
