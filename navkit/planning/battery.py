"""Whether a route fits its battery, with the way back if it does not end at a landing place."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from navkit._utils.validate import Floats
from navkit.motion import Trajectory, Vehicle
from navkit.motion.energy import Battery, Consumption
from navkit.motion.vehicle import FREE_DOMAINS
from navkit.planning.explain.forecast import outlasts_flow
from navkit.planning.failure import Failure, Remedy, Status
from navkit.planning.pathfinder import Path, Pathfinder, Steps
from navkit.planning.request import Request
from navkit.planning.route import Contact, LegKind, Overlong, Route

_HOPELESS = 1000.0  # batteries: only a flow that allows no headway takes more


def battery_of(
    request: Request, finder: Pathfinder, path: Path, contacts: tuple[Contact, ...], trajectory: Trajectory
) -> Steps[tuple[Battery, Floats | None]]:
    """Returns what a flight needs, and the way back that this counts.

    From any point the vehicle can fly on to the goal, so a way back from there serves them all.
    """
    vehicle, flow, points = request.vehicle, request.rulebook.flow, path.points
    assert vehicle is not None
    consumption = Consumption(vehicle, request.domain, flow)
    used, kinds = consumption.of(trajectory), {contact.leg: contact.kind for contact in contacts}
    if vehicle.capabilities.uses_runways:  # the trajectory leaves out the launch and the approach
        legs = np.array(list(kinds), int)
        begins = np.where(legs > 0, trajectory.duration, 0.0)
        used += float(consumption.straight(points[legs], points[legs + 1], vehicle.limits, begins=begins).sum())
    lands = kinds.get(len(points) - 2) in (LegKind.LANDING, LegKind.SURFACING)
    start, goal = (stop.circle.centre if stop.circle else stop.place for stop in (request.stops[0], request.stops[-1]))
    if lands or request.domain not in FREE_DOMAINS or start == goal:
        return Battery(used, used), None
    way = points[::-1]
    is_one_way = any(contact.link and contact.link.one_way for contact in contacts)
    back, until = (math.inf, 0.0) if is_one_way else consumption.by_way_of(way, trajectory.duration)
    # Only a way that is too long is worth a search for a shorter one.
    if used <= 1 - vehicle.reserve and (used + back > 1 - vehicle.reserve or outlasts_flow(flow, until)):
        first = int(kinds.get(0) in (LegKind.TAKEOFF, LegKind.DIVE))
        finder.clock = trajectory.duration if request.rulebook.has_clock else 0.0
        found = yield from finder.between(tuple(points[-1].tolist()), tuple(points[first].tolist()))
        if isinstance(found, Path):
            direct = np.vstack([found.points, points[:first]])
            if (shorter := consumption.by_way_of(direct, trajectory.duration)) < (back, until):
                (back, until), way = shorter, direct
    return Battery(used, used + back, until), way


def with_battery(route: Route, battery: Battery, way_back: Floats | None) -> Route:
    """Adds the battery to a successful route, and fails it if that is too small or counts on an unknown flow."""
    vehicle, trajectory = route.vehicle, route.trajectory
    assert vehicle is not None
    assert trajectory is not None
    words = battery_in_words(battery, "the way back")
    if route.crs is None and route.domain == "air":
        words += ", if z=0 is at sea level"
    internal = route.internal._replace(way_back=way_back)
    lack = shortfall(vehicle, battery)
    late = outlasts_flow(route.flow, battery.until, "The way back, which the battery must allow for,")
    if not (lack or late):
        return replace(route, message=f"{route.message} It {words}.", battery=battery.used, internal=internal)
    remedies = [Remedy("cut it into flights with sorties" if route.domain in FREE_DOMAINS else "split the route")]
    if battery.used <= 1 - vehicle.reserve:
        remedies.insert(0, Remedy("end it with a landing" if route.domain == "air" else "end it at the surface"))
    cause = f"The route takes {trajectory.duration:.1f} s and {words}. {lack}"
    failure = late if late and not lack else Failure(Status.INFEASIBLE, cause, None, tuple(remedies))
    return replace(
        route,
        status=failure.status,
        message=failure.message,
        failure=failure,
        trajectory=None,
        cost=math.inf,
        spare=0.0,
        battery=battery.used,
        internal=internal._replace(overlong=Overlong(trajectory, route.message, route.cost, route.spare)),
    )


def battery_in_words(battery: Battery, way: str) -> str:
    """Says what a flight uses, and what it needs with the way back that `way` names."""
    used, needed = (f"{share:.0%}" for share in (battery.used, battery.needed))
    if battery.needed > _HOPELESS > battery.used:
        return f"uses {used} of the battery, and " + (
            "no way back was found" if math.isinf(battery.needed) else f"{way} makes no headway against the flow"
        )
    return f"uses {used} of the battery" + (f", or up to {needed} with {way}" if needed != used else "")


def shortfall(vehicle: Vehicle, battery: Battery) -> str:
    """Says what the battery allows, if a flight needs more than that."""
    if battery.needed <= 1 - vehicle.reserve:
        return ""
    return (
        f"That is more than the {1 - vehicle.reserve:.0%} that an endurance of {vehicle.endurance:g} s leaves after "
        f"its reserve of {vehicle.reserve:.0%}."
    )
