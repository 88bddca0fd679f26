"""The two ways to make room for drift: to pass farther from what is near, or to surface for a fix before it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from navkit._utils.polylines import distances_along
from navkit._utils.validate import Floats
from navkit.geometry import Voxels
from navkit.motion.stops import Stop
from navkit.planning.request import Request
from navkit.planning.vehicle_planner import Flown
from navkit.rules.obstacles import Obstacles
from navkit.rules.rulebook import Barrier
from navkit.vehicles.torpedo.dives import EASED, level_over
from navkit.vehicles.torpedo.drift import FIX_SECONDS, Touch, Track, drift_touch
from navkit.volume import dense
from navkit.volume.building.solids import NO_BOXES, cell_boxes
from navkit.volume.overlays.masks import Mask, MaskPart

FIX_DEPTH = 0.35  # metres, which leave a curve room under bounds that end at the surface
_LINGERS = 1.25  # times as long as a fix takes
_WINDOW = np.array([64, 64, 32])  # voxels round a touch, whose obstacles are widened together
_MOST_CELLS = 2**23


class Pace(NamedTuple):
    """How a torpedo moves over the ground, at worst."""

    speed: float  # with the current behind it
    slope: float
    turn_radius: float


class Fix(NamedTuple):
    """A straight run at the surface."""

    leg: int  # of the stops that it is put between
    ends: tuple[Stop, Stop]


def widened(request: Request, obstacles: Obstacles, place: Floats, reach: float) -> Barrier:
    """Returns a barrier of what is near a place, grown sideways alone."""
    grid, radius = request.base.internal.grid, request.space.radius
    sideways = np.array([reach, reach, 0])
    half = _WINDOW * grid.voxel_size + sideways + radius
    window = dense.window_of(grid, np.array([place - half, place + half]))
    level = next(level for level in count() if dense.cell_count(window, level) <= _MOST_CELLS)
    cells = dense.coarsened(window, level)
    blocked = np.any([dense.cells_in(group.tier, cells, level) for group in obstacles.solids], axis=0)
    boxes = Voxels(blocked).boxes if blocked.any() else NO_BOXES
    corners = (boxes.reshape(-1, 2, 3) + cells[0]) * 2**level + np.outer([-1, 1], sideways / grid.voxel_size)
    halo = Mask([], radius=radius / grid.voxel_size).halo
    mask = Mask([MaskPart(cell_boxes(corners.reshape(-1, 6), grid, halo))], radius=radius / grid.voxel_size)
    return Barrier("the margin for drift", mask, is_fence=False)


def fixes_before(
    request: Request, obstacles: Obstacles, pace: Pace, flown: Flown, track: Track, touch: Touch, drift: float
) -> Iterator[Fix]:
    """Yields runs in open water, the latest first, that are off the `Line`s and leave room to dive again."""
    volume, points = request.base, track.points[: touch.row + 1]
    along, levels = distances_along(points), level_over(volume, points)
    run = _LINGERS * FIX_SECONDS * pace.speed
    dives = EASED * (levels - points[:, 2]) / pace.slope + pace.turn_radius
    legs = np.searchsorted(flown.trajectory.arrivals[1:-1], track.times[: len(points)], side="right")
    is_fit = np.array([stop.tolerance is None for stop in flown.stops])[legs]
    is_fit &= (along[-1] - along >= dives[-1] + run) & (along >= along[-1] - track.since_fix[touch.row] + dives + run)
    tried = math.inf
    for row in np.flatnonzero(is_fit)[::-1].tolist():
        if along[row] > tried - run:
            continue
        tried, (east, north, _) = along[row], points[row + 1] - points[row]
        middle = np.array([*points[row, :2], min(levels[row], volume.bounds[1, 2]) - FIX_DEPTH])
        way = np.array([east, north, 0]) / max(math.hypot(east, north), 1e-9)
        ends = middle + np.outer([-0.5, 0.5], run * way)
        reaches = np.full(2, drift * (track.since_fix[row] + dives[row] + run) + pace.turn_radius)
        if not drift_touch(obstacles, ends, request.space.radius, reaches, volume.bounds[1, 2] - request.space.radius):
            first, last = (Stop(tuple(end), velocity=tuple((pace.speed * way).tolist())) for end in ends.tolist())
            yield Fix(int(legs[row]), (first, last))
