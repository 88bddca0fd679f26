"""Shapes that are given by latitude and longitude, on a map.

Edges and radii are followed to 1 cm on the ellipsoid, whatever the map's scale. A sphere stays a ball, so its height
takes the map's scale too: 0.04% less at the middle of a UTM zone. A shape has the datum of its first `LatLon`.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from navkit._utils.files import within
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.geometry import geodesy
from navkit.geometry.coordinates import meet_in_plan
from navkit.geometry.places import SWAP_ADVICE, LatLon
from navkit.geometry.rings import area, clipped, distinct, divided, steps, unwrapped
from navkit.geometry.shapes import Box, Cylinder, Prism, Shape, Sphere

if TYPE_CHECKING:
    from pyproj import CRS

MARGIN = 1000.0  # metres beyond `near` within which a shape is kept whole
_TOLERANCE = 0.007  # metres; with that of a circle's corners, under a centimetre
_CIRCLE_TOLERANCE = 0.002
_EARTH_RADIUS = 6.35e6
_MAX_ROUND = 50e3  # the radius above which no map keeps a circle round
_MAX_CORNERS = 2_000_000
_KEPT = 8  # placings of each shape

_Extent = tuple[float, ...]  # west, south, east and north, in metres
_placings: WeakKeyDictionary[Shape, dict[tuple[str, _Extent | None], Shape | None]] = WeakKeyDictionary()


class _Window(NamedTuple):
    """The part of the Earth that matters."""

    box: Floats  # the least and the greatest longitude and latitude
    centre: Floats
    reach: float  # metres from the centre


def placed(
    shape: Shape, crs: CRS | None, name: str, near: Floats | None = None, above: Sequence[str] = ("datum", "datum")
) -> Shape | None:
    """Returns the shape in the metres of `crs`, with its outline true to a centimetre.

    One that is in metres stays as it is.

    A `Box` becomes a `Prism`, and so does a `Cylinder` that the map does not keep round. A `Sphere` takes the map's
    scale in height too.

    Args:
        shape: Any shape.
        crs: A metric system.
        name: What messages call the shape.
        near: World bounds, shape (2, 3). What is over `MARGIN` beyond them in plan may be cut off, and a shape of
            which nothing is left gives `None`. Edges may overlap along the cut.
        above: What its floor and its ceiling count from. Those from a datum are converted to that of `crs`.
    """
    if not shape.is_geographic:
        return shape
    crs = geodesy.required_crs(crs, f"{name} is placed by latitude and longitude")
    extent = None if near is None else tuple(np.asarray(near, dtype=float)[:, :2].ravel().tolist())
    known, key = _placings.get(shape, {}), (crs.srs, extent)  # a CRS itself is slow to hash
    if key not in known:
        with within(f"{name}, {shape!r}, cannot be placed on the volume's map"):
            result = _projected(shape, crs, None if extent is None else _window(*key))
        # A new dict, since other threads may be reading the old.
        _placings[shape] = known = dict([*list(known.items())[1 - _KEPT :], (key, result)])
    world = known[key]
    if world is None or shape._datum is None:
        return world
    lift = datum_lift(shape, crs, (world.bounds if near is None else near)[:, :2].mean(axis=0))
    lifts = [lift if reference == "datum" else 0 for reference in above]
    return _raised(world, *lifts) if lift else world


def check_degrees(named: Iterable[tuple[str, Shape]], crs: CRS | None, near: Floats | None) -> None:
    """Refuses a shape that would be on the map but for a slip: its degrees are swapped, or were given as metres."""
    if crs is None or near is None:
        return
    for name, shape in named:
        corners = _in_degrees(shape) if shape.is_geographic else _as_degrees(shape, near)
        if corners is None:
            continue
        box = _window(crs.srs, tuple(near[:, :2].ravel().tolist())).box
        if not shape.is_geographic and (meet_in_plan(corners, box) or meet_in_plan(corners, box[:, ::-1])):
            raise InputError(
                f"{name}: it is taken in metres, but its numbers are the map's latitude and longitude. Give its "
                "places as LatLons, or convert them to the volume's crs"
            )
        if shape.is_geographic and meet_in_plan(corners, box[:, ::-1]) and placed(shape, crs, name, near) is None:
            raise InputError(
                f"{name}: with latitude and longitude swapped it would be on the map, which it misses. {SWAP_ADVICE}. "
                "If it is meant to be elsewhere, leave it out"
            )


def _as_degrees(shape: Shape, near: Floats) -> Floats | None:
    """Returns the range of the places of a shape in metres, unless it is clear that they are no degrees."""
    corners = np.array([shape.centre[:2]] * 2) if isinstance(shape, Sphere | Cylinder) else shape.bounds[:, :2]
    if np.abs(corners).max() > 360:
        return None
    # A map about its own origin holds such numbers as metres too, and only their narrow range tells.
    is_narrow = (corners[0] == corners[1]).all() or geodesy.looks_like_degrees(*corners)
    return corners if is_narrow or not meet_in_plan(shape.bounds, near) else None


def _in_degrees(shape: Shape) -> Floats:
    """Returns about the least and the greatest longitude and latitude of a geographic shape."""
    if isinstance(shape, Sphere | Cylinder):
        reach = math.degrees(shape.radius / _EARTH_RADIUS)
        return np.array([shape.centre[:2] - reach, shape.centre[:2] + reach])
    return shape._corners()[:, :2]


def datum_lift(shape: Shape, crs: CRS, xy: Floats) -> float:
    """Returns the metres that take a geographic shape's heights to those of the map, near a world point."""
    if shape._datum is None:
        return 0.0
    datum = geodesy.vertical_datum(crs)
    if (shape._datum == "ellipsoid") == (datum == geodesy.ELLIPSOID):
        return 0.0
    lon, lat = geodesy.moved(xy, crs, geodesy.WGS84).tolist()
    return LatLon(lat, lon, 0, datum=shape._datum)._alt_from(datum)


def _raised(shape: Shape, floor: float, ceiling: float) -> Shape:
    if isinstance(shape, Sphere):
        return Sphere(shape.centre + np.array([0, 0, floor]), shape.radius)
    if isinstance(shape, Cylinder):
        return Cylinder(shape.centre, shape.radius, shape.floor + floor, shape.ceiling + ceiling)
    assert isinstance(shape, Prism)
    return Prism(shape.outline, shape.floor + floor, shape.ceiling + ceiling, holes=shape.holes)


def corners_of(box: Box) -> Floats:
    """Returns the four corners of a box in plan."""
    return _rectangle(*box.low[:2], *box.high[:2])


def _rectangle(west: float, south: float, east: float, north: float) -> Floats:
    return np.array([[west, south], [east, south], [east, north], [west, north]])


@lru_cache(maxsize=1)
def _geod() -> Any:
    import pyproj

    return pyproj.Geod(ellps="WGS84")


@lru_cache(maxsize=32)
def _window(crs: str, extent: _Extent) -> _Window:
    west, south, east, north = extent
    rim = divided(_rectangle(west - MARGIN, south - MARGIN, east + MARGIN, north + MARGIN), np.full(4, 64))
    degrees = geodesy.moved(np.vstack([rim.mean(axis=0), rim]), crs, geodesy.WGS84)
    centre, ring = degrees[0], _over_pole(unwrapped(degrees[1:]), degrees[0, 1])
    box = np.array([ring.min(axis=0), ring.max(axis=0)])
    box += np.array([[-0.01], [0.01]]) * (box[1] - box[0])  # for what bulges between the samples
    if box[1, 0] - box[0, 0] >= 360:
        box[:, 0] = -np.inf, np.inf
    return _Window(box, centre, 1.01 * max(_geod().inv(*centre, *corner)[2] for corner in degrees[1::64]))


def _over_pole(ring: Floats, latitude: float) -> Floats:
    """Closes an unwrapped ring over the nearer pole if it goes round that."""
    if ring[0, 0] == ring[-1, 0]:
        return ring[:-1]
    pole = math.copysign(90, latitude)
    return np.vstack([ring, [[ring[-1, 0], pole], [ring[0, 0], pole]]])


def _projected(shape: Shape, crs: CRS, window: _Window | None) -> Shape | None:
    if isinstance(shape, Box):
        return _prism([corners_of(shape)], shape.low[2], shape.high[2], crs, window)
    if isinstance(shape, Prism):
        return _prism([shape.outline, *shape.holes], shape.floor, shape.ceiling, crs, window)
    if window is not None and _geod().inv(*window.centre, *shape.centre[:2])[2] > window.reach + shape.radius:
        return None
    if isinstance(shape, Sphere):
        centre, radii = _fitted(shape, crs)
        return Sphere((*centre, shape.centre[2]), radii.max())
    if shape.radius <= _MAX_ROUND:
        centre, radii = _fitted(shape, crs)
        if np.ptp(radii) <= _TOLERANCE:
            return Cylinder(centre, radii.max(), shape.floor, shape.ceiling)
    # Lines of longitude and latitude bend too, and more so toward the poles.
    latitude = min(math.radians(abs(shape.centre[1])) + shape.radius / _EARTH_RADIUS, math.radians(89.9))
    step = math.sqrt(8 * _CIRCLE_TOLERANCE / (1 / shape.radius + 2 * math.tan(latitude) / _EARTH_RADIUS))
    ring = unwrapped(_circle(shape, max(math.ceil(2 * math.pi * shape.radius / step), 16)))
    return _prism([_over_pole(ring, shape.centre[1])], shape.floor, shape.ceiling, crs, window)


def _circle(shape: Sphere | Cylinder, count: int) -> Floats:
    lon, lat, radius = (np.full(count, value) for value in (*shape.centre[:2], shape.radius))
    return np.column_stack(_geod().fwd(lon, lat, np.arange(count) * 360 / count, radius)[:2])


def _fitted(shape: Sphere | Cylinder, crs: CRS) -> tuple[Floats, Floats]:
    """Returns a circle's middle on the map, which a changing scale shifts, and the distances from it to the rim."""
    rim = geodesy.moved(_circle(shape, 32), geodesy.WGS84, crs)
    local = rim - rim.mean(axis=0)
    shift = np.linalg.lstsq(np.column_stack([2 * local, np.ones(len(rim))]), (local**2).sum(axis=1), rcond=None)[0][:2]
    return rim.mean(axis=0) + shift, np.hypot(*(local - shift).T)


def _prism(rings: list[Floats], floor: float, ceiling: float, crs: CRS, window: _Window | None) -> Prism | None:
    if window is not None:
        # Cutting first keeps far corners, which a map may put anywhere, from being projected at all.
        turns = (0,) if np.isinf(window.box).any() else range(-2, 3)
        boxes = [window.box + np.array([360 * turn, 0]) for turn in turns]
        low, high = rings[0].min(axis=0), rings[0].max(axis=0)
        boxes = [box for box in boxes if (low < box[1]).all() and (high > box[0]).all()]
        boxes = [box for box in boxes if _part(rings[0], box) is not None]
        if not boxes:
            return None
        if len(boxes) > 1:
            raise InputError("it goes right round the Earth, and its two ends meet here: split it in two")
        rings = [part for ring in rings if (part := _part(ring, boxes[0])) is not None]
    outline, *holes = (_followed(ring, crs) for ring in rings)
    return Prism(outline, floor, ceiling, holes=holes)


def _part(ring: Floats, box: Floats) -> Floats | None:
    """Clips a ring to a box. Returns `None` where the ring neither enters the box nor holds it."""
    part = distinct(clipped(ring, box))
    middles = part + steps(part) / 2
    if ((box[0] < middles) & (middles < box[1])).all(axis=1).any():
        return part
    return part if len(part) and abs(area(part)) > (box[1] - box[0]).prod() / 2 else None


def _followed(ring: Floats, crs: CRS) -> Floats:
    """Projects a ring onto the map, and adds corners until its edges follow the curves that they become."""
    pieces = np.full(len(ring), 1 if len(ring) > 2 else 2)
    while pieces.sum() <= _MAX_CORNERS:
        ring = divided(ring, pieces)
        # The middle alone would miss an edge that bends both ways.
        samples = geodesy.moved(divided(ring, np.full(len(ring), 4)), geodesy.WGS84, crs).reshape(-1, 4, 2)
        chords, offsets = steps(samples[:, 0])[:, None], samples[:, 1:] - samples[:, :1]
        shares = (offsets * chords).sum(axis=2) / np.maximum((chords**2).sum(axis=2), 1e-18)
        errors = np.linalg.norm(offsets - np.clip(shares, 0, 1)[..., None] * chords, axis=2).max(axis=1)
        if errors.max() <= _TOLERANCE:
            return samples[:, 0]
        pieces = np.clip(np.ceil(np.sqrt(errors / _TOLERANCE)), 1, 64).astype(np.int64)
        pieces[errors > _TOLERANCE] = np.maximum(pieces[errors > _TOLERANCE], 2)
    raise InputError("it is too large for that map, or too far from it")
