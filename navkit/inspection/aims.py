"""Where the camera points along a real flight, so that its frames hold what is in sight."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from navkit._core.video.video import Aimer
from navkit._utils.validate import Floats, Ints
from navkit.geometry.camera import Camera
from navkit.inspection.visibility import Seen, Viewer
from navkit.motion import Trajectory
from navkit.motion.yaw import Aims

_CELLS_IN_FRAME, _FINEST, _COARSEST = 3.6, 3, 15  # the grid of aims, and the degrees between them
_CELLS_IN_TURN = 2  # from one station to the next, at least
_STATIONS_IN_RANGE = 10
_INSIDE = 0.97  # the share of the frame that is counted on, for the surface between the samples
_RUNS = 24, 12, 8, 16, 6, 10, 4, 12, 6, 8, 4, 5  # stations that are aimed together, by pass
_PLAIN_RUNS = 6, 3  # for the last passes, in which what was missed has no more weight than the rest
_ROUNDING = 1e-9


class AimGrid(NamedTuple):
    """The aims to choose from, and how quickly the camera gets from one to the next."""

    columns: int
    pitches: Floats
    rates: Floats  # columns and rows a second

    @classmethod
    def of(cls, camera: Camera, yaw_rate_deg: float) -> AimGrid:
        step = min(max(min(camera.fov_deg) / _CELLS_IN_FRAME, _FINEST), _COARSEST)
        lowest, highest = camera.pitch_deg
        columns, rows = math.ceil(360 / step), math.ceil((highest - lowest) / step)
        tilting = camera.max_pitch_rate_deg * rows / (highest - lowest) if rows else math.inf
        return cls(columns, np.linspace(lowest, highest, rows + 1), np.array([yaw_rate_deg * columns / 360, tilting]))

    @property
    def seconds(self) -> float:
        """The least between two stations."""
        return _CELLS_IN_TURN / float(self.rates.min()) * (1 + 2 * _ROUNDING)

    def pace(self, max_range: float) -> float:
        """Returns the speed at which the camera can follow what it passes."""
        return max_range / _STATIONS_IN_RANGE / self.seconds


class Film(NamedTuple):
    aims: Aims  # only those at which the rate of turn changes
    stations: Floats  # the times at which frames are counted on
    legs: Ints  # by station: the last of the marks that is not after it
    seen: Seen  # by station: what is in sight
    is_framed: NDArray[np.bool_]  # by sample


def film_of(
    trajectory: Trajectory, marks: Floats, viewer: Viewer, camera: Camera, grid: AimGrid, weights: Floats, goal: float
) -> Film:
    """Aims the camera from the first to the last of the times in `marks`, until its frames hold the weight `goal`."""
    times = _stations(trajectory, marks, grid, viewer.max_range)
    eyes = trajectory.pieces.motion(times)[0]
    seen = viewer.seen_from(eyes)
    most = (grid.columns - 1) // 2, len(grid.pitches) - 1
    reaches = np.minimum(np.outer(np.diff(times, append=times[-1] + 1), grid.rates), most).astype(np.int32)
    frame = camera.footprint(_INSIDE / 2)
    aimer = Aimer(eyes, *seen, viewer.target.points, weights, grid.columns, grid.pitches, reaches, *frame)
    for index, run in enumerate(_RUNS):
        aimer.improve(run, index * 5 % run, True)
        if aimer.framed >= goal:
            break
    else:
        for run in _PLAIN_RUNS:
            aimer.improve(run, 1, False)
    aims, is_framed = np.empty((len(times), 2)), np.empty(len(weights), bool)
    kept = aimer.finish(goal, times, aims, is_framed)
    return Film(Aims(times[kept], *aims[kept].T), times, np.searchsorted(marks, times, "right") - 1, seen, is_framed)


def _stations(trajectory: Trajectory, marks: Floats, grid: AimGrid, max_range: float) -> Floats:
    """Parts each leg evenly. A slow one needs no more stations than its length does, or a turn on the spot."""
    seconds, lengths = np.diff(marks), np.linalg.norm(np.diff(trajectory.pieces.motion(marks)[0], axis=0), axis=1)
    needed = np.maximum(2 * _STATIONS_IN_RANGE * lengths / max_range, grid.columns * len(grid.pitches) / 4)
    counts = np.where(seconds > 0, np.maximum(np.minimum(seconds / grid.seconds, needed).astype(int), 1), 0)
    return np.unique(np.interp(np.arange(counts.sum() + 1), np.append(0, np.cumsum(counts)), marks))
