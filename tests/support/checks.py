"""Assertions that the test files share."""

import math
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from support.oracle import CLASSIFICATION, Oracle, distance, mean, median

LEAF, UNDEFINED = -1, -2

# Gains within about 1e-12 of the parent's impurity may count as tied.
SLACK = Fraction(1, 10**11)


def close(exact, scale=0):
    """Equal to nine digits, or to within the rounding of a quantity the size of `scale`."""
    return pytest.approx(float(exact), rel=1e-9, abs=float(SLACK * scale))


def refused(naming):
    """Expect a ValueError or TypeError whose message has the word `naming`."""
    return pytest.raises((ValueError, TypeError), match=rf"\b(?:{naming})\b")


def place(split):
    """Where a split cuts, without the scores, which may differ by rounding."""
    if split is None:
        return None
    return split.feature, split.threshold, split.missing_go_to_left, split.n_left, split.n_right


def has_whole_weights(oracle):
    return all(weight.denominator == 1 for weight in oracle.weights)


def assert_wins(oracle, cuts, feature, threshold, missing_go_to_left):
    """Check that the cut so described is the best of `cuts`, and return it."""
    chosen = (feature, threshold, bool(missing_go_to_left))
    places = [(cut.feature, cut.threshold, cut.missing_go_to_left) for cut in cuts]
    assert chosen in places
    cut, best = cuts[places.index(chosen)], oracle.winner(cuts)
    assert best.gain - cut.gain <= SLACK * (best.impurity + best.gain), f"the best is {best}"
    if oracle.tie_break == "random":
        return cut
    if oracle.criterion == "gini" and has_whole_weights(oracle):
        assert cut == best
    # A near-tie may go to a cut that the tie rule prefers, never to one that it does not.
    order = cuts if oracle.tie_break == "lowest" else cuts[::-1]
    assert order.index(cut) <= order.index(best), f"the tie rule prefers {best}"
    return cut


def assert_optimal_split(split, x, y, **options):
    oracle = Oracle(x, y, **options)
    cuts = oracle.cuts(oracle.root)
    if oracle.is_pure(oracle.root) or not cuts:
        assert split is None
        return
    assert split is not None
    cut = assert_wins(oracle, cuts, split.feature, split.threshold, split.missing_go_to_left)
    parent = oracle.impurity(oracle.root)
    assert (split.lower, split.upper) == (cut.lower, cut.upper)
    assert (split.n_left, split.n_right) == (len(cut.left), len(cut.right))
    assert split.parent_impurity == close(parent)
    assert split.impurity == close(cut.impurity, parent)
    assert split.gain == close(cut.gain, parent)


def _assert_value(oracle, rows, values):
    for value, output, shares in zip(values, oracle.outputs, oracle.shares(rows), strict=True):
        if oracle.criterion in CLASSIFICATION:
            expected = [float(shares.get(label, 0)) for label in sorted(set(output))]
            expected += [0] * (len(value) - len(expected))
            assert_allclose(value, expected, rtol=1e-9, atol=1e-12)
            continue
        centre = median(shares) if oracle.criterion == "absolute_error" else mean(shares)
        if oracle.criterion == "absolute_error" and not has_whole_weights(oracle):
            # Rounding may decide which side holds half of the weight: any minimiser will do.
            rounding = Fraction(math.ulp(value[0]))
            least = distance(shares, centre) * (1 + SLACK) + rounding
            assert distance(shares, Fraction(value[0])) <= least
        else:
            assert value[0] == pytest.approx(float(centre), rel=1e-13, abs=1e-13 * max(shares))


def _obeys(oracle, cut, direction, low, high):
    if direction == 0:
        return True
    left, right = oracle.prediction(cut.left), oracle.prediction(cut.right)
    return low <= min(left, right) and max(left, right) <= high and (right - left) * direction >= 0


def assert_optimal_tree(
    tree,
    X,
    y,
    *,
    max_depth=math.inf,
    min_samples_split=2,
    min_impurity_decrease=0,
    monotonic_cst=None,
    **options,
):
    """Check every node's totals, its cut, and that it is a leaf only where it has to be."""
    oracle = Oracle(X, y, **options)
    directions = monotonic_cst or [0] * len(oracle.columns)
    stack = [(0, oracle.root, 0, -math.inf, math.inf, 0)]
    n_visited = 0
    while stack:
        node, rows, depth, low, high, parent_impurity = stack.pop()
        n_visited += 1
        impurity = oracle.impurity(rows)
        assert tree.n_node_samples[node] == len(rows)
        assert tree.weighted_n_node_samples[node] == close(oracle.weight(rows))
        assert tree.impurity[node] == close(impurity, parent_impurity)
        if monotonic_cst is None:
            _assert_value(oracle, rows, tree.value[node])
        else:
            clipped = min(max(oracle.prediction(rows), low), high)
            assert tree.value[node, 0, -1] == close(clipped, 1)

        cuts = []
        if depth < max_depth and len(rows) >= min_samples_split and not oracle.is_pure(rows):
            cuts = oracle.cuts(rows)
            cuts = [cut for cut in cuts if _obeys(oracle, cut, directions[cut.feature], low, high)]
        if cuts and min_impurity_decrease:
            share = oracle.weight(rows) / oracle.weight(oracle.root)
            cuts = cuts if share * oracle.winner(cuts).gain >= min_impurity_decrease else []
        assert (tree.children_left[node] == LEAF) == (not cuts), f"node {node}"
        if not cuts:
            continue

        cut = assert_wins(
            oracle, cuts, tree.feature[node], tree.threshold[node], tree.missing_go_to_left[node]
        )
        bounds = [(low, high)] * 2
        if directions[cut.feature]:
            middle = (oracle.prediction(cut.left) + oracle.prediction(cut.right)) / 2
            bounds = [(low, middle), (middle, high)][:: directions[cut.feature]]
        stack.append((tree.children_left[node], cut.left, depth + 1, *bounds[0], impurity))
        stack.append((tree.children_right[node], cut.right, depth + 1, *bounds[1], impurity))
    assert n_visited == tree.node_count


def assert_same_cuts(tree, other):
    for name in ("children_left", "children_right", "feature", "threshold", "n_node_samples"):
        assert_array_equal(getattr(tree, name), getattr(other, name), err_msg=name)
    inner = tree.children_left != LEAF
    assert_array_equal(tree.missing_go_to_left[inner], other.missing_go_to_left[inner])


def assert_same_tree(tree, other):
    """The same cuts exactly, and the same totals up to the order of summation."""
    assert_same_cuts(tree, other)
    assert_allclose(tree.weighted_n_node_samples, other.weighted_n_node_samples, rtol=1e-9)
    for name in ("value", "impurity"):
        ours, theirs = getattr(tree, name), getattr(other, name)
        assert_allclose(ours, theirs, rtol=1e-9, atol=1e-11 * np.abs(theirs).max(), err_msg=name)


def rows_by_node(tree, X):
    """The rows that reach each node, worked out from the tree's public arrays."""
    reached, stack = {}, [(0, np.arange(len(X)))]
    while stack:
        node, rows = stack.pop()
        reached[node] = rows
        if tree.children_left[node] == LEAF:
            continue
        values = X[rows, tree.feature[node]]
        subset = tree.categories_left(node)
        left = values <= tree.threshold[node] if subset is None else np.isin(values, list(subset))
        left[np.isnan(values)] = tree.missing_go_to_left[node]
        stack += [(tree.children_left[node], rows[left]), (tree.children_right[node], rows[~left])]
    return reached
