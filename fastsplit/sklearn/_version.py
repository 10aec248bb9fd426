"""Which versions of scikit-learn fastsplit works with. It needs none of their private names."""

import re

import sklearn

OLDEST, NEWEST = (1, 7), (1, 10)


def installed_version() -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", sklearn.__version__)[:2]))


def version_fault() -> str | None:
    if OLDEST <= installed_version() <= NEWEST:
        return None
    oldest, newest = (".".join(map(str, version)) for version in (OLDEST, NEWEST))
    return f"fastsplit needs scikit-learn {oldest} to {newest}, but found {sklearn.__version__}"


def require_supported_version() -> None:
    if fault := version_fault():
        raise ImportError(fault)
