"""Whether a path or a mission from elsewhere is clear."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Literal, Protocol, cast, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from navkit._utils import validate
from navkit._utils.arcs import arc_cubics
from navkit._utils.dates import Time
from navkit._utils.messages import Argument
from navkit._utils.validate import Floats
from navkit.autopilots.autopilot import Failsafe
from navkit.autopilots.mission import Mission
from navkit.autopilots.registry import AUTOPILOTS
from navkit.checking.as_exported import as_exported
from navkit.checking.checker import Check, ClearanceChecker, Evidence, checker_for
from navkit.checking.drift import diving, with_drift
from navkit.checking.failsafe import checked_return_height
from navkit.checking.ground_contact import GroundContact, ground_remark
from navkit.checking.mission import Conditions, check_mission
from navkit.checking.simulation import Parameters, parameters_of, wind_of
from navkit.checking.speeds import speed_fault
from navkit.checking.tethers import tether_failure
from navkit.errors import InputError
from navkit.geometry import LatLon
from navkit.geometry.places import Places, mix_up
from navkit.motion import Domain, Trajectory
from navkit.motion.trajectory import contact_pieces
from navkit.planning.arguments import checked_domain, checked_volume
from navkit.planning.explain.unseen import unseen_notes
from navkit.planning.failure import as_text
from navkit.planning.pathfinder import Path, joined
from navkit.planning.route import Contact, LegKind, Route
from navkit.planning.tour.tethers import Track
from navkit.readers.api import mission_in, with_vehicle
from navkit.rules import Flow, Rule
from navkit.rules.obstacles import Fault, Obstacles
from navkit.rules.rulebook import checked_rules, rulebook_for, rules_departing
from navkit.vehicles import Hover, Torpedo
from navkit.vehicles.fixed_wing.runways import runway_fault, runway_line
from navkit.volume import Volume
from navkit.volume.volume import reads_pages

_ARCS = 64  # cubics in a circle, which they then follow to 2e-11 of its radius
_COLUMN_POINTS = 200
_FAR = 1e30  # metres: beyond any bounds, yet safe to square


@runtime_checkable
class HasRoute(Protocol):
    """A `CoveragePlan`, whose package builds on this one."""

    @property
    def route(self) -> Route: ...


@reads_pages
def check(
    volume: Volume,
    path: Places | Trajectory | Route | HasRoute | Mission | Sequence[Route | Mission] | str | os.PathLike[str],
    radius: float | None = None,
    *,
    rules: Rule | Iterable[Rule] = (),
    depart: Time | None = None,
    domain: Domain | None = None,
    origin: LatLon | None = None,
    home: Places | None = None,
    vehicle: str | None = None,
    autopilot: str | None = None,
    failsafe: Failsafe | None = None,
    return_height: float | Literal["least"] | None = None,
    parameters: Parameters | None = None,
    wind: ArrayLike | None = None,
    position_error: float | None = None,
    drift: float | None = None,
    endurance: float | None = None,
    reserve: float | None = None,
) -> Check:
    """Proves a path clear and inside the bounds, or finds where it first is not.

    As with `Volume.is_free`, a path's fault may be reported up to 3.5 voxels before the tier's radius is really lost.
    A mission is proved as `simulate` flies it, with its error and that of position, its own fences and its failsafe.
    The `Mission` that `export` returns is checked with the origin, home, rules, failsafe, return height and parameters
    that it was given. An argument replaces its value, except that `rules` are added. A file holds few of these.

    Args:
        volume: The map, as `build` returns it.
        path: World points of shape (n, 3), joined by straight legs; a `Trajectory`; a `Route`, which stands for its
            trajectory if it has one; a `CoveragePlan`, for its route; a `Mission`, or its file; or `Sorties`, or a
            list of routes or missions, of which the worst is reported. Links are passed over, and so are the take-off
            and landing of a `Trajectory` by itself.
        radius: The vehicle's radius in metres. For all but a mission it is rounded up to a tier, which is made if none
            fits. By default that of a route, a trajectory or a mission that navkit wrote, or else the smallest tier.
        rules: The hard rules must be kept too. A mission is flown in a `Flow`, and a route must keep its vehicle's
            speeds through one.
        depart: As for `plan`. By default a route's or a mission's own.
        domain: "air" or "underwater", if the volume has water. By default a route's or a mission's, or else the air.
        origin: For a mission in a volume without a coordinate system: the place of (0, 0, 0). All that follows is
            for a mission alone.
        home: Where the vehicle is armed, or the z of the ground there. By default the mission's own home, put on the
            map's ground if it is not there. WPL without a row for home needs it.
        vehicle: "copter", "plane" or "sub", if the mission names none.
        autopilot: "ardupilot" or "px4", if the mission names none. By default as for `simulate`.
        failsafe: What the autopilot is set to do on losing its link, as for `export`.
        return_height: The metres above home at which it is set to return, as for `export`.
        parameters: The autopilot's parameters, as for `simulate`.
        wind: The velocity of the air or the water, as for `simulate`.
        position_error: Metres to keep for GNSS and the map. By default 4 in the air, or more for a poor datum shift,
            and 1 under water. The `Mission` that `export` returns keeps its own.
        drift: As a `Torpedo` takes it. By default that of a mission or a .plan that navkit wrote, or else none.
        endurance: Seconds, as the vehicles take them. The flight and its way back must then fit the battery.
        reserve: The share of that battery to keep. By default 0.2.

    Examples:
        >>> volume = nk.build(nk.Box((4, -2, 0), (6, 2, 5)), bounds=((0, -5, 0), (10, 5, 10)), voxel_size=1)
        >>> nk.check(volume, [(1, 0, 8), (9, 0, 8)]).message
        'The path keeps 0.5 m from the geometry, inside the bounds.'
        >>> nk.check(volume, [(1, 0, 2), (9, 0, 2)]).verdict
        'not clear'
    """
    if not getattr(path, "ok", True) and isinstance(path, Sequence):
        raise InputError(f"the sorties are not ok, so there is nothing to fly: {getattr(path, 'message', '')}")
    rules = checked_rules(rules)
    options: dict[str, Any] = {"rules": rules, "domain": domain, "origin": origin, "home": home, "depart": depart}
    options |= {"vehicle": vehicle, "autopilot": autopilot, "failsafe": failsafe, "return_height": return_height}
    options |= {"parameters": parameters, "wind": wind, "position_error": position_error}
    options |= {"endurance": endurance, "reserve": reserve, "drift": drift}
    if isinstance(path, Mission) and path.conditions:
        own = as_exported(path, checked_volume(volume), options)
        rules, origin, home = own["rules"], own["origin"], own["home"]
        failsafe, return_height, parameters = own["failsafe"], own["return_height"], own["parameters"]
    if isinstance(path, Sequence) and path and all(isinstance(each, Route | Mission) for each in path):
        if depart is not None and len(path) > 1:
            raise InputError(f"each sortie has its own departure: leave {Argument('depart', is_noun=True)} out")
        parts = [check(volume, each, radius, **options) for each in path]
        return replace(_of_sorties(parts), internal=Evidence(parts=tuple(parts)))
    if isinstance(path, HasRoute):
        path = path.route
    if isinstance(path, str | os.PathLike):
        path = mission_in(path, None, is_home_given=home is not None)
    depart = path.depart if depart is None and isinstance(path, Route | Mission) else depart
    volume, rules = checked_volume(volume), rules_departing(rules, depart)
    if isinstance(path, Mission):
        if validate.choice(autopilot, "autopilot", (*AUTOPILOTS, None)) and path.autopilot not in (None, autopilot):
            other = Argument("autopilot", autopilot)
            raise InputError(f"the mission is for {path.autopilot}: change that in its file, or leave {other} out")
        autopilot = path.autopilot or autopilot
        mission, obstacles = _in_domain(
            volume, replace(with_vehicle(path, vehicle), autopilot=autopilot), rules, domain
        )
        radius = next(given for given in (radius, mission.radius, volume.radius_tiers[0]) if given is not None)
        radius, error = validate.not_negative(radius, "radius"), mission.position_error
        if position_error is not None:
            error = validate.not_negative(position_error, "position_error")
        if drift is not None:
            if mission.vehicle != "sub":
                raise InputError(f"{Argument('drift', is_noun=True)} applies only under water")
            mission = replace(mission, drift=Torpedo(drift=drift).drift)
        height, is_least = checked_return_height(return_height)
        flow = next((rule for rule in rules if isinstance(rule, Flow)), None) if wind is None else None
        battery = Hover(endurance=endurance, reserve=Hover.reserve if reserve is None else reserve)
        given = Conditions(
            radius, origin, home, failsafe, height, parameters_of(parameters), wind_of(wind), error, flow
        )
        given = given._replace(battery=None if endurance is None else battery, may_raise_return=is_least)
        found = _with_unseen(check_mission(mission, obstacles, given), volume, radius)
        return replace(found, internal=replace(found.internal, mission=path, rules=rules))
    for_missions = origin, home, vehicle, autopilot, failsafe, return_height, parameters, wind, position_error
    if any(option is not None for option in (*for_missions, drift, endurance, reserve)):
        raise InputError("origin, home and the options that follow them apply only to a mission")
    if isinstance(path, Route):
        if not path.ok:
            raise InputError(f"path is a route that is {path.status.name}, so there is nothing to fly: {path.message}")
        if path.domain not in ("air", "underwater"):
            raise InputError(f"check proves free flight, and a route in the domain {path.domain!r} touches surfaces")
        domain = domain or path.domain
    if radius is None and isinstance(path, Route | Trajectory):
        radius = path.radius
    checker = checker_for(volume, radius, rules, checked_domain(volume, domain, None))
    vehicle_radius = checker.radius if radius is None else min(radius, checker.radius)
    if isinstance(path, Route):
        found = _with_unseen(_in_route(checker, vehicle_radius, path), volume, checker.radius)
        found = found and _through_flow(found, rules, path)
        if path.battery is None:
            return found
        message = f"{found.message} As planned, it uses {path.battery:.0%} of the battery."
        return replace(found, message=message, battery=path.battery)
    found = _in_flight(checker, cast("Places | Trajectory", path), [])
    return _with_unseen(found and _through_flow(found, rules, None), volume, checker.radius)


def _through_flow(clear: Check, rules: tuple[Rule, ...], route: Route | None) -> Check:
    """Adds the proof of the speeds to the answer for a path that is clear."""
    if (flow := next((rule for rule in rules if isinstance(rule, Flow)), None)) is None:
        return clear
    if not (route and route.vehicle and route.trajectory):
        note = "Its speeds through the flow were not checked: that takes a route with a vehicle."
    elif (fault := speed_fault(route.trajectory, route.vehicle, flow)) is not None:
        return fault
    else:
        note = "It keeps the vehicle's speeds through the flow."
    return replace(clear, message=f"{clear.message} {note}")


def worst_of(checks: Sequence[Check]) -> Check:
    """Returns the first that is not clear, or else the first that is unproved, or else the first."""
    return min(checks, key=lambda each: ("not clear", "unproved", "clear").index(each.verdict))


def _of_sorties(checks: list[Check]) -> Check:
    battery = max((each.battery for each in checks if each.battery is not None), default=None)
    if all(checks):
        most = max(checks, key=lambda each: each.battery or 0)
        return Check(True, f"Every sortie is clear. Sortie {checks.index(most) + 1}: {most.message}", battery=battery)
    worst = worst_of(checks)
    return replace(worst, message=f"Sortie {checks.index(worst) + 1}: {worst.message}", battery=battery)


def _with_unseen(found: Check, volume: Volume, radius: float) -> Check:
    """Adds a note if the fault lies in space that the map's sources did not see."""
    if found.failed_at is None:
        return found
    return replace(found, message=" ".join([found.message, *unseen_notes(volume, found.failed_at, radius)]))


def _in_domain(
    volume: Volume, mission: Mission, rules: tuple[Rule, ...], domain: Domain | None
) -> tuple[Mission, Obstacles]:
    """Returns the mission, as a submarine's if it is under water, and what it must keep clear of there."""
    if domain is None and mission.vehicle == "sub" and volume.water:
        domain = "underwater"
    domain = checked_domain(volume, domain, None)
    if domain == "underwater":
        if mission.vehicle == "plane":
            raise InputError("a plane's mission cannot be checked under water: navkit models ArduSub there")
        mission = replace(mission, vehicle="sub")
    rulebook = rulebook_for(volume, volume.internal.open_space(0.0), rules, domain) if rules or volume.water else None
    return mission, Obstacles(volume, rulebook.barriers, rulebook.tethers) if rulebook else Obstacles(volume)


def _in_route(checker: ClearanceChecker, radius: float, route: Route) -> Check:
    """Checks a route's take-off or dive, its flight, and then its landing or ascent."""
    found = _in_flight(checker, route.trajectory or route.points, [contact.leg for contact in route.contacts])
    if route.trajectory and route.trajectory.dives:  # which are proved with the rest
        return found
    contacts = [contact for contact in route.contacts if contact.kind is not LegKind.LINK]
    for contact in contacts:
        is_first = contact.kind in (LegKind.TAKEOFF, LegKind.DIVE)
        if (found or is_first) and not (in_contact := _in_contact(checker, radius, route, contact)):
            return in_contact
    if not (found and route.contacts):
        return found
    notes = [ground_remark(checker.volume, radius)] if contacts and route.domain == "air" else []
    if len(contacts) < len(route.contacts):
        notes.append("Its links were not checked.")
    return _clear(checker, notes)


def _in_contact(checker: ClearanceChecker, radius: float, route: Route, contact: Contact) -> Check:
    """Checks a take-off, a landing, a dive or an ascent. Height bands do not hold on those."""
    obstacles = Obstacles(checker.base, [barrier for barrier in checker.barriers if not barrier.is_band])
    ends, way = route.points[contact.leg : contact.leg + 2], 1 if contact.kind is LegKind.TAKEOFF else -1
    low, top = ends[::way]
    fault: Fault | None = None
    if route.vehicle and route.vehicle.capabilities.uses_runways:
        line = runway_line(low, top, route.vehicle.limits.speed if way < 0 else 0)[::way]
        fault = runway_fault(obstacles, low, np.column_stack([line, np.full(len(line), radius)]))
    else:
        if route.domain == "air" and (low[:2] == top[:2]).all():
            ground = GroundContact(checker.base, radius)
            under = ground.ground_under(top)
            ends = np.array([ground.foot_under(top, low[2] if under is None else min(low[2], under)), top])[::way]
            if fence := obstacles.fence_in_column(low, ends[:, 2].min()):
                fault = Fault(0 if way > 0 else -1, f"is not proved to keep to {fence}, near the ground,")
        line = np.linspace(ends[0], ends[1], _COLUMN_POINTS)
        if touch := obstacles.first_touch(np.column_stack([line, np.full(len(line), radius)])):
            fault = Fault(touch[0], f"is not proved {radius:g} m clear of {touch[1]}")
        elif touch := obstacles.first_beyond_limits(np.column_stack([line, np.zeros(len(line))]), 0):
            fault = Fault(touch[0], f"is not proved to keep to {touch[1]}")
    if fault is None:
        return _clear(checker)
    point = line[fault.row]
    distance = math.dist(low, point) if way > 0 else route.length - math.dist(low, point)
    message = f"The {contact.kind.words} {fault.trouble} at {as_text(point.round(3).tolist())}."
    return Check(False, message, validate.point(point, "point"), distance, leg=contact.leg)


def _in_flight(checker: ClearanceChecker, path: Places | Trajectory, contacts: list[int]) -> Check:
    """Checks points or a trajectory, apart from the legs in `contacts`."""
    volume = checker.base
    if isinstance(path, Trajectory):
        checker = diving(checker, path)
        start = volume.internal.grid.to_voxels(np.array(path.pieces.start))
        fault = checker.first_fault(start + path.pieces.controls / volume.voxel_size, contact_pieces(path))
        found = _in_loiters(checker, path) if fault is None else _in_trajectory(checker, path, *fault)
        found = found and with_drift(checker, path, found)
        ends = Path(np.array([path.pieces.start, path.pieces.goal]), path.length)
        return found and _on_tethers(checker, Track.of(volume, ends, path), found)
    points = validate.rows(volume.internal.in_world(path, "path"), "path")
    if not len(points):
        raise InputError("path has no points")
    points = points[[0, 0]] if len(points) == 1 else points
    if np.abs(points).max() > _FAR:
        raise InputError(f"path has a coordinate beyond {_FAR:g} m")
    local = checker.in_voxels(points)
    fault = checker.first_fault(np.stack([local[:-1], local[:-1], local[1:], local[1:]], axis=1), contacts)
    if fault is not None:
        return _in_legs(checker, points, *fault)
    return _on_tethers(checker, Track.of(volume, joined([points])), _clear(checker))


def _on_tethers(checker: ClearanceChecker, track: Track, clear: Check) -> Check:
    """Returns `clear` unless a tether runs out or wraps."""
    failure = tether_failure(checker.base, checker.rulebook.tethers if checker.rulebook else (), checker.radius, track)
    return clear if failure is None else Check(False, failure.message, failure.place)


def _clear(checker: ClearanceChecker, notes: Sequence[str] = ()) -> Check:
    """Returns the answer for a path that is clear, with notes on what was not checked."""
    limits = "inside the bounds and within the rules" if checker.barriers else "inside the bounds"
    return Check(True, " ".join([f"The path keeps {checker.radius:g} m from the geometry, {limits}.", *notes]))


def _in_trajectory(checker: ClearanceChecker, trajectory: Trajectory, piece: int, t: float) -> Check:
    """Describes a fault at the parameter `t` of a trajectory's piece."""
    time = float(trajectory.pieces.joints[piece] + t * trajectory.pieces.durations[piece])
    point, distance = trajectory.sample(time).position, float(trajectory.pieces.arc.distance_at(piece + t))
    message = f"{checker.describe_fault(point)}, after {time:.2f} s and {distance:.2f} m."
    return Check(False, message, validate.point(point, "point"), distance, time=time)


def _in_loiters(checker: ClearanceChecker, trajectory: Trajectory) -> Check:
    """Checks the whole circle of each loiter."""
    for centre, radius, _ in trajectory.circles:
        controls = arc_cubics(np.array(centre), radius, 0, math.tau, _ARCS)
        if fault := checker.first_fault(checker.in_voxels(controls)):
            angle = math.tau * (fault[0] + fault[1]) / _ARCS
            point = np.add(centre, (radius * math.cos(angle), radius * math.sin(angle), 0))
            fault_text = checker.describe_fault(point, f"The Loiter round {as_text(centre)}")
            return Check(False, f"{fault_text}.", validate.point(point, "point"))
    return _clear(checker, ["Its take-off, landing and links were not checked."] if trajectory.contact_times else [])


def _in_legs(checker: ClearanceChecker, points: Floats, leg: int, t: float) -> Check:
    """Describes a fault at the parameter `t` of a straight leg."""
    share = t * t * (3 - 2 * t)  # of a leg whose control points are its ends, each twice
    point = points[leg] if t == 0 else points[leg] + share * (points[leg + 1] - points[leg])
    distance = float(np.linalg.norm(np.diff([*points[: leg + 1], point], axis=0), axis=1).sum())
    message = f"{checker.describe_fault(point)}, on leg {leg}, after {distance:.2f} m."
    for end in points[leg : leg + 2]:
        if slip := mix_up(end[:2].tolist(), checker.base.crs, checker.base.bounds):
            message += f" Its point {as_text(end.round(3).tolist())} is off the map. {slip}"
            break
    return Check(False, message, validate.point(point, "point"), distance, leg=leg)
