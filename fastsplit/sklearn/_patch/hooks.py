"""Every name that the patch replaces in scikit-learn and joblib."""

from functools import partial

import joblib
from sklearn.ensemble import (
    BaseEnsemble,
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    IsolationForest,
)
from sklearn.tree import BaseDecisionTree, DecisionTreeRegressor

from .. import _compat as compat
from . import ensembles, prediction, trees, workers
from .handles import Hook, Patch, activate

_DEPENDENCE = "_compute_partial_dependence_recursion"


def install(strict: bool, for_task: bool = False) -> Patch:
    return activate(Patch(strict, for_task), HOOKS)


HOOKS: list[Hook] = [
    # scikit-learn checks a tree's input as ever, and then gets our builder for its own.
    (BaseDecisionTree, "_fit", trees.fit_tree),
    (compat.tree_module, "DepthFirstTreeBuilder", trees.make_builder),
    (compat.tree_module, "BestFirstTreeBuilder", trees.make_builder),
    # Two steps of `_fit` that each take a fifth of a small fit.
    (compat.tree_module, "check_random_state", trees.defer_generator),
    (compat.tree_module, "check_classification_targets", trees.check_labels),
    # Its own pruning takes quadratic time.
    (BaseDecisionTree, "_prune_tree", trees.prune_tree),
    (compat.tree_module, "ccp_pruning_path", trees.find_pruning_path),
    # The trees of an ensemble share one ranked table while it fits.
    (compat.BaseForest, "fit", ensembles.fit_in_scope),
    (compat.BaseGradientBoosting, "fit", ensembles.fit_boosting),
    (compat.BaseWeightBoosting, "fit", ensembles.fit_boosting),
    (compat.BaseBagging, "_fit", ensembles.fit_in_scope),
    # Its later trees skip the work that was done for the first.
    (BaseEnsemble, "_make_estimator", ensembles.make_member),
    (compat.forest_module, "_parallel_build_trees", ensembles.fit_forest_tree),
    (DecisionTreeRegressor, "fit", ensembles.fit_regression_member),
    (compat.boosting_module, "_update_terminal_regions", ensembles.update_leaves),
    # Ensembles predict with all their trees in one call of the kernel.
    (compat.BaseForest, "apply", prediction.apply_forest),
    (compat.ForestClassifier, "predict", prediction.predict_class),
    (compat.ForestClassifier, "predict_proba", prediction.predict_fractions),
    (compat.ForestRegressor, "predict", prediction.predict_mean),
    (compat.BaseGradientBoosting, "apply", prediction.apply_boosting),
    (compat.boosting_module, "predict_stages", prediction.add_stages),
    (GradientBoostingClassifier, "decision_function", prediction.predict_boosted),
    (GradientBoostingRegressor, "predict", prediction.predict_boosted),
    (IsolationForest, "score_samples", prediction.score_samples),
    (IsolationForest, "_compute_score_samples", prediction.score_isolation),
    (compat.ForestRegressor, _DEPENDENCE, prediction.forest_dependence),
    (compat.BaseGradientBoosting, _DEPENDENCE, prediction.boosting_dependence),
    # Tasks carry the patch to other threads and processes, and bring back their counts.
    (joblib.Parallel, "__call__", partial(workers.dispatch, install)),
]
