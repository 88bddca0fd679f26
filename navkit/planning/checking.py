"""Whether a path or a mission from elsewhere is clear."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from navkit import _checks
from navkit._checks import Floats
from navkit.autopilots.mission import Mission
from navkit.errors import InputError
from navkit.geometry import LatLon
from navkit.geometry.places import Places
from navkit.motion import Trajectory
from navkit.planning.domains import Domain, checked_domain
from navkit.planning.failures import as_text
from navkit.planning.footing import Footing
from navkit.planning.judging import Check, Judge, judge_for
from navkit.planning.mission_checking import check_mission, column_fault, ground_remark
from navkit.planning.mission_legs import MissionLeg, circle_controls
from navkit.planning.paths import Path, Pathfinder, joined, run
from navkit.planning.request import checked_request, checked_volume
from navkit.planning.route import Contact, LegKind, Route
from navkit.planning.rules import Rule
from navkit.planning.rules.rulebook import checked_rules
from navkit.planning.tethers import beyond_tether
from navkit.planning.unseen import unseen_remark
from navkit.readers import read_mission
from navkit.volume import Volume
from navkit.volume.paging import reads_pages

_FAR = 1e30  # metres: beyond any bounds, yet safe to square


@reads_pages
def check(
    volume: Volume,
    path: Places | Trajectory | Route | Mission | str | os.PathLike[str],
    radius: float | None = None,
    *,
    rules: Rule | Iterable[Rule] = (),
    domain: Domain | None = None,
    origin: LatLon | None = None,
    home: Places | None = None,
    return_height: float | None = None,
) -> Check:
    """Proves a path clear and inside the bounds, or finds where it first is not. Nothing is sampled.

    As with `Volume.is_free`, a fault may be reported up to 3.5 voxels before the tier's radius is really lost.

    Args:
        volume: From `build`.
        path: World points of shape (n, 3), joined by straight legs; a `Trajectory`; a `Route`, which stands for its
            trajectory if it has one; or a `Mission`, or its file. A mission's corners are taken as sharp. Links are
            passed over, and so are the take-off and landing of a `Trajectory` by itself.
        radius: The vehicle's, in metres, rounded up to a tier; one is made if none fits. By default a route's or
            a trajectory's own, or else the smallest tier.
        rules: Its hard ones must be kept too. A `Flow` is not checked, and a mission is refused with a `Tether`.
        domain: "air" or "underwater", if the volume has water. By default a route's or a mission's, or else the air.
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
        if path.domain not in ("air", "underwater"):
            raise InputError(
                f"check proves free flight, and this route touches surfaces, in the domain {path.domain!r}"
            )
        domain = domain or path.domain
    if radius is None and isinstance(path, Route | Trajectory):
        radius = path.radius
    if domain is None and isinstance(path, Mission) and path.vehicle == "sub" and checked_volume(volume).water:
        domain = "underwater"
    judge = judge_for(checked_volume(volume), radius, checked_rules(rules), checked_domain(volume, domain, None))
    own_radius = judge.radius if radius is None else min(radius, judge.radius)
    if isinstance(path, Mission):
        found = check_mission(judge, own_radius, path, origin, home, return_height, dives=domain == "underwater")
    else:
        found = _in_route(judge, own_radius, path) if isinstance(path, Route) else _in_flight(judge, path, [])
    if found.failed_at is None:
        return found
    return replace(found, message=found.message + unseen_remark(volume, found.failed_at, judge.radius))


def _in_route(judge: Judge, own_radius: float, route: Route) -> Check:
    """Its take-off, its flight, and then its landing."""
    found = _in_flight(judge, route.trajectory or route.points, [contact.leg for contact in route.contacts])
    columns = [contact for contact in route.contacts if contact.kind in (LegKind.TAKEOFF, LegKind.LANDING)]
    for contact in columns:
        if (found or contact.kind is LegKind.TAKEOFF) and not (own := _in_column(judge, own_radius, route, contact)):
            return own
    if not (found and route.contacts):
        return found
    exception = f" {ground_remark(judge.volume, own_radius)}" * bool(columns)
    return _clear(judge, exception + " Its links were not checked." * (len(columns) < len(route.contacts)))


def _in_column(judge: Judge, own_radius: float, route: Route, contact: Contact) -> Check:
    upright, takes_off = judge.without_bands(), contact.kind is LegKind.TAKEOFF
    footing = Footing(upright.volume, judge.radius, own_radius)
    low, top = route.points[[0, 1] if takes_off else [-1, -2]]
    under = footing.ground_under(top)
    foot = footing.foot_under(top, low[2] if under is None else min(low[2], under))
    controls = np.array([[foot, foot, top, top] if takes_off else [top, top, foot, foot]])
    leg = MissionLeg(0, "take-off" if takes_off else "landing", controls)
    if (fault := column_fault(judge, upright, footing, leg)) is None:
        return _clear(judge)
    point, trouble = fault
    distance = abs(point[2] - low[2]) if takes_off else (route.trajectory or route).length - abs(point[2] - low[2])
    return Check(False, f"{trouble}.", _checks.point(point, "point"), float(distance), leg=contact.leg)


def _in_flight(judge: Judge, path: Places | Trajectory, contacts: list[int]) -> Check:
    volume = judge.base
    if isinstance(path, Trajectory):
        controls = volume._grid.to_voxels(np.array(path._pieces.start)) + path._controls / volume.voxel_size
        fault = judge.first_fault(controls, path._contact_pieces)
        found = _in_loiters(judge, path) if fault is None else _in_trajectory(judge, path, *fault)
        return found and _on_tethers(judge, Path(np.array([path._pieces.start]), path.length), found)
    points = _checks.rows(volume._in_world(path, "path"), "path")
    if not len(points):
        raise InputError("path has no points")
    points = points[[0, 0]] if len(points) == 1 else points
    if np.abs(points).max() > _FAR:
        raise InputError(f"path has a coordinate beyond {_FAR:g} m")
    local = judge.in_voxels(points)
    fault = judge.first_fault(np.stack([local[:-1], local[:-1], local[1:], local[1:]], axis=1), contacts)
    if fault is not None:
        return _in_legs(judge, points, *fault)
    return _on_tethers(judge, joined([points]), _clear(judge))


def _on_tethers(judge: Judge, path: Path, clear: Check) -> Check:
    """Only the path's start and its length count."""
    if not (judge.book and judge.book.tethers):
        return clear
    request = checked_request(judge.base, path.points[0], path.points[0], radius=judge.radius)._replace(book=judge.book)
    finder = Pathfinder(request)
    failure = run(beyond_tether(request, finder, path, path.length))
    finder.close(0)
    return clear if failure is None else Check(False, failure.message)


def _clear(judge: Judge, exception: str = "") -> Check:
    exception += " Its speeds through the flow were not checked." * bool(judge.book and judge.book.flow)
    return Check(True, f"The path keeps {judge.radius:g} m from the geometry, {judge.limits}.{exception}")


def _in_trajectory(judge: Judge, trajectory: Trajectory, piece: int, t: float) -> Check:
    time = float(trajectory._joints[piece] + t * trajectory._pieces.durations[piece])
    point, distance = trajectory.sample(time).position, float(trajectory._arc.distance_at(piece + t))
    message = f"{judge.trouble(point)}, after {time:.2f} s and {distance:.2f} m."
    return Check(False, message, _checks.point(point, "point"), distance, time=time)


def _in_loiters(judge: Judge, trajectory: Trajectory) -> Check:
    for centre, radius, _ in trajectory._circles:
        circle = MissionLeg(0, "", circle_controls(np.array(centre), radius))
        if fault := judge.first_fault(judge.in_voxels(circle.controls)):
            point = circle.point_at(*fault)
            trouble = judge.trouble(point, f"The Loiter round {as_text(centre)}")
            return Check(False, f"{trouble}.", _checks.point(point, "point"))
    return _clear(judge, " Its take-off, landing and links were not checked." * bool(trajectory.contact_times))


def _in_legs(judge: Judge, points: Floats, leg: int, t: float) -> Check:
    share = t * t * (3 - 2 * t)  # of a leg whose control points are its ends, each twice
    point = points[leg] if t == 0 else points[leg] + share * (points[leg + 1] - points[leg])
    distance = float(np.linalg.norm(np.diff([*points[: leg + 1], point], axis=0), axis=1).sum())
    message = f"{judge.trouble(point)}, on leg {leg}, after {distance:.2f} m."
    return Check(False, message, _checks.point(point, "point"), distance, leg=leg)
