"""Sample weights and class weights."""

from typing import Any

import numpy as np
from sklearn.utils import compute_sample_weight

from ..._input.arrays import read_array
from ..._input.values import read_floats
from .._bootstrap import balance
from .._builder import unsupported_weights
from .._compat import check_sample_weight


def read_weights(sample_weight: Any, X: Any, dtype: Any = None) -> np.ndarray | None:
    if sample_weight is None:
        return None
    if hasattr(sample_weight, "__len__"):  # Masked and null weights become NaN, which is refused.
        sample_weight = read_floats("sample_weight", read_array("sample_weight", sample_weight))
    return check_weights(check_sample_weight(sample_weight, X, dtype=dtype))


def check_weights(weights: np.ndarray | None) -> np.ndarray | None:
    """For the weights that a tree gets, after class weights and subsampling."""
    if fault := unsupported_weights(weights):
        raise ValueError(f"sample_weight and class_weight must not give a tree {fault}")
    return weights


def apply_class_weight(
    model: Any, class_weight: Any, codes: np.ndarray, weights: Any, by_weight: bool = False
) -> np.ndarray | None:
    """`weights` times the class weights. `by_weight` balances total weights instead of counts."""
    if class_weight is None:
        return weights
    if class_weight == "balanced":
        factors = np.prod([balance(each, weights if by_weight else None) for each in codes.T], 0)
    elif model.n_outputs_ == 1:
        factors = compute_sample_weight(class_weight, model.classes_)[codes[:, 0]]
    else:
        labels = [classes[each] for classes, each in zip(model.classes_, codes.T, strict=True)]
        factors = compute_sample_weight(class_weight, np.column_stack(labels))
    return factors if weights is None else weights * factors
