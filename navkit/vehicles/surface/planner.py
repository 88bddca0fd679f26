"""A request on surfaces: its tour, and a trajectory at the vehicle's one speed."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable
from typing import cast

import numpy as np

from navkit._core.search.search import Outcome
from navkit._utils.messages import Argument
from navkit._utils.polylines import distances_along, interpolated
from navkit._utils.validate import Floats, Triple
from navkit.errors import InputError
from navkit.motion import Vehicle
from navkit.planning.explain.failures import explain, explain_limit, snap_remedy, with_unusable_links
from navkit.planning.explain.unseen import unseen_notes
from navkit.planning.failure import Failure, Remedy, Status, as_text
from navkit.planning.pathfinder import Path, Pathfinder, Steps, joined
from navkit.planning.request import Request
from navkit.planning.route import Move
from navkit.planning.tour.links import Way, way_between
from navkit.planning.tour.tour import Tour, order_of
from navkit.planning.vehicle_planner import Flown, VehiclePlanner
from navkit.rules import Rule
from navkit.rules.rulebook import NO_RULES, Barrier, with_barriers
from navkit.vehicles.surface.surface import Reason, Surface
from navkit.vehicles.surface.trajectory import steady_trajectory
from navkit.volume import Volume
from navkit.volume.building.limits import MAX_TIER
from navkit.volume.overlays.masks import blocks


class SurfacePlanner(VehiclePlanner):
    def __init__(self, vehicle: Vehicle, surface_for: Callable[[Request], Surface]) -> None:
        self._vehicle, self._surface_for = vehicle, surface_for

    def prepare(self, request: Request, rules: tuple[Rule, ...]) -> Request:
        """Gives the request a tier with the hard rules alone blocked, since the surface reads the geometry itself."""
        if request.spare is not None:
            raise InputError("a vehicle on a surface takes no spare: give it a larger radius")
        if request.radius > MAX_TIER * request.base.voxel_size:
            raise InputError(f"radius is {request.radius:g} m, and the limit is {MAX_TIER} voxels")
        return request._replace(space=request.base.internal.open_space(request.radius)).with_space(rules, 0)

    def pathfinder(self, request: Request) -> SurfaceFinder:
        return SurfaceFinder(request, self._surface_for(request))

    def tour(self, request: Request, finder: Pathfinder) -> Steps[Tour]:
        return _tour(request, cast(SurfaceFinder, finder))

    def follow(self, request: Request, finder: Pathfinder, tour: Tour) -> Flown:
        return Flown(tour.path, steady_trajectory(request, self._vehicle, tour), tour.stops)


class SurfaceFinder(Pathfinder):
    def __init__(self, request: Request, surface: Surface) -> None:
        super().__init__(request)
        self.surface = surface
        self.nearest: Path | None = None  # where the last search that failed came to
        self.failed: dict[tuple[Triple, Triple], tuple[int, Path]] = {}  # the same for each, with its outcome

    def between(self, start: Triple, goal: Triple) -> Steps[Path | int]:
        if known := self._known.get((start, goal)):
            return known
        if (start, goal) not in self.failed:
            first, last = self.surface.settled(start, 0), self.surface.settled(goal, 0)
            if first is None or last is None:
                return int(Outcome.START_BLOCKED if first is None else Outcome.GOAL_BLOCKED)
            search = self.surface.search(first, last, max(self.expansions_left, 0))
            outcome = yield search
            self.count(search.expansions)
            path = joined([search.path()])
            if outcome == Outcome.REACHED:
                return self._known.setdefault((start, goal), path)
            self.failed[start, goal] = outcome, path
        outcome, self.nearest = self.failed[start, goal]
        return outcome

    def count(self, expansions: int) -> None:
        self._counts, self._method = (self._counts[0] + expansions, 0, 0, 0), (1, "surface")

    def settled(self, place: Triple, reach: float) -> Triple | None:
        return self.surface.settled(place, reach)

    def normals(self, points: Floats) -> Floats | None:
        return self.surface.normals(points) if len(points) else None


def _tour(request: Request, finder: SurfaceFinder) -> Steps[Tour]:
    settled = [finder.surface.settled(place, 0) for place in request.places]
    moves = []
    for index, (name, place) in enumerate(zip(request.names, request.places, strict=True)):
        if settled[index] is None and request.snap and (moved := finder.surface.settled(place, request.snap)):
            settled[index] = moved
            moves.append(Move(name, place, moved, False))
    places = [moved or given for moved, given in zip(settled, request.places, strict=True)]
    linked = _with_settled_links(request, finder.surface)
    order = yield from order_of(linked, finder, places)
    tour = Tour.begun(request, request.stops[0]._replace(place=places[0]), order, moves)
    for index in order[1:]:
        start, goal = (tour.names[-1], tour.stops[-1].place), (request.names[index], places[index])
        way: Way | int
        if settled[0] is None or settled[index] is None:  # which no link can help
            way = int(Outcome.START_BLOCKED if settled[0] is None else Outcome.GOAL_BLOCKED)
        else:
            way = yield from way_between(linked, finder, start[1], goal[1])
        if isinstance(way, int):
            tour.failure = yield from _explain(request, finder, way, start, goal)
            if way == Outcome.DISCONNECTED:
                tour.failure = with_unusable_links(linked, tour.failure)
            if request.partial and way != Outcome.START_BLOCKED:
                yield from _approach(linked, finder, tour, goal[1])
            return tour
        tour.take_links(way)
        tour.fly(way.paths[-1], request.stops[index]._replace(place=goal[1]), goal[0])
        tour.asked.append(len(tour.stops) - 1)
    return tour


def _with_settled_links(request: Request, surface: Surface) -> Request:
    """Settles the ends of the links as places are, or else the way to one would leave the surface."""
    if not request.rulebook.shortcuts:
        return request
    rulebook = copy.copy(request.rulebook)
    rulebook.shortcuts = []
    reasons: dict[int, str] = {}  # one for both directions
    fences = _ruled_by(request, [barrier for barrier in rulebook.fence_barriers if not barrier.mask.keeps_in])
    keep_ins = _ruled_by(request, [barrier for barrier in rulebook.fence_barriers if barrier.mask.keeps_in])
    for shortcut in request.rulebook.shortcuts:
        link, start, end = shortcut.link, surface.settled(shortcut.start, 0), surface.settled(shortcut.end, 0)
        if start is None or end is None:
            place = shortcut.start if start is None else shortcut.end
            reasons.setdefault(id(link), f"{link!r} has an end {as_text(place)} that {surface.why_not(place).cause}")
        elif all(
            volume.segment_free(*_axes(request, surface, np.array([start, end]), keeps_in)).all()
            for volume, keeps_in in ((fences, False), (keep_ins, True))
        ):
            cost = math.dist(start, end) if link.cost is None else link.cost
            rulebook.shortcuts.append(shortcut._replace(start=start, end=end, cost=cost))
        else:
            reasons[id(link)] = f"{link!r} takes the vehicle's body through a fence"
    rulebook.unusable = [*rulebook.unusable, *reasons.values()]
    return request._replace(rulebook=rulebook, volume=_ruled_by(request, []))  # it is the surface that judges places


def _approach(request: Request, finder: SurfaceFinder, tour: Tour, goal: Triple) -> Steps[None]:
    """Adds the way to the nearest place that a search for the goal came to, from here or from a link's end."""
    start, aim = tour.stops[-1].place, finder.surface.settled(goal, math.inf)
    if aim is None:
        return
    way = yield from way_between(request, finder, start, aim)
    if not isinstance(way, int):
        tour.take_links(way)
        tour.end_short(way.paths[-1], goal)
        return
    yield from finder.between(start, aim)
    tries = [(origin, path) for (origin, end), (_, path) in finder.failed.items() if end == aim]
    for origin, path in sorted(tries, key=lambda tried: math.dist(tried[1].points[-1], goal)):
        if origin != start:
            way = yield from way_between(request, finder, start, origin)
            if isinstance(way, int):
                continue
            tour.take_links(way)
            path = joined([way.paths[-1].points, path.points])
        tour.end_short(path, goal)
        return


def _explain(
    request: Request, finder: SurfaceFinder, outcome: int, start: tuple[str, Triple], goal: tuple[str, Triple]
) -> Steps[Failure]:
    if outcome == Outcome.OUT_OF_EXPANSIONS:
        return explain_limit(request)
    unruled = _without_rules(request, finder.expansions_left)
    if outcome == Outcome.DISCONNECTED:
        cause, remedies, notes = finder.surface.why_cut_off()
        if unruled is not None:
            path = yield from unruled.between(start[1], goal[1])
            finder.count(unruled.close(0).expansions)
            if path == Outcome.OUT_OF_EXPANSIONS:
                cause, notes = "A rule may be the cause.", ()
                remedies = (Remedy("raise {} to learn whether it is", "max_expansions"),)
            elif not isinstance(path, int):
                rule = _first_met(request, finder.surface, path.points)
                cause, remedies, notes = f"The one that the geometry leaves is closed by {rule}.", (), ()
        fact = f"No way on the surface joins the {start[0]} and the {goal[0]}."
        return Failure(Status.UNREACHABLE, f"{fact} {cause}", goal[1], remedies, notes)
    is_start = outcome == Outcome.START_BLOCKED
    name, place = start if is_start else goal
    low, high = request.volume.bounds
    if not ((low <= place) & (place <= high)).all():
        return explain(request, Outcome.START_OUTSIDE if is_start else Outcome.GOAL_OUTSIDE, start, goal)
    free = unruled and unruled.surface.settled(place, 0)
    if free:
        rule = _first_met(request, finder.surface, np.array([free, free]))
        reason = Reason(f"is ruled out by {rule}", (Remedy("move it"), Remedy("relax that"), snap_remedy(request)))
    else:
        reason = finder.surface.why_not(place)
        reason = reason._replace(notes=reason.notes + unseen_notes(request.base, place, request.radius))
    cause = f"The {name} {as_text(place)} {reason.cause}."
    if request.snap:
        cause += f" No place in sight within {Argument('snap', request.snap)} will do."
    status = Status.START_OCCUPIED if is_start else Status.GOAL_OCCUPIED
    return Failure(status, cause, place, reason.remedies, reason.notes)


def _ruled_by(request: Request, barriers: list[Barrier]) -> Volume:
    """Makes a volume in which these rules alone are blocked."""
    return with_barriers(request.base, request.base.internal.open_space(request.space.radius), barriers)


def _without_rules(request: Request, expansions: int) -> SurfaceFinder | None:
    if not request.rulebook.barriers:
        return None
    volume = _ruled_by(request, [])
    unruled = request._replace(volume=volume, space=volume.internal.spaces[0], rulebook=NO_RULES)
    return cast(SurfaceFinder, request.planner.pathfinder(unruled._replace(max_expansions=max(expansions, 0))))


def _axes(request: Request, surface: Surface, places: Floats, keeps_in: bool) -> Floats:
    """Gives for each place the points of the vehicle's axis where one kind of rule holds, at most a voxel apart."""
    low, high = surface.ruled_heights(keeps_in)
    heights = np.linspace(low, high, math.ceil((high - low) / request.volume.voxel_size) + 1)
    axes: Floats = np.clip(places[:, None] + np.outer(heights, (0, 0, 1)), *request.volume.bounds)
    return axes


def _first_met(request: Request, surface: Surface, points: Floats) -> str:
    """Names the hard rule that the vehicle's body would meet first along a path."""
    volume = request.volume
    along = distances_along(points)
    steps = np.arange(0, along[-1] + volume.voxel_size, volume.voxel_size / 2)
    line = interpolated(steps, along, points)
    met: list[tuple[int, str]] = []
    for keeps_in in (False, True):
        barriers = [barrier for barrier in request.rulebook.barriers if barrier.mask.keeps_in == keeps_in]
        probes = _axes(request, surface, line, keeps_in)
        for step, height in np.argwhere(~_ruled_by(request, barriers).is_free(probes))[:1].tolist():
            probe = tuple(probes[step, height].tolist())
            met += [(step, each.name) for each in barriers if blocks(request.base, each.mask, probe)][:1]
    return min(met)[1] if met else "a hard rule"
