"""Coordinate reference systems. Inside navkit each is metric: true metres, x east and y north, heights up.

pyproj never converts a height here: without its grids it would leave it as it is. `geoid` does that.
"""

from __future__ import annotations

import math
import re
import reprlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from navkit._utils.messages import Argument, warn
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.geometry.geoid import geoid_height

if TYPE_CHECKING:
    from pyproj import CRS, Transformer

WGS84 = "EPSG:4326"
ELLIPSOID = "the ellipsoid"
SAMPLE = 1000  # points that are enough to place a map
_ELLIPSOID_NAME = re.compile(r"ellips|^(D_)?(WGS[ _]?(19)?84|World Geodetic System 1984)(?!.*(geoid|egm))", re.I)
_NO_NAME = re.compile(r"^\W*$|unknown|unnamed|unspecified|undefined|not.specified|user.defined|^none$", re.I)
_LOCAL = "Local metres about"
_WGS84_RADIUS = 6_378_137
MAP_ERROR = 1.0  # metres by which a map may be misplaced, which every default margin covers
_USUAL_SHIFT_ERROR = 2  # metres
_POINTS_AT_ONCE = 2**17  # Ctrl-C is not heard within a call to PROJ
_BOX_SAMPLES, _BULGE = 17, 0.001  # along a side, and the share of it by which it may bulge between them
_MAX_DISTORTION = 0.005  # of a map's lengths; one that is worse where the data is gives way to a local one


class Conversion(NamedTuple):
    """From coordinates as a file has them to a metric system."""

    source: CRS
    target: CRS
    scale: float | None  # of x and y; `None` where they must be projected anew
    height_scale: float

    def apply(self, xyz: Floats) -> Floats:
        """Converts points of shape (n, 3), east or longitude first. Metric ones come back as they are."""
        if self.scale == self.height_scale == 1:
            return xyz
        level = moved(xyz[:, :2], self.source, self.target) if self.scale is None else xyz[:, :2] * self.scale
        return np.column_stack([level, xyz[:, 2] * self.height_scale])


@contextmanager
def _refusing_faults() -> Iterator[None]:
    """Turns PROJ's errors into `InputError`.

    PROJ parses systems that it then cannot compute with, such as one whose projection is misspelt.
    """
    try:
        yield
    except _pyproj().exceptions.ProjError as error:
        raise InputError(f"the coordinate system cannot be used ({str(error)[:200]}): give another as crs") from None


@_refusing_faults()
def as_crs(value: object) -> CRS:
    """Makes a coordinate system from an EPSG code, WKT, a PROJ string, or pyproj's or rasterio's own class."""
    return _parsed(value) if isinstance(value, str) else _checked(value)


def _checked(value: object) -> CRS:
    pyproj = _pyproj()
    try:
        crs: CRS = pyproj.CRS.from_user_input(value)
    except (pyproj.exceptions.CRSError, UnicodeError):
        raise InputError(f"crs must be a coordinate system, such as 'EPSG:32632', not {reprlib.repr(value)}") from None
    level = _horizontal(crs)
    if not (level.is_projected or level.is_geographic):
        raise InputError(f"crs must be a map's or of latitude and longitude, and {crs.name} is a {level.type_name}")
    return crs


_parsed = lru_cache(maxsize=32)(_checked)  # every tile of a folder has the same text


def required_crs(crs: CRS | None, need: str) -> CRS:
    """Returns a volume's system. If it has none, the error begins with `need`."""
    if crs is None:
        raise InputError(f"{need}, but the volume has no coordinate system: read its source with {Argument('crs')}")
    return crs


@_refusing_faults()
def conversion_of(crs: CRS, centre: Floats, height_unit: float | None = None) -> Conversion:
    """Chooses the metric system for data about `centre`, (x, y).

    Heights without a unit have the map's, or metres beside degrees.
    """
    level, vertical = _horizontal(crs), _vertical(crs)
    scale = level.axis_info[0].unit_conversion_factor if level.is_projected else None
    height = crs.axis_info[2] if len(crs.axis_info) > 2 else None
    stated_unit = height.unit_conversion_factor if height else scale
    height_scale = height_unit or stated_unit or 1.0
    if height and height.direction == "down":
        height_scale = -height_scale
    longitude, latitude = _to_degrees(level, centre)
    if scale is not None and _is_true(level, longitude, latitude):
        if scale == 1 and (height is None or (height.unit_conversion_factor, height.direction) == (1, "up")):
            return Conversion(crs, crs, 1.0, height_scale)
        target = _in_metres(level)
    else:
        scale, target = None, _local(level.geodetic_crs, longitude, latitude)
    if vertical is not None:
        vertical = _in_metres(vertical)
        target = _pyproj().crs.CompoundCRS(f"{target.name} + {vertical.name}", [target, vertical])
    elif height is not None:
        target = target.to_3d()
    return Conversion(crs, _pyproj().CRS(target.to_wkt()), scale, height_scale)


def conversion_for(xyz: Floats, crs: object, height_unit: float | None = None) -> Conversion:
    """Chooses the metric system for points. A mean across the antimeridian would be at Greenwich."""
    centre = np.quantile(xyz[:: max(1, len(xyz) // SAMPLE), :2], 0.5, axis=0, method="lower")
    return conversion_of(as_crs(crs), centre, height_unit)


def to_metric(xyz: Floats, crs: object, height_unit: float | None = None) -> tuple[Floats, CRS]:
    """Converts points, and returns their metric system too."""
    conversion = conversion_for(xyz, crs, height_unit)
    return conversion.apply(xyz), conversion.target


def moved(xy: Floats, source: object, target: object) -> Floats:
    """Transforms points of shape (..., 2) from one system to another."""
    steps, result = _transformers(as_crs(source), as_crs(target)), np.array(xy, dtype=np.float64, order="C")
    rows = result.reshape(-1, 2)
    for first in range(0, len(rows), _POINTS_AT_ONCE):
        block = rows[first : first + _POINTS_AT_ONCE]
        for step in steps:
            block[:, 0], block[:, 1] = step.transform(*block.squeeze().T)  # one point goes as numbers
    if not np.isfinite(result).all():
        names = f"{as_crs(source).name} to {as_crs(target).name}"
        raise InputError(f"some coordinates cannot be taken from {names}: check the crs, and which axis comes first")
    if len(rows) and _USUAL_SHIFT_ERROR < (error := sum(map(_last_error, steps))) < math.inf:
        names = " and ".join(sorted(as_crs(system).name for system in (source, target)))
        warn(
            f"the datum shift between {names} may be off by {error:g} m. Zones and default margins allow for that: "
            f"add it to any {Argument('spare', is_noun=True)} of your own"
        )
    return result


def moved_box(box: Floats, source: object, target: object, extent: Floats | None = None) -> Floats:
    """Returns a box in the plan of `target` that holds one of `source`. Each is its low and its high (x, y).

    Longitudes are counted as those of `extent` are. A box that meets both of its ends gets all of them.
    """
    start, end = as_crs(source), as_crs(target)
    if is_same_map(start, end):
        return box
    samples = np.stack(np.meshgrid(*np.linspace(box[0], box[1], _BOX_SAMPLES).T), axis=-1)
    places = moved(samples.reshape(-1, 2), start, end)
    turn = math.tau / end.axis_info[0].unit_conversion_factor
    if end.is_geographic:
        places[:, 0] -= turn * np.round((places[:, 0] - places[len(places) // 2, 0]) / turn)
    result = np.array([places.min(axis=0), places.max(axis=0)])
    result += np.array([[-_BULGE], [_BULGE]]) * np.ptp(result, axis=0)
    if end.is_geographic and extent is not None:
        result[:, 0] -= turn * np.round((result - extent)[:, 0].mean() / turn)
        if result[0, 0] + turn <= extent[1, 0] or result[1, 0] - turn >= extent[0, 0]:
            result[:, 0] = extent[:, 0]
        if np.ptp(places[:, 0]) > turn / 2:  # it holds a pole
            result[int(result[:, 1].mean() > 0), 1] = math.copysign(turn / 4, result[:, 1].mean())
    return result


def metres_per_unit(crs: CRS) -> float:
    """Returns the metres in one of a system's level units. For an angle, those are along the equator."""
    return float(crs.axis_info[0].unit_conversion_factor * (_WGS84_RADIUS if crs.is_geographic else 1))


def is_same_map(crs: CRS, other: CRS) -> bool:
    """Tells whether two systems agree in x and y."""
    return crs is other or bool(_horizontal(crs).equals(_horizontal(other), ignore_axis_order=True))


def is_same_survey(crs: CRS, other: CRS) -> bool:
    """Tells whether they are one map, or two that were made here from the same degrees, as for two tiles."""
    return is_same_map(crs, other) or (is_local(crs) and is_local(other) and crs.geodetic_crs == other.geodetic_crs)


def is_local(crs: CRS) -> bool:
    """Tells whether a map was made here, about a place near its data."""
    return bool(_horizontal(crs).name.startswith(_LOCAL))


def vertical_datum(crs: CRS) -> str | None:
    """Returns the name of what heights are measured from, if the system says."""
    vertical = _vertical(crs)
    if vertical is not None:
        name: str = vertical.datum.name if vertical.datum else vertical.name
        if not _ELLIPSOID_NAME.search(f"{name} {vertical.name}"):
            return None if _NO_NAME.search(name) else name
    elif len(crs.axis_info) < 3:
        return None
    figure = _horizontal(crs).ellipsoid
    is_global = figure is None or abs(figure.semi_major_metre - _WGS84_RADIUS) < 1
    return ELLIPSOID if is_global else f"{ELLIPSOID} of {_horizontal(crs).name}"


def is_sea_level(datum: str | None) -> bool:
    """Tells whether a vertical datum is stated, and is no ellipsoid."""
    return datum is not None and not datum.startswith(ELLIPSOID)


def geoid_under(xy: Floats, crs: CRS) -> Floats:
    """Returns the height of sea level above the ellipsoid at world points."""
    degrees = moved(xy, crs, WGS84)
    return geoid_height(degrees[..., 1], degrees[..., 0])


def shift_error(xy: Floats, source: CRS, target: object) -> float:
    """Returns the metres of error that PROJ states for its datum shift at a point of `source`, or infinity."""
    steps, place = _transformers(source, as_crs(target)), xy.tolist()
    for step in steps:
        place = step.transform(*place)
    return sum(map(_last_error, steps))


def _last_error(transformer: Transformer) -> float:
    """Returns the accuracy of the last shift used. A transformer that chooses by the place states none itself."""
    accuracy = transformer.accuracy
    if accuracy < 0:
        with suppress(_pyproj().exceptions.ProjError):
            accuracy = transformer.get_last_used_operation().accuracy
    return math.inf if accuracy < 0 else float(accuracy)


def looks_like_degrees(low: Floats, high: Floats) -> bool:
    """Tells whether a box without a system is a small patch of longitude and latitude, well away from the origin."""
    if np.abs([low[:2], high[:2]]).max() > 1000:  # before a sum can overflow
        return False
    span, centre = (high[:2] - low[:2]).max(), np.abs(low[:2] + high[:2]) / 2
    return bool(centre[0] <= 360 and centre[1] <= 90 and 0 < span < min(5, centre.max() / 4))


def _pyproj() -> Any:
    """Imports pyproj on first use, since that is slow."""
    import pyproj

    return pyproj


def _horizontal(crs: CRS) -> CRS:
    return crs.to_2d() if len(crs.axis_info) > 2 else crs


def _vertical(crs: CRS) -> CRS | None:
    return next((part for part in crs.sub_crs_list if part.is_vertical), None)


@lru_cache(maxsize=32)
def _rough_transformer(source: CRS | str, target: CRS | str) -> Any:
    """Any datum shift will do here. Finding one can take PROJ a tenth of a second, and each tile asks."""
    return _pyproj().Transformer.from_crs(source, target, always_xy=True)


def _to_degrees(level: CRS, centre: Floats) -> tuple[float, float]:
    longitude, latitude = _rough_transformer(level, WGS84).transform(*centre)
    if not (abs(latitude) <= 90 and abs(longitude) <= 360):
        raise InputError(
            f"({centre[0]:.9g}, {centre[1]:.9g}) is no place in {level.name}: check crs, and the axes' order"
        )
    return longitude, latitude


def _is_true(level: CRS, longitude: float, latitude: float) -> bool:
    """Tells whether short steps east and north keep their length and handedness on the map."""
    step = 100.0
    ends = _pyproj().Geod(ellps="WGS84").fwd([longitude] * 3, [latitude] * 3, [0, 90, 0], [0, step, step])[:2]
    places = np.array(_rough_transformer(WGS84, level).transform(*ends))
    steps = (places[:, 1:] - places[:, :1]) * level.axis_info[0].unit_conversion_factor / step
    if not np.isfinite(steps).all() or min(steps[0, 0], steps[1, 1]) <= 0:
        return False
    return bool(np.abs(np.linalg.svd(steps, compute_uv=False) - 1).max() <= _MAX_DISTORTION)


def _in_metres(crs: CRS) -> CRS:
    description = crs.to_json_dict()
    inner = description.get("source_crs", description)
    for axis in inner["coordinate_system"]["axis"]:
        if axis["unit"] != "metre" or axis["direction"] == "down":
            inner.pop("id", None)
            inner["name"] = f"{crs.name} in metres"
        axis["unit"], axis["direction"] = "metre", axis["direction"].replace("down", "up")
    converted: CRS = _pyproj().CRS.from_json_dict(description)
    return converted


def _local(geodetic: CRS | None, longitude: float, latitude: float) -> CRS:
    """Returns a transverse Mercator map about a round place nearby, so that neighbouring files mostly share it."""
    longitude, latitude = round((longitude + 180) % 360 - 180, 1), round(latitude, 1)
    crs = _pyproj().crs
    prime = geodetic.prime_meridian if geodetic else None  # some old surveys count from Paris or Ferro
    offset = math.degrees(prime.longitude * float(prime.unit_conversion_factor)) if prime else 0
    projection = crs.coordinate_operation.TransverseMercatorConversion(latitude, longitude - offset)
    local: CRS = crs.ProjectedCRS(projection, f"{_LOCAL} {latitude:g}, {longitude:g}", geodetic_crs=geodetic)
    return local


@lru_cache(maxsize=32)
@_refusing_faults()
def _transformers(source: CRS, target: CRS) -> list[Transformer]:
    """Goes by WGS 84 where the direct shift needs a grid that is not installed, as from NAD83 to NAD83(2011)."""
    pyproj, start, end = _pyproj(), _horizontal(source), _horizontal(target)
    for way in (start, end), (start, WGS84, end):
        with suppress(pyproj.exceptions.ProjError):
            return [pyproj.Transformer.from_crs(*ends, always_xy=True, allow_ballpark=False) for ends in pairwise(way)]
    warn(f"no datum shift is known from {source.name} to {target.name}: places may be off by tens of metres")
    return [pyproj.Transformer.from_crs(start, end, always_xy=True)]
