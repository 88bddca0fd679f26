"""Installs navkit as users do, with no extras, and runs the main job from outside the checkout."""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def run(*words: object, folder: Path) -> None:
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    subprocess.run(list(map(str, words)), cwd=folder, env=environment, check=True)


def lowest_versions() -> list[str]:
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    requirements = settings["project"]["dependencies"] + settings["build-system"]["requires"]
    return [requirement.replace(">=", "==") for requirement in requirements]


def source_copy(folder: Path) -> Path:
    """pip builds inside the folder that it is given, where it would find the checkout's translated files."""
    shutil.copytree(ROOT / "navkit", folder / "navkit", ignore=shutil.ignore_patterns("*.so"))
    for name in ("setup.py", "pyproject.toml", "MANIFEST.in", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("package", nargs="?", type=Path, help="a wheel or an sdist")
    source.add_argument("--git", action="store_true", help="install the last commit by git+file")
    source.add_argument("--lowest", action="store_true", help="build and run with the lowest declared versions")
    parser.add_argument("--python", default=sys.executable, help="the interpreter to install for")
    options = parser.parse_args()
    if options.lowest and not subprocess.check_output([options.python, "-V"]).startswith(b"Python 3.11."):
        print("Skipped: the lowest versions have wheels only for Python 3.11. Name one with --python.")
        return
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run(options.python, "-m", "venv", "venv", folder=folder)
        python = folder / "venv" / "bin" / "python"
        install = python, "-m", "pip", "--quiet", "--disable-pip-version-check", "install", "--no-compile"
        if options.lowest:
            run(*install, *lowest_versions(), folder=folder)
            run(*install, "--no-build-isolation", "--no-deps", source_copy(folder / "source"), folder=folder)
        elif options.git:
            run(*install, f"git+{ROOT.as_uri()}", folder=folder)
        else:
            run(*install, options.package.resolve(), folder=folder)
        run(python, ROOT / ".ci" / "main_job.py", folder=folder)


if __name__ == "__main__":
    main()
