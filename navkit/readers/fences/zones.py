"""Gathers the areas of a file, whatever its format, and makes rules of them.

Outlines are taken from a map to degrees, repaired where they cross, and joined where they meet. Where the
shift from their datum is inexact, they are moved to the safe side by its error.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from navkit._utils import extras
from navkit._utils.files import within
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.geometry import Cylinder, KeepIn, LatLon, NoFly, Prism, geodesy, geoid_height
from navkit.geometry.fences import Fence, Reference, fault_of
from navkit.geometry.rings import divided, steps
from navkit.geometry.self_intersection import winding
from navkit.geometry.shapes import Degrees
from navkit.readers.fences.zone_limits import Kind, Limit, ZoneOptions
from navkit.readers.vectors.model import label_of

if TYPE_CHECKING:
    from pyproj import CRS

Limits = tuple[Limit, Limit]
_NAMED = 3  # zones in one warning

Rings = Sequence[Floats]  # an outline, and then its holes

_STEP = 200  # map units between the corners of an edge that is straight on a map, which then bends by millimetres
_MAX_CORNERS = 1_000_000
_MAX_EDGE = 1e6  # metres; a longer one leads to a stray corner
_HAIR_ON_MAP, _HAIR_IN_DEGREES = 0.01, 1e-7  # about a centimetre
_LEAST_DEGREE, _MOST_RADIUS = 110_500, 6_400_000  # metres, of latitude and of the Earth


class _Area(NamedTuple):
    shape: Prism | Cylinder
    above: tuple[Reference, Reference]
    name: str | None
    error: float  # metres by which it may be misplaced


class _Point(NamedTuple):
    """One without a radius, which is either a label or something to avoid."""

    place: Floats
    label: str
    name: str | None
    areas: list[_Area]  # of its own feature


class Zones:
    """Rings and centres are longitude and latitude in WGS 84, unless they come with a system."""

    def __init__(self, kind: Kind | None, above: Reference | None = None, units: str | None = None) -> None:
        self.options = ZoneOptions(kind, above, units, self._warn)
        self._features: list[list[_Area]] = []
        self._points: list[_Point] = []
        self._name: str | None = None
        self._label = ""
        self._warnings: dict[str, dict[str, None]] = {}
        self._left_out: Counter[str] = Counter()

    @contextmanager
    def feature(self, position: str, name: str | None) -> Iterator[None]:
        """Gathers what is added within the block as one zone."""
        self._name, self._label = name, label_of(position, name)
        self._features.append([])
        with within(self._label):
            yield

    def add_polygon(self, rings: Sequence[Floats], limits: Limits, crs: CRS | None = None) -> None:
        """Adds the outline, and then its holes. Their edges are straight in `crs`."""
        if not rings or not has_area(rings[0]):
            self.leave_out("polygon of under 3 corners", marks_place=any(map(len, rings)))
            return
        rings = [ring[:, :2] for ring in rings if has_area(ring)]
        self._add_rings(rings, limits, crs, _shift_error(rings[0][0], crs))

    def _add_rings(self, rings: Rings, limits: Limits, crs: CRS | None, error: float) -> None:
        degrees = [_in_degrees(ring, crs) for ring in rings]
        limits = self._from_sea_level(limits, _on_earth(degrees[0]))
        prism = _prism(degrees, limits)
        if any(map(_jumps, degrees)):
            self._warn("an edge spans over 180 degrees of longitude, and is taken the short way round")
        fault = fault_of(prism)
        if fault is None:
            self._add(prism, limits, error)
            return
        keep_in = self.options.keep_in
        self._warn(
            f"the outline {fault}, so {'only what it surely holds' if keep_in else 'all that it encloses'} is taken"
        )
        if crs is not None and crs.is_projected:
            # On its own map, since in degrees an edge that doubles back crosses itself at every added corner.
            for piece in _repaired(rings, fault, keep_in=keep_in, is_degrees=False):
                self._add_rings([_in_degrees(ring, crs) for ring in piece if has_area(ring)], limits, None, error)
        else:
            for piece in _repaired([prism.outline, *prism.holes], fault, keep_in=keep_in, is_degrees=True):
                self._add(_prism(piece, limits), limits, error)

    def add_circle(self, centre: Floats, radius: float, limits: Limits, crs: CRS | None = None) -> None:
        place = _on_earth(_places(centre[None], crs))
        limits = self._from_sea_level(limits, place)
        self._add(_cylinder(place[0], radius, limits), limits, _shift_error(centre[:2], crs))

    def add_points(self, places: Floats, crs: CRS | None) -> None:
        """Leaves out points without a radius. Among no-fly zones, `fences` refuses those that are no labels."""
        self.leave_out("Point without a radius")
        if not self.options.keep_in:
            self._points += [_Point(each, self._label, self._name, self._features[-1]) for each in _places(places, crs)]

    def _from_sea_level(self, limits: Limits, corners: Floats) -> Limits:
        """Converts ellipsoidal heights, to the safe side where the geoid differs among the corners."""
        if not any(limit.is_ellipsoidal for limit in limits):
            return limits
        geoid = geoid_height(corners[:, 1], corners[:, 0])
        lifts = (geoid.min(), geoid.max()) if self.options.keep_in else (geoid.max(), geoid.min())
        floor, ceiling = (
            Limit(limit.metres - lift) if limit.is_ellipsoidal else limit
            for limit, lift in zip(limits, lifts, strict=True)
        )
        return floor, ceiling

    def leave_out(self, kind: str, *, marks_place: bool = False) -> None:
        """Counts what is no area. A keep-in can only lose room by that, but a no-fly file would lose an obstacle."""
        if marks_place and not self.options.keep_in:
            raise InputError(f"a {kind} encloses nothing, so routes would cross it: draw an area instead, or remove it")
        self._left_out[kind] += 1
        self._warnings.setdefault("", {})[self._label] = None

    def fences(self) -> list[Fence]:
        """Makes a rule for each no-fly zone, or one for all keep-in areas."""
        areas = [area for feature in self._features for area in feature]
        _check_are_labels(self._points, areas)
        if not areas:
            raise InputError(f"it holds no polygon or circle{f', only {self._others()}' if self._left_out else ''}")
        if not self.options.keep_in:
            return [rule for feature in self._features for rule in _rules(NoFly, feature)]
        rules = _rules(KeepIn, areas)
        if len(rules) > 1:
            self._warnings[
                f"its areas' heights have different references, so they make {len(rules)} KeepIn rules, and a route "
                "must be inside every one that you pass"
            ] = {}
        return rules

    def warnings(self) -> Iterator[str]:
        for message, labels in self._warnings.items():
            more = f" and {len(labels) - _NAMED} more" if len(labels) > _NAMED else ""
            where = f"{', '.join(list(labels)[:_NAMED])}{more}: " if labels else ""
            yield where + (message or f"left out for being no area: {self._others()}")

    def _add(self, shape: Prism | Cylinder, limits: Limits, error: float) -> None:
        self._features[-1].append(_Area(shape, (limits[0].above, limits[1].above), self._name, error))

    def _warn(self, message: str) -> None:
        self._warnings.setdefault(message, {})[self._label] = None

    def _others(self) -> str:
        return ", ".join(f"{count} x {kind}" for kind, count in self._left_out.items())


def has_area(ring: Floats) -> bool:
    return len({*map(tuple, ring[:, :2].tolist())}) >= 3


def _check_are_labels(points: Sequence[_Point], areas: Sequence[_Area]) -> None:
    """Refuses a point, unless it is by an area of its own feature or name, or in a zone closed at all heights."""
    named: dict[str | None, list[_Area]] = {}
    for area in areas:
        named.setdefault(area.name, []).append(area)
    closed = [area.shape for area in areas if (area.shape.floor, area.shape.ceiling) == (-math.inf, math.inf)]
    anchors = np.array([each.centre[:2] if isinstance(each, Cylinder) else each.outline[0] for each in closed])
    for place, label, name, own in points:
        nearest_first = np.argsort(np.abs(anchors.reshape(-1, 2) - place).sum(axis=1))  # for speed alone
        is_named = any(_is_by(area.shape, place) for area in [*own, *(named.get(name, []) if name else [])])
        if not (is_named or any(_holds(closed[index], place) for index in nearest_first)):
            raise InputError(
                f"{label}: a point without a radius encloses nothing, so routes would cross it: give it a 'radius' "
                "property, draw an area instead, or remove it"
            )


def _about(place: Floats, ring: Floats) -> Floats:
    """Returns degrees from a place, the short way round."""
    offsets: Floats = ring - place
    return offsets - (360 * round(offsets[0, 0] / 360), 0)


def _is_by(shape: Prism | Cylinder, place: Floats) -> bool:
    """Tells whether a place is in a circle, or within half a polygon's size of the box round it."""
    if isinstance(shape, Cylinder):
        return _holds(shape, place)
    corners = _about(place, shape.outline)
    return bool((np.maximum(corners.min(axis=0), -corners.max(axis=0)) <= np.ptp(corners, axis=0) / 2).all())


def _holds(shape: Prism | Cylinder, place: Floats) -> bool:
    if isinstance(shape, Cylinder):
        east, north = np.radians(_about(place, shape.centre[None, :2])[0])
        return math.hypot(east * math.cos(math.radians(place[1])), north) * _MOST_RADIUS <= shape.radius
    rings = (_about(place, ring) for ring in (shape.outline, *shape.holes))
    outer, *inner = (winding(ring, np.roll(ring, -1, axis=0)) for ring in rings)
    return bool(outer) and not any(inner)


def _places(places: Floats, crs: CRS | None) -> Floats:
    return places[:, :2] if crs is None else geodesy.moved(places[:, :2], crs, geodesy.WGS84)


def _shift_error(place: Floats, crs: CRS | None) -> float:
    """Returns the error of the shift to WGS 84, where margins do not cover it."""
    if crs is None:
        return 0.0
    _places(place[None], crs)  # refuses one that is off the map
    if math.isinf(error := geodesy.shift_error(place, crs, geodesy.WGS84)):
        raise InputError(f"no exact datum shift is known from {crs.name}, so it cannot be placed: convert it to WGS 84")
    return error if error > geodesy.MAP_ERROR else 0.0


def _grown(shape: Prism | Cylinder, metres: float) -> list[Prism | Cylinder]:
    """Moves an outline outward by at least so much, or inward if that is negative."""
    limits = Limit(shape.floor), Limit(shape.ceiling)
    if not metres:
        return [shape]
    if isinstance(shape, Cylinder):
        return [_cylinder(shape.centre, shape.radius + metres, limits)] if shape.radius + metres > 0 else []
    shapely = extras.geo("shapely", "allowing for the error of a datum shift")
    scale = _LEAST_DEGREE * np.array([math.cos(math.radians(min(np.abs(shape.outline[:, 1]).max(), 89))), 1])
    area = shapely.make_valid(shapely.Polygon(shape.outline * scale, [hole * scale for hole in shape.holes]))
    polygons = _polygons_of(shapely, shapely.buffer(area, metres, join_style="mitre"))
    return [_prism(_wrapped([ring / scale for ring in rings]), limits) for rings in polygons]


def _cylinder(centre: Floats, radius: float, limits: Limits) -> Cylinder:
    lon, lat = centre[:2].tolist()
    return Cylinder(LatLon(lat, lon, 0, datum="sea level"), radius, limits[0].metres, limits[1].metres)


def _jumps(ring: Floats) -> bool:
    east = np.abs(ring[:, 0] - np.roll(ring[:, 0], 1))
    return bool(((east > 180) & (east != 360)).any())


def _on_earth(places: Floats) -> Floats:
    for lon, lat in places[~(np.abs(places) <= (360, 90)).all(axis=1)][:1]:
        is_swapped = abs(lon) <= 90 and abs(lat) <= 360
        hint = "the two look swapped" if is_swapped else "convert the file to WGS 84 degrees"
        raise InputError(f"longitude {lon:.9g}, latitude {lat:.9g} is no place on the Earth: {hint}")
    return places


def _prism(rings: Sequence[Floats], limits: Limits) -> Prism:
    outline, *holes = (Degrees(_on_earth(ring), "sea level") for ring in rings)
    return Prism(outline, limits[0].metres, limits[1].metres, holes=holes)


def _rules(kind: type[NoFly] | type[KeepIn], areas: list[_Area]) -> list[Fence]:
    """Groups areas into as few rules as there can be.

    A rule has one pair of references, but an unbounded side suits any.
    """
    groups: list[tuple[dict[int, Reference], list[_Area]]] = []
    for area in areas:
        heights = area.shape.floor, area.shape.ceiling
        needed = {side: area.above[side] for side in range(2) if np.isfinite(heights[side])}
        group = next((group for group in groups if group[0] | needed == needed | group[0]), None)
        if group is None:
            groups.append((needed, [area]))
        else:
            group[0].update(needed)
            group[1].append(area)
    rules = []
    for above, members in groups:
        names = list(dict.fromkeys(area.name for area in members if area.name))
        name = ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED} more" if len(names) > _NAMED else "")
        either: Reference = next(iter(above.values()), "datum")
        pair: tuple[Reference, Reference] = above.get(0, either), above.get(1, either)
        shapes, error = [area.shape for area in members], max(area.error for area in members)
        if kind is KeepIn:  # joined first, or else their seams would open
            shapes, error = _merged(shapes), -error
        if not (shapes := [piece for shape in shapes for piece in _grown(shape, error)]):
            raise InputError("its areas are narrower than the error of its datum shift: convert the file to WGS 84")
        rules.append(kind(shapes, above=pair, name=name or None))
    return rules


def _merged(shapes: list[Prism | Cylinder]) -> list[Prism | Cylinder]:
    """Joins polygons of equal heights that abut or overlap, since a route cannot cross a seam between shapes."""
    layers: dict[tuple[float, float], list[Prism]] = {}
    for shape in shapes:
        if isinstance(shape, Prism):
            layers.setdefault((shape.floor, shape.ceiling), []).append(shape)
    prisms = [prism for layer in layers.values() for prism in (_united(layer) if len(layer) > 1 else layer)]
    return [*prisms, *(shape for shape in shapes if isinstance(shape, Cylinder))]


def _united(prisms: list[Prism]) -> list[Prism]:
    limits = Limit(prisms[0].floor), Limit(prisms[0].ceiling)
    return [_prism(rings, limits) for rings in _union([[each.outline, *each.holes] for each in prisms])]


def _in_degrees(ring: Floats, crs: CRS | None) -> Floats:
    """Converts a ring to WGS 84, with corners added so that its edges stay where they are."""
    if crs is None:
        return ring
    return geodesy.moved(_divided(ring, crs) if crs.is_projected else ring, crs, geodesy.WGS84)


def _divided(ring: Floats, crs: CRS) -> Floats:
    if (np.abs(ring) <= (180, 90)).all():
        raise InputError(f"its coordinates look like degrees, but its crs is {crs.name}: correct or remove that")
    lengths = np.hypot(*steps(ring).T)
    pieces = lengths // _STEP + 1
    if not pieces.sum() <= len(ring) + _MAX_CORNERS:
        raise InputError(f"its coordinates are too large for {crs.name}")
    if lengths.max() * crs.axis_info[0].unit_conversion_factor > _MAX_EDGE:
        raise InputError(f"an edge is over {_MAX_EDGE / 1000:g} km long: look for a stray corner, or convert to WGS 84")
    return divided(ring, pieces.astype(np.int64))


def _repaired(rings: Rings, fault: str, *, keep_in: bool, is_degrees: bool) -> list[Rings]:
    """Cuts the plane along all edges, and keeps the pieces that are on the safe side."""
    shapely = extras.geo("shapely", f"repairing an outline that {fault}")

    def is_kept(piece: object) -> bool:
        point = shapely.get_coordinates(shapely.point_on_surface(piece))[0]
        outer, *inner = (abs(winding(ring - point, np.roll(ring, -1, axis=0) - point)) for ring in rings)
        return (outer, sum(inner)) == (1, 0) if keep_in else (outer, sum(inner)) != (1, 1)

    hair = _HAIR_IN_DEGREES if is_degrees else _HAIR_ON_MAP
    # Without a grid, edges that nearly coincide are cut inconsistently, and whole pieces go missing.
    edges = shapely.union_all([shapely.LinearRing(ring) for ring in rings], grid_size=hair / 1000)
    pieces = [piece for piece in shapely.get_parts(shapely.polygonize(shapely.get_parts(edges))) if is_kept(piece)]
    area = shapely.union_all([piece for piece in pieces if not shapely.buffer(piece, -hair).is_empty])
    if area.is_empty:
        raise InputError(f"the outline {fault}, and has no clear inside: redraw it")
    if not keep_in:  # spikes and slivers enclose nothing, yet they are walls
        area = shapely.union_all([*pieces, shapely.buffer(shapely.difference(edges, area), hair, quad_segs=1)])
    polygons = _polygons_of(shapely, area)
    return list(map(_wrapped, polygons)) if is_degrees else polygons


def _union(polygons: Sequence[Rings]) -> list[Rings]:
    """Returns polygons in degrees, with those that abut or overlap made one."""
    shapely = extras.geo("shapely", "joining keep-in areas")
    middles = np.array([rings[0][:, 0].min() + rings[0][:, 0].max() for rings in polygons]) / 2
    shifts = np.outer(np.round((middles[0] - middles) / 360), (360, 0))  # GeoJSON cuts areas at the antimeridian
    areas = [
        shapely.Polygon(outline + shift, [hole + shift for hole in holes])
        for (outline, *holes), shift in zip(polygons, shifts, strict=True)
    ]
    union = shapely.union_all(shapely.make_valid(areas))  # an outline may touch itself
    return list(map(_wrapped, _polygons_of(shapely, union)))


def _polygons_of(shapely: Any, geometry: object) -> list[Rings]:
    parts = shapely.get_parts(geometry)
    return [list(map(shapely.get_coordinates, shapely.get_rings(part))) for part in parts[shapely.area(parts) > 0]]


def _wrapped(rings: Rings) -> Rings:
    return [ring - (360 * round(rings[0][0, 0] / 360), 0) for ring in rings]
