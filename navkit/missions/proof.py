"""What a fitted mission must meet before it is written, and the remedy where it does not."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from navkit._utils.messages import Argument
from navkit._utils.validate import Triple
from navkit.autopilots.autopilot import Failsafe
from navkit.autopilots.copter import CopterModel
from navkit.autopilots.mission import Command
from navkit.checking.battery import mission_battery
from navkit.checking.failsafe import failsafe_finding, height_remedy, without_return
from navkit.checking.findings import Finding, obstacle_met
from navkit.checking.flown import FlownMission, flown_at
from navkit.checking.mission import finding_in, in_words
from navkit.errors import InputError, LowReturnError, TooLongError
from navkit.geometry.geodesy import MAP_ERROR
from navkit.missions.climb_rates import excess_rates, rate_finding, rate_remedy
from navkit.missions.corners import SLOWEST, CornerFitter
from navkit.missions.dji import check_app_limits
from navkit.missions.flow_speeds import fastest_through
from navkit.missions.home import Home
from navkit.missions.options import ExportOptions
from navkit.motion.energy import Battery
from navkit.motion.lines import has_lines
from navkit.motion.stops import Stop
from navkit.planning import Route
from navkit.planning.failure import as_text
from navkit.planning.route import Basis
from navkit.rules.obstacles import Obstacles
from navkit.volume import Volume

_SHARES = 0.8, 0.6, 0.4, 0.25, 0.0  # of the room between the least spare and the most, to be tried in turn
_OVERSPEED = 1.05  # times the vehicle's speed: a mission's legs have one speed each, and its corners are cut


class _OtherHome(NamedTuple):
    """Another height that home may have."""

    rise: float  # metres above the one that the mission states
    doubt: str  # why, in words
    remedy: str


def check_proved(
    route: Route, basis: Basis, flown: FlownMission, fitter: CornerFitter, failsafe: Failsafe, home: Home
) -> None:
    """Raises `InputError` unless the flight and its failsafe are clear, from each height that home may have."""
    if basis.spare is not None and (error := float(flown.flight.error.max())) > basis.spare:
        cause = f"the flight's own error is up to {error:.2f} m"
        remedy = "plan without a spare, for the default margin"
        if flown.model.vehicle != "plane":
            cause += ", even slowed down"
            remedy += f", or with {Argument('spare', math.ceil(11 * error) / 10)}"
        raise InputError(f"{cause}, and the route's spare is {basis.spare:g} m: {remedy}")
    unmet = set(_line_legs(route.internal.stops)) - set(_line_legs(flown.stops.values()))
    # A video's Lines only set its pace, and their places may share one of DJI's waypoints.
    if unmet and not (flown.mission.aircraft and route.trajectory and route.trajectory.facing.aims):
        raise InputError(f"no mission was found that follows the Line at {as_text(min(unmet)[0])}: raise its tolerance")
    others = list(_other_homes(home, flown.model.vehicle == "sub"))

    def refusal(before: str, flight: FlownMission, finding: Finding, after: str = "") -> InputError:
        finding = _for_every_home(finding, flown, fitter, failsafe, others) if others else finding
        message = f"{before} {in_words(flight, finding)}{after}".rstrip()
        return LowReturnError(message, finding.safe_height) if finding.safe_height else InputError(message)

    for flight in fitter.flights(flown):
        if finding := finding_in(flight, fitter.obstacles, failsafe):
            remedy = _room_remedy(route, basis, flight, finding) if finding.needs_room else ""
            within = "" if flight is flown else " That is within the vehicle's own limits of bank and climb."
            raise refusal("no mission is written.", flight, finding, f"{within} {remedy}")
    for rise, doubt, remedy in others:
        way, side = ("higher", "under") if rise > 0 else ("lower", "over")
        for flight in _flights_from(rise, flown, fitter):
            if name := obstacle_met(flight, fitter.obstacles):
                raise InputError(
                    f"{doubt}, and the mission has no room to be flown that much {way} {side} {name}: {remedy}"
                )
            if finding := failsafe_finding(flight, fitter.obstacles, failsafe):
                raise refusal(f"{doubt}, and its failsafe has no room that much {way}: {remedy}.", flight, finding)


def _other_homes(home: Home, is_afloat: bool) -> Iterator[_OtherHome]:
    if home.lift:
        doubt = f"the ground under the start may be up to {home.lift:g} m above the assumed home"
        yield _OtherHome(home.lift, doubt, f"pass the ground's true height as {Argument('home')}")
    if home.offset:
        surface = "water level" if is_afloat else "ground"
        doubt = f"home is {abs(home.offset):.3g} m {'above' if home.offset < 0 else 'below'} the map's {surface}"
        mend = "build with the water's true level" if is_afloat else "add what it is on to the map"
        yield _OtherHome(home.offset, doubt, f"correct {Argument('home')}, or {mend}")


def _flights_from(rise: float, flown: FlownMission, fitter: CornerFitter) -> list[FlownMission]:
    """Lists the flights that must also be clear if home is `rise` metres higher.

    The margin for the map's error covers some of that. A height band has no margin.
    """
    covered = min(abs(rise), MAP_ERROR, flown.position_error)
    if covered == abs(rise) and not fitter.obstacles.limits:
        return []
    site = flown.site._replace(home=flown.site.home + np.array([0, 0, rise]))
    shifted = flown_at(site, flown.mission, flown.model, flown.position_error - covered)
    return fitter._replace(site=site).flights(shifted)


def _for_every_home(
    finding: Finding, flown: FlownMission, fitter: CornerFitter, failsafe: Failsafe, others: list[_OtherHome]
) -> Finding:
    """Replaces a return height that is safe from one home by one that is safe from all, if there is one."""
    if not (named := finding.safe_height):
        return finding

    def finding_at(height: float) -> Finding | None:
        own = fitter._replace(limited=fitter.limited and fitter.limited.with_values(return_height=height))
        again = flown_at(flown.site, flown.mission, flown.model.with_values(return_height=height), flown.position_error)
        flights = own.flights(again) + [each for other in others for each in _flights_from(other.rise, again, own)]
        return next(filter(None, (failsafe_finding(each, own.obstacles, failsafe) for each in flights)), None)

    height: float | None = named
    tried = set[float]()
    while height and height not in tried:
        if (found := finding_at(height)) is None:
            remedy = height_remedy(flown, height, "least" if height > named else "greatest")
            return finding._replace(remedy=remedy, safe_height=height) if tried else finding
        tried.add(height)
        height = found.safe_height
    remedy = f"No return is safe from every height that home may have. {without_return(flown.model)}"
    return finding._replace(remedy=remedy, safe_height=None)


def check_speed(route: Route, flown: FlownMission) -> None:
    """Raises `InputError` if the mission asks more of the vehicle than it makes up, down or through the flow."""
    if not (route.vehicle and isinstance(flown.model, CopterModel)):
        return
    if finding := rate_finding(flown, route.vehicle.limits):
        raise InputError(f"no mission is written. {in_words(flown, finding)}")
    if not route.flow:
        return
    (row, speed), limit = fastest_through(flown, route.flow), route.vehicle.limits.speed
    if speed > _OVERSPEED * limit:
        text = f"The {flown.name_at(row)} needs {speed:.3g} m/s through the flow, and the vehicle makes {limit:g} m/s"
        remedy = (
            f"An autopilot holds no less than {SLOWEST:g} m/s over the ground: plan where or when the flow is weaker."
        )
        raise InputError(f"no mission is written. {in_words(flown, Finding(row, text, remedy))}")


def _line_legs(stops: Iterable[Stop]) -> Iterator[tuple[Triple, Triple]]:
    return ((a.place, b.place) for a, b in pairwise(stops) if a.tolerance is not None and a.place != b.place)


def check_limits(route: Route, flown: FlownMission, options: ExportOptions) -> None:
    """Raises `InputError` if the mission has too many items."""
    if aircraft := options.aircraft:
        points = [step.point for step in flown.steps if step.command == Command.WAYPOINT]
        check_app_limits(flown.mission, aircraft, options.max_items, points)
    elif (count := flown.mission.size) > options.max_items:
        fewer = "plan with fewer via points or more spare"
        if has_lines(route.internal.stops):
            fewer = f"split the area or the lines, or plan with a wider {Argument('tolerance', is_noun=True)}"
        model, vehicle = flown.model, route.vehicle
        if vehicle and isinstance(model, CopterModel) and (rates := excess_rates(model, vehicle.limits)):
            fewer += f". Steep legs need fewer items if you {rate_remedy(model, rates)}"
        raise TooLongError(
            f"the route needs {count} mission items, and {Argument('max_items', is_noun=True)} is {options.max_items}: "
            f"raise it if the autopilot holds more, or {fewer}",
            count,
        )


def checked_battery(
    route: Route, flown: FlownMission, obstacles: Obstacles, failsafe: Failsafe
) -> tuple[Battery | None, list[str]]:
    """Returns the share that the mission uses, also in words. Raises `InputError` if it needs too much."""
    if route.vehicle is None or route.vehicle.endurance is None:
        return None, []
    found = mission_battery(flown, obstacles, route.vehicle, failsafe, route.flow, route.internal.way_back)
    if not found.fits:
        raise TooLongError(f"no mission is written. {found.words}", flown.mission.size, found.battery.needed)
    return found.battery, [found.words]


def _room_remedy(route: Route, basis: Basis, flown: FlownMission, finding: Finding) -> str:
    """Says what to change where a mission lacks room."""
    if route.vehicle is None and basis.spare is None:
        return "Plan with a vehicle, such as Hover(), whose route keeps that margin."
    if any(step.follows_terrain for step in flown.steps):
        return f"To follow the terrain takes more room than {Argument('altitude', 'relative')} does."
    first = next(step for step in flown.steps if step.command != Command.TAKEOFF)
    if (
        flown.mission.aircraft
        and flown.flight.items[finding.row] <= first.item
        and not flown.site.is_home(route.points[0])
    ):
        return "That is the aircraft's own way in from home: start the route at home."
    if not flown.is_aloft[finding.row] and flown.model.vehicle == "sub":
        return f"Start or end the route under open water, or give a {Argument('home')} from which the dive is clear."
    if not flown.is_aloft[finding.row] and not basis.lack:
        return f"Move that end over more open ground, or give the ground's true height as {Argument('home')}."
    least = _least_spare(flown)
    if not basis.lack and flown.model.vehicle == "plane" and has_lines(route.internal.stops):
        height = Argument("height", is_noun=True)
        return f"A plane swings wide between Lines: raise the places near there, or give a survey a greater {height}."
    if not basis.lack:
        return "Move the places near there" + ("." if basis.spare is None else ", or plan without a spare.")
    cause = f"The route was planned without the margin, as {basis.lack}."
    if (spare := _widest_spare(route, basis, flown.site.volume, least, flown.position_error + least)) is None:
        return f"{cause} No spare would fit, since the flight's own error needs {least:g} m: give it more room."
    remedy = f"if its position is known well enough, as with RTK, plan with {Argument('spare', spare)}, which would fit"
    return f"{cause} Give it more room; or, {remedy}."


def _least_spare(flown: FlownMission) -> float:
    """Returns the least spare that the flight's error would fit in, once it is slowed down."""
    model = flown.model
    if not isinstance(model, CopterModel):
        return math.ceil(float(flown.flight.error.max()))
    return math.ceil(10 * (model.error_at(3) + model.least_acceptance / 2)) / 10


def _widest_spare(route: Route, basis: Basis, volume: Volume, least: float, most: float) -> float | None:
    """Returns the widest of a few spares with which the route can be planned. Its places in the air bound that."""
    touched = {tuple(route.points[contact.leg + end].tolist()) for contact in route.contacts for end in (0, 1)}
    aloft = np.reshape([stop.place for stop in route.internal.stops if stop.place not in touched], (-1, 3))
    most = min(most, volume.clearance(aloft, max_distance=route.radius + most).min(initial=math.inf) - route.radius)
    spares = dict.fromkeys(math.floor(10 * (least + share * (most - least)) + 1e-6) / 10 for share in _SHARES)
    return next((spare for spare in spares if most >= least and basis.replan and basis.replan(spare)), None)
