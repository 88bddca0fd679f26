"""A route's fences as an autopilot holds them: circles and polygons, without heights or holes."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from navkit import _extras
from navkit._checks import Floats
from navkit.geometry import Box, Cylinder, KeepIn, LatLon, NoFly, Prism, Shape, Sphere
from navkit.geometry.earth import Georeference
from navkit.geometry.fences import Fence
from navkit.geometry.projecting import corners_of, placed

_NEAR = 10_000  # metres from the route: a no-fly shape beyond would only fill the autopilot's small store
_LONGEST = 2000  # metres of an edge: an autopilot draws it straight in degrees, which bends this one by a decimetre
_ARC_PARTS = 16  # of a quarter circle that has to become a polygon


def flat_fences(fences: tuple[Fence, ...], points: Floats, earth: Georeference) -> tuple[list[Fence], list[str]]:
    """Each has one geographic shape. The doubts tell of those that the way through `points` would breach."""
    flat: list[Fence] = []
    doubts = []
    if not fences:
        return flat, []
    shapely = _extras.geo("shapely", "a mission's fences")
    track = shapely.MultiPoint(points[:1, :2]).union(shapely.LineString(points[:, :2]))
    near = np.array([points.min(axis=0) - _NEAR, points.max(axis=0) + _NEAR])
    for fence in fences:
        pairs = [
            (shape if shape.is_geographic else part, part)
            for shape in fence.shapes
            if (world := placed(shape, earth.crs, repr(fence), near))
            for part in ([world] if shape.is_geographic else _parts_near(shapely, world, near))
        ]
        if isinstance(fence, KeepIn):
            shape = pairs[0][0] if len(pairs) == 1 else _union(shapely, [world for _, world in pairs], track)
            outline, *holes = _flattened(shape, earth)
            flat += [KeepIn(outline, name=fence.name), *(NoFly(hole, name=fence.name) for hole in holes)]
            continue
        for shape, world in pairs:
            if _is_crossed(shapely, world, track):
                doubts.append(f"{fence!r} is left out: the route crosses its outline, and a .plan has no heights")
            else:
                flat.append(NoFly(next(_flattened(shape, earth)), name=fence.name))
    return flat, doubts


def _parts_near(shapely: Any, shape: Shape, near: Floats) -> list[Shape]:
    """Of a shape in metres, whose far corners may be off the Earth."""
    low, high = shape.bounds[:, :2]
    if (low > near[1, :2]).any() or (high < near[0, :2]).any():
        return []
    if isinstance(shape, Sphere | Cylinder) or math.dist(low, high) <= _LONGEST:
        return [shape]
    cut = shapely.make_valid(_footprint(shapely, shape)).intersection(shapely.box(*near[:, :2].ravel()))
    return [_prism(part) for part in shapely.get_parts(shapely.segmentize(cut, _LONGEST)) if part.area]


def _is_crossed(shapely: Any, shape: Shape, track: Any) -> bool:
    if isinstance(shape, Sphere | Cylinder):
        return bool(track.distance(shapely.Point(shape.centre[:2])) <= shape.radius)
    return bool(shapely.Polygon(_corners(shape)).intersects(track))


def _footprint(shapely: Any, shape: Shape) -> Any:
    if isinstance(shape, Sphere | Cylinder):
        return shapely.Point(shape.centre[:2]).buffer(shape.radius / math.cos(math.pi / 4 / _ARC_PARTS), _ARC_PARTS)
    return shapely.Polygon(_corners(shape), shape.holes if isinstance(shape, Prism) else ())


def _union(shapely: Any, shapes: list[Shape], track: Any) -> Prism:
    """The part that the track is in."""
    whole = shapely.union_all([shapely.make_valid(_footprint(shapely, shape)) for shape in shapes])
    return _prism(min((own for own in shapely.get_parts(whole) if own.area), key=track.distance))


def _prism(polygon: Any) -> Prism:
    return Prism(polygon.exterior.coords, -math.inf, math.inf, holes=[ring.coords for ring in polygon.interiors])


def _corners(shape: Box | Prism) -> Floats:
    return shape.outline if isinstance(shape, Prism) else corners_of(shape)


def _flattened(shape: Shape, earth: Georeference) -> Iterator[Cylinder | Prism]:
    """Its outline, and then each hole."""

    def places(level: Floats) -> list[LatLon]:
        degrees = level[:, ::-1] if shape.is_geographic else earth.to_latlon(np.pad(level, ((0, 0), (0, 1))))[:, :2]
        return [LatLon(lat, (lon + 180) % 360 - 180, 0) for lat, lon in degrees.tolist()]

    if isinstance(shape, Sphere | Cylinder):
        yield Cylinder(places(shape.centre[None, :2])[0], shape.radius, -math.inf, math.inf)
    else:
        for ring in (_corners(shape), *(shape.holes if isinstance(shape, Prism) else ())):
            yield Prism(places(ring), -math.inf, math.inf)
