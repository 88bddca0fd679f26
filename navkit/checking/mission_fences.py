"""Whether a flight keeps to its mission's own fences, which have no heights, and to those of its parameters."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from navkit._utils import extras
from navkit._utils.messages import Argument
from navkit._utils.simplify import thin
from navkit.checking.findings import LAG, Finding
from navkit.checking.flown import FlownMission
from navkit.checking.returns import return_tracks
from navkit.geometry import Cylinder, KeepIn, Prism, Shape, Sphere
from navkit.geometry.geographic_shapes import corners_of, placed

NEAR = 10_000  # metres from a flight, beyond which a no-fly shape does not matter to it
_ARC_PARTS = 64  # of a quarter circle
_SAG = 0.02  # metres


def fence_finding(flown: FlownMission, returns: bool) -> Finding | None:
    """Finds where the flight or a return breaks a fence.

    The autopilot judges a fence by where it believes that it is, so the error of position does not count.
    """
    if not flown.mission.fences:
        return None
    shapely = extras.geo("shapely", "a mission's fences")
    window = window_of(flown)
    track, ways_home = track_of(shapely, flown), return_area(shapely, flown) if returns else None
    for fence in flown.mission.fences:
        shapes = (placed(shape, flown.site.earth.crs, repr(fence), window) for shape in fence.shapes)
        area = shapely.union_all([footprint(shapely, shape) for shape in shapes if shape])
        forbidden = shapely.box(*window[:, :2].ravel()).difference(area) if isinstance(fence, KeepIn) else area
        if forbidden.is_empty:
            continue
        if (row := first_near(shapely, forbidden, flown, track)) is not None:
            return Finding(row, f"The {flown.name_at(row)} is not proved to keep to the mission's fence {fence!r}")
        if ways_home is not None and shapely.intersects(forbidden, ways_home).any():
            text = f"A failsafe return is not proved to keep to the mission's fence {fence!r}"
            nearest = shapely.distance(forbidden, shapely.points(flown.points[:, :2])).argmin()
            return Finding(int(nearest), text, "Give another failsafe.")
    return None


def parameter_fence_finding(flown: FlownMission) -> Finding | None:
    """Finds where the flight reaches the ceiling or the circle at which ArduCopter would break it off.

    A return keeps within both.
    """
    values, (x, y, z) = flown.model.values, flown.flight.positions.T
    kinds = int(values["fence_kinds"]) if values.get("is_fenced") else 0
    for bit, key, reach in (1, "fence_top", z + LAG), (2, "fence_radius", np.hypot(x, y) + flown.error):
        if kinds & bit and reach.max() > values[key]:
            row, name = int((reach > values[key]).argmax()), next(iter(flown.model.parameters[key].names))
            text = f"The {flown.name_at(row)} is not proved to keep within the {name} of {values[key]:g} m"
            needed, parameters = math.ceil(reach.max() + values["fence_margin"]), Argument("parameters", is_noun=True)
            return Finding(row, text, f"Keep within it, or set that to {needed}, on the vehicle and in {parameters}.")
    return None


def first_near(shapely: Any, area: Any, flown: FlownMission, track: Any, slack: float = 0) -> int | None:
    """Returns the first row at which the vehicle may reach into an area, in plan view."""
    radii = flown.site.radius + flown.error + slack
    if area.distance(track) >= radii.max() + _SAG:
        return None
    rows = np.flatnonzero(shapely.distance(area, shapely.points(flown.points[:, :2])) < radii)
    return int(rows[0]) if len(rows) else None


def window_of(flown: FlownMission) -> np.typing.NDArray[np.float64]:
    """Returns the corners of the box outside which no fence matters."""
    return np.array([flown.points.min(axis=0) - NEAR, flown.points.max(axis=0) + NEAR])


def track_of(shapely: Any, flown: FlownMission) -> Any:
    """Returns the flight in plan view, as a shapely geometry."""
    points = flown.points * (1, 1, 0)
    line = points[thin(points, {0, len(points) - 1}, tolerance=_SAG)[0], :2]
    return shapely.LineString(line) if np.ptp(line, axis=0).any() else shapely.Point(line[0])


def return_area(shapely: Any, flown: FlownMission) -> Any:
    """Returns an array of shapely geometries that hold all failsafe returns."""
    return shapely.convex_hull(shapely.multipoints(np.concatenate([np.empty((0, 3, 2)), *return_tracks(flown)])))


def footprint(shapely: Any, shape: Shape) -> Any:
    """Returns the plan view of a shape in metres, as a shapely geometry. A circle's is a little larger."""
    if isinstance(shape, Sphere | Cylinder):
        return shapely.Point(shape.centre[:2]).buffer(shape.radius / math.cos(math.pi / 4 / _ARC_PARTS), _ARC_PARTS)
    outline, holes = (shape.outline, shape.holes) if isinstance(shape, Prism) else (corners_of(shape), None)
    return shapely.make_valid(shapely.Polygon(outline, holes))
