"""Run scikit-learn's own tests under the patch.

    pytest -p fastsplit.sklearn.pytest_plugin --pyargs sklearn.tree.tests.test_tree

A fall-back passes any test for free, so the summary says how many trees the kernel built, and a
run in which it built none fails.
"""

from typing import Any

import pytest

from ._patch.handles import Patch
from ._patch.switch import patch

EXPECTED_FAILURES = {
    "test_huge_allocations": "wants a MemoryError, but max_leaf_nodes is not preallocated",
    "test_squared_error_exact_backward_compat": (
        "pins which of two equally good splits scikit-learn's rounding picks"
    ),
    "test_multinomial_error_exact_backward_compat": (
        "pins a node that scikit-learn does not split, as its variance is below machine epsilon"
    ),
}

_HANDLE = pytest.StashKey[Patch]()


def pytest_configure(config: pytest.Config) -> None:
    config.stash[_HANDLE] = patch()


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for item in items:
        if reason := EXPECTED_FAILURES.get(item.name):
            # Not strict: rounding differs between platforms.
            item.add_marker(pytest.mark.xfail(reason=reason, strict=False))


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: Any) -> None:
    """Add up the counts of pytest-xdist's workers."""
    accelerated, fallbacks = getattr(node, "workeroutput", {}).get("fastsplit", (0, {}))
    handle = node.config.stash[_HANDLE]
    handle.accelerated += accelerated
    handle.fallbacks.update(fallbacks)


def pytest_sessionfinish(session: pytest.Session) -> None:
    config, handle = session.config, session.config.stash[_HANDLE]
    if hasattr(config, "workeroutput"):
        config.workeroutput["fastsplit"] = handle.accelerated, dict(handle.fallbacks)
    elif session.testscollected and not (handle.accelerated or config.option.collectonly):
        session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    handle = config.stash[_HANDLE]
    terminalreporter.section("fastsplit")
    terminalreporter.line(f"trees built on the kernel: {handle.accelerated}")
    for reason, count in handle.fallbacks.most_common():
        terminalreporter.line(f"left to scikit-learn ({reason}): {count}")
