"""What was stored in each format version must go on loading. Add cases here; never edit one."""

import numpy as np
import pandas as pd

import fastsplit.sklearn
from fastsplit import Tree

VERSION_1 = {
    "version": 1,
    "children_left": np.array([1, -1, 3, -1, -1]),
    "children_right": np.array([2, -1, 4, -1, -1]),
    "feature": np.array([0, -2, 1, -2, -2]),
    "threshold": np.array([18263.0, -2, -np.inf, -2, -2]),
    "impurity": np.array([0.375, 0, 0.5, 0, 0]),
    "n_node_samples": np.array([4, 2, 2, 1, 1]),
    "weighted_n_node_samples": np.array([4.0, 2, 2, 1, 1]),
    "cost": np.array([1.5, 0, 1, 0, 0]),
    "missing_go_to_left": np.array([0, 0, 0, 0, 0], np.uint8),
    "value": np.array([[[0.75, 0.25]], [[1, 0]], [[0.5, 0.5]], [[1, 0]], [[0, 1]]]),
    "category_exceptions": np.array([2 << 32]),
    "classes": [np.array(["no", "yes"])],
    "n_features": 2,
    "feature_names": ["day", "city"],
    "categories": [(1, np.array(["Lima", "Oslo"]))],
    "time_dtypes": [(0, "datetime64[D]")],
}


def test_a_version_1_tree_loads_whole():
    tree = Tree.__new__(Tree)
    tree.__setstate__(VERSION_1)
    days = pd.to_datetime(["2020-01-02", "2020-01-03", "2020-01-03"])
    rows = pd.DataFrame({"day": days, "city": ["Oslo", "Lima", "Oslo"]})
    assert tree.predict(rows).tolist() == ["no", "no", "yes"]
    assert tree.categories_left(2) == ("Lima",)
    assert tree.feature_importances_.tolist() == [1 / 3, 2 / 3]


def test_classes_stay_in_the_modules_that_pickles_name():
    assert Tree.__module__ == "fastsplit.tree"
    for module, prefix in [
        ("trees", "DecisionTree"),
        ("forests", "RandomForest"),
        ("boosting", "GradientBoosting"),
    ]:
        for kind in ("Classifier", "Regressor"):
            found = getattr(fastsplit.sklearn, prefix + kind)
            assert found.__module__ == f"fastsplit.sklearn.{module}"
    assert fastsplit.sklearn.TreeBinner.__module__ == "fastsplit.sklearn.binner"
