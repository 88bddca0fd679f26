"""Changes an outline's legs to suit an autopilot. Each change is paid for out of its spare clearance."""

from __future__ import annotations

import numpy as np

from navkit._checks import Floats
from navkit.curves._thinning import thin
from navkit.geometry.earth import Georeference
from navkit.planning.outline import Outline

_FREE_SAG = 0.003  # metres: what ROUNDING has left over


def aloft(outline: Outline, takes_off: bool, lands: bool) -> Outline:
    """Without the points on the ground."""
    first, end = int(takes_off), len(outline.points) - lands
    stops = {row - first: stop for row, stop in outline.stops.items() if first <= row < end}
    return outline._replace(points=outline.points[first:end], reaches=outline.reaches[first:end], stops=stops)


def thinned(outline: Outline, count: int) -> Outline:
    """With `count` points, or only its stops. The spare that is left may be negative."""
    rows, moved = thin(outline.points, outline.stops, count)
    kept = set(rows)
    return outline._replace(
        points=outline.points[rows],
        reaches=np.array([outline.reaches[i] if {i - 1, i + 1} <= kept else 0 for i in rows]),
        stops={row: outline.stops[i] for row, i in enumerate(rows) if i in outline.stops},
        spare=outline.spare - moved,
    )


def split(outline: Outline, earth: Georeference) -> Outline:
    """With more points on legs so long that a line of steady course would leave the map's straight line."""
    points = outline.points
    places = earth.to_latlon(points)
    places[:, 1] = np.unwrap(places[:, 1], period=360)
    sags = np.linalg.norm(earth.to_world((places[:-1] + places[1:]) / 2) - (points[:-1] + points[1:]) / 2, axis=1)
    parts = np.maximum(np.ceil(np.sqrt(sags / (_FREE_SAG + max(outline.spare, 0) / 4))), 1).astype(int)
    rows = np.concatenate([[0], np.cumsum(parts)])
    reaches = np.full(rows[-1] + 1, np.inf)
    reaches[rows] = outline.reaches
    return outline._replace(
        points=np.column_stack([np.interp(np.arange(len(reaches)), rows, along) for along in points.T]),
        reaches=reaches,
        stops={int(rows[i]): stop for i, stop in outline.stops.items()},
        spare=outline.spare - max(float((sags / parts**2).max()) - _FREE_SAG, 0),
    )


def cutting_room(outline: Outline) -> tuple[Floats, Floats]:
    """How far along both legs each corner may be cut, and how far that is to the middle of the longer one.

    Besides the room that was proved, a cut may take half the spare. The ends, and turns at a stop, have none.
    """
    steps = np.diff(outline.points, axis=0)
    lengths = np.linalg.norm(steps, axis=1)
    ways = steps / np.maximum(lengths, 1e-12)[:, None]
    depths = np.linalg.norm(np.diff(ways, axis=0), axis=1) / 2  # of a cut, for each metre along the legs
    by_spare = np.pad(max(outline.spare / 2, 1e-9) / np.maximum(depths, 1e-15), 1)
    room = np.maximum(outline.reaches, by_spare)
    room[list(outline.stops)] = by_spare[list(outline.stops)]
    return room, np.maximum(np.append(lengths, 0), np.insert(lengths, 0, 0)) / 2
