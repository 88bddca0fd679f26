"""Installs navkit as users do, with no extras, and runs the main job from outside the checkout.

By default it makes an sdist, has pip build a wheel from that alone, and installs the wheel.
"""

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


def sdist_in(folder: Path) -> Path:
    run(sys.executable, "-m", "build", "--sdist", "--quiet", "--outdir", folder, ROOT, folder=folder)
    return next(folder.glob("navkit-*.tar.gz"))


def lowest_versions() -> list[str]:
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    requirements = settings["project"]["dependencies"] + settings["build-system"]["requires"]
    return [requirement.replace(">=", "==") for requirement in requirements]


def translate_kernels(python: Path, folder: Path) -> None:
    """As `setup.py` does whatever it is asked. Compiling them a second time would add minutes."""
    shutil.copytree(ROOT / "navkit", folder / "navkit")
    for name in ("setup.py", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    run(python, "setup.py", "--version", folder=folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default=sys.executable, help="the interpreter to install for")
    parser.add_argument("--git", action="store_true", help="install the last commit by git+file, in place of an sdist")
    parser.add_argument("--keep", type=Path, help="a folder to copy the sdist and the wheel to")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run(options.python, "-m", "venv", "venv", folder=folder)
        python = folder / "venv" / "bin" / "python"
        pip = python, "-m", "pip", "--quiet", "--disable-pip-version-check"
        if options.git:
            run(*pip, "install", f"git+{ROOT.as_uri()}", folder=folder)
        else:
            run(*pip, "wheel", "--no-deps", "--no-cache-dir", sdist_in(folder), folder=folder)
            run(*pip, "install", *folder.glob("navkit-*.whl"), folder=folder)
        for package in folder.glob("navkit-*") if options.keep else ():
            shutil.copy(package, options.keep)
        run(python, ROOT / ".ci" / "main_job.py", folder=folder)
        if subprocess.check_output([python, "-c", "import sys; print(sys.version_info < (3, 12))"]).strip() == b"True":
            print("With the lowest versions that are declared:", flush=True)  # they have no wheels for newer Pythons
            run(*pip, "install", *lowest_versions(), folder=folder)
            run(python, ROOT / ".ci" / "main_job.py", folder=folder)
            translate_kernels(python, folder / "source")


if __name__ == "__main__":
    main()
