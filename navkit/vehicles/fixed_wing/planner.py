"""A request with a fixed wing: from stop to stop, legs fitted to the path, or else a search with heading."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from navkit._core.wing.wing import SectionPlanner
from navkit._utils.validate import Floats, Triple
from navkit.errors import InputError
from navkit.motion.stops import Stop
from navkit.planning.explain.failures import explain_limit
from navkit.planning.failure import Failure
from navkit.planning.margins import DEFAULT_SPARE
from navkit.planning.pathfinder import Pathfinder, Steps
from navkit.planning.request import Request
from navkit.planning.tour.tour import Tour
from navkit.planning.vehicle_planner import Flown, VehiclePlanner
from navkit.rules import Flow, Rule
from navkit.rules.hard import tabu_mask
from navkit.vehicles.fixed_wing import failures
from navkit.vehicles.fixed_wing.poses import Pose, WingInWind, margin_for, with_room
from navkit.vehicles.fixed_wing.runways import above_runway
from navkit.vehicles.fixed_wing.sections import WingSection, flown_from
from navkit.vehicles.fixed_wing.trajectory import least_circle, turn_limits_of, wind_of
from navkit.volume.overlays.masks import Mask

if TYPE_CHECKING:
    from navkit.vehicles.fixed_wing.vehicle import FixedWing

MAX_STEPS = 600_000  # of each of a section's two searches
_FEW_STEPS = 20_000  # where there is a flight already, or little hope of one
_PROBING_STEPS = 3_000
_TURN_PENALTY = 0.02  # turn radii for each corner of a path
_MAX_REPLANS = 3
_TABU_RADIUS = 0.15  # turn radii
_RETRIES = 4  # of sections with another pose at a via point, and one more for each such point
_GOOD_ENOUGH = 1.06  # times the path's cost
_WINDING = 1.12  # times the straight way: beyond this, the search needs a guide


class _Attempt(NamedTuple):
    margin: float
    fineness: float
    greed: float
    replans: int


class _Stuck(NamedTuple):
    section: int
    place: Triple


class WingPlanner(VehiclePlanner):
    def __init__(self, vehicle: FixedWing) -> None:
        self._vehicle = vehicle

    def prepare(self, request: Request, rules: tuple[Rule, ...]) -> Request:
        """Moves a loiter's place onto its circle, and a runway's into the air."""
        vehicle, stops, names = self._vehicle, list(request.stops), list(request.names)
        wind = wind_of(next((rule for rule in rules if isinstance(rule, Flow)), None))
        least = least_circle(vehicle, wind) if math.hypot(*wind) < vehicle.airspeed else 0
        for end, neighbour, name in ((0, 1, "top of the launch"), (-1, -2, "top of the approach")):
            stops[end] = above_runway(_on_circle(stops[end], request.stops[neighbour], least), vehicle, lands=end < 0)
            if stops[end].runway:
                names[end] = name
        request = request.with_stops(stops, names)._replace(turn_penalty=_TURN_PENALTY * vehicle.least_turn_radius)
        return super().prepare(request, rules)

    def refusal(self, request: Request) -> Failure | None:
        return failures.before_search(request, self._vehicle)

    def snap_target(self, request: Request, place: Triple, target: Triple) -> Triple:
        return with_room(request, self._vehicle.least_turn_radius, place, target)

    def follow(self, request: Request, finder: Pathfinder, tour: Tour) -> Steps[Flown | Failure]:
        vehicle = self._vehicle
        wing = WingInWind(
            turn_limits_of(vehicle), vehicle.airspeed, np.array(wind_of(request.rulebook.flow)) / vehicle.airspeed
        )
        if failure := failures.in_stops(wing, tour):
            return failure
        stops, flown = _without_repeats(tour.stops)
        distinct = Tour(
            [tour.stops[i] for i in stops], [tour.names[i] for i in stops], [], [tour.paths[i] for i in flown]
        )
        sections = yield from _sections(request, vehicle, wing, finder, distinct)
        if isinstance(sections, Failure):
            return sections
        by_path, empty = dict(zip(flown, sections, strict=True)), WingSection(sections[0].spans[:1], math.inf)
        return flown_from(request, vehicle, tour, [by_path.get(i, empty) for i in range(len(tour.paths))])


def _on_circle(stop: Stop, neighbour: Stop, least: float) -> Stop:
    if stop.circle is None:
        return stop
    if 0 < stop.circle.radius < least * (1 - 1e-12):
        raise InputError(
            f"a Loiter's radius is {stop.circle.radius:g} m, and the vehicle needs {least:.4g} m in this wind"
        )
    circle = stop.circle._replace(radius=stop.circle.radius or float(math.ceil(least * (1 - 1e-12))))
    east, north = (neighbour.place[axis] - stop.place[axis] for axis in range(2))
    return stop._replace(place=circle.point_at(math.atan2(north, east)), circle=circle)


def _without_repeats(stops: Sequence[Stop]) -> tuple[list[int], list[int]]:
    """Lists the stops and the paths to fly. A plain via point that repeats a neighbour is met with that one."""
    kept, flown = [0], []
    for index, stop in enumerate(stops[1:], 1):
        last = stops[kept[-1]]
        is_repeat = stop.place == last.place and not (stop.circle or last.circle)
        if is_repeat and kept[-1] and last.is_plain:
            kept[-1] = index
        elif not (is_repeat and stop.is_plain and index < len(stops) - 1):
            kept.append(index)
            flown.append(index - 1)
    return kept, flown


def _sections(
    request: Request, vehicle: FixedWing, wing: WingInWind, finder: Pathfinder, tour: Tour
) -> Steps[list[WingSection] | Failure]:
    paths = [path.points for path in tour.paths]
    choices = [[[end] for end in wing.at_via(stop, *paths[i : i + 2])] for i, stop in enumerate(tour.stops[1:-1])]
    choices.append([wing.at_end(tour.stops[-1], is_goal=True)])
    sections: list[WingSection] = []
    tried = [0] * len(paths)
    retries, stuck = _RETRIES + len(paths) - 1, _Stuck(-1, tour.stops[0].place)
    while len(sections) < len(paths):
        index = len(sections)
        if tried[index] == len(choices[index]):  # so the pose at the stop before it is at fault
            if not sections or retries < 0:
                return failures.in_section(vehicle, wing, tour, *stuck)
            tried[index] = 0
            sections.pop()
            continue
        starts = [sections[-1].last_pose(tour.stops[index].place)] if sections else wing.at_end(tour.stops[0], False)
        section = yield from _section(request, wing, finder, starts, choices[index][tried[index]], paths[index])
        tried[index] += 1
        if isinstance(section, WingSection):
            sections.append(section)
        elif finder.expansions_left <= 0:
            return explain_limit(request)
        else:
            retries, stuck = retries - 1, stuck if stuck.section >= index else _Stuck(index, section)
            tried[index] = tried[index] if retries >= 0 else len(choices[index])
    return sections


def _attempts(request: Request, wing: WingInWind) -> tuple[_Attempt, _Attempt]:
    """Lists the attempts. Gaps seldom have room for the first one's margin, so it searches and tries no other path."""
    wanted = margin_for(wing.limits.turn_radius)
    least = min(wanted, DEFAULT_SPARE, request.volume.voxel_size / 4)
    return _Attempt(wanted, 1, 1.15, 0), _Attempt(least, 1.6, 1.6, _MAX_REPLANS)


def _section(
    request: Request, wing: WingInWind, finder: Pathfinder, starts: Sequence[Pose], goals: Sequence[Pose], path: Floats
) -> Steps[WingSection | Triple]:
    """Plans from one stop to the next, or else gives the place where it came nearest."""
    nearest: Triple = starts[0].place
    for attempt in _attempts(request, wing):
        kernel = _kernel_for(request, wing, attempt, starts, goals)
        if not isinstance(kernel, SectionPlanner):
            nearest = kernel
            continue
        straight, along = kernel.least_cost_along(path[[0, -1]]), kernel.least_cost_along(path)
        plain = request.cost_of((path, _length(path)))
        may_replan = attempt.replans and along < _WINDING * plain  # another path is no help with a steep one
        yield from _fit(request, wing, finder, kernel, path, attempt.replans if may_replan else 0)
        if not kernel.cost <= _GOOD_ENOUGH * min(along, max(straight, plain)):
            may_be_trapped = math.isinf(kernel.cost) and not math.isnan(goals[0].heading)
            is_trapped = may_be_trapped and (yield from _is_trapped(request, wing, finder, attempt, starts, goals))
            steps = MAX_STEPS if math.isinf(kernel.cost) and not is_trapped else _FEW_STEPS
            needs_guide = attempt.fineness > 1 or along > _WINDING * straight or bool(request.rulebook.costs)
            yield from _search(finder, kernel, attempt, needs_guide and not is_trapped, steps)
            kernel.shorten()
            nearest = goals[0].place if is_trapped else kernel.nearest()
        if kernel.cost < math.inf:
            return WingSection(kernel.spans(), 0.0 if kernel.is_waived else attempt.margin)
    return nearest


def _kernel_for(
    request: Request, wing: WingInWind, attempt: _Attempt, starts: Sequence[Pose], goals: Sequence[Pose]
) -> SectionPlanner | Triple:
    """Sets up the kernel, or else gives the place of a loiter that there is no room to roll into or out of."""
    costs = request.rulebook.costs
    kernel = SectionPlanner(request.space.tier, costs, wing.limits, wing.wind.tolist(), attempt.margin)
    for is_goal, ends in ((False, starts), (True, goals)):
        if not sum(kernel.add_end(is_goal, *end) for end in ends):
            return ends[0].place
    return kernel


def _fit(
    request: Request, wing: WingInWind, finder: Pathfinder, kernel: SectionPlanner, path: Floats, replans: int
) -> Steps[None]:
    """Fits legs to a path. An edge that no leg gets past becomes tabu at its corner, and another path is tried."""
    tabu: list[Mask] = []
    while (edge := kernel.fit(path)) >= 0 and len(tabu) < replans and len(path) > 2:
        corner, reach = min(edge + 1, len(path) - 2), _TABU_RADIUS * wing.limits.turn_radius
        way = path[corner] - path[corner - 1]
        approach = path[corner] + np.outer([-3, 1], way * reach / max(np.linalg.norm(way), reach))
        start, first, last, goal = map(tuple, np.array([path[0], *approach, path[-1]]).tolist())
        tabu.append(tabu_mask(request.volume.internal.grid, first, last, reach))
        other = yield from finder.detour(start, goal, tabu)
        if isinstance(other, int):
            break
        path = other.points
    kernel.shorten()


def _search(
    finder: Pathfinder, kernel: SectionPlanner, attempt: _Attempt, needs_guide: bool, steps: int
) -> Steps[None]:
    kernel.begin(needs_guide, attempt.fineness, attempt.greed, min(steps, finder.expansions_left))
    yield kernel
    finder.count_poses(kernel.expansions)


def _is_trapped(
    request: Request,
    wing: WingInWind,
    finder: Pathfinder,
    attempt: _Attempt,
    starts: Sequence[Pose],
    goals: Sequence[Pose],
) -> Steps[bool]:
    """Whether a flight backward from the goal soon has nowhere to go. A search toward it would then flood in vain."""
    limits = wing.limits._replace(climb=wing.limits.descent, descent=wing.limits.climb)
    firsts, lasts = [end.backward() for end in goals], [end.backward() for end in starts]
    kernel = _kernel_for(request, WingInWind(limits, wing.airspeed, -wing.wind), attempt, firsts, lasts)
    if not isinstance(kernel, SectionPlanner):
        return False
    yield from _search(finder, kernel, attempt, False, _PROBING_STEPS)
    return math.isinf(kernel.cost) and kernel.expansions < _PROBING_STEPS


def _length(path: Floats) -> float:
    return float(np.linalg.norm(np.diff(path, axis=0), axis=1).sum())
