"""The brute force: every cut, scored from its definition in exact arithmetic.

It shares nothing with the package. Logarithms are the one inexact step, and carry 120 digits.
"""

import math
from collections import defaultdict
from dataclasses import dataclass
from decimal import Context
from fractions import Fraction
from functools import cache
from itertools import combinations, pairwise

import numpy as np

CLASSIFICATION = ("gini", "entropy")
REGRESSION = ("squared_error", "absolute_error", "poisson")
CRITERIA = CLASSIFICATION + REGRESSION

_DIGITS = Context(prec=120)
# Equal sums of logarithms can differ in their last digits.
_LOG_NOISE = Fraction(1, 10**80)


@cache
def _log(value):
    ratio = _DIGITS.divide(value.numerator, value.denominator)
    return Fraction(_DIGITS.ln(ratio))


# Each function below takes a distribution: {target: its share of the weight}.


def mean(shares):
    return sum(target * share for target, share in shares.items())


def median(shares):
    """The middle of the interval that minimises the absolute error."""
    targets = sorted(shares)
    below = 0
    for target, following in pairwise(targets):
        below += shares[target]
        if 2 * below >= 1:
            return target if 2 * below > 1 else (target + following) / 2
    return targets[-1]


def distance(shares, centre):
    return sum(share * abs(target - centre) for target, share in shares.items())


def _gini(shares):
    return 1 - sum(share * share for share in shares.values())


def _entropy(shares):
    return -sum(share * _log(share) for share in shares.values()) / _log(Fraction(2))


def _squared_error(shares):
    centre = mean(shares)
    return sum(share * (target - centre) ** 2 for target, share in shares.items())


def _absolute_error(shares):
    return distance(shares, median(shares))


def _poisson(shares):
    centre = mean(shares)
    return sum(share * y * (_log(y) - _log(centre)) for y, share in shares.items() if y)


_IMPURITY = {
    "gini": _gini,
    "entropy": _entropy,
    "squared_error": _squared_error,
    "absolute_error": _absolute_error,
    "poisson": _poisson,
}


def midpoint(lower, upper):
    middle = lower / 2 + upper / 2
    return middle if lower <= middle < upper else lower


@dataclass(frozen=True)
class Cut:
    feature: int
    lower: object
    upper: object  # None for missing-against-the-rest
    missing_go_to_left: bool
    left: tuple
    right: tuple
    impurity: Fraction
    gain: Fraction

    @property
    def threshold(self):
        return math.inf if self.upper is None else midpoint(self.lower, self.upper)


def _columns(table):
    table = np.asarray(table)
    return table.reshape(len(table), -1).T.tolist()


class Oracle:
    """One data set and its rules. A node is a tuple of row numbers; NaN or None is missing."""

    def __init__(
        self,
        x,
        y,
        *,
        criterion="gini",
        sample_weight=None,
        min_samples_leaf=1,
        min_weight_fraction_leaf=0.0,
        tie_break="lowest",
        tolerance=0.0,
    ):
        self.columns = [[v if v == v else None for v in column] for column in _columns(x)]
        self.outputs = _columns(y)
        if criterion in REGRESSION:
            self.outputs = [[Fraction(v) for v in output] for output in self.outputs]
        weights = np.ones(len(y)) if sample_weight is None else np.asarray(sample_weight)
        self.weights = [Fraction(w) for w in weights.tolist()]
        self.root = tuple(row for row, weight in enumerate(self.weights) if weight)
        self.criterion = criterion
        self.min_samples_leaf = min_samples_leaf
        self.min_weight_leaf = Fraction(min_weight_fraction_leaf) * self.weight(self.root)
        self.tie_break = tie_break
        self.tolerance = tolerance

    def weight(self, rows):
        return sum(self.weights[row] for row in rows)

    def shares(self, rows):
        """One distribution for each output."""
        total = self.weight(rows)
        distributions = []
        for output in self.outputs:
            weights = defaultdict(Fraction)
            for row in rows:
                weights[output[row]] += self.weights[row]
            distributions.append({target: w / total for target, w in weights.items()})
        return distributions

    def is_pure(self, rows):
        return all(len(shares) == 1 for shares in self.shares(rows))

    def impurity(self, rows):
        return Fraction(sum(map(_IMPURITY[self.criterion], self.shares(rows))), len(self.outputs))

    def impurity_after(self, left, right):
        total = sum(self.weight(side) * self.impurity(side) for side in (left, right))
        return total / self.weight(left + right)

    def prediction(self, rows):
        """What a monotonic constraint orders: the centre, or the share of the last class."""
        (shares,) = self.shares(rows)
        if self.criterion in CLASSIFICATION:
            return shares.get(max(self.outputs[0]), Fraction(0))
        return median(shares) if self.criterion == "absolute_error" else mean(shares)

    def may_be_leaf(self, rows):
        if len(rows) < self.min_samples_leaf or self.weight(rows) < self.min_weight_leaf:
            return False
        return self.criterion != "poisson" or all(
            any(output[row] for row in rows) for output in self.outputs
        )

    def cuts(self, rows):
        """Every valid cut of a node, in the order that tie_break="lowest" prefers."""
        parent = self.impurity(rows)
        cuts = []
        for feature, column in enumerate(self.columns):
            for lower, upper, missing_left, left in self._left_sides(column, rows):
                right = tuple(row for row in rows if row not in left)
                if self.may_be_leaf(left) and self.may_be_leaf(right):
                    after = self.impurity_after(left, right)
                    cuts.append(
                        Cut(feature, lower, upper, missing_left, left, right, after, parent - after)
                    )
        return cuts

    def _left_sides(self, column, rows):
        missing = tuple(row for row in rows if column[row] is None)
        present = tuple(row for row in rows if column[row] is not None)
        values = sorted({column[row] for row in present})
        for lower, upper in pairwise(values):
            if upper - lower <= self.tolerance:
                continue
            left = tuple(row for row in present if column[row] <= lower)
            if missing:
                yield lower, upper, False, left
                yield lower, upper, True, left + missing
            else:
                yield lower, upper, 2 * len(left) > len(rows), left
        if missing and present:
            yield values[-1], None, False, present

    def winner(self, cuts):
        """The best of `cuts` under the tie rule, or None."""
        if not cuts:
            return None
        limit = min(cut.impurity for cut in cuts)
        if self.criterion in ("entropy", "poisson"):
            limit += _LOG_NOISE * (cuts[0].impurity + cuts[0].gain)
        tied = [cut for cut in cuts if cut.impurity <= limit]
        return tied[-1] if self.tie_break == "highest" else tied[0]

    def best(self, rows):
        return None if self.is_pure(rows) else self.winner(self.cuts(rows))

    def best_subset_impurity(self, rows):
        """The least impurity over all subsets of each column's values, missing being one."""
        scores = []
        for column in self.columns:
            categories = list({column[row] for row in rows})
            for size in range(1, len(categories)):
                # The first category stays right: the mirror image scores the same.
                for subset in combinations(categories[1:], size):
                    left = tuple(row for row in rows if column[row] in subset)
                    right = tuple(row for row in rows if column[row] not in subset)
                    scores.append(self.impurity_after(left, right))
        return min(scores, default=None)

    def best_first(self, max_leaves):
        """The cuts of a best-first tree, in the order they are made."""
        frontier, made = [self.best(self.root)], []
        while len(made) + 1 < max_leaves and any(frontier):
            cut = max(filter(None, frontier), key=lambda c: c.gain * self.weight(c.left + c.right))
            frontier.remove(cut)
            frontier += [self.best(cut.left), self.best(cut.right)]
            made.append(cut)
        return made
