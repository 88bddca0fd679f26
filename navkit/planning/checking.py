"""Whether a path from elsewhere is clear."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from navkit import _checks
from navkit._checks import Floats, Triple
from navkit._core.clearance import first_fault
from navkit._core.space import Tier
from navkit.errors import InputError
from navkit.geometry.places import Places, in_world
from navkit.motion import Trajectory
from navkit.planning.failures import as_text
from navkit.planning.request import checked_volume
from navkit.planning.route import Route
from navkit.volume import Volume

_BATCH = 256  # pieces between looks at Ctrl-C
_FAR = 1e30  # metres: beyond any bounds, yet safe to square
_OUTSIDE = 2.0**-20  # voxels: added to a point beyond the bounds, since the kernel allows for rounding there


@dataclass(frozen=True)
class Check:
    """The answer of `check`. It is true where the path is clear; otherwise it says where the path first is not.

    Attributes:
        ok: Whether all of the path is proved clear.
        message: The same in words.
        point: The world point up to which the path is clear.
        distance: Metres along the path to there.
        leg: For points: the fault is between `points[leg]` and the next.
        time: For a trajectory: seconds to there.
    """

    ok: bool
    message: str
    point: Triple | None = None
    distance: float | None = None
    leg: int | None = None
    time: float | None = None

    def __bool__(self) -> bool:
        return self.ok


def check(volume: Volume, path: Places | Trajectory | Route, radius: float | None = None) -> Check:
    """Proves a path clear and inside the bounds, or finds where it first is not. Nothing is sampled.

    As with `Volume.is_free`, a fault may be reported up to 3.5 voxels before the tier's radius is really lost.

    Args:
        volume: From `build`.
        path: World points of shape (n, 3), joined by straight legs; a `Trajectory`; or a `Route`, which stands for its
            trajectory if it has one.
        radius: The vehicle's, in metres, rounded up to a tier; one is made if none fits. By default a route's or
            a trajectory's own, or else the smallest tier.
    """
    if isinstance(path, Route):
        if not path.ok:
            raise InputError(f"path is a route that is {path.status.name}, so there is nothing to fly: {path.message}")
        return check(volume, path.trajectory or path.points, path.radius if radius is None else radius)
    if radius is None and isinstance(path, Trajectory):
        radius = path.radius
    volume = checked_volume(volume)._with_room_for(0 if radius is None else _checks.not_negative(radius, "radius"))
    tier = volume._tier(radius)
    kept = 0 if tier is volume._occupancy else volume._space(radius).radius
    if isinstance(path, Trajectory):
        controls = volume._grid.to_voxels(np.array(path._pieces.start)) + path._controls / volume.voxel_size
        fault = _first_fault(tier, controls)
        return _clear(kept) if fault is None else _in_trajectory(volume, kept, path, *fault)
    points = _checks.rows(in_world(path, "path", volume.crs), "path")
    if not len(points):
        raise InputError("path has no points")
    points = points[[0, 0]] if len(points) == 1 else points
    if np.abs(points).max() > _FAR:
        raise InputError(f"path has a coordinate beyond {_FAR:g} m")
    local = volume._grid.to_voxels(points)
    low, high = volume.bounds
    local += (points > high).astype(float) * _OUTSIDE - (points < low) * _OUTSIDE
    fault = _first_fault(tier, np.stack([local[:-1], local[:-1], local[1:], local[1:]], axis=1))
    return _clear(kept) if fault is None else _in_legs(volume, kept, points, *fault)


def _first_fault(tier: Tier, controls: Floats) -> tuple[int, float] | None:
    for first in range(0, len(controls), _BATCH):
        if fault := first_fault(tier, np.ascontiguousarray(controls[first : first + _BATCH])):
            return first + fault[0], fault[1]
    return None


def _clear(radius: float) -> Check:
    return Check(True, f"The path keeps {radius:g} m from the geometry, inside the bounds.")


def _in_trajectory(volume: Volume, radius: float, trajectory: Trajectory, piece: int, t: float) -> Check:
    time = float(trajectory._joints[piece] + t * trajectory._pieces.durations[piece])
    point, distance = trajectory.sample(time).position, float(trajectory._arc.distance_at(piece + t))
    message = f"{_trouble(volume, radius, point)}, after {time:.2f} s and {distance:.2f} m."
    return Check(False, message, _checks.point(point, "point"), distance, time=time)


def _in_legs(volume: Volume, radius: float, points: Floats, leg: int, t: float) -> Check:
    share = t * t * (3 - 2 * t)  # of a leg whose control points are its ends, each twice
    point = points[leg] if t == 0 else points[leg] + share * (points[leg + 1] - points[leg])
    distance = float(np.linalg.norm(np.diff([*points[: leg + 1], point], axis=0), axis=1).sum())
    message = f"{_trouble(volume, radius, point)}, on leg {leg}, after {distance:.2f} m."
    return Check(False, message, _checks.point(point, "point"), distance, leg=leg)


def _trouble(volume: Volume, radius: float, point: Floats) -> str:
    low, high = volume.bounds
    place = as_text(round(coordinate, 3) for coordinate in point.tolist())
    depth = min((point - low).min(), (high - point).min())
    if depth < 0 or (depth < 1e-3 * volume.voxel_size and volume.is_free(point, radius)):
        return f"The path leaves the bounds at {place}"
    return f"The path is not proved {radius:g} m clear of the geometry at {place}"
