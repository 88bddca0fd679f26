"""A request with a fixed wing: from stop to stop, legs fitted to the path, or else a search with heading.

Fitted legs are taken if they cost little more than the path. Otherwise the search runs, guided where the path winds by
a coarse search that knows the climb limit. If that fails, both are tried with the least room and finer moves, and then
with another pose at the `via` point before. With `max_expansions`, a search that runs out of steps starts again with
more.
"""

from __future__ import annotations

import math
from collections.abc import Container, Mapping, Sequence
from functools import partial
from operator import itemgetter
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from navkit._core.wing.wing import SectionPlanner
from navkit._utils.validate import Floats, Triple
from navkit.errors import InputError
from navkit.motion.stops import Stop, speed_at
from navkit.planning.failure import Failure
from navkit.planning.margins import DEFAULT_SPARE
from navkit.planning.pathfinder import Pathfinder, Steps
from navkit.planning.request import Request
from navkit.planning.tour.tour import Tour
from navkit.planning.vehicle_planner import Flown, VehiclePlanner
from navkit.rules import Flow, Rule
from navkit.rules.velocity_field import varies
from navkit.vehicles.fixed_wing import failures
from navkit.vehicles.fixed_wing.in_flow import follow_in_flow, loiter_radius
from navkit.vehicles.fixed_wing.in_line import held_in_line
from navkit.vehicles.fixed_wing.lines import lines_of
from navkit.vehicles.fixed_wing.path_poses import poses_along
from navkit.vehicles.fixed_wing.poses import Pose, WingInWind, margin_for, with_room
from navkit.vehicles.fixed_wing.runways import above_runway
from navkit.vehicles.fixed_wing.sections import WingSection, flown_from
from navkit.vehicles.fixed_wing.trajectory import least_circle, turn_limits_of, wind_of

if TYPE_CHECKING:
    from navkit.vehicles.fixed_wing.vehicle import FixedWing

MAX_STEPS = 600_000  # of each of a section's two searches, in the first round
_GROWTH = 4  # of those steps, from one round to the next
_FEW_STEPS = 20_000  # without a guide, or where there is a flight already
_SOME_STEPS = 40_000  # under a rough guide
_PROBING_STEPS = 3_000
_TURN_PENALTY = 0.02  # turn radii for each corner of a path
_ALONG = 0.9  # the cosine of a heading off a line
_RETRIES = 4  # of sections with another pose at a via point, and one more for each such point
_GOOD_ENOUGH = 1.06  # times the path's cost
_STEEP = 1.01  # times the path's cost, once its climbs are limited: beyond this, a search without a guide may flood
_MAX_MISSES = 40  # of poses along a path, one after another
_WINDING = 1.12  # times the straight way: beyond this, the search needs a guide

_Known = Mapping[int, WingSection]  # the sections along lines


class _Search(NamedTuple):
    is_guided: bool
    steps: int
    beyond: float = 1  # times the best way's cost: its guide knows the ways up to that


class _Attempt(NamedTuple):
    margin: float
    fineness: float
    greed: float
    searches: tuple[_Search, ...]  # in turn, until one finds a flight or runs dry


class _Stuck(NamedTuple):
    place: Triple  # where it came nearest
    is_dry: bool  # whether it had nowhere left to go, and did not just run out of steps


class WingPlanner(VehiclePlanner):
    def __init__(self, vehicle: FixedWing) -> None:
        self._vehicle = vehicle

    def prepare(self, request: Request, rules: tuple[Rule, ...]) -> Request:
        """Moves a loiter's place onto its circle, and a runway's into the air."""
        vehicle, stops, names = self._vehicle, list(request.stops), list(request.names)
        flow = next((rule for rule in rules if isinstance(rule, Flow)), None)
        wind = wind_of(flow)
        least = least_circle(vehicle, wind) if math.hypot(*wind) < vehicle.airspeed else 0
        for end, neighbour, name in ((0, 1, "top of the launch"), (-1, -2, "top of the approach")):
            if flow and varies(flow) and (circle := stops[end].circle) and not circle.radius:
                circle = circle._replace(radius=loiter_radius(vehicle, flow, circle, is_goal=end < 0))
                stops[end] = stops[end]._replace(circle=circle)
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
        vehicle, flow = self._vehicle, request.rulebook.flow
        if varies(flow):
            return follow_in_flow(request, vehicle, tour, partial(self._lay_out, finder))
        wing = WingInWind(turn_limits_of(vehicle), vehicle.airspeed, np.array(wind_of(flow)) / vehicle.airspeed)
        return self._lay_out(finder, request, wing, tour)

    def _lay_out(self, finder: Pathfinder, request: Request, wing: WingInWind, tour: Tour) -> Steps[Flown | Failure]:
        vehicle = self._vehicle
        if failure := failures.in_stops(vehicle, wing, tour) or failures.in_vertical_flow(vehicle, wing, tour):
            return failure
        if (held := held_in_line(request, wing, tour, _margins(request, wing))) is not tour:
            flown = yield from self._fly(request, wing, finder, held)
            if isinstance(flown, Flown):  # its stops stay as they were asked for, so that no mission is held to a line
                return flown._replace(
                    stops=[a if a.circle else b for a, b in zip(flown.stops, tour.stops, strict=True)]
                )
        return (yield from self._fly(request, wing, finder, tour))

    def _fly(self, request: Request, wing: WingInWind, finder: Pathfinder, tour: Tour) -> Steps[Flown | Failure]:
        vehicle = self._vehicle
        if isinstance(followed := _along_lines(request, vehicle, wing, tour), Failure):
            return followed
        whole, on_lines = followed
        stops, flown = _without_repeats(whole.stops, on_lines)
        distinct = Tour(
            [whole.stops[i] for i in stops], [whole.names[i] for i in stops], [], [whole.paths[i] for i in flown]
        )
        known = {index: on_lines[leg] for index, leg in enumerate(flown) if leg in on_lines}
        sections = yield from _in_rounds(request, vehicle, wing, finder, distinct, known)
        if isinstance(sections, Failure):
            return failures.with_grazing_stop(sections, request, distinct)
        by_path, empty = dict(zip(flown, sections, strict=True)), WingSection(sections[0].spans[:1], math.inf)
        return flown_from(request, wing, tour, [by_path.get(i, empty) for i in range(len(whole.paths))])


def _along_lines(
    request: Request, vehicle: FixedWing, wing: WingInWind, tour: Tour
) -> tuple[Tour, dict[int, WingSection]] | Failure:
    """Flies the tour's lines. Returns it with each as one leg between stops with a velocity, and their sections."""
    stops, lines = list(tour.stops), {line.first: line for line in lines_of(wing, tour)}
    margins, sections = _margins(request, wing), {}
    for first, line in lines.items():
        for index, end, outer in ((first, 0, first - 1), (line.last, -1, line.last + 1)):
            if outer in range(len(stops)) and _repeats_along(stops[outer], stops[index], line.course(end)):
                stops[index] = stops[index]._replace(heading_deg=stops[outer].heading_deg)
                stops[outer] = stops[outer]._replace(heading_deg=None)
            stops[index] = line.lined_up(stops[index], end)
        if not isinstance(section := line.follow(request, margins, stops[first], stops[line.last]), WingSection):
            return failures.on_line(vehicle, wing, tour, section)
        sections[first] = section
    inner = {index for line in lines.values() for index in range(line.first + 1, line.last)}
    kept = [index for index in range(len(stops)) if index not in inner]
    paths = [lines[index].path if index in lines else tour.paths[index] for index in kept[:-1]]
    whole = Tour([stops[index] for index in kept], [tour.names[index] for index in kept], [], paths)
    return whole, {leg: sections[index] for leg, index in enumerate(kept) if index in sections}


def _repeats_along(stop: Stop, end: Stop, course: Triple) -> bool:
    """Tells whether a stop only gives a line's end a heading along it. By itself it would be level, and need a loop."""
    if stop.place != end.place or stop.heading_deg is None or stop.velocity or not _is_free(end):
        return False
    return math.cos(math.radians(stop.heading_deg) - math.atan2(*course[:2])) > _ALONG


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


def _without_repeats(stops: Sequence[Stop], lines: Container[int]) -> tuple[list[int], list[int]]:
    """Lists the stops and the paths to fly. A plain via point that repeats a neighbour is met with that one.

    So is a plain start or goal at the end of one of the `lines`.
    """
    kept, flown = [0], list[int]()
    for index, stop in enumerate(stops[1:], 1):
        last = stops[kept[-1]]
        is_repeat = stop.place == last.place and not (stop.circle or last.circle or index - 1 in lines)
        follows_line = bool(flown) and flown[-1] in lines
        if is_repeat and (kept[-1] or index in lines) and _is_free(last):
            kept[-1] = index
        elif not (is_repeat and _is_free(stop) and (index < len(stops) - 1 or follows_line)):
            kept.append(index)
            flown.append(index - 1)
    return kept, flown


def _is_free(stop: Stop) -> bool:
    return stop.heading_deg is None and stop.velocity is None


def _in_rounds(
    request: Request, vehicle: FixedWing, wing: WingInWind, finder: Pathfinder, tour: Tour, known: _Known
) -> Steps[list[WingSection] | Failure]:
    """Spends `max_expansions` on ever longer searches, so that no one of them starves those that come after it.

    With the default margin there is one round, which leaves the rest for the request without it.
    """
    steps = MAX_STEPS
    while (sections := (yield from _sections(request, vehicle, wing, finder, tour, known, steps))) is None:
        if request.stated_limit is None or request.without_margin or finder.expansions_left <= 0:
            spent = request.spent + request.max_expansions - finder.expansions_left
            return failures.out_of_steps(request, vehicle, spent, (1 + _GROWTH) * spent)
        steps *= _GROWTH
    return sections


def _sections(
    request: Request, vehicle: FixedWing, wing: WingInWind, finder: Pathfinder, tour: Tour, known: _Known, steps: int
) -> Steps[list[WingSection] | Failure | None]:
    """Plans from stop to stop. It gives `None` if it failed, and a longer search might not."""
    paths, courses = [path.points for path in tour.paths], wing.courses(tour.stops, known)
    vias = zip(tour.stops[1:-1], paths, paths[1:], courses[1:], strict=False)
    choices = [[[end] for end in wing.at_via(*via)] for via in vias]
    choices.append([wing.at_end(tour.stops[-1], True, courses[-1])])
    firsts = wing.at_end(tour.stops[0], False, courses[0])
    sections: list[WingSection] = []
    tried = [0] * len(paths)
    retries, attempts = _RETRIES + len(paths) - 1, _attempts(request, wing, steps)
    failed: list[tuple[int, _Stuck]] = []
    while len(sections) < len(paths):
        index = len(sections)
        if tried[index] == len(choices[index]):  # so the pose at the stop before it is at fault
            if not sections or retries < 0 or speed_at(tour.stops[index]):
                index, stuck = max(failed, key=itemgetter(0))
                is_dry = all(each.is_dry for _, each in failed)
                return failures.in_section(vehicle, wing, tour, index, stuck.place) if is_dry else None
            tried[index] = 0
            sections.pop()
            continue
        starts = [sections[-1].last_pose(tour.stops[index].place)] if sections else firsts
        goals = choices[index][tried[index]]
        section = known.get(index) or (
            yield from _along_path(request, wing, finder, attempts, starts, goals, paths[index])
        )
        tried[index] += 1
        if isinstance(section, WingSection):
            sections.append(section)
        elif finder.expansions_left <= 0:
            return None
        else:
            failed.append((index, section))
            retries -= 1
            tried[index] = tried[index] if retries >= 0 else len(choices[index])
    return sections


def _attempts(request: Request, wing: WingInWind, steps: int) -> tuple[_Attempt, _Attempt]:
    """Lists the attempts. The first has the margin and begins with a rough guide; the second has finer moves."""
    wanted = margin_for(wing.limits.turn_radius)
    least = min(wanted, DEFAULT_SPARE, request.volume.voxel_size / 4)
    full = _Search(True, steps, beyond=1.25)
    return _Attempt(wanted, 1, 1.15, (_Search(True, _SOME_STEPS), full)), _Attempt(least, 1.6, 1.6, (full,))


def _margins(request: Request, wing: WingInWind) -> list[float]:
    return [attempt.margin for attempt in _attempts(request, wing, 0)]


def _along_path(
    request: Request,
    wing: WingInWind,
    finder: Pathfinder,
    attempts: Sequence[_Attempt],
    starts: Sequence[Pose],
    goals: Sequence[Pose],
    path: Floats,
) -> Steps[WingSection | _Stuck]:
    """Plans a section. If it keeps to the path, it passes those poses on it that need no detour."""
    parts: list[WingSection] = []
    lasts, passed, misses, first = starts, 1, 0, attempts[0]
    for corner, pose in poses_along(request, wing, path, first.margin) if wing.keeps_to_path else ():
        kernel = _kernel_for(request, wing, first, lasts, [pose])
        if not isinstance(kernel, SectionPlanner) or misses > _MAX_MISSES:
            break
        part = np.vstack([lasts[0].place if parts else path[0], path[passed:corner], pose.place])
        kernel.fit(part)
        kernel.shorten()
        misses += 1
        if kernel.cost <= _GOOD_ENOUGH * max(kernel.least_cost_along(part), 0 if parts else kernel.least_level_cost()):
            parts.append(WingSection(kernel.spans(), 0.0 if kernel.is_waived else first.margin))
            lasts, passed, misses = [pose], corner, 0
    if parts:
        rest = np.vstack([lasts[0].place, path[passed:]])
        if isinstance(last := (yield from _section(request, wing, finder, attempts, lasts, goals, rest)), WingSection):
            spans = np.concatenate([*(each.spans[:-1] for each in parts), last.spans])
            return WingSection(spans, min(each.margin for each in (*parts, last)))
    return (yield from _section(request, wing, finder, attempts, starts, goals, path))


def _section(
    request: Request,
    wing: WingInWind,
    finder: Pathfinder,
    attempts: Sequence[_Attempt],
    starts: Sequence[Pose],
    goals: Sequence[Pose],
    path: Floats,
) -> Steps[WingSection | _Stuck]:
    """Plans from one stop to the next, or else says how the last and finest attempt failed."""
    for attempt in attempts:
        kernel = _kernel_for(request, wing, attempt, starts, goals)
        if not isinstance(kernel, SectionPlanner):
            stuck = _Stuck(kernel, True)
            continue
        straight, along = kernel.least_cost_along(path[[0, -1]]), kernel.least_cost_along(path)
        plain = request.cost_of((path, _length(path)))
        kernel.fit(path)
        kernel.shorten()
        least = min(along, max(straight, plain))
        if not (kernel.cost <= _GOOD_ENOUGH * least or kernel.cost <= _GOOD_ENOUGH * kernel.least_level_cost()):
            may_be_trapped = math.isinf(kernel.cost) and not math.isnan(goals[0].heading)
            is_trapped = may_be_trapped and (yield from _is_trapped(request, wing, finder, attempt, starts, goals))
            searches = list(attempt.searches)
            if attempt.fineness == 1 and along <= _WINDING * straight and not request.rulebook.costs:
                searches.insert(0, _Search(False, _PROBING_STEPS if along > _STEEP * plain else _FEW_STEPS))
            if is_trapped or kernel.cost < math.inf:
                searches = [_Search(searches[0].is_guided and not is_trapped, _FEW_STEPS)]
            for search in searches:
                yield from _search(finder, kernel, attempt, search, along)
                if kernel.is_dry or kernel.cost < math.inf:
                    break
            kernel.shorten()
            stuck = _Stuck(goals[0].place, True) if is_trapped else _Stuck(kernel.nearest(), kernel.is_dry)
        if kernel.cost < math.inf:
            return WingSection(kernel.spans(), 0.0 if kernel.is_waived else attempt.margin)
    return stuck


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


def _search(
    finder: Pathfinder, kernel: SectionPlanner, attempt: _Attempt, search: _Search, path_cost: float = 0
) -> Steps[None]:
    """Searches with heading. A longer search gets a finer guide, which has steps of its own."""
    if search.is_guided:
        points, steps = search.steps // 2, min(2 * search.steps, finder.expansions_left)
        kernel.begin_guide(attempt.fineness, path_cost, search.beyond, points, steps)
        yield kernel
        finder.count_poses(kernel.expansions)
    kernel.begin(attempt.fineness, attempt.greed, min(search.steps, finder.expansions_left))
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
    yield from _search(finder, kernel, attempt, _Search(False, _PROBING_STEPS))
    return kernel.is_dry


def _length(path: Floats) -> float:
    return float(np.linalg.norm(np.diff(path, axis=0), axis=1).sum())
