"""The text on each parameter of the estimators, written once for all their docstrings."""

import inspect
from collections.abc import Mapping

# Each line has a name, its type and its meaning.
_PARAMETERS = """
alpha | float | The quantile that `loss="quantile"` predicts, or above which Huber's loss is linear.
bootstrap | bool | Whether each tree gets its own sample of the rows, drawn with replacement.
categorical_features | list or "from_dtype" | The features to split into subsets of categories.
ccp_alpha | float | Prune each subtree that lowers the impurity by no more than this for each leaf.
class_weight | dict, list of dict or str | Weights by class, or "balanced" for equal totals.
criterion | str | The impurity that a split minimises, by scikit-learn's name for it.
init | estimator or "zero" | What gives the first predictions. None is the best constant.
learning_rate | float | The factor on each tree's contribution.
loss | str | The loss to minimise, by scikit-learn's name for it.
max_depth | int | The most splits between the root and a leaf. None sets no limit.
max_features | int, float, "sqrt" or "log2" | How many features each node draws. None is all.
max_leaf_nodes | int | Grow each tree best first, up to this many leaves.
max_samples | int or float | The size of each tree's sample, as a count or a share of the rows.
min_impurity_decrease | float | The least decrease of the weighted impurity that earns a split.
min_samples_leaf | int or float | The fewest rows in a leaf, as a count or a share.
min_samples_split | int or float | The fewest rows in a node that is split, as a count or a share.
min_weight_fraction_leaf | float | The least share of the total weight in a leaf.
monotonic_cst | array-like | By feature: 1 if predictions may only rise, -1 only fall, and else 0.
n_estimators | int | The number of trees in a forest, or of rounds in boosting.
n_iter_no_change | int | Stop once the loss on held-out rows has not improved for this many rounds.
n_jobs | int | The number of threads, on which no result depends. -1 is one for each CPU.
oob_score | bool or callable | Whether, or how, to score each row by the trees that did not see it.
random_state | int or RandomState | The source of every random draw.
splitter | "best" or "random" | Whether a feature offers its best threshold or a random one.
subsample | float | The share of the rows that each round draws.
tie_break | str | Among equally good features, take a "random" one, the "lowest" or the "highest".
tol | float | The least fall in the held-out loss that counts as an improvement.
validation_fraction | float | The share of the rows held out when `n_iter_no_change` is set.
verbose | int | Above 0, `fit` shows a progress bar.
warm_start | bool | Whether `fit` keeps the trees that it has, and adds to them.
"""
_TEXTS = {name: rest for name, *rest in (line.split(" | ") for line in _PARAMETERS.splitlines())}


def with_parameters(docstring: str, defaults: Mapping[str, object]) -> str:
    """The docstring with a section on these parameters before its examples."""
    lines = ["Parameters", "----------"]
    for name, default in defaults.items():
        kind, meaning = _TEXTS[name]
        meaning = "It has no effect: leave it out." if default == "deprecated" else meaning
        lines += [f"{name} : {kind}, default={default!r}", f"    {meaning}"]
    return inspect.cleandoc(docstring).replace("Examples\n", "\n".join([*lines, "", "Examples\n"]))
