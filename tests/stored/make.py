"""Write the pickles of one format version, with the answers that they gave when they were made.

    python tests/stored/make.py tests/stored/version_1

Run it once for each version, with the release that introduced that version. `version_1` was
made with commit caf209d, under scikit-learn 1.9 and 1.10. Never make an existing folder again.
"""

import json
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import sklearn

import fastsplit
import fastsplit.sklearn as exact

SKLEARN_SERIES = ".".join(sklearn.__version__.split(".")[:2])
ESTIMATOR_METHODS = ("predict", "predict_proba", "decision_function", "apply", "transform")


def make_rows(n_rows, start):
    """Rows from arithmetic alone, so that they are the same under every NumPy."""
    i = np.arange(start, start + n_rows)
    return pd.DataFrame(
        {
            "seconds": 1_800_000_000.0 + i * 37 % 101,
            "size": np.where(i % 9 == 0, np.nan, i * 53 % 47 / 10),
            "code": (i * 5 % 7).astype(float),
            "day": np.datetime64("2020-01-01", "s") + (i * 13 % 31).astype("m8[D]"),
            "city": np.array(["Lima", "Oslo", "Pune", "Rome"], object)[i * 3 % 4],
        }
    )


TRAINING, NEW = make_rows(80, 0), make_rows(30, 1000)
NUMERIC = ["seconds", "size", "code"]


def fit_functions(values, labels):
    by_dtype = {"categorical_features": "from_dtype"}
    regression = {"criterion": "squared_error"}
    return {
        "Tree": fastsplit.grow_tree(TRAINING, labels == "high", max_depth=4, **by_dtype),
        "Tree_regression": fastsplit.grow_tree(
            TRAINING, values, max_depth=4, **regression, **by_dtype
        ),
        "Split": fastsplit.best_split(TRAINING[NUMERIC], labels),
        "Split_time": fastsplit.best_split(TRAINING["day"], labels),
        "Split_categories": fastsplit.best_split(
            TRAINING["city"], values, **regression, **by_dtype
        ),
        "Candidates": fastsplit.candidate_splits(TRAINING["size"], labels),
    }


def fit_estimators(values, labels):
    X = TRAINING[NUMERIC]
    models = {"TreeBinner": exact.TreeBinner(4).fit(X, labels)}
    for family in ("DecisionTree", "RandomForest", "GradientBoosting"):
        size = {} if family == "DecisionTree" else {"n_estimators": 3}
        for kind, y in (("Classifier", labels), ("Regressor", values)):
            model = getattr(exact, family + kind)(max_depth=3, random_state=0, **size)
            models[family + kind] = model.fit(X, y)
    if "categorical_features" in exact.RandomForestRegressor().get_params():
        options = {"max_depth": 3, "random_state": 0, "categorical_features": ["city"]}
        for model in (
            exact.DecisionTreeRegressor(**options),
            exact.RandomForestRegressor(3, **options),
        ):
            name = f"{type(model).__name__}_categories"
            models[name] = model.fit(TRAINING[[*NUMERIC, "city"]], values)
    return models


def answers_of(model):
    """What a user can ask of a stored object, as plain lists and text."""
    if isinstance(model, fastsplit.Split):
        answers = {"goes_left": model.goes_left(NEW), "fields": list(map(str, model[:13]))}
    elif isinstance(model, fastsplit.Candidates):
        answers = {"best": model.best, **model.to_frame().astype(str).to_dict("list")}
    elif isinstance(model, fastsplit.Tree):
        answers = {"predict": model.predict(NEW), "apply": model.apply(NEW)}
        answers |= {"value": model.value, "importances": model.feature_importances_}
    else:
        X = NEW[list(model.feature_names_in_)]
        methods = [name for name in ESTIMATOR_METHODS if hasattr(model, name)]
        answers = {name: getattr(model, name)(X) for name in methods}
        answers["importances"] = getattr(model, "feature_importances_", [])
    return {name: np.asarray(answer).tolist() for name, answer in answers.items()}


def main(folder):
    values = (
        (TRAINING["seconds"] - 1_800_000_000) / 25
        + TRAINING["size"].fillna(6)
        + 3 * TRAINING["city"].isin(["Lima", "Rome"])
        + 2 * (TRAINING["day"] > "2020-01-12")
    ).to_numpy()
    labels = np.array(["low", "middle", "high"])[np.searchsorted([6, 8], values)]
    # An estimator holds scikit-learn's own trees, whose layout changes between its releases.
    for name, models in (
        ("functions", fit_functions(values, labels)),
        (f"sklearn_{SKLEARN_SERIES}", fit_estimators(values, labels)),
    ):
        (folder / name).mkdir(parents=True, exist_ok=True)
        for key, model in models.items():
            (folder / name / f"{key}.pickle").write_bytes(pickle.dumps(model, protocol=4))
            (folder / name / f"{key}.json").write_text(json.dumps(answers_of(model)) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
