"""What the tree estimators have in common."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._compat import validate_parameter_constraints
from .docstrings import with_parameters
from .validation import check_predict_input
from .versioning import Versioned


def extended_init(parent: Any, **added: Any) -> Callable[..., None]:
    """The parent's constructor with more parameters, whichever scikit-learn is installed."""

    def __init__(self: Any, *args: Any, **parameters: Any) -> None:
        for name, default in added.items():
            setattr(self, name, parameters.pop(name, default))
        parent.__init__(self, *args, **parameters)

    signature = inspect.signature(parent.__init__)
    extra = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)
        for name, default in added.items()
    ]
    signature = signature.replace(parameters=[*signature.parameters.values(), *extra])
    vars(__init__)["__signature__"] = signature
    return __init__


class ExactEstimator(Versioned):
    """Goes before the scikit-learn class among an estimator's bases."""

    _defaults: dict[str, Any]  # of the constructor's parameters
    _trees_attribute = "estimators_"

    def __init_subclass__(cls: Any, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__module__.startswith("fastsplit."):  # a user's subclass may have invalid defaults
            parameters = inspect.signature(cls).parameters
            cls._defaults = {name: each.default for name, each in parameters.items()}
            if cls.__doc__ and not cls.__name__.startswith("_"):
                cls.__doc__ = with_parameters(cls.__doc__, cls._defaults)

    def _validate_params(self: Any) -> None:
        """Checking the defaults too would take as long as growing a small tree."""
        defaults = self._defaults
        changed = {
            name: value
            for name, value in vars(self).items()
            if name not in defaults or value is not defaults[name]
        }
        validate_parameter_constraints(self._parameter_constraints, changed, type(self).__name__)

    @contextmanager
    def _undone_on_error(self) -> Iterator[None]:
        """A fit that fails must not leave the old trees with the new data's classes and columns.

        A warm start goes back to the old model. Any other fit frees the old trees before it begins.
        """
        if not getattr(self, "warm_start", False):
            vars(self).pop(self._trees_attribute, None)
        before = vars(self).copy()
        try:
            yield
        except BaseException:
            self.__dict__ = before
            raise

    def __sklearn_is_fitted__(self) -> bool:
        """A failed fit leaves the other attributes of an earlier one."""
        return hasattr(self, self._trees_attribute)

    def _validate_X_predict(self: Any, X: Any, check_input: bool = True) -> Any:
        if not self.__sklearn_is_fitted__():  # The full check takes long beside predicting a row.
            check_is_fitted(self)
        if not check_input and getattr(X, "shape", None) == (0, self.n_features_in_):
            return np.empty(X.shape)  # a forest's tree may have no out-of-bag row
        return check_predict_input(self, X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.allow_nan = True
        return tags
