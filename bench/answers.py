"""Checks that the contenders of a row did the same work."""

import math

from sklearn.metrics import accuracy_score, r2_score

from bench.cases import Case
from bench.contender import Run
from bench.data import Data


def held_out_score(case: Case, run: Run, model: object, data: Data) -> float:
    assert run.predict is not None
    metric = accuracy_score if case.workload.classifies else r2_score
    return float(metric(data.y_test, run.predict(model, data.X_test)))


def compare_impurities(impurities: dict[str, float]) -> list[str]:
    # Loose enough for scikit-learn's cast to float32, which can cost it the best cut.
    found = impurities.values()
    if not found or math.isclose(min(found), max(found), rel_tol=1e-5, abs_tol=1e-12):
        return []
    return [f"impurities differ: {_listed(impurities)}"]


def compare_scores(scores: dict[str, float], n_held_out: int) -> list[str]:
    # Ties and random draws differ between libraries, so allow for sampling noise.
    found = scores.values()
    if not found or max(found) - min(found) <= 3 * max(1, 1 - min(found)) / math.sqrt(n_held_out):
        return []
    return [f"held-out scores differ: {_listed(scores)}"]


def _listed(values: dict[str, float]) -> str:
    return ", ".join(f"{name} {value:.7g}" for name, value in values.items())
