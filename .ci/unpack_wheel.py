"""Makes the checkout's package the same as a wheel: takes its compiled kernels, and fails if any other file differs."""

import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

for old in (ROOT / "navkit").rglob("*.so"):
    old.unlink()
with zipfile.ZipFile(sys.argv[1]) as wheel:
    packed = {name: wheel.read(name) for name in wheel.namelist() if name.startswith("navkit/") and name[-1] != "/"}
    wheel.extractall(ROOT, [name for name in packed if name.endswith(".so")])
files = [file for file in (ROOT / "navkit").rglob("*") if file.is_file() and "__pycache__" not in file.parts]
local = {file.relative_to(ROOT).as_posix(): file.read_bytes() for file in files}
different = sorted(name for name in packed | local if packed.get(name) != local.get(name))
if different:
    sys.exit(f"The wheel and the checkout differ in: {', '.join(different)}")
