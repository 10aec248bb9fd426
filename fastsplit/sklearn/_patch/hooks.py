"""Everything that the patch replaces in scikit-learn and joblib."""

import functools
import inspect
from typing import Any

import joblib
from sklearn.tree import BaseDecisionTree, DecisionTreeRegressor

from ..._input.arrays import MAX_ROWS
from .._compat import BaseBagging, BaseForest, BaseGradientBoosting, BaseWeightBoosting
from .._estimators.bootstrap import draw_rows
from .._generators import lend_generator
from .scope import Function, in_new_scope
from .trees import fit_regressor, fit_tree, update_leaves
from .workers import dispatch


def _draw_bootstrap(draw: Function, /, random_state: Any, *args: Any, **kwargs: Any) -> Any:
    match args:
        case int(n_rows), int(n_draws), None if 0 < n_rows <= MAX_ROWS and not kwargs:
            return draw_rows(random_state, n_rows, n_draws)[0]
    return draw(lend_generator(random_state), *args, **kwargs)


@functools.lru_cache(maxsize=32)
def _read_parameter_names(cls: type, _constructor: Function) -> list[str]:
    return super(BaseDecisionTree, cls)._get_param_names()  # type: ignore[misc]


def _parameter_names(cls: Any) -> list[str]:
    """An ensemble has the constructor's signature parsed five times for each tree."""
    return _read_parameter_names(cls, cls.__init__).copy()


# Each hook is called with the function that it replaces, and then that function's arguments.
_HOOKS: list[tuple[Any, str, Function]] = [
    (BaseDecisionTree, "_fit", fit_tree),
    (DecisionTreeRegressor, "fit", fit_regressor),
    (BaseForest, "fit", in_new_scope),
    (BaseGradientBoosting, "fit", in_new_scope),
    (BaseWeightBoosting, "fit", in_new_scope),
    (BaseBagging, "_fit", in_new_scope),
    (inspect.getmodule(BaseForest), "_generate_sample_indices", _draw_bootstrap),
    (inspect.getmodule(BaseGradientBoosting), "_update_terminal_regions", update_leaves),
    (joblib.Parallel, "__call__", dispatch),
]
_originals: list[tuple[Any, str, Function]] = []


def _hooked(hook: Function, original: Function) -> Function:
    # scikit-learn reads the signature of `fit` to route arguments.
    return functools.wraps(original)(lambda *args, **kwargs: hook(original, *args, **kwargs))


def install() -> None:
    for owner, name, hook in _HOOKS:
        _originals.append((owner, name, vars(owner)[name]))
        setattr(owner, name, _hooked(hook, vars(owner)[name]))
    BaseDecisionTree._get_param_names = classmethod(_parameter_names)


def uninstall() -> None:
    del BaseDecisionTree._get_param_names
    while _originals:
        setattr(*_originals.pop())
