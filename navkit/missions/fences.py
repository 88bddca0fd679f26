"""A route's fences as an autopilot holds them: a few circles and polygons, without heights or holes.

They are fitted to 69 corners in all for ArduPilot and 63 for PX4, by cuts that only enlarge what is forbidden. A
keep-in's holes become exclusions. A no-fly shape is left out if it is flown over or under, or is over 10 km away, and
so are the farthest where there are too many.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from navkit._utils import extras
from navkit._utils.validate import Floats
from navkit.checking.flown import FlownMission
from navkit.checking.mission_fences import NEAR, first_near, footprint, return_area, track_of, window_of
from navkit.errors import InputError
from navkit.geometry import Cylinder, KeepIn, LatLon, NoFly, Prism, Sphere
from navkit.geometry.fences import Fence
from navkit.geometry.geographic_shapes import placed
from navkit.geometry.georeference import Georeference

_POLYGON, _CIRCLE, _FEWEST = 0.25, 2, 4  # in corners: a polygon's header, a circle, and the least polygon
_LONGEST = 2000  # metres of an edge near the flight: an autopilot draws it straight in degrees, which bends it 0.1 m
_ROUNDING = 0.03  # metres that are left between the flight and a fence
Point = tuple[float, float]
_FLAT = 1e-9  # square metres


@dataclass
class _Part:
    """A circle or a polygon without holes, of which a fence may need several."""

    fence: Fence
    keeps_in: bool
    area: Any  # shapely's
    circle: Sphere | Cylinder | None = None

    @property
    def least_size(self) -> float:
        return _CIRCLE if self.circle else _POLYGON + min(len(self.area.exterior.coords) - 1, _FEWEST)


def fitted_fences(
    fences: Sequence[Fence], flown: FlownMission, returns: bool, is_held: bool
) -> tuple[list[Fence], list[tuple[Fence, str]]]:
    """Returns the fences to write, each of one geographic shape, and those that are left out, with the reason."""
    if not (fences and is_held):
        reason = "This format holds no fences, so the route's are left out: only a .plan has those."
        return [], [(fence, reason) for fence in fences]
    shapely = extras.geo("shapely", "a mission's fences")
    track, room = track_of(shapely, flown), flown.site.radius + float(flown.error.max()) + _ROUNDING
    used = shapely.STRtree([track.buffer(room), *(return_area(shapely, flown) if returns else ())])
    capacity = flown.model.autopilot.max_fence_corners
    kept, omitted, size = list[_Part](), list[tuple[Fence, str]](), 0.0
    parts = [part for fence in fences for part in _parts(shapely, fence, flown, track)]
    for part in sorted(parts, key=lambda part: (not part.keeps_in, part.area.distance(track))):
        is_crossed = not part.keeps_in and first_near(shapely, part.area, flown, track, _ROUNDING) is not None
        is_returned_over = not part.keeps_in and (used.query(part.area, predicate="intersects") > 0).any()
        if is_crossed or is_returned_over:
            reason = f"{part.fence!r} is left out: it is flown over or under, and a .plan has no heights."
            omitted.append((part.fence, reason))
        elif (size := size + part.least_size) > capacity * (1 if not kept else 0.8):
            reason = "The fences that are farthest from the flight are left out: the autopilot holds no more."
            omitted.append((part.fence, reason))
        else:
            kept.append(part)
    far = f"Fences that are over {NEAR / 1000:g} km from the flight are left out."
    omitted += [(fence, far) for fence in fences if all(part.fence is not fence for part in parts)]
    rings = _simplified(shapely, kept, used, track, capacity)
    return [_written(part, ring, flown.site.earth) for part, ring in zip(kept, rings, strict=True)], omitted


def _parts(shapely: Any, fence: Fence, flown: FlownMission, track: Any) -> Iterator[_Part]:
    """Yields a fence's parts near the flight. Of a keep-in, that is the part flown in, and its holes as exclusions."""
    window, keeps_in = window_of(flown), isinstance(fence, KeepIn)
    box = shapely.box(*window[:, :2].ravel())
    shapes = list(filter(None, (placed(shape, flown.site.earth.crs, repr(fence), window) for shape in fence.shapes)))
    areas = []
    for shape in shapes:
        area = footprint(shapely, shape)
        if isinstance(shape, Sphere | Cylinder) and (len(shapes) == 1 or not keeps_in) and shape.radius < NEAR:
            if area.intersects(box):
                yield _Part(fence, keeps_in, area, shape)
        else:
            clipped = area if box.contains(area) else area.intersection(box)
            areas += [piece for piece in shapely.get_parts(clipped) if piece.area]
    if keeps_in and areas:
        whole = min((piece for piece in shapely.get_parts(shapely.union_all(areas)) if piece.area), key=track.distance)
        yield _Part(fence, True, shapely.Polygon(whole.exterior))
        areas = [shapely.Polygon(ring) for ring in whole.interiors]
    yield from (_Part(fence, False, shapely.Polygon(area.exterior)) for area in areas)


def _simplified(shapely: Any, parts: Sequence[_Part], used: Any, track: Any, capacity: float) -> list[Floats]:
    """Returns each polygon's corners, cut down to the capacity by taking the least areas where nothing flies."""
    rings = [Ring(_corners(shapely, part, track)) for part in parts]
    excess = sum(_POLYGON + len(ring.next) if ring.next else _CIRCLE for ring in rings) - capacity
    cuts = [(cut.area, k, cut) for k, ring in enumerate(rings) for corner in ring.next for cut in ring.cuts(corner)]
    heapq.heapify(cuts)
    while excess > 0 and cuts:
        _, number, cut = heapq.heappop(cuts)
        ring = rings[number]
        if ring.allows(cut, shapely) and not len(used.query(shapely.Polygon(cut.triangle), predicate="intersects")):
            excess -= 1
            for corner in ring.apply(cut):
                for other in ring.cuts(corner):
                    heapq.heappush(cuts, (other.area, number, other))
    if excess > 0:
        worst = max(zip(parts, rings, strict=True), key=lambda pair: len(pair[1].next))[0].fence
        raise InputError(
            f"the fence {worst!r} has too many corners for the autopilot, which holds {capacity:g} in all, and fewer "
            "would cut the flight: plan with more spare, or with a simpler fence"
        )
    return [ring.corners() for ring in rings]


def _corners(shapely: Any, part: _Part, track: Any) -> Floats:
    """Returns a part's corners, with the forbidden side on their left. A circle has none."""
    if part.circle:
        return np.empty((0, 2))
    ring = shapely.remove_repeated_points(part.area.exterior)
    corners = np.array((shapely.segmentize(ring, _LONGEST) if ring.distance(track) < _LONGEST else ring).coords)[:-1]
    return corners[:: 1 if ring.is_ccw != part.keeps_in else -1]


def _written(part: _Part, corners: Floats, earth: Georeference) -> Fence:
    """Converts a part to a fence in degrees, without heights."""
    level = part.circle.centre[None, :2] if part.circle else corners
    degrees = earth.to_latlon(np.pad(level, ((0, 0), (0, 1))))[:, :2].tolist()
    places = [LatLon(lat, (lon + 180) % 360 - 180, 0) for lat, lon in degrees]
    heights = -math.inf, math.inf
    shape = Cylinder(places[0], part.circle.radius, *heights) if part.circle else Prism(places, *heights)
    return (KeepIn if part.keeps_in else NoFly)(shape, name=part.fence.name)


class Cut(NamedTuple):
    """A way to save a corner: it drops one that reaches into the forbidden side, or an edge, whose neighbours meet."""

    area: float
    corners: tuple[int, ...]  # those that go, with one more on each side
    triangle: tuple[Point, Point, Point]  # that it adds; the middle one is the new corner, if two go


class Ring:
    """A polygon whose cuts only ever add to its forbidden side, which is to the left of its corners' order."""

    def __init__(self, corners: Floats) -> None:
        count = len(corners)
        self._points = np.concatenate([corners, np.zeros_like(corners)])  # with room for those that cuts make
        self._is_live, self._made = np.arange(2 * count) < count, count
        self.next = {i: (i + 1) % count for i in range(count)}
        self._before = {after: i for i, after in self.next.items()}

    def corners(self) -> Floats:
        order = [min(self.next)] if self.next else []
        while len(order) < len(self.next):
            order.append(self.next[order[-1]])
        return self._points[order]

    def cuts(self, corner: int) -> Iterator[Cut]:
        """Yields the cut that is possible at a corner, if there is one."""
        rows = self._before[corner], corner, self.next[corner], self.next[self.next[corner]]
        a, b, c, d = (complex(*self._points[row]) for row in rows)
        if (turn := _cross(b - a, c - b)) <= _FLAT:
            yield Cut(abs(turn) / 2, rows[:3], _points(a, b, c))
        elif _cross(c - b, d - c) > 0 and (meeting := _cross(b - a, d - c)) > _FLAT:
            new = b + (b - a) * _cross(c - b, d - c) / meeting
            yield Cut(abs(_cross(new - b, c - b)) / 2, rows, _points(b, new, c))

    def allows(self, cut: Cut, shapely: Any) -> bool:
        """Tells whether a cut's corners are still neighbours, and the ring would not cross itself."""
        if len(self.next) <= 3 or any(self.next.get(a) != b for a, b in pairwise(cut.corners)):
            return False
        low, high = np.min(cut.triangle, axis=0), np.max(cut.triangle, axis=0)
        x, y = self._points.T
        is_near = self._is_live & (low[0] <= x) & (x <= high[0]) & (low[1] <= y) & (y <= high[1])
        is_near[list(cut.corners)] = False
        return not (is_near.any() and shapely.intersects_xy(shapely.Polygon(cut.triangle), self._points[is_near]).any())

    def apply(self, cut: Cut) -> list[int]:
        """Makes a cut, and returns the corners whose cuts have changed."""
        first, *gone, last = cut.corners
        for corner in gone:
            del self.next[corner], self._before[corner]
        self._is_live[gone], chain = False, [first, last]
        if len(gone) == 2:
            self._points[self._made], self._is_live[self._made] = cut.triangle[1], True
            chain, self._made = [first, self._made, last], self._made + 1
        for a, b in pairwise(chain):
            self.next[a], self._before[b] = b, a
        return [self._before[first], *chain]


def _cross(a: complex, b: complex) -> float:
    return (a.conjugate() * b).imag


def _points(a: complex, b: complex, c: complex) -> tuple[Point, Point, Point]:
    return (a.real, a.imag), (b.real, b.imag), (c.real, c.imag)
