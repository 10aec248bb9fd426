"""Objects pickled by earlier releases load, and give the answers that they gave then."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest

from stored.make import SKLEARN_SERIES, answers_of

PICKLES = [
    path
    for group in ("functions", f"sklearn_{SKLEARN_SERIES}")
    for path in sorted(Path(__file__).parent.glob(f"version_*/{group}/*.pickle"))
]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("path", PICKLES, ids=lambda path: f"{path.parts[-3]}-{path.stem}")
def test_a_stored_object_gives_its_stored_answers(path):
    model = pickle.loads(path.read_bytes())
    expected = json.loads(path.with_suffix(".json").read_text())
    for loaded in (model, pickle.loads(pickle.dumps(model))):
        answers = answers_of(loaded)
        assert answers.keys() == expected.keys()
        for name, answer in answers.items():
            if np.asarray(answer).dtype.kind == "f":
                np.testing.assert_allclose(answer, expected[name], rtol=1e-13, err_msg=name)
            else:
                assert answer == expected[name], name
