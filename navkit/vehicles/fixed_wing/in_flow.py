"""A fixed wing in a flow that varies: its track is laid out in a constant one, timed, and tightened until it fits.

At airspeed V, a tailwind of W above the mean widens the turns by about ((V + W) / V)².
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from navkit._utils.polylines import distances_along, interpolated
from navkit._utils.validate import Floats
from navkit.motion.stops import Circle, Stop, speed_at
from navkit.planning.failure import Failure
from navkit.planning.pathfinder import Steps
from navkit.planning.request import Request
from navkit.planning.tour.tour import Tour
from navkit.planning.vehicle_planner import Flown
from navkit.rules import Flow
from navkit.rules.flow import STRONGEST
from navkit.rules.rulebook import rulebook_for
from navkit.vehicles.fixed_wing import failures
from navkit.vehicles.fixed_wing.demands import AT_NODES, shares_of, tightened, worst_of
from navkit.vehicles.fixed_wing.in_line import held_in_line
from navkit.vehicles.fixed_wing.poses import WingInWind, margin_for
from navkit.vehicles.fixed_wing.timing import TimedTrajectory, Timing
from navkit.vehicles.fixed_wing.trajectory import TurnLimits, WingTrajectory, turn_limits_of

if TYPE_CHECKING:
    from navkit.vehicles.fixed_wing.vehicle import FixedWing

_SLACKS = 0.98, 0.97, 0.95, 0.92, 0.88, 0.8, 0.7, 0.6  # of each round: a tighter track meets other flows
_LEAST_SHARE = 0.01  # of a track's own demand: with less, the flow alone takes up the limit
_GOOD_ENOUGH = 1.02  # times the path's cost
_OFF_HEADING = 0.1  # degrees
_PATH_SAMPLES = 64
_ARCS = 80  # of a loiter
_SAMPLED_TIMES = 6  # at which a loiter's radius is tried, besides that of its strongest flow

LayOut = Callable[[Request, WingInWind, Tour], Steps[Flown | Failure]]


def follow_in_flow(request: Request, vehicle: FixedWing, tour: Tour, lay_out: LayOut) -> Steps[Flown | Failure]:
    """Keeps to the path. That ignores turns and climbs, so where they cost much, it also tries cutting its bends."""
    kept = yield from _follow(request, vehicle, tour, lay_out, keeps_to_path=True)
    cost = request.cost_of(kept.path) if isinstance(kept, Flown) else math.inf
    if all(len(path.points) < 3 for path in tour.paths) or cost <= _GOOD_ENOUGH * request.cost_of(tour.path):
        return kept
    cut = yield from _follow(request, vehicle, tour, lay_out, keeps_to_path=False)
    return cut if isinstance(cut, Flown) and (math.isinf(cost) or request.cost_of(cut.path) < cost) else kept


def _follow(
    request: Request, vehicle: FixedWing, tour: Tour, lay_out: LayOut, keeps_to_path: bool
) -> Steps[Flown | Failure]:
    flow, rules = request.rulebook.flow, request.rulebook.rules
    assert flow is not None
    # The kernel knows no times, so it is not given the flow's costs.
    unpriced = rulebook_for(request.base, request.base.internal.space(request.space.radius), rules, request.domain)
    request = request._replace(rulebook=unpriced)
    own = turn_limits_of(vehicle)
    share = AT_NODES * _SLACKS[0]
    limits = TurnLimits(own.turn_radius / share, *(share * limit for limit in own[1:]))
    wing = WingInWind(limits, vehicle.airspeed, _constant_part(flow, tour.path.points, vehicle.airspeed), keeps_to_path)
    noses = _with_own_heading(request, wing, tour)
    arrivals = np.cumsum([0, *(path.length for path in tour.paths)]) / vehicle.airspeed
    for slack in _SLACKS:
        headings = _headings(wing, flow, tour.stops, noses, arrivals)
        stops = [stop._replace(heading_deg=headings.get(i, stop.heading_deg)) for i, stop in enumerate(tour.stops)]
        flown = yield from lay_out(request, wing, replace(tour, stops=stops))
        if isinstance(flown, Failure):
            return failures.with_track_limits(flown, wing.limits) if wing.limits != limits else flown
        track = flown.trajectory
        assert isinstance(track, WingTrajectory)
        timing = Timing(track.spans, wing.wind, track.pieces.start, flow, vehicle.airspeed)
        if timing.stall:
            return failures.stalled(vehicle, timing.stall)
        shares, trajectory = shares_of(vehicle, timing), TimedTrajectory(track, timing)
        if failure := _in_loiters(vehicle, flow, tour, trajectory):
            return failure
        if shares.least < _LEAST_SHARE:
            break
        arrivals = np.array(trajectory.arrivals)
        if shares.least < 1:
            wing = wing._replace(limits=tightened(wing.limits, shares, timing, slack))
        elif (late := _off_heading(headings, _headings(wing, flow, tour.stops, noses, arrivals))) is None:
            stops = [
                stop._replace(heading_deg=tour.stops[i].heading_deg) if i in headings else stop
                for i, stop in enumerate(flown.stops)
            ]
            return Flown(flown.path, trajectory, stops)
    if shares.least >= 1:
        assert late is not None
        return failures.off_heading(tour.names[late], tour.stops[late].place)
    return failures.in_rough_flow(vehicle, worst_of(shares, timing))


def _constant_part(flow: Flow, path: Floats, airspeed: float) -> Floats:
    """Returns the level wind to lay a track out in, as a share of the airspeed.

    It is the mean along the path, unless the rest would then change the speed over the ground by a greater factor.
    """
    along = distances_along(path)
    marks = np.linspace(0, along[-1], _PATH_SAMPLES)
    points = interpolated(marks, along, path)
    winds = flow.sample(points, marks / airspeed) * (1, 1, 0) / airspeed
    mean: Floats = winds.mean(axis=0)
    rest, whole = (np.linalg.norm(each, axis=1).max() for each in (winds - mean, winds))
    return mean if whole < STRONGEST and rest < whole * (1 - np.linalg.norm(mean)) else np.zeros(3)


def _with_own_heading(request: Request, wing: WingInWind, tour: Tour) -> list[int]:
    """Lists the stops whose heading is the nose's, and does not just name the line that they are on."""
    stops = tour.stops
    if any(stop.heading_deg is not None for stop in stops):
        stops = held_in_line(request, wing, tour, [margin_for(wing.limits.turn_radius), 0]).stops
    return [index for index, stop in enumerate(stops) if stop.heading_deg is not None and not speed_at(stop)]


def _headings(
    wing: WingInWind, flow: Flow, stops: Sequence[Stop], noses: Sequence[int], arrivals: Floats
) -> dict[int, float]:
    """Returns the headings in the track's wind that make the same level course as those do in the flow."""
    headings = {}
    for index in noses:
        east, north, up = flow.sample(stops[index].place, arrivals[index]) / wing.airspeed
        heading, level = math.radians(stops[index].heading_deg or 0), math.sqrt(max(1 - up**2, 0))
        course = np.array([level * math.sin(heading) + east, level * math.cos(heading) + north, 0])
        headings[index] = 90 - math.degrees(wing.attitude(course)[0])
    return headings


def _off_heading(flown: dict[int, float], needed: dict[int, float]) -> int | None:
    """Finds a stop that is met in another flow than was expected."""
    return next((i for i in flown if abs(math.remainder(flown[i] - needed[i], 360)) > _OFF_HEADING), None)


def _in_loiters(vehicle: FixedWing, flow: Flow, tour: Tour, trajectory: TimedTrajectory) -> Failure | None:
    """Proves one lap of each loiter, from the time at which the flight meets it."""
    ends = [(end, time) for end, time in ((0, 0.0), (-1, trajectory.duration)) if tour.stops[end].circle]
    for (end, time), circle in zip(ends, trajectory.circles, strict=True):
        if _lap_share(vehicle, flow, circle, time) < 1:
            return failures.in_loiter(tour.names[end], circle, _held_radius(vehicle, flow, circle, time))
    return None


def loiter_radius(vehicle: FixedWing, flow: Flow, circle: Circle, is_goal: bool) -> float:
    """Returns a radius that can be held at the start, or at a goal whenever in the forecast that may be reached."""
    times = np.zeros(1)
    if is_goal and flow.times is not None:
        times = np.append(0, flow.times[flow.times > 0])
        speeds = np.linalg.norm(flow.sample(circle.centre, times), axis=1)
        times = np.append(times[:: math.ceil(len(times) / _SAMPLED_TIMES)], times[speeds.argmax()])
        if speeds.max() > STRONGEST * vehicle.airspeed:  # the radius that nearly any flow leaves room in
            circle = circle._replace(radius=(1 + STRONGEST) ** 2 * vehicle.least_turn_radius / AT_NODES)
    radius = max(circle.radius, vehicle.least_turn_radius)
    for time in times.tolist():
        radius = _held_radius(vehicle, flow, circle._replace(radius=radius), time) or radius
    return float(math.ceil(radius / _SLACKS[1]))  # with room to roll into it


def _held_radius(vehicle: FixedWing, flow: Flow, circle: Circle, time: float) -> float | None:
    """Widens a circle until it can be held, in either direction unless it has one."""
    sides = (False, True) if circle.clockwise is None else (circle.clockwise,)
    for slack in _SLACKS:
        share = min(_lap_share(vehicle, flow, circle._replace(clockwise=side), time) for side in sides)
        if share >= 1:
            return circle.radius
        if share < _LEAST_SHARE:
            break
        circle = circle._replace(radius=circle.radius / share / math.sqrt(slack))
    return None


def _lap_share(vehicle: FixedWing, flow: Flow, circle: Circle, time: float) -> float:
    side = -1 if circle.clockwise else 1
    angles = side * np.linspace(0, math.tau, _ARCS, endpoint=False)
    spans = np.zeros((_ARCS, 9))
    spans[:, :2] = circle.radius * np.column_stack([np.cos(angles), np.sin(angles)])
    spans[:, 3], spans[:, 5] = angles + side * math.pi / 2, side / circle.radius
    spans[:, 8] = math.tau * circle.radius / _ARCS
    timing = Timing(spans, np.zeros(3), circle.centre, flow, vehicle.airspeed, time)
    return 0.0 if timing.stall else shares_of(vehicle, timing).least
