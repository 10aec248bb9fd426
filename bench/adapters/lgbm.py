"""LightGBM with its default 255 bins: the one contender whose cuts are not exact."""

from bench.adapters.scikit_learn import estimator_class, fit_run
from bench.cases import Case
from bench.contender import Contender, Run
from bench.data import Data


def _prepare(case: Case, data: Data) -> Run:
    import lightgbm

    return fit_run(
        estimator_class(lightgbm, case, "LGBM"),
        data,
        **case.params,
        num_leaves=2 ** case.params["max_depth"],
        min_child_samples=1,
        n_jobs=case.n_jobs,
        verbose=-1,
    )


LIGHTGBM = Contender("LightGBM", "lightgbm", _prepare)
