"""scikit-learn-intelex with a bin for every row. Its single tree is a forest of one."""

from typing import Any

from bench.adapters.scikit_learn import estimator_class, fit_run
from bench.cases import Case
from bench.contender import Contender, Run
from bench.data import Data


def _prepare(case: Case, data: Data) -> Run:
    from sklearnex import ensemble

    one_tree = {"n_estimators": 1, "bootstrap": False, "max_features": None}
    run = fit_run(
        estimator_class(ensemble, case, "RandomForest"),
        data,
        **(one_tree if case.model == "tree" else {}) | case.params,
        max_bins=len(data.y),
        min_bin_size=1,
        n_jobs=case.n_jobs,
        random_state=0,
    )

    def predict(model: Any, X: Any) -> Any:
        if not hasattr(model, "_onedal_estimator"):
            run.notes.add("intelex fell back to scikit-learn")
        return model.predict(X)

    run.predict = predict
    return run


INTELEX = Contender("intelex", "sklearnex", _prepare)
