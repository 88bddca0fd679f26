"""A path to a source: picks the reader, then turns and scales what it gives."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path

from numpy.typing import ArrayLike

from navkit._utils.messages import warn
from navkit._utils.opening import opening
from navkit.geometry import Mesh, Points, Terrain, Voxels
from navkit.geometry.mesh import Fill
from navkit.readers import sidecars, to_source
from navkit.readers.clouds import las, pcd
from navkit.readers.meshes import cityjson, collada, gltf, obj, ply, stl
from navkit.readers.model import Cloud, Model
from navkit.readers.options import Options, checked
from navkit.readers.rasters import terrain
from navkit.readers.tables import points as xyz
from navkit.readers.voxels import binvox, movingai, octomap

# A reader raises InputError with the cause alone; `read` names the file. These need only a file's bytes.
_PLAIN_READERS: dict[str, Callable[[bytes], Model | Cloud | Voxels]] = {
    ".3dmap": movingai.read,
    ".binvox": binvox.read,
    ".dae": collada.read,
    ".obj": obj.read,
    ".pcd": pcd.read,
    ".ply": ply.read,
    ".stl": stl.read,
}
_CITY_SUFFIXES = (".cityjson", ".json")
SUFFIXES = sorted(
    {*_PLAIN_READERS, *_CITY_SUFFIXES, ".bt", *gltf.SUFFIXES, *las.SUFFIXES, *terrain.SUFFIXES, *xyz.SUFFIXES}
)


def read(
    path: str | os.PathLike[str],
    *,
    up: str | None = None,
    units: str | float | None = None,
    crs: object = None,
    fill: Fill = None,
    unknown: str = "blocked",
    depths: bool | None = None,
    offset: ArrayLike | None = None,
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
        unknown: Whether the space that a voxel map has not seen, within it or round it, is `"blocked"` or `"free"`.
        depths: Whether the values of a raster, or the heights in a table of points, are depths, positive downward.
            By default as the file says.
        offset: (x, y, z) to add to a mesh or a cloud once Z is up, in the units of `crs` or else in metres. By default
            that of an offset file beside it; a `.prj` file there gives `crs`. (0, 0, 0) leaves both unread.

    Raises:
        FileError: The file, or one that it refers to, cannot be opened.
        InputError: An argument is wrong or does not apply to the format, or some of the geometry cannot be read.
        MissingExtraError: The format needs the `geo` extra.
    """
    options = checked(up, units, crs, fill, unknown, depths, offset)
    with opening(path, SUFFIXES) as (file, suffix):
        return _source(file, suffix, options)


def _source(file: Path, suffix: str, options: Options) -> Mesh | Points | Terrain | Voxels:
    if suffix in las.SUFFIXES:
        options.allow("a LAS file", "units", "crs", "fill", "offset")
        return _points(file, las.read(file, has_crs=options.crs is not None), options)
    if suffix in xyz.SUFFIXES:
        options.allow("a table of points", "up", "units", "crs", "fill", "depths", "offset")
        cloud = xyz.read(file.read_bytes(), options)
        return _points(file, cloud, options if cloud.crs else sidecars.placed(file, cloud.xyz, options))
    if suffix in terrain.SUFFIXES:
        options.allow("a raster", "units", "crs", "depths")
        return terrain.read(file, options.crs, options.units, options.depths)
    if suffix in _CITY_SUFFIXES:
        options.allow("CityJSON", "units", "crs", "fill")
        return cityjson.read(file.read_bytes(), options.crs, options.units, options.fill)
    if suffix == ".bt":
        options.allow("an OctoMap", "unknown")
        return octomap.read(file.read_bytes(), options.unknown)
    content = gltf.read(file) if suffix in gltf.SUFFIXES else _PLAIN_READERS[suffix](file.read_bytes())
    if isinstance(content, Voxels):
        return to_source.voxels(content, options)
    if isinstance(content, Cloud):
        options.allow("this kind of point cloud", "up", "units", "crs", "fill", "offset")
        return _points(file, content, sidecars.placed(file, content.xyz, options))
    return to_source.mesh(content, sidecars.placed(file, content.part.vertices, options))


def _points(file: Path, cloud: Cloud, options: Options) -> Points:
    points = to_source.points(cloud, options)
    if cloud.not_finite:
        counts = f"{cloud.not_finite} of {cloud.not_finite + len(cloud.xyz)} points"
        warn(f"{file}: left out {counts} for having NaN or infinity")
    return points
