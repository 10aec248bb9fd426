import sysconfig
from pathlib import Path

if sysconfig.get_config_var("Py_GIL_DISABLED"):
    # polars has no build for free-threaded Python.
    collect_ignore = [
        path
        for path in Path(__file__).parent.rglob("test_*.py")
        if b"\nimport polars" in path.read_bytes()
    ]
