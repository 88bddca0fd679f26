"""The photos that a route's own actions take along its trajectory."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from navkit._utils.polylines import level_distances_along
from navkit._utils.validate import Floats, frozen
from navkit.geometry.actions import Gimbal, Photo, PhotoEvery
from navkit.geometry.camera import Camera
from navkit.motion import Trajectory
from navkit.motion.stops import Stop
from navkit.planning import Route
from navkit.surveying.result import Photos

_STEP = 0.5  # seconds between the times at which the level distance is worked out
_TICK = 0.02  # seconds: ArduPilot checks the distance from the last photo so often, and the delays add up
_EARLY = 1.0  # metres before a waypoint at which it may count as reached
NADIR = -90.0
_NOWHERE = (math.nan,) * 3


def photos_of(route: Route, camera: Camera) -> Photos:
    """Follows the actions. The camera points down until one turns it, and its gimbal holds it steady."""
    trajectory = route.trajectory
    assert trajectory is not None
    track = _Track(trajectory, camera.min_interval)
    rows: list[tuple[float, ...]] = []  # the time, the gimbal's pitch, and the place that is looked at
    pitch, trigger, spaced = NADIR, PhotoEvery(0), list[tuple[float, ...]]()
    for time, stop in arrivals_of(route, trajectory):
        target = stop.look_at or (stop.heading_deg is None and trajectory.facing.look_at) or _NOWHERE
        spaced += [(each, pitch, *target) for each in track.photos_until(time, trigger)]
        for action in stop.actions:
            match action:
                case Photo():
                    rows.append((time, pitch, *target))
                case PhotoEvery():
                    rows += spaced[: track.sure_count([row[0] for row in spaced], time) if trigger.metres else None]
                    trigger, track.due, spaced = action, time, []
                case Gimbal(pitch):
                    target = _NOWHERE
    table = np.reshape(sorted(rows + spaced, key=lambda row: row[0]), (-1, 5))
    states = trajectory.sample(table[:, 0])
    pitches = np.where(np.isnan(table[:, 2]), table[:, 1], pitch_toward(table[:, 2:], states.position))
    return Photos(*map(frozen, (states.position, states.heading_deg, pitches.clip(*camera.pitch_deg), states.time)))


def axes_of(photos: Photos) -> Floats:
    """Returns each photo's unit vectors ahead, to the right and up, shape (n, 3, 3)."""
    heading, pitch = np.radians(photos.heading_deg), np.radians(photos.pitch_deg)
    ahead = np.column_stack([np.sin(heading) * np.cos(pitch), np.cos(heading) * np.cos(pitch), np.sin(pitch)])
    right = np.column_stack([np.cos(heading), -np.sin(heading), np.zeros_like(heading)])
    return np.stack([ahead, right, np.cross(right, ahead)], axis=1)


def pitch_toward(targets: ArrayLike, positions: Floats) -> Floats:
    east, north, up = np.subtract(targets, positions).T
    pitches: Floats = np.degrees(np.arctan2(up, np.hypot(east, north)))
    return pitches


def arrivals_of(route: Route, trajectory: Trajectory) -> Iterator[tuple[float, Stop]]:
    """Pairs each arrival with its stop, passing over those that a take-off, a landing or a link added."""
    if asked := route.internal.asked:
        yield from zip(trajectory.arrivals, (stop for _, stop in asked), strict=True)
        return
    stops, index = route.internal.stops, 0
    added = len(stops) - len(trajectory.arrivals)
    places = trajectory.pieces.motion(np.array(trajectory.arrivals))[0].tolist()
    for rank, (time, place) in enumerate(zip(trajectory.arrivals, places, strict=True)):
        index = min((math.dist(stops[i].place, place), i) for i in range(index, rank + added + 1))[1]
        yield time, stops[index]
        index += 1


class _Track:
    """Times the photos of a trigger. Each waits until the camera is ready."""

    def __init__(self, trajectory: Trajectory, interval: float) -> None:
        pieces, self._interval = trajectory.pieces, interval
        self._times = pieces.times_by(np.maximum(np.ceil(pieces.durations / _STEP), 1))
        self._distances = level_distances_along(pieces.motion(self._times)[0])
        self.due = self._ready = 0.0

    def sure_count(self, times: list[float], end: float) -> int:
        """Counts the photos by distance that are taken before their trigger ends, even if each is a little late."""
        metres = np.interp([*times, end], self._times, self._distances)
        lags = _TICK * np.cumsum(np.diff(metres[:-1]) / np.diff(times))
        return 1 + int((metres[1:-1] + lags + _EARLY <= metres[-1]).sum())

    def photos_until(self, end: float, trigger: PhotoEvery) -> Iterator[float]:
        while (trigger.metres or trigger.seconds) and (time := max(self.due, self._ready)) <= end:
            yield time
            distance = np.interp(time, self._times, self._distances) + trigger.metres
            reached = float(np.interp(distance, self._distances, self._times, right=math.inf))
            self.due = time + trigger.seconds if trigger.seconds else reached
            self._ready = time + self._interval
