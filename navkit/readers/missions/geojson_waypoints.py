"""Waypoints in GeoJSON: its points, or else its one line.

The standard `json` parser reads the file, and this module checks what it holds.
"""

from __future__ import annotations

import re
import reprlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from navkit._utils.files import within
from navkit.errors import InputError
from navkit.geometry import LatLon, Waypoint
from navkit.readers.json_values import as_list, parse, top_keys
from navkit.readers.missions.table import refuse_home
from navkit.readers.tables import column_names

_PARTS = {"FeatureCollection": "features", "GeometryCollection": "geometries"}


class _Run(NamedTuple):
    is_line: bool
    waypoints: list[Waypoint]


def recognises(data: bytes) -> bool:
    return "type" in top_keys(data)


def read(data: bytes, home: LatLon | float | None) -> list[Waypoint]:
    document = parse(data)
    refuse_home(home)
    crs = document.get("crs") if isinstance(document, dict) else None
    if crs and not re.search(r"CRS84|\b(4326|4979)\b", str(crs)):
        raise InputError(f"its crs is {reprlib.repr(crs)}: save it in longitude and latitude (WGS 84)")
    runs = list(_runs(document, {}))
    lines = [run.waypoints for run in runs if run.is_line]
    points = [waypoint for run in runs if not run.is_line for waypoint in run.waypoints]
    if len(lines) > 1:
        raise InputError(f"it has {len(lines)} lines, so the order of their waypoints is open: join them into one")
    if not lines:
        return points
    marks = {point.place: point for point in points}
    if not marks.keys() <= {corner.place for corner in lines[0]}:
        raise InputError("it has both a line and points off its corners, which could each be the waypoints: keep one")
    return [marks.get(corner.place, corner) for corner in lines[0]]


def _runs(node: Any, properties: dict[str, Any]) -> Iterator[_Run]:
    kind = node.get("type") if isinstance(node, dict) else None
    if kind in ("FeatureCollection", "GeometryCollection"):
        for number, part in enumerate(as_list(node.get(_PARTS[kind]), _PARTS[kind]), 1):
            with within(f"{'feature' if kind == 'FeatureCollection' else 'geometry'} {number}"):
                yield from _runs(part, properties)
    elif kind == "Feature":
        given = node.get("properties")
        yield from _runs(node.get("geometry"), given if isinstance(given, dict) else {})
    elif kind in ("Point", "MultiPoint"):
        positions = [node.get("coordinates")] if kind == "Point" else as_list(node.get("coordinates"), "coordinates")
        extras = {role: [*properties.values()][at] for role, at in column_names.extras([*properties]).items()}
        heading, hold = extras.get("heading_deg"), extras.get("hold") or 0
        yield _Run(False, [Waypoint(_place(position), heading, hold=hold) for position in positions])
    elif kind in ("LineString", "MultiLineString"):
        lines = [node.get("coordinates")] if kind == "LineString" else as_list(node.get("coordinates"), "coordinates")
        for line in lines:
            yield _Run(True, [Waypoint(_place(position)) for position in as_list(line, "coordinates")])
    elif kind not in ("Polygon", "MultiPolygon"):  # those are zones
        raise InputError(f"it needs a GeoJSON type, such as 'Feature' or 'Point', not {reprlib.repr(kind)}")


def _place(position: object) -> LatLon:
    values = as_list(position, "a position")
    if len(values) < 3:
        raise InputError(f"{reprlib.repr(values)} has no altitude: a position needs longitude, latitude and altitude")
    if isinstance(values[1], int | float) and abs(values[1]) > 90:
        raise InputError(f"{reprlib.repr(values)} is no place: GeoJSON has degrees, with longitude first")
    return LatLon(values[1], values[0], values[2])
