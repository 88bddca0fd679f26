"""Whether a path or a mission from elsewhere is clear."""

from __future__ import annotations

import os
import warnings
from dataclasses import dataclass

import numpy as np

from navkit import _checks
from navkit._checks import Floats, Triple
from navkit._core.clearance import first_fault
from navkit._core.space import Tier
from navkit.errors import InputError, NavkitWarning
from navkit.geometry import LatLon, Mission
from navkit.geometry.places import Places, in_world
from navkit.motion import Trajectory
from navkit.planning.failures import as_text
from navkit.planning.mission_legs import MissionLeg, Walk
from navkit.planning.mission_returns import failsafe_warnings
from navkit.planning.mission_site import Site, site_of
from navkit.planning.request import checked_volume
from navkit.planning.route import Route
from navkit.readers import read_mission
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
        item: For a mission: the number of the item that the faulty leg flies to. Home is 0.
        place: For a mission: `point` on the Earth.
        home: For a mission: the home that was assumed.
        warnings: For a mission: what was doubtful or not checked, and where a failsafe return would not be clear.
    """

    ok: bool
    message: str
    point: Triple | None = None
    distance: float | None = None
    leg: int | None = None
    time: float | None = None
    item: int | None = None
    place: LatLon | None = None
    home: LatLon | None = None
    warnings: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self.ok


def check(
    volume: Volume,
    path: Places | Trajectory | Route | Mission | str | os.PathLike[str],
    radius: float | None = None,
    *,
    origin: LatLon | None = None,
    home: Places | None = None,
    return_height: float | None = None,
) -> Check:
    """Proves a path clear and inside the bounds, or finds where it first is not. Nothing is sampled.

    As with `Volume.is_free`, a fault may be reported up to 3.5 voxels before the tier's radius is really lost.

    Args:
        volume: From `build`.
        path: World points of shape (n, 3), joined by straight legs; a `Trajectory`; a `Route`, which stands for its
            trajectory if it has one; or a `Mission`, or its file. A mission's corners are taken as sharp.
        radius: The vehicle's, in metres, rounded up to a tier; one is made if none fits. By default a route's or
            a trajectory's own, or else the smallest tier.
        origin: For a mission in a volume without a coordinate system: the place of (0, 0, 0).
        home: For a mission: where the vehicle is armed, or the z of the ground there. By default the mission's own
            home, put on the map's ground if it is not there.
        return_height: For a mission: the least height above home of a return to launch. By default 30 m for PX4,
            and otherwise ArduPilot's 15 m.

    Raises:
        InputError: A mission has an item whose path cannot be known, such as a spline.
    """
    if isinstance(path, str | os.PathLike):
        path = read_mission(path)
    if not isinstance(path, Mission) and any(option is not None for option in (origin, home, return_height)):
        raise InputError("origin, home and return_height apply only to a mission")
    if isinstance(path, Route):
        if not path.ok:
            raise InputError(f"path is a route that is {path.status.name}, so there is nothing to fly: {path.message}")
        return check(volume, path.trajectory or path.points, path.radius if radius is None else radius)
    if radius is None and isinstance(path, Trajectory):
        radius = path.radius
    volume = checked_volume(volume)._with_room_for(0 if radius is None else _checks.not_negative(radius, "radius"))
    tier = volume._tier(radius)
    kept = 0 if tier is volume._occupancy else volume._space(radius).radius
    if isinstance(path, Mission):
        return _in_mission(site_of(volume, kept, path, origin, home, return_height), path)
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
    local = _in_voxels(volume, points)
    fault = _first_fault(tier, np.stack([local[:-1], local[:-1], local[1:], local[1:]], axis=1))
    return _clear(kept) if fault is None else _in_legs(volume, kept, points, *fault)


def _in_voxels(volume: Volume, points: Floats) -> Floats:
    low, high = volume.bounds
    local: Floats = volume._grid.to_voxels(points) + (points > high) * _OUTSIDE - (points < low) * _OUTSIDE
    return local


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


def _in_mission(site: Site, mission: Mission) -> Check:
    walk = Walk(site, mission)
    home = None if site.home is None else site.place_of(site.home)
    notes = [*site.warnings, *walk.warnings]
    assumed = site.assumption + ("" if mission.vehicle else " The vehicle is taken to be a multicopter.")
    if walk.uses_sea_level and not site.earth.is_sea_level:
        datum = f"from {site.earth.datum}" if site.earth.datum else "from a datum that it does not state"
        notes.append(
            f"The mission has altitudes above sea level, and the map's heights are {datum}. They were compared as "
            "they are, and may differ by up to 100 m."
        )
        warnings.warn(notes[-1], NavkitWarning, stacklevel=3)
    for leg in walk.legs:
        if (point := _fault_on(site, leg)) is not None:
            place = site.place_of(point)
            message = (
                f"{_trouble(site.volume, site.radius, point, f'The {leg.name}')}: latitude {place.lat:.7f}, longitude "
                f"{place.lon:.7f}, altitude {place.alt:.2f} m. {assumed.lstrip()}"
            )
            fault = _checks.point(point, "point")
            return Check(False, message.rstrip(), fault, item=leg.item, place=place, home=home, warnings=tuple(notes))
    notes += failsafe_warnings(site, mission, walk.legs)
    message = f"The mission's legs keep {site.radius:g} m from the geometry, inside the bounds. {assumed.lstrip()}"
    return Check(True, message.rstrip(), home=home, warnings=tuple(notes))


def _fault_on(site: Site, leg: MissionLeg) -> Floats | None:
    fault = _first_fault(site.volume._tier(site.radius), _in_voxels(site.volume, leg.controls))
    return None if fault is None else leg.point_at(*fault)


def _trouble(volume: Volume, radius: float, point: Floats, subject: str = "The path") -> str:
    low, high = volume.bounds
    place = as_text(round(coordinate, 3) for coordinate in point.tolist())
    depth = min((point - low).min(), (high - point).min())
    if depth < 0 or (depth < 1e-3 * volume.voxel_size and volume.is_free(point, radius)):
        return f"{subject} leaves the bounds at {place}"
    return f"{subject} is not proved {radius:g} m clear of the geometry at {place}"
