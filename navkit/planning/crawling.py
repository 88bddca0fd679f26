"""A request on surfaces: its tour, and a trajectory at the vehicle's one speed."""

from __future__ import annotations

import math

import numpy as np

from navkit._checks import Floats, Triple
from navkit._core.planner import Outcome
from navkit.motion import Climber, Trajectory, Walker
from navkit.motion.steady import steady_trajectory
from navkit.planning.blame import rule_at
from navkit.planning.climbing import ClimbSurface
from navkit.planning.failures import Failure, as_text, explain, explain_limit
from navkit.planning.paths import Job, Path, Pathfinder, joined
from navkit.planning.request import Request
from navkit.planning.route import Move, Status
from navkit.planning.rules.rulebook import with_barriers
from navkit.planning.surfaces import Surface
from navkit.planning.tours import Tour, order_of
from navkit.planning.walking import WalkSurface
from navkit.planning.ways import way_between


class SurfaceFinder(Pathfinder):
    def __init__(self, request: Request) -> None:
        super().__init__(request)
        vehicle = request.piloting.vehicle if request.piloting else None
        assert isinstance(vehicle, Walker | Climber)
        self.surface: Surface = (
            WalkSurface(request, vehicle) if isinstance(vehicle, Walker) else ClimbSurface(request, vehicle)
        )
        self.nearest: Path | None = None  # where the last search that failed came to

    def between(self, start: Triple, goal: Triple) -> Job[Path | int]:
        if known := self._known.get((start, goal)):
            return known
        first, last = self.surface.settled(start, 0), self.surface.settled(goal, 0)
        if first is None or last is None:
            return int(Outcome.START_BLOCKED if first is None else Outcome.GOAL_BLOCKED)
        search = self.surface.search(first, last, max(self.expansions_left, 0))
        outcome = yield search
        self._counts, self._method = (self._counts[0] + search.expansions, 0, 0, 0), (1, "surface")
        path = joined([search.path()])
        if outcome == Outcome.REACHED:
            return self._known.setdefault((start, goal), path)
        self.nearest = path
        return outcome


def finder_for(request: Request) -> Pathfinder:
    return SurfaceFinder(request) if request.domain in ("ground", "climb") else Pathfinder(request)


def surface_tour(request: Request, finder: SurfaceFinder) -> Job[Tour]:
    settled = [finder.surface.settled(place, 0) for place in request.places]
    moves = []
    for index, (name, place) in enumerate(zip(request.names, request.places, strict=True)):
        if settled[index] is None and request.snap and (moved := finder.surface.settled(place, request.snap)):
            settled[index] = moved
            moves.append(Move(name, place, moved, False))
    places = [own or given for own, given in zip(settled, request.places, strict=True)]
    order = yield from order_of(request, finder, places)
    tour = Tour([request.stops[0]._replace(place=places[0])], request.names[:1], [0], moves=tuple(moves))
    tour.order = tuple(index - 1 for index in order if 0 < index <= request.via_count)
    for index in order[1:]:
        start, goal = (tour.names[-1], tour.stops[-1].place), (request.names[index], places[index])
        way = yield from way_between(request, finder, start[1], goal[1])
        if isinstance(way, int):
            tour.failure = yield from _explain(request, finder, way, start, goal)
            if request.partial and way != Outcome.START_BLOCKED:
                yield from _approach(finder, tour, goal[1])
            return tour
        tour.take_links(way)
        tour.fly(way.paths[-1], request.stops[index]._replace(place=goal[1]), goal[0])
        tour.asked.append(len(tour.stops) - 1)
    return tour


def _approach(finder: SurfaceFinder, tour: Tour, goal: Triple) -> Job[None]:
    start, near = tour.stops[-1].place, finder.surface.settled(goal, math.inf)
    found = Outcome.GOAL_BLOCKED if near is None else (yield from finder.between(start, near))
    path = finder.nearest if isinstance(found, int) else found
    if path is not None and tuple(path.points[0].tolist()) == start:
        tour.end_short(path, goal)


def _explain(
    request: Request, finder: SurfaceFinder, outcome: int, start: tuple[str, Triple], goal: tuple[str, Triple]
) -> Job[Failure]:
    if outcome == Outcome.OUT_OF_EXPANSIONS:
        return explain_limit(request)
    unruled = _without_rules(request)
    if outcome == Outcome.DISCONNECTED:
        fact = f"No way on the surface joins the {start[0]} and the {goal[0]}."
        if unruled is not None and not isinstance((yield from unruled.between(start[1], goal[1])), int):
            blamed = _first_met(request, unruled._known[start[1], goal[1]].points)
            return Failure(Status.UNREACHABLE, f"{fact} The one that the geometry leaves is closed by {blamed}.")
        return Failure(Status.UNREACHABLE, f"{fact} {finder.surface.why_cut_off()}")
    is_start = outcome == Outcome.START_BLOCKED
    name, place = start if is_start else goal
    low, high = request.volume.bounds
    if not ((low <= place) & (place <= high)).all():
        return explain(request, Outcome.START_OUTSIDE if is_start else Outcome.GOAL_OUTSIDE, start, goal)
    free = unruled and unruled.surface.settled(place, 0)
    cause = f"is ruled out by {_first_met(request, np.array([free, free]))}." if free else finder.surface.why_not(place)
    return Failure(Status.START_OCCUPIED if is_start else Status.GOAL_OCCUPIED, f"The {name} {as_text(place)} {cause}")


def _without_rules(request: Request) -> SurfaceFinder | None:
    if not (request.book and request.book.barriers):
        return None
    volume = with_barriers(request.base, request.base._open_space(request.space.radius), [])
    return SurfaceFinder(request._replace(volume=volume, space=volume._spaces[0], book=None))


def _first_met(request: Request, points: Floats) -> str:
    """The hard rule that the vehicle's body would meet first along a path."""
    volume, vehicle = request.volume, request.piloting.vehicle if request.piloting else None
    along = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))])
    steps = np.arange(0, along[-1] + volume.voxel_size, volume.voxel_size / 2)
    line = np.column_stack([np.interp(steps, along, column) for column in points.T])
    heights = np.arange(
        0, (vehicle.height if isinstance(vehicle, Walker) else 0) + volume.voxel_size, volume.voxel_size
    )
    probes = np.clip((line[:, None] + np.outer(heights, (0, 0, 1))).reshape(-1, 3), *volume.bounds)
    blocked = probes[~volume.is_free(probes, request.space.radius)][:1].tolist()
    return (blocked and rule_at(request.base, request.book, tuple(blocked[0]))) or "a hard rule"


def crawl(request: Request, vehicle: Walker | Climber, tour: Tour) -> Trajectory:
    assert request.piloting is not None
    sections = [
        joined([np.array([before.place]), path.points, np.array([after.place])]).points
        for before, path, after in zip(tour.stops, tour.paths, tour.stops[1:], strict=False)
    ]
    return steady_trajectory(sections, tour.stops, tour.asked, vehicle, request.piloting.facing, request.volume.bounds)
