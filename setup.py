"""Compiles the kernel. FASTSPLIT_BUILD=checked turns bounds checks on; =sanitized adds ASan too."""

import os
import sys
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

BUILD = os.environ.get("FASTSPLIT_BUILD", "release")
if BUILD not in ("release", "checked", "sanitized"):
    raise SystemExit(f"FASTSPLIT_BUILD must be release, checked or sanitized, not {BUILD!r}")

KERNEL = Path("fastsplit/_kernel")
STABLE_ABI = not sysconfig.get_config_var("Py_GIL_DISABLED")

# No fused multiply-add: ties must fall the same way on every CPU.
compile_flags = ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math"]
# Pairing neighbouring scalars in one vector slows a tree by 7%. Only histograms gain from it.
# GCC would unroll loops over lanes before it could make vectors of them.
usual_flags = ["-fno-tree-slp-vectorize"]
lane_flags = [*usual_flags, "--param=max-completely-peel-times=4"]
own_flags = {"histogram": []}
own_flags |= dict.fromkeys(["feature_bounds", "prefilter", "search"], lane_flags)
link_flags = []
if sys.platform == "win32":
    compile_flags, usual_flags, own_flags = ["/O2", "/fp:precise"], [], {}
elif BUILD == "sanitized":
    link_flags = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    compile_flags += ["-O1", "-g", "-fno-wrapv", *link_flags]

# Cython writes the code that all modules have in common once, into this one.
SHARED = "fastsplit._kernel.runtime"
sources = {
    ".".join(path.with_suffix("").parts): [path.as_posix()] for path in KERNEL.rglob("*.pyx")
}
sources[SHARED] = []

extensions = [
    Extension(
        name,
        files,
        include_dirs=[(KERNEL / "base").as_posix()],
        depends=[(KERNEL / "base/platform.h").as_posix()],
        define_macros=[("Py_LIMITED_API", "0x030E0000")] if STABLE_ABI else [],
        py_limited_api=STABLE_ABI,
        extra_compile_args=compile_flags + own_flags.get(name.rpartition(".")[2], usual_flags),
        extra_link_args=link_flags,
    )
    for name, files in sorted(sources.items())
]

setup(
    ext_modules=cythonize(
        extensions,
        build_dir=f"build/{BUILD}/c",
        shared_utility_qualified_name=SHARED,
        compiler_directives={
            "language_level": 3,
            "boundscheck": BUILD != "release",
            "initializedcheck": BUILD != "release",
            "wraparound": False,
            "cdivision": True,
            "cpow": True,
            # Threads share only objects that no longer change, and write to disjoint memory.
            "freethreading_compatible": True,
        },
    ),
    options={
        "build": {"build_base": f"build/{BUILD}", "parallel": os.cpu_count()},
        "bdist_wheel": {"py_limited_api": "cp314"} if STABLE_ABI else {},
    },
)
