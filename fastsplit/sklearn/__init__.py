"""scikit-learn on fastsplit: a patch for existing code, and exact estimators.

Needs the `sklearn` extra. Importing this patches nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ._patch.handles import FallbackError, Patch
from ._patch.switch import patch, unpatch
from ._version import require_supported_version

if TYPE_CHECKING:
    from .binner import TreeBinner
    from .boosting import GradientBoostingClassifier, GradientBoostingRegressor
    from .convert import to_sklearn
    from .forests import (
        ExtraTreesClassifier,
        ExtraTreesRegressor,
        RandomForestClassifier,
        RandomForestRegressor,
    )
    from .trees import (
        DecisionTreeClassifier,
        DecisionTreeRegressor,
        ExtraTreeClassifier,
        ExtraTreeRegressor,
    )

__all__ = [
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "ExtraTreeClassifier",
    "ExtraTreeRegressor",
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
    "FallbackError",
    "GradientBoostingClassifier",
    "GradientBoostingRegressor",
    "Patch",
    "RandomForestClassifier",
    "RandomForestRegressor",
    "TreeBinner",
    "patch",
    "to_sklearn",
    "unpatch",
]

# Imported on use: they need private names that an untested scikit-learn may lack, and `patch`
# must still be able to warn there. Pickles name these modules.
_MODULES = {
    "DecisionTreeClassifier": "trees",
    "DecisionTreeRegressor": "trees",
    "ExtraTreeClassifier": "trees",
    "ExtraTreeRegressor": "trees",
    "ExtraTreesClassifier": "forests",
    "ExtraTreesRegressor": "forests",
    "GradientBoostingClassifier": "boosting",
    "GradientBoostingRegressor": "boosting",
    "RandomForestClassifier": "forests",
    "RandomForestRegressor": "forests",
    "TreeBinner": "binner",
    "to_sklearn": "convert",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    require_supported_version()
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
