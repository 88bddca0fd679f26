"""A path to a source: picks the reader, then turns and scales what it gives."""

from __future__ import annotations

import os
import reprlib
import stat
from collections.abc import Callable
from pathlib import Path

import numpy as np

from navkit import _checks
from navkit.errors import FileError, InputError
from navkit.geometry import Mesh, Voxels
from navkit.geometry.mesh import FILLS, Fill
from navkit.readers import _frame, collada, gltf, movingai, obj, ply, stl
from navkit.readers._model import Model

# A reader takes a file's bytes and its path. It raises InputError with the cause alone; `read` names the file.
Reader = Callable[[bytes, Path], Model | Voxels]
READERS: dict[str, Reader] = {
    ".3dmap": movingai.read,
    ".dae": collada.read,
    ".glb": gltf.read,
    ".gltf": gltf.read,
    ".obj": obj.read,
    ".ply": ply.read,
    ".stl": stl.read,
}


def read(
    path: str | os.PathLike[str], *, up: str | None = None, units: str | float | None = None, fill: Fill = None
) -> Mesh | Voxels:
    """Reads an OBJ, STL, PLY, glTF, GLB, COLLADA or Moving AI file as a source, in metres with Z up.

    Args:
        path: The file. Its suffix, in any case, tells the format.
        up: The file's up axis, `"x"`, `"y"` or `"z"`, in place of the one it declares. Z where it declares none.
        units: `"m"`, `"cm"`, `"mm"`, `"km"`, `"in"`, `"ft"`, their long forms, or metres per unit, in place of the
            units that the file declares. Metres where it declares none.
        fill: As for `Mesh`.

    Raises:
        FileError: The file, or one that it refers to, cannot be opened.
        InputError: An argument is wrong, or some of the file's geometry cannot be read.
    """
    try:
        file = Path(path)
    except TypeError:
        raise InputError(f"path must be a str or a Path, not {reprlib.repr(path)}") from None
    axis = None if up is None else _frame.up_axis(up)
    unit = None if units is None else _frame.metres_per_unit(units)
    _checks.choice(fill, "fill", FILLS)
    try:
        with np.errstate(over="ignore", invalid="ignore"):  # what overflows is refused as not finite
            return _as_source(_parse(file), axis, unit, fill)
    except InputError as error:
        raise InputError(f"cannot read {file}: {error}") from error.__cause__
    except OSError as error:
        raise FileError(f"cannot read {file}: {error.strerror or error}") from error
    except RecursionError:
        raise InputError(f"cannot read {file}: its content is nested too deeply") from None


def _parse(file: Path) -> Model | Voxels:
    if "\0" in str(file):
        raise InputError("a path cannot hold a zero byte")
    if stat.S_ISDIR(file.stat().st_mode):
        raise FileError("it is a directory, not a file")
    reader = READERS.get(file.suffix.lower())
    if reader is None:
        problem = f"the suffix {file.suffix!r} is unknown" if file.suffix else "it has no suffix to tell its format"
        raise InputError(f"{problem}; navkit reads {', '.join(READERS)}")
    data = file.read_bytes()
    if not data or data.isspace():
        raise InputError("it is empty")
    if data.startswith(b"version https://git-lfs"):
        raise InputError("it is a Git LFS pointer: fetch the file itself with `git lfs pull`")
    return reader(data, file)


def _as_source(content: Model | Voxels, up: str | None, unit: float | None, fill: Fill) -> Mesh | Voxels:
    if isinstance(content, Voxels):
        if fill is not None:
            raise InputError("fill applies to meshes, and this is a voxel map")
        return _frame.upright_voxels(content, up or "z", unit or 1.0)
    vertices, faces = content.part
    if len(faces) == 0:
        raise InputError(
            f"it has {len(vertices)} vertices but no faces or lines: it is cut off, or a point cloud to mesh first"
            if len(vertices)
            else "it holds no geometry"
        )
    return Mesh(_frame.upright(vertices, up or content.up, unit or content.unit), faces, fill)
