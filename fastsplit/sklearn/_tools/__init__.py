"""Make shap and treelite read the exact estimators rightly. They read other models as before.

Importing this adapts each tool that is imported already, and the others when they are imported.
"""

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from . import shap_adapter, treelite_adapter

_ADAPTERS = {
    "shap.explainers._tree": shap_adapter.adapt,
    "treelite.sklearn.importer": treelite_adapter.adapt,
}


class _AdaptingFinder:
    """Lets the other finders load a tool's module, and then adapts it."""

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name not in _ADAPTERS:
            return None
        others = sys.meta_path[sys.meta_path.index(self) + 1 :]
        spec: Any = next(
            filter(None, (each.find_spec(name, path, target) for each in others)), None
        )
        if spec is not None:
            execute = spec.loader.exec_module

            def execute_and_adapt(module: ModuleType) -> None:
                execute(module)
                if module.__name__ == name:  # One loader may serve a whole archive.
                    _ADAPTERS[name](module)

            spec.loader.exec_module = execute_and_adapt
        return spec


sys.meta_path.insert(0, _AdaptingFinder())
for _name in _ADAPTERS.keys() & sys.modules.keys():
    _ADAPTERS[_name](sys.modules[_name])
