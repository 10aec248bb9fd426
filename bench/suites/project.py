"""A whole modelling project on sparse one-hot data, with and without the patch."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from bench.contenders import PATCH, SKLEARN, time_call
from bench.jobs import Job, Scale
from bench.workloads import Workload, flights


def jobs(scale: Scale) -> Iterator[Job]:
    n_rows = scale.count(20_000, 400)
    features, late = (each[:n_rows] for each in flights())
    workload = Workload("flights", "sparse", _encoder(features).fit_transform(features), late, True)
    project = partial(_project, features, late, scale.count(100, 2))
    for contender in (SKLEARN, PATCH):
        yield Job("project", workload, contender, partial(time_call, contender, project, 0), 90)


def _encoder(features: pd.DataFrame) -> ColumnTransformer:
    labels = list(features.select_dtypes(exclude="number"))
    one_hot = OneHotEncoder(handle_unknown="ignore")
    return ColumnTransformer([("labels", one_hot, labels)], remainder="passthrough")


def _project(features: pd.DataFrame, late: np.ndarray, n_trees: int) -> None:
    X, X_test, y, y_test = train_test_split(features, late, test_size=0.2, random_state=0)
    pipeline = make_pipeline(_encoder(features), RandomForestClassifier(n_trees, random_state=0))
    grid = {"randomforestclassifier__min_samples_leaf": [1, 3]}
    search = GridSearchCV(pipeline, grid, scoring="roc_auc", cv=3, error_score="raise")
    best = search.fit(X, y).best_estimator_
    CalibratedClassifierCV(best, cv=3).fit(X, y).predict_proba(X_test)
    permutation_importance(best, X_test, y_test, scoring="roc_auc", n_repeats=3, random_state=0)
    partial_dependence(best, X_test, ["sched_dep_time"], grid_resolution=20)
