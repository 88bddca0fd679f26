"""Gathers the areas of a file, whatever its format, and makes rules of them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from navkit import _extras
from navkit._checks import Floats
from navkit.errors import InputError
from navkit.geometry import Cylinder, KeepIn, LatLon, NoFly, Prism
from navkit.geometry.crossings import winding
from navkit.geometry.fences import Fence, Reference, fault_of
from navkit.readers._opening import within
from navkit.readers._zone_sizes import Limit, Reading

Limits = tuple[Limit, Limit]
_NAMED = 3  # zones in one warning


class _Area(NamedTuple):
    shape: Prism | Cylinder
    above: tuple[Reference, Reference]
    name: str | None


class Zones:
    """Rings and centres are longitude and latitude, in WGS 84."""

    def __init__(self, keep_in: bool, above: Reference | None = None) -> None:
        self.reading = Reading(keep_in, above, self._doubt)
        self._features: list[list[_Area]] = []
        self._name: str | None = None
        self._label = ""
        self._doubts: dict[str, dict[str, None]] = {}
        self._left_out: Counter[str] = Counter()

    @contextmanager
    def feature(self, label: str, name: str | None) -> Iterator[None]:
        """What is added within belongs to one zone."""
        self._name, self._label = name, label if name is None else f"{label} ({name[:80]!r})"
        self._features.append([])
        with within(self._label):
            yield

    def add_polygon(self, rings: Sequence[Floats], limits: Limits) -> None:
        """The outline, and then its holes."""
        if not rings or not has_area(rings[0]):
            self.leave_out("polygon of under 3 corners")
            return
        prism = _prism([ring for ring in rings if has_area(ring)], limits)
        if any(_jumps(ring) for ring in rings):
            self._doubt("an edge spans over 180 degrees of longitude, and is taken the short way round")
        fault = fault_of(prism)
        if fault is not None:
            kept = "only what it surely holds" if self.reading.keep_in else "all that it encloses"
            self._doubt(f"the outline {fault}, so {kept} is taken")
        for shape in [prism] if fault is None else _repaired(prism, limits, self.reading.keep_in, fault):
            self._add(shape, limits)

    def add_circle(self, centre: Floats, radius: float, limits: Limits) -> None:
        self._add(Cylinder(_places(centre[None])[0], radius, limits[0].metres, limits[1].metres), limits)

    def leave_out(self, kind: str) -> None:
        self._left_out[kind] += 1
        self._doubts.setdefault("", {})[self._label] = None

    def fences(self) -> list[Fence]:
        """A rule for each no-fly zone, or one for all keep-in areas."""
        areas = [area for feature in self._features for area in feature]
        if not areas:
            raise InputError(f"it holds no polygon or circle{f', only {self._others()}' if self._left_out else ''}")
        if not self.reading.keep_in:
            return [rule for feature in self._features for rule in _rules(NoFly, feature)]
        rules = _rules(KeepIn, areas)
        if len(rules) > 1:
            self._doubts[
                f"its areas' heights have different references, so they make {len(rules)} KeepIn rules, and a route "
                "must be inside every one that you pass"
            ] = {}
        return rules

    def doubts(self) -> Iterator[str]:
        for doubt, labels in self._doubts.items():
            more = f" and {len(labels) - _NAMED} more" if len(labels) > _NAMED else ""
            where = f"{', '.join(list(labels)[:_NAMED])}{more}: " if labels else ""
            yield where + (doubt or f"left out for being no area: {self._others()}")

    def _add(self, shape: Prism | Cylinder, limits: Limits) -> None:
        self._features[-1].append(_Area(shape, (limits[0].above, limits[1].above), self._name))

    def _doubt(self, doubt: str) -> None:
        self._doubts.setdefault(doubt, {})[self._label] = None

    def _others(self) -> str:
        return ", ".join(f"{count} x {kind}" for kind, count in self._left_out.items())


def has_area(ring: Floats) -> bool:
    return len({*map(tuple, ring[:, :2].tolist())}) >= 3


def _jumps(ring: Floats) -> bool:
    east = np.abs(ring[:, 0] - np.roll(ring[:, 0], 1))
    return bool(((east > 180) & (east != 360)).any())


def _places(ring: Floats) -> list[LatLon]:
    for lon, lat in ring[~(np.abs(ring[:, :2]) <= (360, 90)).all(axis=1), :2][:1]:
        is_swapped = abs(lon) <= 90 and abs(lat) <= 360
        hint = "the two look swapped" if is_swapped else "convert the file to WGS 84 degrees"
        raise InputError(f"longitude {lon:.9g}, latitude {lat:.9g} is no place on the Earth: {hint}")
    return [LatLon(lat, lon, 0.0) for lon, lat in ring[:, :2].tolist()]


def _prism(rings: Sequence[Floats], limits: Limits) -> Prism:
    outline, *holes = map(_places, rings)
    return Prism(outline, limits[0].metres, limits[1].metres, holes=holes)


def _repaired(prism: Prism, limits: Limits, keep_in: bool, fault: str) -> list[Prism]:
    """Cuts the plane along all edges, and keeps the pieces that are on the safe side."""
    shapely = _extras.geo("shapely", f"repairing an outline that {fault}")
    rings = [prism.outline, *prism.holes]

    def is_kept(piece: object) -> bool:
        point = shapely.get_coordinates(shapely.point_on_surface(piece))[0]
        outer, *inner = (abs(winding(ring - point, np.roll(ring, -1, axis=0) - point)) for ring in rings)
        return (outer, sum(inner)) == (1, 0) if keep_in else (outer, sum(inner)) != (1, 1)

    edges = shapely.union_all([shapely.LinearRing(ring) for ring in rings])
    pieces = [piece for piece in shapely.get_parts(shapely.polygonize(shapely.get_parts(edges))) if is_kept(piece)]
    if not pieces:
        raise InputError(f"the outline {fault}, and has no clear inside: redraw it")
    return _prisms_of(shapely, shapely.get_parts(shapely.union_all(pieces)), limits)


def _prisms_of(shapely: Any, polygons: Iterable[object], limits: Limits) -> list[Prism]:
    rings = ([shapely.get_coordinates(ring) for ring in shapely.get_rings(polygon)] for polygon in polygons)
    return [_prism([ring - (360 * round(each[0][0, 0] / 360), 0) for ring in each], limits) for each in rings]


def _rules(kind: type[NoFly] | type[KeepIn], areas: list[_Area]) -> list[Fence]:
    """As few as there can be: a rule has one pair of references, but an unbounded side suits any."""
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
        shapes = [area.shape for area in members]
        rules.append(kind(_merged(shapes) if kind is KeepIn else shapes, above=pair, name=name or None))
    return rules


def _merged(shapes: list[Prism | Cylinder]) -> list[Prism | Cylinder]:
    """Polygons of equal heights that abut or overlap become one, since a route cannot cross a seam between shapes."""
    layers: dict[tuple[float, float], list[Prism]] = {}
    for shape in shapes:
        if isinstance(shape, Prism):
            layers.setdefault((shape.floor, shape.ceiling), []).append(shape)
    prisms = [prism for layer in layers.values() for prism in (_united(layer) if len(layer) > 1 else layer)]
    return [*prisms, *(shape for shape in shapes if isinstance(shape, Cylinder))]


def _united(prisms: list[Prism]) -> list[Prism]:
    shapely = _extras.geo("shapely", "joining keep-in areas")
    middles = np.array([prism.outline[:, 0].min() + prism.outline[:, 0].max() for prism in prisms]) / 2
    shifts = np.outer(np.round((middles[0] - middles) / 360), (360, 0))  # GeoJSON cuts areas at the antimeridian
    polygons = [
        shapely.Polygon(prism.outline + shift, [hole + shift for hole in prism.holes])
        for prism, shift in zip(prisms, shifts, strict=True)
    ]
    parts = shapely.get_parts(shapely.union_all(shapely.make_valid(polygons)))  # an outline may touch itself
    return _prisms_of(shapely, parts[shapely.area(parts) > 0], (Limit(prisms[0].floor), Limit(prisms[0].ceiling)))
