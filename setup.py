"""Builds the Cython kernels. NAVKIT_DEBUG=1 adds bounds checks, AddressSanitizer and UBSan."""

import gc
import os
import shutil
import sys
from functools import partial
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

DEBUG = os.environ.get("NAVKIT_DEBUG") == "1"
COMPILED_IN_PLACE = os.environ.get("NAVKIT_COMPILED_IN_PLACE") == "1"  # by the Makefile: pip would start afresh
BUILD = "build/debug" if DEBUG else "build/release"
CORE = "navkit/_core"
SHARED = "navkit._core._cyutility"  # Cython's support code, compiled once for all extensions
CPUS = os.cpu_count() or 1
MOST_TRANSLATORS = 16  # each takes memory, and Windows refuses a pool of over 61
DIRECTIVES = {
    "boundscheck": DEBUG,
    "initializedcheck": DEBUG,
    "wraparound": False,
    "cdivision": True,
    "auto_pickle": False,
    "emit_code_comments": DEBUG,
}


def compiler_flags() -> tuple[list[str], list[str]]:
    """Flags to compile and to link with. Multiply-adds are never fused, so that processors agree on them."""
    if sys.platform == "win32":
        return ["/std:c++17", "/fp:precise"], []
    quiet = ["-Wno-unused-function", "-Wno-attributes"]
    common = ["-std=c++17", "-ffp-contract=off", "-fno-math-errno", "-fno-wrapv", *quiet]
    if not DEBUG:
        plain_setup = '-DCYTHON_SMALL_CODE=__attribute__((optimize("O0")))'  # a module's set-up runs once, but is long
        return [*common, "-O3", "-g0", plain_setup], []
    sanitizers = ["-fsanitize=address,undefined"]
    checks = ["-O1", "-g1", "-fno-sanitize-recover=undefined", "-D_GLIBCXX_ASSERTIONS"]
    return [*common, *sanitizers, *checks], sanitizers


def extensions() -> list[Extension]:
    """One for each .pyx file, and the shared module, which Cython generates."""
    compile_flags, link_flags = compiler_flags()
    kernels = [
        Extension(
            ".".join(source.with_suffix("").parts),
            [source.as_posix()],
            language="c++",
            include_dirs=[f"{CORE}/common"],
            depends=[f"{CORE}/common/intrinsics.h"],
            extra_compile_args=compile_flags,
            extra_link_args=link_flags,
        )
        for source in sorted(Path(CORE).rglob("*.pyx"))
    ]
    shared_flags = [] if sys.platform == "win32" else ["-O2", "-g0"]
    return [*kernels, Extension(SHARED, [f"{CORE}/_cyutility.c"], extra_compile_args=shared_flags)]


class BuildKernels(build_ext):
    """Translates only when there is something to compile, and compiles the largest files first."""

    def build_extensions(self) -> None:
        from Cython.Build import cythonize

        gc.set_threshold(1_000_000)  # collecting takes a fifth of Cython's time, and frees little
        Path(BUILD, CORE).mkdir(parents=True, exist_ok=True)  # Cython does not make it for the shared module
        translate = partial(
            cythonize,
            self.extensions,
            build_dir=BUILD,
            compiler_directives=DIRECTIVES,
            shared_utility_qualified_name=SHARED,
        )
        try:
            translated = translate(nthreads=min(CPUS, MOST_TRANSLATORS))
        except (NotImplementedError, OSError):  # a sandbox without semaphores has no pool of processes
            translated = translate()
        sources = {module.name: module.sources for module in translated}
        for module in self.extensions:
            module.sources = sources[module.name]
        self.extensions.sort(key=lambda module: os.path.getsize(module.sources[0]), reverse=True)
        self.use_ccache()
        super().build_extensions()

    def use_ccache(self) -> None:
        if self.compiler.compiler_type != "unix" or not shutil.which("ccache"):
            return
        for name in ("compiler_so", "compiler_so_cxx"):
            command = getattr(self.compiler, name)
            if "cache" not in command[0]:  # unless the user has named one
                self.compiler.set_executable(name, ["ccache", *command])


if __name__ == "__main__":  # where processes are spawned, each of Cython's imports this file
    setup(
        ext_modules=[] if COMPILED_IN_PLACE else extensions(),
        cmdclass={"build_ext": BuildKernels},
        options={"build": {"build_base": BUILD}, "build_ext": {"parallel": CPUS}},
    )
