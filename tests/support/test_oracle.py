"""The oracle is itself checked, against known answers and against scikit-learn."""

import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from support.checks import assert_optimal_tree, close
from support.known_cases import CASES
from support.oracle import CLASSIFICATION, CRITERIA, Oracle
from support.problems import problem, seeded


def sklearn_tree(X, y, *, sample_weight, **options):
    classifying = options["criterion"] in CLASSIFICATION
    model = DecisionTreeClassifier if classifying else DecisionTreeRegressor
    return model(random_state=0, **options).fit(X, y, sample_weight=sample_weight).tree_


@pytest.mark.parametrize("name", CASES)
def test_oracle_gives_the_known_answers(name):
    x, y, options, answer = CASES[name]
    oracle = Oracle(x, y, **options)
    cut = oracle.best(oracle.root)
    if answer is None:
        assert cut is None
        return
    assert (cut.lower, cut.upper, len(cut.left)) == answer[:3]
    assert float(cut.impurity) == close(answer.impurity)
    assert float(cut.impurity + cut.gain) == close(answer.parent_impurity)
    assert answer.missing_go_to_left in (None, cut.missing_go_to_left)


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize(
    ("n_outputs", "limits"),
    [
        (2, {}),
        (1, {"min_samples_leaf": 3}),
        (1, {"min_weight_fraction_leaf": 0.137}),
        (1, {"min_samples_split": 9, "min_impurity_decrease": 0.0137}),
        (1, {"monotonic_cst": [1, -1, 0]}),
    ],
    ids=str,
)
def test_oracle_accepts_the_trees_of_scikit_learn(criterion, n_outputs, limits):
    if criterion == "absolute_error":  # Under weights, 1.7 can miss the best split.
        pytest.importorskip("sklearn", minversion="1.8")
    rng = seeded(criterion, limits)
    X, y, options = problem(rng, criterion, weights="whole", n_outputs=n_outputs, missing=False)
    # Deeper down, scikit-learn splits pure nodes on rounding noise.
    options |= limits | {"max_depth": 2}
    assert_optimal_tree(sklearn_tree(X, y, **options), X, y, tie_break="random", **options)


def test_oracle_rejects_a_worse_cut():
    X, y, options = problem(seeded(), "squared_error", missing=False)
    tree = sklearn_tree(X, y, max_depth=1, min_samples_leaf=8, **options)
    with pytest.raises(AssertionError):
        assert_optimal_tree(tree, X, y, max_depth=1, tie_break="random", **options)
