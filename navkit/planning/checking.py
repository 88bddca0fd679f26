"""Whether a path or a mission from elsewhere is clear."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from navkit import _checks
from navkit._checks import Floats, Triple
from navkit.errors import InputError, NavkitWarning
from navkit.geometry import LatLon, Mission
from navkit.geometry.places import Places, in_world
from navkit.motion import Trajectory
from navkit.planning.columns import ground_depth
from navkit.planning.domains import Domain, checked_domain
from navkit.planning.failures import as_text
from navkit.planning.judging import Judge, judge_for
from navkit.planning.mission_legs import MissionLeg, Walk, circle_controls
from navkit.planning.mission_returns import failsafe_warnings
from navkit.planning.mission_site import Site, at_height, site_of
from navkit.planning.paths import Path, Pathfinder, joined, run
from navkit.planning.request import checked_request, checked_volume
from navkit.planning.route import Route
from navkit.planning.rules import Rule
from navkit.planning.rules.rulebook import checked_rules
from navkit.planning.tethers import beyond_tether
from navkit.readers import read_mission
from navkit.volume import Volume
from navkit.volume.paging import reads_pages

_FAR = 1e30  # metres: beyond any bounds, yet safe to square


@dataclass(frozen=True)
class Check:
    """The answer of `check`. It is true where the path is clear; otherwise it says where the path first is not.

    Attributes:
        ok: Whether all of the path is proved clear.
        message: The same in words.
        failed_at: The world point up to which the path is clear.
        distance: Metres along the path to there.
        leg: For points: the fault is between `points[leg]` and the next.
        time: For a trajectory: seconds to there.
        item: For a mission: the number of the item that the faulty leg flies to. Home is 0.
        latlon: For a mission: `failed_at` on the Earth.
        home: For a mission: the home that was assumed.
        warnings: For a mission: what was doubtful or not checked, and where a failsafe return would not be clear.
    """

    ok: bool
    message: str
    failed_at: Triple | None = None
    distance: float | None = None
    leg: int | None = None
    time: float | None = None
    item: int | None = None
    latlon: LatLon | None = None
    home: LatLon | None = None
    warnings: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self.ok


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
            trajectory if it has one; or a `Mission`, or its file. A mission's corners are taken as sharp. A route's
            take-off, landing and links are passed over.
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
    contacts: list[int] = []
    if isinstance(path, Route):
        if not path.ok:
            raise InputError(f"path is a route that is {path.status.name}, so there is nothing to fly: {path.message}")
        if path.domain not in ("air", "underwater"):
            raise InputError(
                f"check proves free flight, and this route touches surfaces, in the domain {path.domain!r}"
            )
        domain = domain or path.domain
        contacts = [contact.leg for contact in path.contacts]
        radius = path.radius if radius is None else radius
        path = path.trajectory or path.points
    if radius is None and isinstance(path, Trajectory):
        radius = path.radius
    if domain is None and isinstance(path, Mission) and path.vehicle == "sub" and checked_volume(volume).water:
        domain = "underwater"
    judge = judge_for(checked_volume(volume), radius, checked_rules(rules), checked_domain(volume, domain, None))
    if isinstance(path, Mission):
        if judge.book and judge.book.tethers:
            raise InputError("a mission cannot be checked against a Tether: check its route, or leave that out")
        path = replace(path, vehicle="sub") if domain == "underwater" else path  # so that its home is afloat
        own_radius = judge.radius if radius is None else min(radius, judge.radius)
        upright = judge.without_bands()
        site = site_of(upright.volume, judge.radius, own_radius, path, origin, home, return_height)
        found = _in_mission(judge, upright, site, path)
        if found and site.rival and not (other := _in_mission(judge, upright, site.rival, path)):
            return other
        return found
    if isinstance(path, Trajectory):
        controls = volume._grid.to_voxels(np.array(path._pieces.start)) + path._controls / volume.voxel_size
        fault = judge.first_fault(controls, path._contact_pieces)
        found = _in_loiters(judge, path) if fault is None else _in_trajectory(judge, path, *fault)
        return found and _on_tethers(judge, Path(np.array([path._pieces.start]), path.length), found)
    points = _checks.rows(in_world(path, "path", volume.crs), "path")
    if not len(points):
        raise InputError("path has no points")
    points = points[[0, 0]] if len(points) == 1 else points
    if np.abs(points).max() > _FAR:
        raise InputError(f"path has a coordinate beyond {_FAR:g} m")
    local = judge.in_voxels(points)
    fault = judge.first_fault(np.stack([local[:-1], local[:-1], local[1:], local[1:]], axis=1), contacts)
    if fault is not None:
        return _in_legs(judge, points, *fault)
    return _on_tethers(judge, joined([points]), _clear(judge, bool(contacts)))


def _on_tethers(judge: Judge, path: Path, clear: Check) -> Check:
    """Only the path's start and its length count."""
    if not (judge.book and judge.book.tethers):
        return clear
    request = checked_request(judge.base, path.points[0], path.points[0], radius=judge.radius)._replace(book=judge.book)
    finder = Pathfinder(request)
    failure = run(beyond_tether(request, finder, path, path.length))
    finder.close(0)
    return clear if failure is None else Check(False, failure.message)


def _clear(judge: Judge, has_contacts: bool) -> Check:
    exception = " Its take-off, landing and links were not checked." * has_contacts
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
    return _clear(judge, bool(trajectory.contact_times))


def _in_legs(judge: Judge, points: Floats, leg: int, t: float) -> Check:
    share = t * t * (3 - 2 * t)  # of a leg whose control points are its ends, each twice
    point = points[leg] if t == 0 else points[leg] + share * (points[leg + 1] - points[leg])
    distance = float(np.linalg.norm(np.diff([*points[: leg + 1], point], axis=0), axis=1).sum())
    message = f"{judge.trouble(point)}, on leg {leg}, after {distance:.2f} m."
    return Check(False, message, _checks.point(point, "point"), distance, leg=leg)


def _in_mission(judge: Judge, upright: Judge, site: Site, mission: Mission) -> Check:
    """`upright` is for the columns from the ground and to it."""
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
        if fault := _in_column(judge, upright, site, leg) if leg.is_column else _on_leg(judge, leg):
            point, trouble = fault
            place = site.place_of(point)
            message = (
                f"{trouble}: latitude {place.lat:.7f}, longitude {place.lon:.7f}, altitude {place.alt:.2f} m. "
                f"{assumed.lstrip()}"
            )
            where = _checks.point(point, "point")
            return Check(False, message.rstrip(), where, item=leg.item, latlon=place, home=home, warnings=tuple(notes))
    notes += failsafe_warnings(site, mission, walk.legs)
    message = f"The mission's legs keep {site.radius:g} m from the geometry, {judge.limits}. "
    if any(leg.is_column for leg in walk.legs):
        depth = ground_depth(site.volume, site.own_radius)
        message += f"In take-offs and landings, what is within {depth:g} m above the ground's voxel counts as ground. "
    return Check(True, (message + assumed.lstrip()).rstrip(), home=home, warnings=tuple(notes))


def _on_leg(judge: Judge, leg: MissionLeg) -> tuple[Floats, str] | None:
    """The first fault, and its cause."""
    if (fault := judge.first_fault(judge.in_voxels(leg.controls))) is None:
        return None
    point = leg.point_at(*fault)
    return point, judge.trouble(point, f"The {leg.name}")


def _in_column(judge: Judge, upright: Judge, site: Site, leg: MissionLeg) -> tuple[Floats, str] | None:
    """A band holds at its top alone. Fences hold down to the ground, though the geometry cannot."""
    foot, top = sorted(leg.controls[0, [0, 3]], key=lambda point: point[2])
    if fault := _on_leg(upright, leg) or _on_leg(judge, leg._replace(controls=np.tile(top, (1, 4, 1)))):
        return fault
    under = site.ground_under(foot)
    z = max(foot[2] - ground_depth(site.volume, site.radius), site.volume.bounds[0, 2] if under is None else under)
    if judge.book and (fence := judge.book.fence_in_climb(judge.base, (foot[0], foot[1], z), foot[2])):
        return at_height(foot, z), f"The {leg.name} is not proved to keep to {fence}, near the ground"
    return None
