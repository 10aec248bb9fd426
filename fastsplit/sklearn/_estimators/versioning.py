"""The version that an estimator's pickle carries."""

import warnings
from typing import Any

import sklearn
from sklearn.exceptions import InconsistentVersionWarning

from ..._model.storage import pack_schema, unpack_schema

FORMAT_VERSION = 1


class Versioned:
    """Goes before `BaseEstimator`, which stamps only scikit-learn's own classes."""

    def __getstate__(self) -> dict[str, Any]:
        stamps = {"_fastsplit_version": FORMAT_VERSION, "_sklearn_version": sklearn.__version__}
        if "_schema" in vars(self):  # It is stored as plain data, so that its class may change.
            return vars(self) | stamps | {"_schema": pack_schema(vars(self)["_schema"])}
        return vars(self) | stamps

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        if (version := state.pop("_fastsplit_version", None)) != FORMAT_VERSION:
            raise ValueError(
                f"cannot load an estimator of format version {version!r}: this fastsplit reads"
                f" {FORMAT_VERSION}"
            )
        if (original := state.pop("_sklearn_version", None)) != sklearn.__version__:
            warning = InconsistentVersionWarning(
                estimator_name=type(self).__name__,
                current_sklearn_version=sklearn.__version__,
                original_sklearn_version=original,
            )
            warnings.warn(warning, stacklevel=2)
        if "_schema" in state:
            state["_schema"] = unpack_schema(state["_schema"])
        vars(self).update(state)
