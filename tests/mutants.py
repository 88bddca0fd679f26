"""Weakens each kernel that clearance rests on, in a copy of the checkout, and fails unless the quick tests notice."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
TESTS_FAILED = 1  # pytest's exit status


class Mutant(NamedTuple):
    fault: str
    kernel: str
    right: str
    wrong: str
    tests: str  # the files that should notice


MUTANTS = [
    Mutant(
        "dilation between centres",
        "dilate",
        "(offset - 1) * (offset - 1) if",
        "offset * offset if",
        "core/test_dilation",
    ),
    Mutant(
        "sight lines slip through edges",
        "sight",
        "way.on_plane.z > 1",
        "way.on_plane.z > 3",
        "volume/test_queries planning/test_hard_cases",
    ),
    Mutant("too low a bound on a bulge", "clearance", "bulge = 0.75 *", "bulge = 0.7 *", "checking/test_check"),
    Mutant(
        "too thin a capsule",
        "proximity",
        "< capsule.radius * capsule",
        "< 0.9 * capsule.radius * capsule",
        "volume/test_queries",
    ),
    Mutant(
        "voxels that a triangle grazes",
        "voxelize",
        "reach = 0.5 + slack",
        "reach = 0.499 + slack",
        "core/test_voxelizing",
    ),
]


def first_failure(mutant, folder):
    for name in ("navkit", "tests", "build/release"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("setup.py", "pyproject.toml", "README.md"):
        shutil.copy2(ROOT / name, folder)
    source = folder / "navkit" / "_core" / f"{mutant.kernel}.pyx"
    assert source.read_text().count(mutant.right) == 1, f"{source.name} has changed: update this mutant"
    source.write_text(source.read_text().replace(mutant.right, mutant.wrong))
    options = {"cwd": folder, "env": os.environ | {"PYTHONPATH": str(folder)}, "capture_output": True, "text": True}
    subprocess.run([sys.executable, "setup.py", "build_ext", "--inplace"], check=True, **options)
    files = [f"tests/{name}.py" for name in mutant.tests.split()]
    result = subprocess.run([sys.executable, "-m", "pytest", "-xq", "--tb=no", *files], check=False, **options)
    failures = [line.split()[1] for line in result.stdout.splitlines() if line.startswith("FAILED")]
    return failures[0] if result.returncode == TESTS_FAILED and failures else None


if __name__ == "__main__":
    survivors = 0
    for mutant in MUTANTS:
        with tempfile.TemporaryDirectory() as folder:
            failure = first_failure(mutant, Path(folder))
        print(f"{mutant.fault}: {f'caught by {failure}' if failure else 'NOT CAUGHT'}", flush=True)
        survivors += failure is None
    sys.exit(survivors)
