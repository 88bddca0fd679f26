"""The sideways error of dead reckoning, and the proof that a track has room for it.

Depth is measured, so the vehicle is somewhere on a level disc round its track, whose radius grows with the distance
since the last fix. Each chord's discs lie in one prism, which is tested against the undilated voxels.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from navkit._utils.polylines import distances_along
from navkit._utils.validate import Floats
from navkit.motion import Trajectory
from navkit.rules.obstacles import Obstacles
from navkit.vehicles.torpedo.dives import level_over
from navkit.volume import Volume

FIX_SECONDS = 20.0  # at the surface
AFLOAT = 0.5  # metres of depth, down to which its antenna is out of the water
SAG = 0.02  # metres between a trajectory and its chords
_RISE, _RUN = 0.1, 2.0  # metres, of a chord at most


class Track(NamedTuple):
    """Points that are close enough to be joined straight."""

    times: Floats
    points: Floats
    since_fix: Floats  # metres along it

    @classmethod
    def of(cls, volume: Volume, trajectory: Trajectory) -> Track:
        times = trajectory.times_within(SAG)
        steps = np.diff(trajectory.sample(times).position, axis=0)
        parts = np.ceil(np.maximum(np.abs(steps[:, 2]) / _RISE, np.hypot(*steps[:, :2].T) / _RUN)).clip(1)
        marks = np.append(0, parts.cumsum())
        times = np.interp(np.arange(marks[-1] + 1), marks, times)
        return cls.through(volume, times, trajectory.sample(times).position)

    @classmethod
    def through(cls, volume: Volume, times: Floats, points: Floats) -> Track:
        """Counts from the start, and anew from the end of each long enough stay at the surface under open sky."""
        along, levels = distances_along(points), level_over(volume, points)
        rows = np.flatnonzero(np.isfinite(levels) & (points[:, 2] >= levels - AFLOAT))
        is_open, fixed = np.zeros(len(points), bool), np.zeros(len(points))
        room = volume.bounds[1, 2] - points[rows, 2]
        is_open[rows] = volume.raycast(np.clip(points[rows], *volume.bounds), (0, 0, 1)) > room
        for first, end in np.flatnonzero(np.diff(is_open, prepend=False, append=False)).reshape(-1, 2).tolist():
            fixed[first:end] = np.where(times[first:end] - times[first] >= FIX_SECONDS, along[first:end], 0)
        return cls(times, points, along - np.maximum.accumulate(fixed))


class Touch(NamedTuple):
    row: int
    name: str  # of what it may meet
    reach: float  # the metres of drift there
    is_solid: bool = True


def drift_touch(
    obstacles: Obstacles, points: Floats, radii: Floats | float, reaches: Floats, top: float | None = None
) -> Touch | None:
    """Finds where balls that are up to `reaches` aside may first touch something, or leave the map or the water.

    With `top`, the way straight up to that height must be clear too.
    """
    if len(points) < 2 or not reaches.any():
        return None
    volume, begins, ends = obstacles.volume, points[:-1], points[1:]
    reach = np.maximum(reaches[:-1], reaches[1:])
    radii = np.broadcast_to(radii, len(points))
    ahead = reach * np.exp(1j * np.arctan2(*(ends - begins)[:, 1::-1].T))
    rear, front = begins[:, :2] @ (1, 1j) - ahead, ends[:, :2] @ (1, 1j) + ahead
    corners = np.column_stack([rear + 1j * ahead, front + 1j * ahead, front - 1j * ahead, rear - 1j * ahead])
    low, high = np.sort([begins[:, 2], ends[:, 2]], axis=0)
    high = high if top is None else np.maximum(high, top)
    prisms = np.column_stack([corners.view(float), low, high, np.maximum(radii[:-1], radii[1:])])
    touches = []
    if touch := obstacles.first_touching_prism(prisms):
        touches.append(Touch(*touch, float(reach[touch[0]])))
    sides = points[:, None] + reaches[:, None, None] * np.array([(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)])
    edges = {"the edge of the map": (np.clip(sides, *volume.bounds) != sides)[..., :2].any(axis=(1, 2))}
    if volume.water:
        edges["the edge of the water"] = np.isinf(level_over(volume, sides)).any(axis=1)
    for name, is_beyond in edges.items():
        touches += [Touch(row, name, float(reaches[row]), False) for row in np.flatnonzero(is_beyond)[:1].tolist()]
    return min(touches, default=None)
