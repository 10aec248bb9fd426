"""The ways into the patch from a fresh interpreter, and the way out through a pickle."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
from sklearn.datasets import load_iris
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier

import fastsplit
from fastsplit.__main__ import main
from fastsplit.sklearn import patch, unpatch

# Stock scikit-learn finds no cut in so small a target.
PROBE = """
from sklearn.tree import DecisionTreeRegressor
def is_patched():
    return DecisionTreeRegressor().fit([[0], [1]], [0, 1e-12]).get_depth() == 1
"""
PROGRAM = """
import pickle, sys
from probe import is_patched
class Own: pass
print(__name__, sys.argv[1:], is_patched(), type(pickle.loads(pickle.dumps(Own()))) is Own)
sys.exit(7)
"""


@pytest.fixture
def python(tmp_path):
    (tmp_path / "probe.py").write_text(PROBE)
    environment = os.environ | {"PYTHONPATH": str(Path(fastsplit.__file__).parents[1])}

    def run(*arguments, cwd=tmp_path):
        command = [sys.executable, *arguments]
        return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)

    return run


@pytest.mark.parametrize("as_module", [False, True])
def test_a_program_runs_patched_with_its_arguments_and_exit_code(python, tmp_path, as_module):
    (tmp_path / "program.py").write_text(PROGRAM)
    target = ["-m", "program"] if as_module else [tmp_path / "program.py"]
    cwd = tmp_path if as_module else tmp_path.parent
    result = python("-m", "fastsplit", *target, "--strict", "-m", cwd=cwd)
    assert result.stdout == "__main__ ['--strict', '-m'] True True\n", result.stderr
    assert result.returncode == 7


def test_the_last_line_counts_the_trees_of_workers_too(python, tmp_path):
    (tmp_path / "program.py").write_text(
        "from sklearn.model_selection import cross_val_score\n"
        "from sklearn.tree import DecisionTreeRegressor as Tree\n"
        "X, y = [[0], [1], [2], [3]], [0, 1, 2, 3]\n"
        "cross_val_score(Tree(), X, y, cv=2, n_jobs=2)\n"
        "Tree().fit(X, y, sample_weight=[-1, 2, 2, 2])\n"
    )
    assert python("-m", "fastsplit", "program.py").stderr == (
        "fastsplit: 2 trees accelerated, 1 left to scikit-learn (negative weights: 1)\n"
    )
    assert python("-m", "fastsplit", "--quiet", "program.py").stderr == ""


def test_an_unsupported_version_is_an_error_if_strict_and_for_the_estimators(python, tmp_path):
    (tmp_path / "sklearn.py").write_text("__version__ = '1.5.2'")
    (tmp_path / "program.py").write_text("print('ran')")
    lax = python("-m", "fastsplit", "program.py")
    assert (lax.returncode, lax.stdout) == (0, "ran\n")
    strict = python("-m", "fastsplit", "--strict", "program.py")
    assert (strict.returncode, strict.stdout) == (1, "")
    imported = python("-c", "from fastsplit.sklearn import RandomForestClassifier")
    for result in (lax, strict, imported):
        assert "needs scikit-learn 1.7 to 1.10, but found 1.5.2" in result.stderr


def test_strict(python, tmp_path):
    program = PROBE + "DecisionTreeRegressor().fit([[0], [1]], [0, 1], [-1, 2])"
    (tmp_path / "program.py").write_text(program)
    result = python("-m", "fastsplit", "--strict", "program.py")
    assert result.returncode == 1
    assert "FallbackError" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "usage"),
        (["-m"], "usage"),
        (["--strict"], "usage"),
        (["--other", "program.py"], "usage"),
        (["no-such-program.py"], "No such file"),
    ],
)
def test_bad_command_lines(arguments, message, capsys, request):
    request.addfinalizer(unpatch)
    with pytest.raises(SystemExit, match="2"):
        main(arguments)
    assert message in capsys.readouterr().err


def test_help(capsys):
    main(["--help"])
    assert capsys.readouterr().out.startswith("usage")


def test_ipython(python, tmp_path):
    pytest.importorskip("IPython")
    cells = [
        "from probe import is_patched; print(is_patched())",
        "%load_ext fastsplit",
        "print(is_patched())",
        "%unload_ext fastsplit",
        "print(is_patched())",
    ]
    result = python("-m", "IPython", f"--ipython-dir={tmp_path}", "-c", "\n".join(cells))
    assert result.stdout.split()[-3:] == ["False", "True", "False"], result.stderr


def test_models_load_without_fastsplit(python, tmp_path):
    X, y = load_iris(return_X_y=True)
    with patch(strict=True):
        models = [RandomForestClassifier(3), GradientBoostingClassifier(n_estimators=3)]
        cases = [(model, X, model.fit(X, y).predict_proba(X)) for model in models]
    (tmp_path / "models").write_bytes(pickle.dumps(cases))
    program = """
import pickle, sys
sys.modules["fastsplit"] = None  # any import of it now fails
with open("models", "rb") as file:
    print([bool((model.predict_proba(X) == p).all()) for model, X, p in pickle.load(file)])
"""
    result = python("-c", program)
    assert result.stdout == "[True, True]\n", result.stderr


def test_the_pytest_plugin_reports_and_needs_a_tree_on_the_kernel(python, tmp_path):
    tests = """
def test_kernel():
    assert is_patched()
def test_fallback():
    assert DecisionTreeRegressor().fit([[0], [1]], [0, 1], [-1, 2]).n_features_in_ == 1
"""
    (tmp_path / "test_trees.py").write_text(PROBE + tests)
    command = "-m", "pytest", "-p", "fastsplit.sklearn.pytest_plugin"
    result = python(*command)
    assert result.returncode == 0, result.stdout
    assert "trees built on the kernel: 1\n" in result.stdout
    assert "left to scikit-learn (negative weights): 1\n" in result.stdout
    assert python(*command, "-k", "fallback").returncode == 1


def test_a_script_keeps_its_file_and_its_module_to_the_end(tmp_path):
    (tmp_path / "late.py").write_text(
        "import atexit, os, pickle\n"
        "class Saved: pass\n"
        "atexit.register(lambda: print(type(pickle.loads(pickle.dumps(Saved()))).__name__))\n"
        "os.chdir('..')\n"
        "print(os.path.exists(__file__))\n"
    )
    command = [sys.executable, "-m", "fastsplit", "late.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["True", "Saved"]


def test_a_script_has_the_builtins_module_and_may_close_its_own_stderr(python, tmp_path):
    (tmp_path / "program.py").write_text(
        "import sys\nwith open('errors.log', 'w') as sys.stderr:\n    __builtins__.print('ran')\n"
    )
    result = python("-m", "fastsplit", "program.py")
    assert (result.stdout, result.stderr) == ("ran\n", "fastsplit: 0 trees accelerated\n")
