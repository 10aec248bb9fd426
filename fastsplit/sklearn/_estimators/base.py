"""What the six tree estimators have in common."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator

from ..._engine.threads import count_threads
from .._builder import unsupported_weights
from .._compat import check_sample_weight, validate_parameter_constraints
from .validation import check_predict_input, with_exact_numbers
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


def threads_for(n_jobs: int | None) -> int:
    """joblib's reading of `n_jobs`, within what this machine can run."""
    return 1 if n_jobs == 1 else count_threads(effective_n_jobs(n_jobs))


def refuse_negative_weights(sample_weight: Any, X: Any) -> None:
    if sample_weight is not None:
        check_sample_weight(sample_weight, X, ensure_non_negative=True)


def check_weights(weights: np.ndarray | None) -> None:
    """For the weights that one tree gets, after class weights and subsampling."""
    if fault := unsupported_weights(weights):
        raise ValueError(f"sample_weight and class_weight must not give a tree {fault}")


@functools.lru_cache(64)
def _parameter_names(estimator_class: type) -> tuple[str, ...]:
    return tuple(BaseEstimator._get_param_names.__func__(estimator_class))


def _check_parameter(estimator_class: Any, name: str, value: Any) -> None:
    constraints = estimator_class._parameter_constraints
    validate_parameter_constraints(constraints, {name: value}, estimator_class.__name__)


_check_parameter_once = functools.lru_cache(1024, typed=True)(_check_parameter)


class ExactEstimator(Versioned):
    """Goes before the scikit-learn class among an estimator's bases."""

    @classmethod
    def _get_param_names(cls: Any) -> list[str]:
        return list(_parameter_names(cls))  # reading a signature is slow beside a small fit

    def _validate_params(self: Any) -> None:
        """A value that cannot change is checked once: the checks take a tenth of a small fit."""
        for name, value in self.get_params(deep=False).items():
            is_constant = value is None or type(value) in (bool, int, float, str)
            check: Any = _check_parameter_once if is_constant else _check_parameter
            check(type(self), name, value)

    @property
    def _n_jobs(self: Any) -> int | None:
        """None is one thread whatever joblib is set to: an ensemble around this may be using it."""
        return 1 if self.n_jobs is None else self.n_jobs

    def _validate_X_predict(self: Any, X: Any, check_input: bool = True) -> Any:
        if not check_input and getattr(X, "shape", None) == (0, self.n_features_in_):
            return np.empty(X.shape)  # a forest's tree may have no out-of-bag row
        return check_predict_input(self, X)

    def _preprocess_X(self: Any, X: Any, *, reset: bool) -> np.ndarray:
        with np.errstate(over="ignore"):
            encoded = super()._preprocess_X(X, reset=reset)  # type: ignore[misc]
        return with_exact_numbers(encoded, X, self.is_categorical_, reset)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.allow_nan = True
        return tags
