"""Whether a path or a flown mission keeps to its tethers."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from navkit._utils.polylines import distances_along
from navkit._utils.validate import Floats
from navkit.checking.findings import Finding
from navkit.checking.flown import FlownMission
from navkit.planning.api import request_for
from navkit.planning.failure import Failure
from navkit.planning.pathfinder import Pathfinder, joined, run
from navkit.planning.tour.tethers import Track, paid_out
from navkit.rules.obstacles import Obstacles
from navkit.rules.rulebook import PlacedTether, Rulebook
from navkit.volume import Volume

_AT_HOME = 2.0  # metres in plan view, within which a mission ends where it began
_ABOVE_GROUND = 0.125  # voxels
_MOST_WAYS = 500  # of a failsafe, along which a taut cable is followed


def tether_failure(volume: Volume, tethers: Sequence[PlacedTether], radius: float, track: Track) -> Failure | None:
    """Tells where a tether runs out or wraps, if one does."""
    if not tethers:
        return None
    start, rulebook = np.clip(track.points[0], *volume.bounds), Rulebook(())
    rulebook.tethers = list(tethers)
    request = request_for(volume, start, start, None, radius=radius)._replace(rulebook=rulebook)
    finder = Pathfinder(request)
    found = run(paid_out(request, finder, track))
    finder.close(0)
    return found if isinstance(found, Failure) else None


def tether_finding(flown: FlownMission, obstacles: Obstacles) -> Finding | None:
    """Follows the tethers along the modelled flight."""
    if not obstacles.tethers:
        return None
    volume, points = obstacles.volume, flown.points
    is_round = math.dist(points[0, :2], points[-1, :2]) < _AT_HOME
    if is_round and len(aloft := np.clip(points[flown.is_aloft], *volume.bounds)):
        is_round = bool(volume.segment_free(aloft[0], aloft[-1], 0))
    track = Track(points, joined([points]).length, 0, is_round)
    if (failure := tether_failure(volume, obstacles.tethers, flown.site.radius, track)) is None:
        return None
    row = int(np.linalg.norm(points - (failure.place or points[0]), axis=1).argmin())
    return Finding(row, "The flight does not suit its tether", failure.message, breaks_limit=True)


def excursion_fault(
    flown: FlownMission, obstacles: Obstacles, rows: NDArray[np.intp], ways: Floats
) -> tuple[int, str] | None:
    """Finds a row from which a failsafe runs out of cable or wraps it, and the tether's name.

    `ways` has, for each of `rows`, the corners of the way that the failsafe takes from there. Its last leg is vertical.
    """
    if not obstacles.tethers:
        return None
    volume, along = obstacles.volume, distances_along(flown.points)[rows]
    ways = np.concatenate([flown.points[rows, None], ways], axis=1)
    lengths = along + np.linalg.norm(np.diff(ways, axis=1), axis=2).sum(axis=1)
    farthest = int(lengths.argmax())
    for tether in obstacles.tethers:
        laid = Track(np.vstack([flown.points[: rows[farthest]], ways[farthest]]), float(lengths[farthest]))
        track = _out_and_back(flown, rows, ways, along) if tether.reels_in else laid
        if track is None:
            return int(rows[ways[:, :, 2].max(axis=1).argmax()]), tether.name
        if failure := tether_failure(volume, [tether], flown.site.radius, track):
            gaps = np.linalg.norm(ways - (failure.place or ways[0, 0]), axis=2).min(axis=1)
            return int(rows[gaps.argmin() if tether.reels_in else farthest]), tether.name
    return None


def _out_and_back(flown: FlownMission, rows: NDArray[np.intp], ways: Floats, along: Floats) -> Track | None:
    """Adds some of the ways to the flight, each there and back, which leaves a taut cable as it was.

    A cable's length changes by no more than its end moves, which bounds it for the ways between. The result is `None`
    if the cable cannot be followed, as where a way passes over something that reaches the top of the bounds.
    """
    volume = flown.site.volume
    spacing = max(volume.voxel_size, along[-1] / _MOST_WAYS)
    some = np.union1d(np.flatnonzero(np.diff(along // spacing, prepend=-1)), len(rows) - 1)
    rows, ways = rows[some], ways[some]
    inside = np.clip(ways, *volume.bounds)
    # A way that comes down stops short of the ground's voxel, where no cable can be followed.
    floors = inside[:, -2, 2] - volume.raycast(inside[:, -2], (0, 0, -1), 0) + _ABOVE_GROUND * volume.voxel_size
    rise = np.maximum(np.minimum(floors, inside[:, -2, 2]) - ways[:, -1, 2], 0)
    ways[:, -1, 2] += rise
    inside = np.clip(ways, *volume.bounds)
    if not volume.segment_free(inside[:, :-1].reshape(-1, 3), inside[:, 1:].reshape(-1, 3), 0).all():
        return None
    trips = np.concatenate([ways, ways[:, -2::-1]], axis=1)
    points = np.insert(flown.points[: rows[-1] + 1], np.repeat(rows + 1, trips.shape[1]), trips.reshape(-1, 3), axis=0)
    return Track(points, 0, spacing / 2 + float(rise.max()))


def retrace_fault(flown: FlownMission, obstacles: Obstacles) -> tuple[int, str] | None:
    """Finds a cable that is not reeled in, and is too short for the way back along the flight."""
    row = int(np.flatnonzero(flown.is_aloft)[-1])
    for tether in (each for each in obstacles.tethers if not each.reels_in):
        points = np.vstack([flown.points[:row], flown.points[row::-1]])
        if tether_failure(obstacles.volume, [tether], flown.site.radius, Track(points, joined([points]).length)):
            return row, tether.name
    return None
