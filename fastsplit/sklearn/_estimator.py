"""What the six tree estimators have in common."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ._private import check_sample_weight
from ._validation import as_plain_matrix, validate_data, with_exact_numbers

FORMAT_VERSION = 1


def extended_init(parent: type, **added: Any) -> Callable[..., None]:
    """The parent's constructor with more parameters, whichever scikit-learn is installed."""

    def __init__(self: Any, *args: Any, **parameters: Any) -> None:
        for name, default in added.items():
            setattr(self, name, parameters.pop(name, default))
        parent.__init__(self, *args, **parameters)  # type: ignore[misc]

    signature = inspect.signature(parent.__init__)  # type: ignore[misc]
    extra = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)
        for name, default in added.items()
    ]
    signature = signature.replace(parameters=[*signature.parameters.values(), *extra])
    __init__.__signature__ = signature  # type: ignore[attr-defined]
    return __init__


def refuse_negative_weights(sample_weight: Any, X: Any) -> None:
    if sample_weight is not None:
        check_sample_weight(sample_weight, X, ensure_non_negative=True)


class ExactEstimator:
    """Goes before the scikit-learn class among an estimator's bases."""

    def _validate_X_predict(self: Any, X: Any, check_input: bool = True) -> Any:
        matrix = as_plain_matrix(self, X)
        if matrix is not None:
            return matrix
        check_is_fitted(self)
        if getattr(self, "_preprocessor", None) is not None:
            validate_data(self, X, reset=False, skip_check_array=True)
            return self._preprocess_X(X, reset=False)
        if not check_input and getattr(X, "shape", ())[1:] == (self.n_features_in_,):
            return X if hasattr(X, "flags") or hasattr(X, "tocsr") else np.asarray(X, float)
        return validate_data(self, X, dtype=np.float32, accept_sparse="csr", reset=False)

    def _preprocess_X(self: Any, X: Any, *, reset: bool) -> np.ndarray:
        with np.errstate(over="ignore"):
            encoded = super()._preprocess_X(X, reset=reset)  # type: ignore[misc]
        return with_exact_numbers(encoded, X, self.is_categorical_, reset)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.allow_nan = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        return dict(super().__getstate__(), _fastsplit_version=FORMAT_VERSION)  # type: ignore[call-overload]

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        version = state.pop("_fastsplit_version", None)
        if version != FORMAT_VERSION:
            raise ValueError(
                f"cannot load an estimator of format version {version!r}: this fastsplit reads"
                f" {FORMAT_VERSION}"
            )
        super().__setstate__(state)  # type: ignore[misc]
