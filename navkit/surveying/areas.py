"""The ground that a survey is to cover, from an outline, a shape, a shapely geometry or a file."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from navkit._utils import extras, validate
from navkit._utils.messages import Argument
from navkit._utils.validate import Floats, Ints
from navkit.errors import InputError
from navkit.geometry import Box, Cylinder, LatLon, Prism, Shape, Sphere, geodesy, rings
from navkit.geometry.geographic_shapes import corners_of, placed
from navkit.geometry.places import mix_up
from navkit.geometry.self_intersection import crossing_of
from navkit.geometry.shapes import Outline
from navkit.readers.formats import AREAS, find, opening_as
from navkit.readers.vectors.model import VectorFile
from navkit.volume import Volume

if TYPE_CHECKING:
    from pyproj import CRS

AreaLike: TypeAlias = Outline | Shape | str | os.PathLike[str]
_CIRCLE_CORNERS = 72


class Area(NamedTuple):
    """Outlines and holes in world metres, each of shape (n, 2). What an odd number of them enclose is inside."""

    rings: Sequence[Floats]
    centre_lines: Sequence[Floats] = ()  # of a corridor
    width: float = 0  # likewise

    @property
    def bounds(self) -> Floats:
        """The low and the high (x, y)."""
        corners = np.concatenate(self.rings)
        return np.array([corners.min(axis=0), corners.max(axis=0)])

    @property
    def size(self) -> float:
        """In square metres."""
        levels = np.unique(np.concatenate(self.rings)[:, 1])  # between two of these, the width changes linearly
        rows, spans = self.spans((levels[:-1] + levels[1:]) / 2)
        return float(np.diff(levels)[rows] @ (spans[:, 1] - spans[:, 0]))

    def contains(self, xy: ArrayLike) -> NDArray[np.bool_]:
        """Tells which points, of shape (..., 2) or (..., 3), are inside."""
        points = np.asarray(xy, float)
        x, y = points[..., 0].ravel(), points[..., 1].ravel()
        order = np.argsort(y)
        rows, crossings = self._crossings(y[order])
        counts = np.bincount(order[rows], crossings < x[order[rows]], len(x))
        is_inside: NDArray[np.bool_] = (counts % 2 == 1).reshape(points.shape[:-1])
        return is_inside

    def spans(self, levels: Floats) -> tuple[Ints, Floats]:
        """Cuts the area along rising values of y. Returns each piece's index in those, and its least and greatest x."""
        rows, crossings = self._crossings(levels)
        order = np.lexsort((crossings, rows))
        return rows[order][::2], crossings[order].reshape(-1, 2)

    def _crossings(self, levels: Floats) -> tuple[Ints, Floats]:
        starts, ends = np.concatenate(self.rings), np.concatenate([np.roll(ring, -1, axis=0) for ring in self.rings])
        first, last = np.searchsorted(levels, np.sort([starts[:, 1], ends[:, 1]], axis=0))
        edges, rows = members_of(first, last)
        (x, y), (east, north) = starts[edges].T, (ends - starts)[edges].T
        return rows, x + (levels[rows] - y) / north * east


def members_of(firsts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """Lists the whole numbers of many ranges in a row. Returns the index of each one's range, and the numbers."""
    ranges = np.repeat(np.arange(len(firsts)), ends - firsts)
    return ranges, np.arange(len(ranges)) + (ends - np.cumsum(ends - firsts))[ranges]


def area_of(given: AreaLike, width: float | None, volume: Volume) -> Area:
    """Places the user's `area` on the map. With a width, it is a corridor along its lines."""
    polygons, lines = _parts(given, width is not None, volume.crs)
    if width is not None:
        area = _corridor(polygons, lines, width)
    elif lines:
        raise InputError(f"area has a line: give {Argument('width')} for a corridor along it, or close it")
    else:
        area = _joined(polygons)
    if not area.rings or not area.size > 0:
        raise InputError("area encloses no ground: it needs an outline of at least 3 corners that are not in line")
    corners = np.concatenate(area.rings)
    beyond = np.abs(corners - np.clip(corners, *volume.bounds[:, :2])).max(axis=1)
    if beyond.max() > volume.voxel_size / 2:
        x, y = corners[beyond.argmax()].tolist()
        advice = mix_up((x, y), volume.crs, volume.bounds) or "Draw it on the map, or build a volume that holds it all."
        raise InputError(
            f"area reaches {round(beyond.max(), 2):,.10g} m outside the map, at ({x:.10g}, {y:.10g}). {advice}"
        )
    return area


def extremes_in(path: str | os.PathLike[str]) -> list[LatLon]:
    """Returns the places in a file that lie farthest to each side, which tell what part of a map to read."""
    polygons, lines = _in_file(path, True, geodesy.as_crs(geodesy.WGS84))
    corners = np.concatenate([*(outline for outline, *_ in polygons), *lines])
    return [LatLon(lat, lon, 0) for lon, lat in corners[[*corners.argmin(axis=0), *corners.argmax(axis=0)]].tolist()]


def _parts(given: Any, is_open: bool, crs: CRS | None) -> tuple[list[list[Floats]], list[Floats]]:
    """Returns the polygons, each as its outline and its holes, and the lines."""
    if isinstance(given, str | os.PathLike):
        return _in_file(given, is_open, crs)
    if isinstance(given, Shape):
        return [_rings_of(placed(given, crs, "area"))], []
    if hasattr(given, "geoms"):
        parts = [_parts(each, is_open, crs) for each in given.geoms]
        return [each for polygons, _ in parts for each in polygons], [each for _, lines in parts for each in lines]
    if (geometry := getattr(given, "__geo_interface__", None)) is not None:
        if geometry.get("type") not in ("LineString", "LinearRing"):
            return [rings.of_polygon(given, "area")], []
        return _run(_places(geometry["coordinates"], crs), is_open)
    places = _places(given, crs)
    return ([], [places]) if is_open else ([[places]], [])


def _run(places: Floats, is_open: bool) -> tuple[list[list[Floats]], list[Floats]]:
    """Takes a closed line for an outline, unless a corridor is wanted."""
    is_outline = not is_open and len(places) > 3 and (places[0] == places[-1]).all()
    return ([[places]], []) if is_outline else ([], [places])


def _places(given: Any, crs: CRS | None) -> Floats:
    if isinstance(given, list | tuple) and given and all(isinstance(place, LatLon) for place in given):
        degrees = np.array([(place.lon, place.lat) for place in given])
        return geodesy.moved(degrees, geodesy.WGS84, geodesy.required_crs(crs, "area is made of LatLons"))
    places = validate.finite(given, "area")
    if places.ndim != 2 or places.shape[1] not in (2, 3):
        raise InputError(f"area must be a list of (x, y) or of LatLons, a shape or a file, not of shape {places.shape}")
    return places[:, :2]


def _rings_of(shape: Shape | None) -> list[Floats]:
    if isinstance(shape, Box):
        return [corners_of(shape)]
    if isinstance(shape, Prism):
        return [shape.outline, *shape.holes]
    assert isinstance(shape, Cylinder | Sphere)
    angles = np.linspace(0, 2 * np.pi, _CIRCLE_CORNERS, endpoint=False)
    return [shape.centre[:2] + shape.radius * np.column_stack([np.cos(angles), np.sin(angles)])]


def _in_file(path: str | os.PathLike[str], is_open: bool, crs: CRS | None) -> tuple[list[list[Floats]], list[Floats]]:
    """Reads polygons and lines. Points mark no ground, and are passed over."""
    polygons: list[list[Floats]] = []
    lines: list[Floats] = []
    with opening_as(AREAS, path) as file:
        data = file.read_bytes()
        features = find(AREAS, file, data).read(VectorFile(file, data))
        for part in (part for feature in features for part in feature.parts if part.kind != "Point"):
            if part.kind not in ("Polygon", "LineString"):
                raise InputError(f"it has a {part.kind}, which is neither a polygon nor a line")
            target = geodesy.required_crs(crs, "it is placed on the Earth")
            runs = [geodesy.moved(ring[:, :2], part.crs or geodesy.WGS84, target) for ring in part.rings]
            found = ([runs], []) if part.kind == "Polygon" else _run(runs[0], is_open)
            polygons, lines = polygons + found[0], lines + found[1]
        if not (polygons or lines):
            raise InputError("it holds no polygon and no line")
    return polygons, lines


def _joined(polygons: list[list[Floats]]) -> Area:
    polygons = [[rings.distinct(ring) for ring in polygon] for polygon in polygons]
    if any(min(map(len, polygon), default=0) < 3 for polygon in polygons):
        return Area(())
    for outline, *holes in polygons:
        if place := crossing_of(Prism(outline, 0, 1, holes=holes)):
            raise InputError(f"area crosses itself at ({place[0]:.10g}, {place[1]:.10g}): put its corners in order")
    if len(polygons) < 2:
        return Area(polygons[0] if polygons else ())
    shapely = extras.geo("shapely", "an area of several polygons")
    return Area(_outlines(shapely, shapely.union_all([shapely.Polygon(each[0], each[1:]) for each in polygons])))


def _corridor(polygons: list[list[Floats]], lines: list[Floats], width: float) -> Area:
    if polygons:
        raise InputError(f"{Argument('width', is_noun=True)} is for a corridor along a line, and area has a polygon")
    if not lines or any(len(np.unique(line, axis=0)) < 2 for line in lines):
        raise InputError("a corridor's line needs at least 2 distinct places")
    shapely = extras.geo("shapely", "a corridor")
    merged = shapely.line_merge(shapely.MultiLineString(lines))
    strip = shapely.buffer(merged, width / 2, cap_style="flat")
    return Area(_outlines(shapely, strip), [shapely.get_coordinates(line) for line in shapely.get_parts(merged)], width)


def _outlines(shapely: Any, geometry: Any) -> list[Floats]:
    return [shapely.get_coordinates(ring)[:-1] for ring in shapely.get_rings(shapely.get_parts(geometry))]
