"""Builds the Cython kernels. NAVKIT_DEBUG=1 adds bounds checks, AddressSanitizer and UBSan."""

import os
import sys
from functools import partial
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

DEBUG = os.environ.get("NAVKIT_DEBUG") == "1"
COMPILED_IN_PLACE = os.environ.get("NAVKIT_COMPILED_IN_PLACE") == "1"  # by the Makefile: pip would start afresh
BUILD = "build/debug" if DEBUG else "build/release"
CORE = "navkit/_core"
CPUS = os.cpu_count() or 1
MOST_TRANSLATORS = 16  # each takes memory, and Windows refuses a pool of over 61


def compiler_flags() -> tuple[list[str], list[str]]:
    """Flags to compile and to link with. Multiply-adds are never fused, so that processors agree on them."""
    if sys.platform == "win32":
        return ["/std:c++17", "/fp:precise"], []
    quiet = ["-Wno-unused-function", "-Wno-attributes"]
    common = ["-std=c++17", "-ffp-contract=off", "-fno-math-errno", "-fno-wrapv", *quiet]
    if not DEBUG:
        return [*common, "-O3", "-g0"], []
    sanitizers = ["-fsanitize=address,undefined"]
    checks = ["-O1", "-g", "-fno-sanitize-recover=undefined", "-D_GLIBCXX_ASSERTIONS"]
    return [*common, *sanitizers, *checks], sanitizers


compile_flags, link_flags = compiler_flags()
kernels = Extension(
    "*",
    [f"{CORE}/*.pyx"],
    language="c++",
    include_dirs=[CORE],
    depends=sorted(header.as_posix() for header in Path(CORE).glob("*.h")),
    extra_compile_args=compile_flags,
    extra_link_args=link_flags,
)
directives = {
    "boundscheck": DEBUG,
    "initializedcheck": DEBUG,
    "wraparound": False,
    "cdivision": True,
    "auto_pickle": False,
}


def extensions() -> list[Extension]:
    translate = partial(cythonize, kernels, build_dir=BUILD, compiler_directives=directives)
    try:
        return translate(nthreads=min(CPUS, MOST_TRANSLATORS))
    except (NotImplementedError, OSError):  # a sandbox without semaphores has no pool of processes
        return translate()


if __name__ == "__main__":  # where processes are spawned, each of Cython's imports this file
    setup(
        ext_modules=[] if COMPILED_IN_PLACE else extensions(),
        options={"build": {"build_base": BUILD}, "build_ext": {"parallel": CPUS}},
    )
