"""The formats that navkit reads: a table for each public function, with a row for each format.

A reader raises `InputError` with the cause alone, and the public function names the file.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from navkit._utils.files import opening
from navkit._utils.messages import Argument
from navkit.autopilots.mission import Mission
from navkit.errors import InputError
from navkit.geometry import LatLon, Waypoint
from navkit.geometry.fences import Fence
from navkit.readers.clouds import e57, las, pcd
from navkit.readers.fences.feature_zones import fences_of
from navkit.readers.fences.zones import Zones
from navkit.readers.meshes import cityjson, collada, gltf, ifc, obj, ply, stl
from navkit.readers.missions import qgc_plan, table, wpl, wpml
from navkit.readers.missions.feature_waypoints import waypoints_in
from navkit.readers.model import Header, Options
from navkit.readers.rasters import esri_ascii, gdal, surfer_ascii, vrt
from navkit.readers.tables import points
from navkit.readers.to_source import Content
from navkit.readers.vectors import geojson, gpx, kml, ogr
from navkit.readers.vectors.model import Feature, VectorFile
from navkit.readers.voxels import binvox, movingai, octomap

_Reader = TypeVar("_Reader")


class Format(NamedTuple, Generic[_Reader]):
    """One row of a table."""

    name: str  # as a message calls such a file
    suffixes: tuple[str, ...]
    read: _Reader
    options: tuple[str, ...] = ()  # of `read` or `read_fences`, that apply to it
    has_sidecars: bool = False  # a .prj and an offset file beside it may place it on a map
    recognises: Callable[[bytes], bool] | None = None  # for a format that is also found under others' suffixes
    header: Callable[[Path, Options], Header | None] | None = None  # for one that is read in part: see `windows`

    def check_options(self, given: Sequence[str]) -> None:
        """Refuses an option that does not apply, since ignoring it would hide a misunderstanding."""
        for option in given:
            if option not in self.options:
                name, *others = (str(Argument(each, is_noun=True)) for each in (option, *self.options))
                takes = f"only {', '.join(others)}" if others else "no options"
                raise InputError(f"{name} does not apply to {self.name}, which takes {takes}")


_XYZ = ("up", "units", "crs", "fill", "offset")
_RASTER = ("units", "crs", "depths")
_TABLE = (*_XYZ, "depths", "columns")
_VOXELS = ("up", "units", "unknown")
_ZONES = ("kind", "above", "units")
_TEXT_GRIDS = (".asc", ".grd", ".txt")

SOURCES: Sequence[Format[Callable[[Path, Options], Content | None]]] = (
    Format("an OBJ mesh", (".obj",), obj.read, _XYZ, has_sidecars=True),
    Format("an STL mesh", (".stl",), stl.read, _XYZ, has_sidecars=True),
    Format("a PLY file", (".ply",), ply.read, _XYZ, has_sidecars=True),
    Format("a glTF mesh", (".glb", ".gltf"), gltf.read, _XYZ, has_sidecars=True),
    Format("a COLLADA mesh", (".dae",), collada.read, _XYZ, has_sidecars=True),
    Format("CityJSON", (".cityjson", ".json", ".jsonl"), cityjson.read, ("units", "crs", "fill")),
    Format("an IFC model", (".ifc",), ifc.read, ("crs", "fill", "offset")),
    Format("a LAS file", (".las", ".laz"), las.read, ("units", "crs", "fill", "offset"), header=las.header),
    Format("an E57 file", (".e57",), e57.read, _XYZ),
    Format("a PCD cloud", (".pcd",), pcd.read, _XYZ, has_sidecars=True),
    Format("a point table", (".asc", ".csv", ".pts", ".tsv", ".txt", ".xyz"), points.read, _TABLE, has_sidecars=True),
    Format("a raster", tuple(gdal.DRIVERS), gdal.read, (*_RASTER, "band"), header=gdal.header),
    Format("a VRT", (".vrt",), vrt.read, (*_RASTER, "band"), header=vrt.header),
    Format(
        "an ASCII raster",
        _TEXT_GRIDS,
        esri_ascii.read,
        _RASTER,
        recognises=esri_ascii.recognises,
        header=esri_ascii.header,
    ),
    Format("a Surfer grid", _TEXT_GRIDS, surfer_ascii.read, _RASTER, recognises=surfer_ascii.recognises),
    Format("an OctoMap", (".bt", ".ot"), octomap.read, ("unknown",)),
    Format("a binvox map", (".binvox",), binvox.read, _VOXELS),
    Format("a Moving AI map", (".3dmap",), movingai.read, _VOXELS),
)

_FeatureFormat = Format[Callable[[VectorFile], list[Feature]]]
_FenceFormat = Format[Callable[[VectorFile, Zones], list[Fence]]]
_WaypointFormat = Format[Callable[[VectorFile, LatLon | float | None], list[Waypoint]]]

_GEOJSON: _FeatureFormat = Format("GeoJSON", (".geojson", ".json"), geojson.read, recognises=geojson.recognises)
_KML: Sequence[_FeatureFormat] = Format("KML", (".kml",), kml.read), Format("KMZ", (".kmz",), kml.read_kmz)
_GPX: _FeatureFormat = Format("GPX", (".gpx",), gpx.read)
_GIS: Sequence[_FeatureFormat] = (
    Format("a shapefile", (".shp",), ogr.read_shapefile, ("layer", "crs")),
    Format("zipped shapefiles", (".zip",), ogr.read_zip, ("layer", "crs")),
    Format("a GeoPackage", (".gpkg",), ogr.read_geopackage, ("layer", "crs")),
)


def _for_fences(row: _FeatureFormat) -> _FenceFormat:
    return Format(row.name, row.suffixes, lambda file, zones: fences_of(row.read(file), zones), _ZONES + row.options)


def _for_waypoints(row: _FeatureFormat) -> _WaypointFormat:
    def read(file: VectorFile, home: LatLon | float | None) -> list[Waypoint]:
        waypoints = waypoints_in(row.read(file))
        table.refuse_home(home)
        return waypoints

    return Format(row.name, row.suffixes, read, recognises=row.recognises)


AREAS: Sequence[_FeatureFormat] = (_GEOJSON, *_KML, _GPX, *_GIS)
FENCES: Sequence[_FenceFormat] = (
    Format("a plan", (".plan",), qgc_plan.read_fences, recognises=qgc_plan.recognises),
    Format("WPL", (".waypoints", ".txt"), wpl.read_fences),
    *map(_for_fences, (_GEOJSON, *_KML, *_GIS)),
)
MISSIONS: Sequence[Format[Callable[[bytes, bool], Mission]]] = (  # the flag says whether the user gives home
    Format("a plan", (".plan",), qgc_plan.read, recognises=qgc_plan.recognises),
    Format("WPL", (".waypoints", ".mission", ".txt"), wpl.read),
    Format("DJI's WPML", (".kmz", ".wpml"), wpml.read),
    Format("Litchi's CSV", (".csv",), table.read_mission),
)
WAYPOINTS: Sequence[_WaypointFormat] = (
    Format("a plan", (".plan",), qgc_plan.read_waypoints, recognises=qgc_plan.recognises),
    *map(_for_waypoints, (_GEOJSON, *_KML, _GPX)),
    Format("DJI's WPML", (".wpml",), wpml.read_waypoints, recognises=wpml.recognises),
    Format("WPL", (".waypoints", ".mission"), wpl.read_waypoints, recognises=wpl.recognises),
    Format("a table", (".csv", ".tsv", ".txt"), table.read),
)
_FUNCTIONS: Sequence[tuple[Argument, str, Sequence[Format[Any]]]] = (
    (Argument("read", is_noun=True), " for its geometry", SOURCES),
    (Argument("read_fences", is_noun=True), " for its zones", FENCES),
    (Argument("read_mission", is_noun=True), "", MISSIONS),
    (Argument("read_waypoints", is_noun=True), " for its places", WAYPOINTS),
)


def suffixes(formats: Sequence[Format[Any]]) -> tuple[str, ...]:
    return tuple(suffix for row in formats for suffix in row.suffixes)


def find(formats: Sequence[Format[_Reader]], file: Path, data: bytes = b"") -> Format[_Reader]:
    """Returns the first format that recognises `data`, or else the first with the file's suffix."""
    for row in formats:
        if row.recognises and row.recognises(data):
            return row
    return next(row for row in formats if file.suffix.lower() in row.suffixes)


def find_source(file: Path) -> Format[Callable[[Path, Options], Content | None]]:
    """Finds a source's format by its suffix, and among those that share that by its first bytes."""
    rows = [row for row in SOURCES if file.suffix.lower() in row.suffixes]
    if len(rows) == 1 or not file.is_file():  # a pipe can be read only once
        return rows[0]
    with file.open("rb") as stream:
        return find(rows, file, stream.read(2**16))


def opening_as(formats: Sequence[Format[Any]], path: str | os.PathLike[str]) -> AbstractContextManager[Path]:
    """Opens a file for one table. A file that belongs to another table is refused with that one's function."""
    return opening(path, suffixes(formats), _functions_by_suffix())


def _functions_by_suffix() -> dict[str, list[str]]:
    functions = {".nav": [str(Argument("load", is_noun=True))]}
    for function, purpose, others in _FUNCTIONS:
        for suffix in set(suffixes(others)):
            functions.setdefault(suffix, []).append(f"{function}{purpose}")
    return functions
