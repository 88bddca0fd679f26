"""Weakens each kernel that clearance rests on, in a copy of the checkout, and fails unless the quick tests notice."""

import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
TESTS_FAILED = 1  # pytest's exit status


class Mutant(NamedTuple):
    fault: str
    kernel: str  # its file in navkit/_core
    right: str
    wrong: str
    tests: str  # the files that should notice


MUTANTS = [
    Mutant(
        "dilation between centres",
        "voxelize/dilate.pxi",
        "(offset - 1) * (offset - 1) if",
        "offset * offset if",
        "core/test_dilation.py",
    ),
    Mutant(
        "sight lines slip through edges",
        "collision/line_of_sight.pxi",
        "way.on_plane.z > 1",
        "way.on_plane.z > 3",
        "volume/test_queries.py planning/test_hard_cases.py",
    ),
    Mutant(
        "too low a bound on a bulge",
        "collision/clearance.pxi",
        "bulge = 0.75 *",
        "bulge = 0.7 *",
        "checking/test_check.py",
    ),
    Mutant(
        "too thin a capsule",
        "collision/proximity.pxi",
        "< capsule.radius * capsule",
        "< 0.9 * capsule.radius * capsule",
        "volume/test_queries.py",
    ),
    Mutant(
        "voxels that a triangle grazes",
        "voxelize/triangles.pxi",
        "reach = 0.5 + slack",
        "reach = 0.499 + slack",
        "core/test_voxelizing.py",
    ),
]


def first_failure(mutant):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for part in ("navkit", "tests"):
            shutil.copytree(ROOT / part, folder / part)
        for part in ("setup.py", "pyproject.toml", "README.md", "LICENSE"):
            shutil.copy2(ROOT / part, folder)
        source = folder / "navkit" / "_core" / mutant.kernel
        assert source.read_text().count(mutant.right) == 1, f"{mutant.kernel} has changed: update this mutant"
        source.write_text(source.read_text().replace(mutant.right, mutant.wrong))
        for other in folder.glob("navkit/_core/*/*.pyx"):
            if other.parent != source.parent:
                other.unlink()  # so that it keeps its compiled module
        options = {"cwd": folder, "env": os.environ | {"PYTHONPATH": name}, "stdout": subprocess.PIPE, "text": True}
        subprocess.run([sys.executable, "setup.py", "-q", "build_ext", "--inplace"], check=True, **options)
        files = [f"tests/{file}" for file in mutant.tests.split()]
        result = subprocess.run([sys.executable, "-m", "pytest", "-xq", "--tb=no", *files], check=False, **options)
    failures = [line.split()[1] for line in result.stdout.splitlines() if line.startswith("FAILED")]
    return failures[0] if result.returncode == TESTS_FAILED and failures else None


if __name__ == "__main__":
    survivors = 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for mutant, failure in zip(MUTANTS, pool.map(first_failure, MUTANTS), strict=True):
            print(f"{mutant.fault}: {f'caught by {failure}' if failure else 'NOT CAUGHT'}", flush=True)
            survivors += failure is None
    sys.exit(survivors)
