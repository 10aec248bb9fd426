"""The examples in the README, the docs and the docstrings run, and print what they show."""

import doctest
import inspect
import re
import shlex
import subprocess
import sys
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import pytest
import sklearn.ensemble
import sklearn.tree
from numpydoc.docscrape import NumpyDocString
from sklearn.base import BaseEstimator

import fastsplit
import fastsplit.sklearn

ROOT = Path(__file__).parent.parent
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
}
PUBLIC = {
    name: getattr(module, name)
    for module in (fastsplit, fastsplit.sklearn)
    for name in module.__all__
    if callable(getattr(module, name))
}

# A Python block, and the text block that follows it directly, if any.
EXAMPLE = re.compile(r"```python\n(.*?)```\n(?:\n```text\n(.*?)```)?", re.DOTALL)


@pytest.fixture(autouse=True)
def scratch_folder_and_no_windows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    yield
    plt.close("all")
    fastsplit.sklearn.unpatch()


@pytest.mark.parametrize("page", [page for page, text in PAGES.items() if EXAMPLE.search(text)])
def test_examples_print_what_the_page_shows(page, capsys):
    names = {"__name__": "__main__"}
    for code, shown in EXAMPLE.findall(PAGES[page]):
        exec(compile(code, page, "exec"), names)
        printed = capsys.readouterr().out
        assert not shown or printed == shown


def test_the_first_command_finds_the_split_that_the_readme_shows():
    readme = PAGES["README.md"]
    (code,) = shlex.split(re.search(r'python -c (".*?")\n', readme, re.DOTALL)[1])
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.startswith("Split(")
    assert done.stdout in readme


@pytest.mark.parametrize("name", PUBLIC)
def test_docstring_examples_print_what_they_show(name):
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for examples in doctest.DocTestFinder().find(PUBLIC[name], name, globs={}):
        runner.run(examples)
    assert runner.failures == 0


@pytest.mark.parametrize("name", PUBLIC)
def test_docstrings_have_an_example_and_the_parameters(name):
    public = PUBLIC[name]
    sections = NumpyDocString(inspect.getdoc(public))
    described = {each.strip() for row in sections["Parameters"] for each in row.name.split(",")}
    assert any(line.startswith(">>>") for line in sections["Examples"])
    assert described >= parameters_to_describe(public)


def parameters_to_describe(public):
    """An estimator may leave scikit-learn's own to its docs. Users construct no other class."""
    if not inspect.isclass(public):
        return set(inspect.signature(public).parameters)
    if not issubclass(public, BaseEstimator):
        return set()
    stock = (vars(sklearn.tree) | vars(sklearn.ensemble)).get(public.__name__, BaseEstimator)
    return public().get_params().keys() - stock().get_params().keys()
