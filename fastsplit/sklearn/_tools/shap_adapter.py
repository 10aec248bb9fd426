"""shap casts X to float32, and takes every split of a scikit-learn tree for a numeric one.

So it gets our models in its own dictionary format, and rows as the model itself reads them.
"""

import functools
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import is_classifier

from .._estimators.base import ExactEstimator
from .._estimators.inspection import members_of
from .._estimators.validation import check_predict_input, name_column
from .._predictor import predictor_of

_READER = "fastsplit_reader"  # a key of the model's dictionary, and an attribute of shap's model


class _ReadRows(np.ndarray):
    """Marks rows that have been converted, as shap hands them on from one method to the next."""


class _Reader:
    """Converts a user's rows for shap's copy of the trees."""

    def __init__(self, model: Any) -> None:
        self.model = model
        mask = getattr(model, "is_categorical_", None)
        self.categorical = np.flatnonzero([] if mask is None else mask)
        self.thresholds: dict[int, np.ndarray] = {}

    def use_ranks(self, trees: list[dict[str, np.ndarray]]) -> None:
        """Replace the thresholds by their ranks, which float32 holds. Rows are ranked to match."""
        features = np.concatenate([tree["features"] for tree in trees])
        thresholds = np.concatenate([tree["thresholds"] for tree in trees])
        for j in np.setdiff1d(features[features >= 0], self.categorical):
            splits = features == j
            self.thresholds[j], thresholds[splits] = np.unique(
                thresholds[splits], return_inverse=True
            )
        for tree in trees:
            tree["thresholds"], thresholds = np.split(thresholds, [len(tree["features"])])

    def read(self, X: Any) -> np.ndarray:
        if isinstance(X, _ReadRows):
            return X
        if np.ndim(X) == 1:
            return self.read(X.to_frame().T if hasattr(X, "to_frame") else np.asarray(X)[None])[0]
        with warnings.catch_warnings():  # shap itself drops the names of background data.
            warnings.filterwarnings("ignore", "X .* feature names", UserWarning)
            X = check_predict_input(self.model, X)
        rows = np.array(X.toarray() if issparse(X) else X, np.float64, order="C")
        rows[:, self.categorical] += 1  # shap counts categories from 1.
        for j, thresholds in self.thresholds.items():
            is_known = ~np.isnan(rows[:, j])
            rows[is_known, j] = np.searchsorted(thresholds, rows[is_known, j])
        return rows.view(_ReadRows)


def _describe(module: Any, model: Any, ensemble: Any) -> dict[str, Any]:
    """Correct `ensemble`, which is shap's own reading of the model, and return it as a dict."""
    trees = [vars(tree) for tree in ensemble.trees]
    for tree, member in zip(trees, members_of(model), strict=True):
        if is_classifier(member):  # shap makes all outputs' fractions together add up to 1.
            tree["values"] *= member.n_outputs_
        for node, goes_left in predictor_of([member]).categorical_splits():
            # Versions without this limit take every split for a numeric one in some algorithms.
            if len(goes_left) > (limit := getattr(module, "MAX_CATEGORY_CODE", 0)):
                raise module.ExplainerError(
                    f"The model splits {name_column(model, tree['features'][node])} by"
                    f" its {len(goes_left)} categories, and this shap can express {limit}. Encode"
                    " the column as numbers, or explain `model.predict` with shap.Explainer."
                )
            tree["thresholds"][node] = (2.0 ** np.flatnonzero(goes_left)).sum()
            tree["threshold_types"][node] = 1
    described = {name: vars(ensemble)[name] for name in ("objective", "tree_output", "base_offset")}
    if hasattr(model, "init_"):  # shap takes the prior's log odds, whatever the loss and `init`.
        described["base_offset"] = model._raw_predict_init(np.zeros((1, 1))).item()
        if model.loss == "exponential":  # Its scores are half of the log odds.
            described["tree_output"] = None
    return described | {"trees": trees, "input_dtype": np.float64, _READER: _Reader(model)}


def adapt(module: Any) -> None:
    """`module` holds shap's `TreeExplainer`, and `TreeEnsemble`, which is its copy of a model."""
    make_ensemble, make_explainer = module.TreeEnsemble.__init__, module.TreeExplainer.__init__

    def describe(model: Any) -> dict[str, Any]:
        ensemble = object.__new__(module.TreeEnsemble)
        make_ensemble(ensemble, model)
        return _describe(module, model, ensemble)

    @functools.wraps(make_ensemble)
    def init_ensemble(self: Any, model: Any, *args: Any, **kwargs: Any) -> None:
        model = describe(model) if isinstance(model, ExactEstimator) else model
        make_ensemble(self, model, *args, **kwargs)
        if isinstance(model, dict) and _READER in model:
            setattr(self, _READER, model[_READER])

    @functools.wraps(make_explainer)
    def init_explainer(self: Any, model: Any, data: Any = None, *args: Any, **kwargs: Any) -> None:
        is_masker = type(data) is module.maskers.Independent
        is_table = hasattr(data, "shape") and not isinstance(data, module.maskers.Masker)
        if not (isinstance(model, ExactEstimator) and (is_masker or is_table)):
            return make_explainer(self, model, data, *args, **kwargs)
        model = describe(model)
        # With background data, some versions round thresholds to float32 in compiled code.
        model[_READER].use_ranks(model["trees"])
        rows = model[_READER].read(data.data if is_masker else data)
        background = module.maskers.Independent(rows, len(rows)) if is_masker else rows
        make_explainer(self, model, background, *args, **kwargs)
        if hasattr(data, "columns"):
            vars(self).setdefault("data_feature_names", list(data.columns))

    module.TreeEnsemble.__init__, module.TreeExplainer.__init__ = init_ensemble, init_explainer
    module.TreeEnsemble.predict = _reading_rows(module.TreeEnsemble.predict)
    for name in ("shap_values", "shap_interaction_values", "_validate_inputs"):
        setattr(module.TreeExplainer, name, _reading_rows(getattr(module.TreeExplainer, name)))


def _reading_rows(method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def read_and_call(self: Any, X: Any, *args: Any, **kwargs: Any) -> Any:
        reader = getattr(getattr(self, "model", self), _READER, None)
        return method(self, X if reader is None else reader.read(X), *args, **kwargs)

    return read_and_call
