"""Small inputs whose answers come from exact arithmetic."""

from math import inf, nan
from typing import NamedTuple


class Answer(NamedTuple):
    lower: float
    upper: float | None  # None for missing-against-the-rest
    n_left: int
    impurity: float
    parent_impurity: float
    missing_go_to_left: bool | None = None  # given where x has missing values


# name: (x, y, options, the answer or None for no split)
CASES = {
    "six rows": (
        [1, 2, 3, 4, 5, 6],
        [0, 0, 1, 0, 1, 0],
        {},
        Answer(2, 3, 2, 0.3333333333333333, 0.4444444444444444),
    ),
    "string labels": ([2, 4, 7, 9], ["A", "A", "B", "B"], {}, Answer(4, 7, 2, 0.0, 0.5)),
    "duplicates are never separated": (
        [3, 1, 3, 2, 3, 1],
        [1, 0, 0, 0, 1, 0],
        {},
        Answer(2, 3, 3, 0.2222222222222222, 0.4444444444444444),
    ),
    "dates as integers": (
        [20270311, 20270312, 20270313, 20270314],
        [0, 0, 1, 1],
        {},
        Answer(20270312, 20270313, 2, 0.0, 0.5),
    ),
    "epoch seconds": (
        [1800000000, 1800000010, 1800000020, 1800000030],
        [0, 0, 1, 1],
        {},
        Answer(1800000010, 1800000020, 2, 0.0, 0.5),
    ),
    "integers past 2**53": (
        [9007199254740992, 9007199254740993],
        [0, 1],
        {},
        Answer(9007199254740992, 9007199254740993, 1, 0.0, 0.5),
    ),
    "tiny values": (
        [1e-09, 2e-09, 3e-09, 4e-09],
        [0, 0, 1, 1],
        {},
        Answer(2e-09, 3e-09, 2, 0.0, 0.5),
    ),
    "many gaps under 1e-7": (
        [0, 9e-08, 1.8e-07, 2.7e-07, 3.6e-07, 4.5e-07],
        [0, 0, 0, 1, 1, 1],
        {},
        Answer(1.8e-07, 2.7e-07, 3, 0.0, 0.5),
    ),
    "adjacent doubles whose midpoint rounds up": (
        [1.0000000000000002, 1.0000000000000004],
        [0, 1],
        {},
        Answer(1.0000000000000002, 1.0000000000000004, 1, 0.0, 0.5),
    ),
    "sum of neighbours overflows": (
        [1.5e308, 1.7e308],
        [0, 1],
        {},
        Answer(1.5e308, 1.7e308, 1, 0.0, 0.5),
    ),
    "past the float32 range": ([1, 2, 1e39, 2e39], [0, 0, 1, 1], {}, Answer(2, 1e39, 2, 0.0, 0.5)),
    "infinite value": ([1, 2, 5, inf], [0, 0, 0, 1], {}, Answer(5, inf, 3, 0.0, 0.375)),
    "the two zeros are one value": (
        [-0.0, 0.0, -0.0, 1.0],
        [0, 1, 0, 1],
        {},
        Answer(-0.0, 1.0, 3, 0.3333333333333333, 0.5),
    ),
    "constant column": ([7, 7, 7, 7], [0, 0, 1, 1], {}, None),
    "pure labels": ([1, 2, 3, 4], [1, 1, 1, 1], {}, None),
    "zero gain is still a split": ([1, 1, 2, 2], [0, 1, 0, 1], {}, Answer(1, 2, 2, 0.5, 0.5)),
    "tie, lowest": ([1, 2, 3, 4], [0, 1, 1, 0], {}, Answer(1, 2, 1, 0.3333333333333333, 0.5)),
    "tie, highest": (
        [1, 2, 3, 4],
        [0, 1, 1, 0],
        {"tie_break": "highest"},
        Answer(3, 4, 3, 0.3333333333333333, 0.5),
    ),
    "tie survives scaled weights": (
        [1, 2, 3, 4],
        [0, 1, 1, 0],
        {"sample_weight": [0.1, 0.1, 0.1, 0.1]},
        Answer(1, 2, 1, 0.3333333333333333, 0.5),
    ),
    "tiny weights": (
        [1, 2, 3, 4],
        [0, 0, 1, 1],
        {"sample_weight": [1e-170, 1e-170, 1e-170, 1e-170]},
        Answer(2, 3, 2, 0.0, 0.5),
    ),
    "zero weight places no cut": (
        [1, 2, 3, 4],
        [0, 0, 1, 1],
        {"sample_weight": [1, 1, 0, 1]},
        Answer(2, 4, 2, 0.0, 0.4444444444444444),
    ),
    "leaf size": (
        [1, 2, 3, 4, 5, 6],
        [1, 0, 0, 0, 0, 0],
        {"min_samples_leaf": 2},
        Answer(2, 3, 2, 0.16666666666666666, 0.2777777777777778),
    ),
    "entropy in bits": (
        [1, 2, 3, 4, 5, 6],
        [0, 0, 1, 2, 1, 2],
        {"criterion": "entropy"},
        Answer(2, 3, 2, 0.6666666666666666, 1.584962500721156),
    ),
    "missing go left": (
        [1, 2, 3, nan],
        [0, 1, 1, 0],
        {},
        Answer(1, 2, 2, 0.0, 0.5, missing_go_to_left=True),
    ),
    "missing against the rest": (
        [7, 7, nan, nan],
        [0, 0, 1, 1],
        {},
        Answer(7, None, 2, 0.0, 0.5, missing_go_to_left=False),
    ),
    "tiny targets": (
        [1, 2, 3, 4],
        [0, 0, 1e-08, 1e-08],
        {"criterion": "squared_error"},
        Answer(2, 3, 2, 0.0, 2.5000000000000003e-17),
    ),
    "offset targets": (
        [1, 2, 3, 4, 5, 6],
        [100000000.0, 100000000.0, 100000000.0, 100000000.0, 100000003.0, 100000003.0],
        {"criterion": "squared_error"},
        Answer(4, 5, 4, 0.0, 2.0),
    ),
    "larger offset": (
        [1, 2, 3, 4, 5, 6],
        [1000000000.0, 1000000000.0, 1000000000.0, 1000000000.0, 1000000001.0, 1000000001.0],
        {"criterion": "squared_error"},
        Answer(4, 5, 4, 0.0, 0.2222222222222222),
    ),
    "constant target": ([1, 2, 3], [3.3, 3.3, 3.3], {"criterion": "squared_error"}, None),
    "one tiny weight": (
        [1, 2, 3],
        [0, 1, 2],
        {"sample_weight": [1, 1, 1e-16], "criterion": "squared_error"},
        Answer(1, 2, 1, 4.999999999999999e-17, 0.2500000000000001),
    ),
    "weighted absolute error": (
        [1, 2, 3, 4, 5],
        [2, 9, 4, 8, 7],
        {"criterion": "absolute_error", "sample_weight": [3, 1, 2, 1, 4]},
        Answer(1, 2, 1, 0.8181818181818182, 2.1818181818181817),
    ),
    "poisson forbids an all-zero side": (
        [1, 2, 3, 4],
        [0, 0, 6, 6],
        {"criterion": "poisson"},
        Answer(3, 4, 3, 1.6479184330021646, 2.0794415416798357),
    ),
    "poisson with missing": (
        [nan, 2, 4, 6, 8, nan],
        [1, 1, 2, 7, 9, 2],
        {"criterion": "poisson"},
        Answer(4, 6, 4, 0.07752094102109795, 1.2641258851312016, missing_go_to_left=True),
    ),
}
