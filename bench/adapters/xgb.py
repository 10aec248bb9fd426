"""XGBoost's exact method, without the regularisation that scikit-learn lacks."""

from bench.adapters.scikit_learn import estimator_class, fit_run
from bench.cases import Case
from bench.contender import Contender, Run
from bench.data import Data


def _prepare(case: Case, data: Data) -> Run:
    import xgboost

    return fit_run(
        estimator_class(xgboost, case, "XGB"),
        data,
        **case.params,
        tree_method="exact",
        reg_lambda=0,
        n_jobs=case.n_jobs,
    )


XGBOOST = Contender("XGBoost exact", "xgboost", _prepare)
