"""Snap ML with its histograms off."""

from bench.adapters.scikit_learn import estimator_class, fit_run
from bench.cases import Case
from bench.contender import Contender, Run
from bench.data import Data


def _prepare(case: Case, data: Data) -> Run:
    import snapml

    return fit_run(
        estimator_class(snapml, case),
        data,
        **case.params | {"criterion": "gini" if case.workload.classifies else "mse"},
        use_histograms=False,
        n_jobs=case.n_jobs,
        random_state=0,
    )


SNAP_ML = Contender("Snap ML", "snapml", _prepare)
