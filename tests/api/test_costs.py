"""Work and memory do not grow with the wrong thing. They are counted here, and never timed."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from fastsplit import best_split, grow_tree
from fastsplit.sklearn import DecisionTreeClassifier, TreeBinner
from support.checks import close


def peak_bytes(function, *arguments, **options):
    tracemalloc.start()
    try:
        function(*arguments, **options)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


class Name(str):
    n_comparisons = 0
    __hash__ = str.__hash__

    def __eq__(self, other):
        Name.n_comparisons += 1
        return str.__eq__(self, other)


@pytest.mark.parametrize("function", [best_split, grow_tree])
def test_finding_columns_by_name_compares_each_name_a_few_times(function):
    names = [Name(j) for j in range(300)]
    X = pd.DataFrame(np.eye(2, 300), columns=pd.Index(names, object))
    Name.n_comparisons = 0
    function(X, [0, 1], categorical_features=[Name(name) for name in names])
    assert Name.n_comparisons <= 5 * len(names)


@pytest.mark.parametrize(
    "column",
    [
        lambda ids: ids[:, None],
        lambda ids: ids[:, None] + 2**60,
        lambda ids: ids.astype(str)[:, None],
        lambda ids: pd.DataFrame({"id": pd.Categorical(ids.astype(str))}),
        lambda ids: pl.DataFrame({"id": ids.astype(str)}).cast(pl.Categorical),
    ],
    ids=["numbers", "huge numbers", "text", "pandas", "polars"],
)
def test_predicting_one_row_does_not_copy_the_categories(column):
    ids = np.arange(50_000)
    X = column(ids)
    tree, row = grow_tree(X, ids % 2, categorical_features=[0]), X[7:8]
    assert tree.predict(row).tolist() == [1]
    assert peak_bytes(tree.predict, row) < len(ids)


WORDS = ["a", "b"] * 1000 + ["c" * 20_000]
PADDED_BYTES = 4 * len(WORDS) * 20_000


@pytest.mark.parametrize("hold", [list, tuple, pd.Series, pl.Series, pa.array])
def test_one_long_string_does_not_pad_the_others(hold):
    words, numbers = hold(WORDS), np.arange(len(WORDS))[:, None] % 2
    rows = [[word, 1] for word in WORDS]
    peaks = [
        peak_bytes(best_split, words, numbers, categorical_features=[0]),
        peak_bytes(lambda: grow_tree(rows, numbers, categorical_features=[0]).predict(rows)),
        peak_bytes(lambda: grow_tree(numbers, words).predict(numbers)),
        peak_bytes(lambda: DecisionTreeClassifier().fit(numbers, words).predict(numbers)),
        peak_bytes(TreeBinner().fit, numbers, words),
    ]
    assert max(peaks) < PADDED_BYTES / 50


@pytest.mark.parametrize(("tie_break", "n_left"), [("lowest", 1), ("highest", 49_999)])
def test_gini_on_distinct_labels_ties_everywhere(tie_break, n_left):
    x = np.arange(50_000)
    split = best_split(x, x, criterion="gini", tie_break=tie_break)
    assert (split.n_left, split.impurity) == (n_left, close(1 - 2 / len(x)))


def test_gini_on_two_outputs_of_distinct_labels_ties_everywhere():
    x = np.arange(50_000)
    split = best_split(x, np.c_[x, x[::-1]], criterion="gini", tie_break="highest")
    assert (split.n_right, split.impurity) == (1, close(1 - 2 / len(x)))


def test_gini_finds_the_one_repeated_label_among_50_000():
    x, y = np.arange(50_000), np.arange(50_000)
    y[-2] = y[-1]
    split = best_split(x, y, criterion="gini")
    assert (split.n_left, split.impurity) == (49_998, close(1 - 3 / len(x)))
