"""A Tree pickles as versioned plain arrays, and a damaged one is refused."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from fastsplit import Tree, best_split, grow_tree
from stored.test_formats import VERSION_1
from support.checks import LEAF, assert_same_tree
from support.problems import problem, seeded


@pytest.fixture(params=["classes", "regression", "outputs", "categories"])
def fitted(request):
    """A tree and its training table."""
    rng = seeded(request.param)
    criterion = "squared_error" if request.param == "regression" else "gini"
    n_outputs = 2 if request.param == "outputs" else 1
    X, y, options = problem(rng, criterion, shape=(60, 3), n_outputs=n_outputs)
    X = pd.DataFrame(X, columns=["a", "b", "c"])
    if request.param == "categories":
        X["c"] = rng.choice(list("pqrstu"), 60)
        options["categorical_features"] = ["c"]
    if request.param == "classes":
        y = np.array(["no", "yes"])[y]
    return grow_tree(X, y, **options), X


def state_of(tree):
    return copy.deepcopy(tree.__getstate__())


def load(state):
    tree = Tree.__new__(Tree)
    tree.__setstate__(state)
    return tree


def is_plain(value):
    if isinstance(value, dict):
        return is_plain(list(value.items()))
    if isinstance(value, list | tuple):
        return all(map(is_plain, value))
    if isinstance(value, np.ndarray):
        return value.dtype != object or is_plain(value.tolist())
    return value is None or isinstance(value, int | float | str | np.generic)


@pytest.mark.parametrize("protocol", [2, pickle.HIGHEST_PROTOCOL])
def test_a_tree_survives_pickling(fitted, protocol):
    tree, X = fitted
    loaded = pickle.loads(pickle.dumps(tree, protocol))
    assert_same_tree(loaded, tree)
    assert_array_equal(loaded.predict(X), tree.predict(X))
    assert_array_equal(loaded.feature_importances_, tree.feature_importances_)
    assert str(loaded) == str(tree)


def test_a_split_survives_pickling():
    split = pickle.loads(pickle.dumps(best_split([1, 2, 3, np.nan], [0, 1, 1, 0])))
    assert_array_equal(split.goes_left([1.5, 1.6, np.nan]), [True, False, True])


def test_the_state_is_versioned_plain_data(fitted):
    state = state_of(fitted[0])
    assert state["version"] == 1
    assert is_plain(state)


@pytest.mark.parametrize("version", [0, 2, None])
def test_another_version_is_refused(fitted, version):
    with pytest.raises(ValueError, match="version"):
        load(state_of(fitted[0]) | {"version": version})


@pytest.mark.parametrize("state", [None, [], {}, "tree"], ids=repr)
def test_what_is_not_a_state_is_refused(state):
    with pytest.raises(ValueError, match=r"(?i)tree|state|version"):
        load(state)


def test_a_missing_entry_is_refused(fitted):
    state = state_of(fitted[0])
    for lost in state.keys() & VERSION_1.keys():  # Older pickles lack the other entries.
        with pytest.raises(ValueError, match=r"(?i)tree|state|version"):
            load({key: value for key, value in state.items() if key != lost})


@pytest.mark.parametrize("name", ["children_left", "feature", "threshold", "value", "impurity"])
@pytest.mark.parametrize(
    "damage",
    [lambda a: a[:-1], lambda a: a[:0], lambda a: a[None], lambda a: None, lambda a: "text"],
    ids=["short", "empty", "extra axis", "none", "text"],
)
def test_an_array_of_the_wrong_form_is_refused(fitted, name, damage):
    state = state_of(fitted[0])
    state[name] = damage(state[name])
    with pytest.raises(ValueError, match=r"(?i)tree|state"):
        load(state)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("children_left", 0),  # a cycle
        ("children_left", LEAF),  # half a leaf
        ("children_left", -7),
        ("children_right", 1),  # both children are one node
        ("children_right", 10**6),
        ("feature", 3),
        ("feature", -1),
    ],
)
def test_a_root_that_points_astray_is_refused(fitted, name, value):
    state = state_of(fitted[0])
    state[name] = np.array(state[name])
    state[name][0] = value
    with pytest.raises(ValueError, match=r"(?i)tree|state"):
        load(state)


def test_any_changed_integer_is_refused_or_harmless(fitted):
    tree, X = fitted
    rng, state = seeded(), state_of(tree)
    arrays = {k: v for k, v in state.items() if isinstance(v, np.ndarray) and v.size}
    names = [name for name, array in arrays.items() if array.dtype.kind in "iu"]
    n_refused = 0
    for name in rng.choice(names, 150):
        damaged = arrays[name].copy()
        value = rng.choice([-(2**31), -2, -1, 0, 1, 5, tree.node_count, 2**31 - 1])
        damaged.flat[rng.integers(damaged.size)] = value.astype(damaged.dtype)
        try:
            loaded = load(state | {str(name): damaged})
        except ValueError:
            n_refused += 1
        else:
            assert np.all(loaded.children_left[loaded.apply(X)] == LEAF)
    assert n_refused
