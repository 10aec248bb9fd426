"""Every name that the patch replaces in scikit-learn and joblib."""

from functools import partial

import joblib
from sklearn.ensemble import BaseEnsemble
from sklearn.tree import BaseDecisionTree, DecisionTreeRegressor

from .. import _compat as compat
from . import ensembles, trees, workers
from .handles import Hook, Patch, activate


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
    (compat.BaseGradientBoosting, "fit", ensembles.fit_in_scope),
    (compat.BaseWeightBoosting, "fit", ensembles.fit_in_scope),
    (compat.BaseBagging, "_fit", ensembles.fit_in_scope),
    # Its later trees skip the work that was done for the first.
    (BaseEnsemble, "_make_estimator", ensembles.make_member),
    (compat.forest_module, "_parallel_build_trees", ensembles.fit_forest_tree),
    (DecisionTreeRegressor, "fit", ensembles.fit_regression_member),
    (compat.boosting_module, "_update_terminal_regions", ensembles.update_leaves),
    # Tasks carry the patch to other threads and processes, and bring back their counts.
    (joblib.Parallel, "__call__", partial(workers.dispatch, install)),
]
