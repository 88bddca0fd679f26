"""A path to a source: picks the reader, then turns and scales what it gives."""

from __future__ import annotations

import os
import reprlib
import stat
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np

from navkit.errors import FileError, InputError, NavkitWarning
from navkit.geometry import Mesh, Points, Terrain, Voxels
from navkit.geometry.mesh import Fill
from navkit.readers import (
    _finish,
    _options,
    binvox,
    cityjson,
    collada,
    gltf,
    las,
    movingai,
    obj,
    octomap,
    pcd,
    ply,
    raster,
    stl,
    xyz,
)
from navkit.readers._model import Cloud, Model
from navkit.readers._options import Options

# A reader raises InputError with the cause alone; `read` names the file. These need no options, and take a file's
# bytes and its path.
_PLAIN_READERS: dict[str, Callable[[bytes, Path], Model | Cloud | Voxels]] = {
    ".3dmap": movingai.read,
    ".binvox": lambda data, _: binvox.read(data),
    ".dae": collada.read,
    ".glb": gltf.read,
    ".gltf": gltf.read,
    ".obj": obj.read,
    ".pcd": pcd.read,
    ".ply": ply.read,
    ".stl": stl.read,
}
_CITY_SUFFIXES = (".cityjson", ".json")
SUFFIXES = sorted({*_PLAIN_READERS, *_CITY_SUFFIXES, ".bt", *las.SUFFIXES, *raster.SUFFIXES, *xyz.SUFFIXES})


def read(
    path: str | os.PathLike[str],
    *,
    up: str | None = None,
    units: str | float | None = None,
    crs: object = None,
    fill: Fill = None,
    unknown: str = "blocked",
    depths: bool = False,
) -> Mesh | Points | Terrain | Voxels:
    """Reads a mesh, city model, point cloud, height raster or voxel map as a source, in metres with Z up.

    Args:
        path: The file. Its suffix, in any case, tells the format.
        up: The file's up axis, `"x"`, `"y"` or `"z"`, in place of the one it declares. Z where it declares none.
        units: `"m"`, `"cm"`, `"mm"`, `"km"`, `"in"`, `"ft"`, their long forms, or metres per unit, in place of the
            units that the file declares. Metres where it declares none. A coordinate system sets the horizontal
            units, and these are then the heights' alone.
        crs: The file's coordinate system, such as `"EPSG:32632"`, in place of the one it declares.
        fill: As for `Mesh` or `Points`.
        unknown: Whether the space that an OctoMap has not seen is `"blocked"` or `"free"`.
        depths: Whether the values of a raster, or the heights in a table of points, are depths, positive downward.

    Raises:
        FileError: The file, or one that it refers to, cannot be opened.
        InputError: An argument is wrong or does not apply to the format, or some of the geometry cannot be read.
        MissingExtraError: The format, or `crs`, needs the `geo` extra.
    """
    try:
        file = Path(path)
    except TypeError:
        raise InputError(f"path must be a str or a Path, not {reprlib.repr(path)}") from None
    options = _options.checked(up, units, crs, fill, unknown, depths)
    try:
        with np.errstate(over="ignore", invalid="ignore"):  # what overflows is refused as not finite
            return _source(file, _checked_suffix(file), options)
    except InputError as error:
        raise InputError(f"cannot read {file}: {error}") from error.__cause__
    except OSError as error:
        raise FileError(f"cannot read {file}: {error.strerror or error}") from error
    except RecursionError:
        raise InputError(f"cannot read {file}: its content is nested too deeply") from None


def _checked_suffix(file: Path) -> str:
    """The suffix of a file that is worth handing to a reader."""
    if "\0" in str(file):
        raise InputError("a path cannot hold a zero byte")
    status = file.stat()
    if stat.S_ISDIR(status.st_mode):
        raise FileError("it is a directory, not a file")
    if file.suffix.lower() not in SUFFIXES:
        problem = f"the suffix {file.suffix!r} is unknown" if file.suffix else "it has no suffix to tell its format"
        raise InputError(f"{problem}; navkit reads {', '.join(SUFFIXES)}")
    if stat.S_ISREG(status.st_mode):  # a pipe can be read only once
        with file.open("rb") as stream:
            start = stream.read(4096)
        if len(start) == status.st_size and not start.strip():
            raise InputError("it is empty")
        if start.startswith(b"version https://git-lfs"):
            raise InputError("it is a Git LFS pointer: fetch the file itself with `git lfs pull`")
    return file.suffix.lower()


def _source(file: Path, suffix: str, options: Options) -> Mesh | Points | Terrain | Voxels:
    if suffix in las.SUFFIXES:
        options.allow("a LAS file", "units", "crs", "fill")
        return _points(file, las.read(file, has_crs=options.crs is not None), options)
    if suffix in xyz.SUFFIXES:
        options.allow("a table of points", "up", "units", "crs", "fill", "depths")
        return _points(file, xyz.read(file.read_bytes(), options), options)
    if suffix in raster.SUFFIXES:
        options.allow("a raster", "units", "crs", "depths")
        return raster.read(file, options.crs, options.units, options.depths)
    if suffix in _CITY_SUFFIXES:
        options.allow("CityJSON", "units", "crs", "fill")
        return cityjson.read(file.read_bytes(), options.crs, options.units, options.fill)
    if suffix == ".bt":
        options.allow("an OctoMap", "unknown")
        return octomap.read(file.read_bytes(), options.unknown)
    content = _PLAIN_READERS[suffix](file.read_bytes(), file)
    if isinstance(content, Cloud):
        options.allow("this kind of point cloud", "up", "units", "crs", "fill")
        return _points(file, content, options)
    return _finish.voxels(content, options) if isinstance(content, Voxels) else _finish.mesh(content, options)


def _points(file: Path, cloud: Cloud, options: Options) -> Points:
    points = _finish.points(cloud, options)
    if cloud.not_finite:
        counts = f"{cloud.not_finite} of {cloud.not_finite + len(cloud.xyz)} points"
        warnings.warn(f"{file}: left out {counts} for having NaN or infinity", NavkitWarning, stacklevel=4)
    return points
