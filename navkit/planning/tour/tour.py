"""From a request's places to its tour: the stops in order, with a path or a contact leg from each to the next."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise, starmap

import numpy as np

from navkit._core.search.search import Outcome
from navkit._utils.validate import Triple
from navkit.motion.stops import AT_REST, Stop
from navkit.planning.explain.failures import explain
from navkit.planning.failure import Failure
from navkit.planning.pathfinder import NO_PATH, Path, Pathfinder, Steps, joined
from navkit.planning.request import Request
from navkit.planning.route import LegKind, Move, PaidOut
from navkit.planning.tour.lines import detour, stops_at, straight_legs
from navkit.planning.tour.links import Way, cheapest_order, nearest_reachable, way_between
from navkit.planning.tour.snapping import snapped_places
from navkit.rules import Link

_CONTACTS = {"air": (LegKind.TAKEOFF, LegKind.LANDING), "underwater": (LegKind.DIVE, LegKind.SURFACING)}


@dataclass
class Tour:
    stops: list[Stop]
    names: list[str]  # of the stops, for messages
    asked: list[int]  # the stops that the request has
    paths: list[Path] = field(default_factory=list)
    contacts: dict[tuple[Triple, Triple], tuple[LegKind, Link | None]] = field(default_factory=dict)
    order: tuple[int, ...] = ()  # of the via points
    moves: tuple[Move, ...] = ()
    failure: Failure | None = None
    cables: tuple[PaidOut, ...] = ()

    @classmethod
    def begun(cls, request: Request, start: Stop, order: Sequence[int], moves: list[Move]) -> Tour:
        """Makes a tour that has its start alone, and will meet the request's places in this order."""
        firsts = [index for index in range(1, request.via_count + 1) if request.stops[index - 1].tolerance is None]
        ranks = {index: rank for rank, index in enumerate(firsts)}  # a `Line` counts once
        vias = tuple(ranks[index] for index in order if index in ranks) if ranks else ()
        return cls([start], request.names[:1], [0], [], {}, vias, tuple(moves))

    @property
    def path(self) -> Path:
        """All of its paths as one."""
        if len(self.paths) == 1:
            return self.paths[0]
        return joined([path.points for path in self.paths]) if self.paths else NO_PATH

    def fly(self, path: Path, stop: Stop, name: str) -> None:
        self.paths.append(path)
        self.stops.append(stop)
        self.names.append(name)

    def touch(self, stop: Stop, name: str, kind: LegKind, link: Link | None = None) -> None:
        """Adds a leg that is not flown freely. The vehicle is at rest at both its ends."""
        start = self.stops[-1] = self.stops[-1]._replace(velocity=AT_REST, is_contact=True)
        self.contacts[start.place, stop.place] = kind, link
        leg = Path(np.array([start.place, stop.place]), math.dist(start.place, stop.place))
        self.fly(leg, stop._replace(velocity=AT_REST), name)

    def end_short(self, path: Path, goal: Triple) -> None:
        """Adds a failed tour's way toward the goal."""
        assert self.failure is not None
        self.fly(path, Stop(tuple(path.points[-1].tolist())), "nearest place")
        gap = math.dist(path.points[-1], goal)
        note = f"`points` lead to the nearest place that was reached, {gap:.3g} m from it."
        self.failure = self.failure.with_notes(note)

    def take_links(self, way: Way) -> None:
        """Adds all of the way but its last flight."""
        for path, shortcut in zip(way.paths, way.shortcuts, strict=False):
            self.fly(path, Stop(shortcut.start), f"start of {shortcut.link!r}")
            self.touch(Stop(shortcut.end), f"end of {shortcut.link!r}", LegKind.LINK, shortcut.link)


class _Clock:
    """Estimates when a growing tour leaves its last stop, as far as a changing flow needs that."""

    def __init__(self, request: Request, tour: Tour) -> None:
        self._request, self._tour = request, tour
        self._arrival, self._timed = 0.0, 0  # after so many of its paths

    def leaving(self) -> float:
        if not self._request.rulebook.has_clock:
            return 0.0
        stops, paths = self._tour.stops, self._tour.paths
        for stop, path in zip(stops[self._timed :], paths[self._timed :], strict=False):
            left = self._arrival + stop.hold
            self._arrival = max(self._request.arrival(path.points, left), left + path.length / stop.max_speed)
        self._timed = len(paths)
        return self._arrival + stops[-1].hold


def tour_of(request: Request, finder: Pathfinder) -> Steps[Tour]:
    """Finds the tour through free space. On failure it goes as far as it could."""
    places, lifts, moves = snapped_places(request)
    order = (yield from order_of(request, finder, places)) if request.reorders else range(len(places))
    stops = stops_at(request, places)
    tour = Tour.begun(request, request.stops[0] if 0 in lifts else stops[0], order, moves)
    straight = straight_legs(request, stops) if request.via_count else {}
    leaving, arriving = _CONTACTS[request.domain]
    for place in lifts.get(0, ()):
        tour.touch(Stop(place), f"end of the {leaving.words}", leaving)
    clock = _Clock(request, tour)
    for index in order[1:]:
        finder.clock = clock.leaving()
        name, end = request.names[index], places[index]
        if tour.stops[-1].tolerance is not None:
            path = straight.get(index - 1) or (yield from detour(request, finder, stops, index - 1))
            if isinstance(path, Failure):
                tour.failure = path
                return tour
            tour.fly(path, stops[index], name)
            tour.asked.append(len(tour.stops) - 1)
            continue
        way = yield from way_between(request, finder, tour.stops[-1].place, end)
        if isinstance(way, int):
            tour.failure = explain(request, way, (tour.names[-1], tour.stops[-1].place), (name, end))
            if request.partial and (way == Outcome.OUT_OF_EXPANSIONS or not request.without_margin):
                yield from _approach(request, finder, tour, end, way)
            return tour
        if way.shortcuts:
            tour.take_links(way)
        if index in lifts:
            tour.fly(way.paths[-1], Stop(end), f"start of the {arriving.words}")
            for place in lifts[index][-2::-1]:
                tour.touch(Stop(place), f"turn of the {arriving.words}", arriving)
            tour.touch(request.stops[index], name, arriving)
        else:
            tour.fly(way.paths[-1], stops[index], name)
        tour.asked.append(len(tour.stops) - 1)
    return tour


def order_of(request: Request, finder: Pathfinder, places: list[Triple]) -> Steps[list[int]]:
    """Orders the places. Only via points move, even one that comes last for want of a goal."""
    if not request.reorders or request.via_count < 2:
        return list(range(len(places)))
    count = min(request.via_count + 2, len(places))
    firsts = [0, *(index for index in range(1, count) if request.stops[index - 1].tolerance is None)]
    runs = list(starmap(range, pairwise([*firsts, count])))  # a `Line` moves as a whole
    ends = [(places[run[0]], places[run[-1]]) for run in runs]
    order = yield from cheapest_order(request, finder, ends, count == request.via_count + 1)
    return [*(index for rank in order for index in runs[rank]), *range(count, len(places))]


def _approach(request: Request, finder: Pathfinder, tour: Tour, goal: Triple, outcome: int) -> Steps[None]:
    """Adds the way to the reachable place that is nearest to the goal."""
    start, space = tour.stops[-1].place, request.space
    if not request.volume.is_free(start, space.radius):
        return
    path: Path | int = outcome
    if outcome != Outcome.OUT_OF_EXPANSIONS:
        way = yield from way_between(request, finder, start, nearest_reachable(request, start, goal))
        if not isinstance(way, int):
            tour.take_links(way)
            path = way.paths[-1]
    if isinstance(path, int) and finder.last_start != start:  # it ran out beyond a link
        path = yield from finder.between(start, start)
    tour.end_short(finder.nearest_so_far() if isinstance(path, int) else path, goal)
