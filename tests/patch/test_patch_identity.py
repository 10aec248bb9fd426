"""Under the patch, scikit-learn grows the models that it would have grown itself."""

from contextlib import nullcontext

import joblib
import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.ensemble import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    BaggingClassifier,
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    IsolationForest,
    RandomForestClassifier,
    RandomForestRegressor,
    RandomTreesEmbedding,
)
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from fastsplit.sklearn import _builder, patch
from support.estimator_cases import SAME_WITH_MISSING, needs_categories
from support.feeds import FEEDS, forced

COLUMNS = {
    "continuous": lambda rng, n: rng.normal(size=n),
    "few values": lambda rng, n: rng.integers(0, rng.integers(2, 7), n),
    "many values": lambda rng, n: rng.integers(-200, 200, n) / 8,
    "constant": lambda rng, n: np.full(n, rng.integers(-1, 2)),
    "mostly zero": lambda rng, n: rng.exponential(size=n) * (rng.random(n) < 0.15),
    "mostly zero, signed": lambda rng, n: rng.normal(size=n).round(1) * (rng.random(n) < 0.2),
    "chains": lambda rng, n: rng.integers(0, rng.integers(2, 2 * n), n) * 4e-8,
    "near-duplicates": lambda rng, n: rng.integers(1, 5, n) / 4 + rng.integers(0, 5, n) * 6e-8,
}
OPTIONS = {
    "criterion": ["entropy", "log_loss"],
    "max_depth": [1, 3, 7],
    "max_features": [1, 2, "sqrt", 0.7],
    "max_leaf_nodes": [2, 9, 60],
    "min_samples_leaf": [2, 5, 0.04],
    "min_samples_split": [3, 12, 0.1],
    "min_weight_fraction_leaf": [0.013, 0.1],
    "min_impurity_decrease": [1.1e-4, 7.3e-3],
    "ccp_alpha": [1.1e-3, 0.013],
}


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def make_problem(seed, n_rows, forest=False, layout="dense", splitter="best"):
    """A classifier with random parameters, and awkward data for it."""
    rng = np.random.default_rng(seed)
    n, n_columns = int(rng.integers(*n_rows)), int(rng.integers(1, 8))
    X = np.column_stack([pick(rng, list(COLUMNS.values()))(rng, n) for _ in range(n_columns)])
    X = X.astype(float)
    n_classes, n_outputs = pick(rng, [2, 2, 3, 9]), pick(rng, [1, 1, 1, 2])
    signal = X.argsort(0).argsort(0) @ rng.normal(size=(n_columns, n_outputs)) / n
    y = np.floor(2 * signal + rng.normal(size=signal.shape) * pick(rng, [0.05, 0.6]))
    y = y.astype(int) % n_classes
    options = {name: pick(rng, values) for name, values in OPTIONS.items() if rng.random() < 0.25}
    if layout == "sparse":
        X = pick(rng, [sparse.csr_array, sparse.csc_matrix])(X)
    elif rng.random() < 0.4 and SAME_WITH_MISSING:
        X[
            rng.random(X.shape) < rng.choice([0, 0.1, 0.6, 1], n_columns, p=[0.3, 0.4, 0.25, 0.05])
        ] = np.nan
    if n_outputs == 1:
        y = y[:, 0]
        if n_classes == 2 and rng.random() < 0.3:
            options["monotonic_cst"] = rng.integers(-1, 2, n_columns)
        if rng.random() < 0.25:
            options["class_weight"] = {label: int(rng.integers(1, 5)) for label in np.unique(y)}
    weights = None
    if rng.random() < 0.35:
        weights = rng.integers(0, pick(rng, [2, 4, 1000]), n).astype(float)
        weights[0] += 1
    if not forest:
        return (
            DecisionTreeClassifier(splitter=splitter, random_state=seed, **options),
            X,
            y,
            weights,
        )
    options["bootstrap"] = bool(rng.random() < 0.8)
    kind = RandomForestClassifier if splitter == "best" else ExtraTreesClassifier
    return kind(3, random_state=seed, **options), X, y, weights


def trees_of(model):
    return list(np.ravel(np.array(getattr(model, "estimators_", [model]), object)))


def fit_both(model, X, y, weights=None, feed=None):
    stock = clone(model).fit(X, y, sample_weight=weights)
    with patch(strict=True) as handle, forced(feed) if feed else nullcontext():
        patched = clone(model).fit(X, y, sample_weight=weights)
    assert handle.accelerated == len(trees_of(stock))
    return stock, patched


def assert_identical(stock, patched, skip=None):
    for theirs, ours in zip(trees_of(stock), trees_of(patched), strict=True):
        assert type(ours) is type(theirs)
        assert vars(ours).keys() == vars(theirs).keys()
        expected, actual = theirs.tree_.__getstate__(), ours.tree_.__getstate__()
        assert actual["max_depth"] == expected["max_depth"]
        is_cut = expected["nodes"]["left_child"] >= 0
        for name in (name for name in expected["nodes"].dtype.names if name != skip):
            a, b = actual["nodes"][name], expected["nodes"][name]
            if name in ("impurity", "weighted_n_node_samples"):
                np.testing.assert_allclose(a, b, rtol=1e-9, atol=1e-9, err_msg=name)
            elif name in ("missing_go_to_left", "left_cat_bitset", "split_kind"):  # stale on leaves
                np.testing.assert_array_equal(a[is_cut], b[is_cut], name)
            else:
                np.testing.assert_array_equal(a, b, name)
        np.testing.assert_allclose(actual["values"], expected["values"], rtol=1e-9, atol=1e-12)


def check_identity(seed, n_rows, feed=None, **kind):
    model, X, y, weights = make_problem(seed, n_rows, **kind)
    try:
        assert_identical(*fit_both(model, X, y, weights, feed))
    except AssertionError as error:
        error.add_note(f"seed {seed}: {model!r}")
        raise


@pytest.mark.parametrize("feed", (None, *FEEDS))
@pytest.mark.parametrize("layout", ["dense", "sparse"])
@pytest.mark.parametrize(("forest", "n_seeds"), [(False, 100), (True, 25)])
def test_small_inputs(feed, layout, forest, n_seeds):
    for seed in range(n_seeds):
        check_identity(
            seed + 1000 * (None, *FEEDS).index(feed), (20, 300), feed, forest=forest, layout=layout
        )


@pytest.mark.parametrize("feed", (None, *FEEDS))
@pytest.mark.parametrize(("forest", "n_seeds"), [(False, 14), (True, 5)])
def test_large_inputs(feed, forest, n_seeds):
    for seed in range(n_seeds):
        check_identity(seed + 1000 * (None, *FEEDS).index(feed), (5000, 9000), feed, forest=forest)


@pytest.mark.parametrize("layout", ["dense", "sparse"])
@pytest.mark.parametrize("forest", [False, True])
@pytest.mark.parametrize(("n_rows", "n_seeds"), [((20, 300), 80), ((5000, 9000), 6)])
def test_the_random_splitter(layout, forest, n_rows, n_seeds):
    for seed in range(n_seeds):
        check_identity(seed, n_rows, forest=forest, layout=layout, splitter="random")


@pytest.mark.parametrize("layout", ["dense", "sparse"])
@pytest.mark.parametrize(("n_rows", "n_seeds"), [((20, 300), 30), ((17_000, 18_000), 8)])
def test_isolation_forests(layout, n_rows, n_seeds):
    for seed in range(n_seeds):
        _, X, _, weights = make_problem(seed, n_rows, layout=layout)
        rng = np.random.default_rng(seed)
        model = IsolationForest(
            n_estimators=3,
            max_samples=pick(rng, ["auto", "auto", 15, 1.0]),
            max_features=pick(rng, [1.0, 1.0, 1]),
            bootstrap=bool(rng.random() < 0.3),
            random_state=seed,
        )
        assert_identical(*fit_both(model, X, None, None if weights is None else weights + 1))


@pytest.mark.parametrize("layout", ["dense", "sparse"])
def test_random_trees_embeddings(layout):
    for seed in range(20):
        _, X, _, weights = make_problem(seed, (20, 300), layout=layout)
        assert_identical(*fit_both(RandomTreesEmbedding(3, random_state=seed), X, None, weights))


@pytest.mark.parametrize("kind", [RandomForestClassifier, ExtraTreesClassifier])
@pytest.mark.parametrize(
    ("shape", "density"), [((5000, 10), 0.2), ((1500, 300), 0.02), ((200, 5000), 0.002)]
)
@pytest.mark.parametrize("container", [sparse.csr_array, sparse.csr_array.toarray])
def test_mostly_zero_tables(kind, shape, density, container):
    X = sparse.random_array(shape, density=density, format="csr", rng=0)
    X.data = np.round(X.data * 4 - 1)  # There are negative values and stored zeros.
    y = np.random.default_rng(0).poisson(abs(X[:, :50].sum(axis=1))) % 4
    assert_identical(*fit_both(kind(2, random_state=0), container(X), y))


def test_a_child_separates_values_that_its_parent_could_not():
    X = np.array([[0, 0], [8e-8, 1], [16e-8, 0]] * 2)
    stock, patched = fit_both(DecisionTreeClassifier(random_state=0), X, [0, 2, 1] * 2)
    assert_identical(stock, patched)
    assert patched.tree_.feature.tolist() == [1, 0, -2, -2, -2]


@pytest.mark.parametrize(("spread", "max_features"), [(1e-9, 1), (3e-7, 1), (3e-7, None)])
def test_small_nodes_in_which_most_splits_are_too_narrow(spread, max_features):
    rng = np.random.default_rng(0)
    X, y = rng.random((64, 300)) * spread, rng.integers(0, 2, 64)
    X[:4], y[:4] = 1, 2
    model = DecisionTreeClassifier(max_features=max_features, random_state=0)
    assert_identical(*fit_both(model, X, y))


def make_categorical_problem(seed, n_rows, forest=False):
    """Large whole weights keep two categories from having the same mean, unless both are pure."""
    rng = np.random.default_rng(seed)
    n, n_categories = int(rng.integers(*n_rows)), pick(rng, [2, 5, 12, 40])
    X = np.column_stack([rng.integers(0, n_categories, (n, 2)), rng.normal(size=n)])
    y = rng.random(n) < rng.uniform(0.2, 0.8, n_categories)[X[:, 0].astype(int)]
    X[rng.random(X.shape) < pick(rng, [0, 0.1])] = np.nan
    options = {name: pick(rng, OPTIONS[name]) for name in ("criterion", "max_features")}
    options = {name: value for name, value in options.items() if rng.random() < 0.5}
    options |= {"max_depth": 4, "categorical_features": [0, 1], "random_state": seed}
    model = DecisionTreeClassifier(**options)
    if forest:
        model = RandomForestClassifier(3, bootstrap=False, **options)
    return model, X, y, rng.integers(1, 10_000, n)


def check_categorical_identity(model, X, y, weights, feed):
    """A category that a node lacks has a mean of zero there, so it ties with any that has too."""
    stock, patched = fit_both(model, X, y, weights, feed)
    assert_identical(stock, patched, skip="left_cat_bitset")
    np.testing.assert_array_equal(patched.apply(X), stock.apply(X))
    codes = stock._preprocess_X(X, reset=False)
    for theirs, ours in zip(trees_of(stock), trees_of(patched), strict=True):
        a, b = (tree.tree_.__getstate__()["nodes"]["left_cat_bitset"] for tree in (theirs, ours))
        reaches = theirs.tree_.decision_path(codes).toarray() > 0
        for node in np.flatnonzero((a != b).any(axis=1) & (theirs.tree_.feature >= 0)):
            column, labels = (
                codes[reaches[:, node], theirs.tree_.feature[node]],
                y[reaches[:, node]],
            )
            assert set(column[column >= 0]) - set(column[labels])


@needs_categories
@pytest.mark.parametrize("feed", (None, *FEEDS))
@pytest.mark.parametrize("forest", [False, True])
@pytest.mark.parametrize(("n_rows", "n_seeds"), [((100, 400), 8), ((5000, 6000), 2)])
def test_categorical_features(feed, forest, n_rows, n_seeds):
    for seed in range(n_seeds):
        problem = make_categorical_problem(seed + 1000 * (None, *FEEDS).index(feed), n_rows, forest)
        check_categorical_identity(*problem, feed)


@needs_categories
@pytest.mark.parametrize("forest", [False, True])
@pytest.mark.parametrize(("n_rows", "n_seeds"), [((20, 400), 40), ((5000, 6000), 3)])
def test_random_subsets_of_categories(forest, n_rows, n_seeds):
    for seed in range(n_seeds):
        model, X, y, weights = make_problem(seed, n_rows, forest, splitter="random")
        rng = np.random.default_rng(seed)
        codes = rng.integers(0, pick(rng, [2, 5, 40, 1000]), len(X))
        X[:, 0] = np.where(rng.random(len(X)) < pick(rng, [0, 0.1, 0.8]), np.nan, codes)
        model.set_params(categorical_features=[0], monotonic_cst=None)
        assert_identical(*fit_both(model, X, y, weights))


@pytest.mark.parametrize("layout", ["dense", "sparse"])
@pytest.mark.parametrize("seed", range(12))
def test_small_samples_rank_only_their_own_rows(layout, seed, monkeypatch):
    sizes, ranked_table = [], _builder.ranked_table

    def spy(*arguments, **options):
        table = ranked_table(*arguments, **options)
        sizes.append(table.n_rows)
        return table

    monkeypatch.setattr(_builder, "ranked_table", spy)
    model, X, y, weights = make_problem(seed, (15_000, 16_000), forest=True, layout=layout)
    model.set_params(bootstrap=True, max_samples=[8, 150][seed % 2])
    assert_identical(*fit_both(model, X, y, weights))
    assert len(sizes) == 3 and max(sizes) < 200


@pytest.fixture
def smooth():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 4))
    return X, np.exp(X[:, 0] / 2) + X[:, 1] ** 2 + rng.random(400)


@pytest.mark.parametrize(
    "options",
    [{"max_features": 0.5}, {"bootstrap": False}, {"max_samples": 0.5, "n_jobs": 2}],
    ids=str,
)
def test_bagging(smooth, options):
    model = BaggingClassifier(n_estimators=4, random_state=0, **options)
    with joblib.parallel_config("threading"):
        assert_identical(*fit_both(model, smooth[0], smooth[1] > 2))


# Large leaves, so that no two cuts tie.
ROOMY = {"min_samples_leaf": 25, "random_state": 0}
ROUNDS = {"n_estimators": 6, **ROOMY}


@pytest.mark.parametrize(
    "model",
    [
        DecisionTreeRegressor(**ROOMY),
        DecisionTreeRegressor(criterion="poisson", **ROOMY),
        RandomForestRegressor(max_features=2, ccp_alpha=0.01, **ROUNDS),
        ExtraTreesRegressor(**ROUNDS),
        GradientBoostingRegressor(**ROUNDS),
        GradientBoostingRegressor(loss="huber", max_features=2, **ROUNDS),
        GradientBoostingRegressor(subsample=0.7, max_leaf_nodes=5, **ROUNDS),
        GradientBoostingRegressor(ccp_alpha=0.05, **ROUNDS),
        GradientBoostingRegressor(init=DecisionTreeRegressor(**ROOMY), **ROUNDS),
        GradientBoostingClassifier(**ROUNDS),
        GradientBoostingClassifier(max_leaf_nodes=4, n_iter_no_change=2, **ROUNDS),
        AdaBoostClassifier(n_estimators=6, random_state=0),
        AdaBoostRegressor(DecisionTreeRegressor(**ROOMY), n_estimators=4, random_state=0),
    ],
    ids=lambda model: type(model).__name__,
)
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_other_models_agree_where_nothing_ties(smooth, model, container):
    X, y = container(smooth[0]), smooth[1]
    y = np.digitize(y, [2, 3]) if is_classifier(model) else y
    weights = np.random.default_rng(1).uniform(0.5, 2, len(y))
    stock = clone(model).fit(X, y, sample_weight=weights)
    with patch(strict=True):
        patched = clone(model).fit(X, y, sample_weight=weights)
    assert_identical(stock, patched)
    np.testing.assert_allclose(patched.predict(X), stock.predict(X))


def test_absolute_error_cuts_are_as_good(smooth):
    model = DecisionTreeRegressor(criterion="absolute_error", max_depth=1, random_state=0)
    X, y = smooth
    stock, patched = (np.abs(fitted.predict(X) - y).sum() for fitted in fit_both(model, X, y))
    assert patched == pytest.approx(stock)


@pytest.mark.parametrize(
    ("offset", "scale", "weight"), [(1e8, 1, 1), (0, 1e-8, 1), (0, 1e-30, 1), (0, 1, 1e-200)]
)
def test_offsets_and_scales_do_not_change_the_cuts(smooth, offset, scale, weight):
    X, y = smooth
    expected = DecisionTreeRegressor(**ROOMY).fit(X, y).tree_
    with patch(strict=True):
        model = DecisionTreeRegressor(**ROOMY).fit(X, y * scale + offset, np.full(len(y), weight))
    np.testing.assert_array_equal(model.tree_.threshold, expected.threshold)
    assert np.isfinite(model.feature_importances_).all()


def test_a_constant_target_is_one_leaf(smooth):
    with patch(strict=True):
        assert DecisionTreeRegressor().fit(smooth[0], np.full(400, 3.3)).tree_.node_count == 1
