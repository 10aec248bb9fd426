"""Run scikit-learn's own tests under the patch.

    pytest -p fastsplit.sklearn.pytest_plugin --pyargs sklearn.tree.tests.test_tree

A fall-back passes any test for free, so the summary says how many trees the kernel built.
"""

from typing import Any

import pytest

from .backend import Patch, patch

# The start of each test's name, and why it fails under the patch.
EXPECTED_FAILURES: dict[str, str] = {}

_HANDLE = pytest.StashKey[Patch]()


def pytest_configure(config: pytest.Config) -> None:
    config.stash[_HANDLE] = patch()


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for item in items:
        for start, reason in EXPECTED_FAILURES.items():
            if item.name.startswith(start):
                item.add_marker(pytest.mark.xfail(reason=reason, strict=False))


def pytest_sessionfinish(session: pytest.Session) -> None:
    if session.testscollected and not session.config.stash[_HANDLE].accelerated:
        session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    handle = config.stash[_HANDLE]
    terminalreporter.section("fastsplit")
    terminalreporter.line(f"trees built on the kernel: {handle.accelerated}")
    for reason, count in handle.fallbacks.most_common():
        terminalreporter.line(f"left to scikit-learn ({reason}): {count}")
