"""Tours on which a taut tether neither wraps nor is longer than it must be.

The shortest ways from the anchor to the stops make a tree, and give each stop its cable. A leg is taken as it is if it
leads from the one's cable to the other's. Otherwise it goes back along the tree and out again, pulled taut. A leg's
price thus depends on its ends alone, and the stops are ordered as any others are.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from navkit._core.cable.cable import Cable
from navkit._utils.validate import Floats, Triple
from navkit.motion.stops import Stop
from navkit.planning.failure import Failure
from navkit.planning.pathfinder import Path, Pathfinder, Steps, joined, run
from navkit.planning.request import Request
from navkit.planning.tour.snapping import snapped_places
from navkit.planning.tour.tethers import lead_to, pulled_along, takes_up_slack
from navkit.planning.tour.tour import Tour, tour_of

_SLACK = 0.5  # voxels of cable that are kept for the curves of a trajectory
_ALIKE = 2  # voxels by which a cable may be longer than the tree's, and still count as lying as that does


class _Branch(NamedTuple):
    """A way from the tree's root, and how each taut tether lies at its end."""

    way: Path
    cables: list[Cable]

    def along(self, points: Floats) -> _Branch:
        cables = [cable.copy() for cable in self.cables]
        for cable in cables:
            cable.follow(points)
        return _Branch(joined([self.way.points, points]), cables)

    def leads_to(self, other: _Branch) -> bool:
        return all(map(Cable.leads_to, self.cables, other.cables))


class _Unwinder(Pathfinder):
    """Finds paths that leave the cables as the tree has them."""

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.branches: dict[Triple, _Branch] = {}
        self._exits: dict[Triple, _Branch] = {}  # of `Line`s, which leave the cables as they will
        self._lengths: list[float] = []  # that each cable has in free space
        self._straight: dict[tuple[Triple, Triple], bool] = {}

    def plant(self, start: Triple) -> Steps[_Branch | None]:
        """Roots the tree as near to the first anchor as the vehicle can go, or else at the start."""
        request, cables = self._request, []
        tethers = [tether for tether in request.rulebook.tethers if takes_up_slack(request, tether)]
        for tether in tethers:
            lead = yield from lead_to(request, self, tether, start)
            if isinstance(lead, Failure):
                return None
            cable, beyond = pulled_along(request.base, lead)
            cables.append(cable)
            self._lengths.append(tether.length - beyond - _SLACK * request.base.voxel_size)
        volume = request.volume
        root = tuple(volume.nearest_free(np.clip(tethers[0].anchor, *volume.bounds), request.space.radius).tolist())
        way = yield from self.shortest(start, root)
        way = joined([np.array([start, start])]) if isinstance(way, int) else way
        self.branches[start] = _Branch(Path(way.points[::-1], way.length), cables)
        return self.branches[start].along(way.points)._replace(way=joined([way.points[[-1, -1]]]))

    def grow(self, root: _Branch, place: Triple) -> Steps[_Branch | None]:
        """Adds a place to the tree, if there is a way to it."""
        if place not in self.branches:
            way = yield from self.shortest(tuple(root.way.points[0].tolist()), place)
            if not isinstance(way, int):
                self.branches[place] = root.along(way.points)
        return self.branches.get(place)

    def grow_all(self, places: list[Triple]) -> Steps[None]:
        """Adds the request's stops. Of a `Line` only the ends count."""
        if (root := (yield from self.plant(places[0]))) is None:
            return
        line: list[Floats] = []
        for index, (place, stop) in enumerate(zip(places, self._request.stops, strict=True)):
            if not line:
                entry = yield from self.grow(root, place)
            if stop.tolerance is not None:
                leg = yield from self.shortest(place, places[index + 1])
                line.append(np.array([place]) if isinstance(leg, int) else leg.points)
            elif line:
                if entry and place != places[0]:
                    self._exits[place] = entry.along(np.vstack(line))
                line = []

    def room_at(self, branch: _Branch) -> float:
        """Returns the least metres that are left of a cable, whichever leg leads there."""
        left = min(most - cable.length for cable, most in zip(branch.cables, self._lengths, strict=True))
        return left - _ALIKE * self._request.base.voxel_size

    def between(self, start: Triple, goal: Triple) -> Steps[Path | int]:
        path = yield from self.search(start, goal)
        first, last = self._leaving(start), self.branches.get(goal)
        if isinstance(path, int) or not (first and last) or self._joins(first, path.points, last):
            return path
        volume, space = self._request.volume, self._request.space
        by_root, rubber = joined([first.way.points[::-1], last.way.points]), Cable(space.tier, start)
        rubber.follow(by_root.points)
        taut = np.vstack([start, rubber.corners()[1:-1], goal])
        is_clear = volume.segment_free(taut[:-1], taut[1:], space.radius).all()
        return joined([taut]) if is_clear and self._joins(first, taut, last) else by_root

    def is_straight(self, starts: Floats, goals: Floats) -> NDArray[np.bool_]:
        is_clear = super().is_straight(starts, goals)
        for row in np.flatnonzero(is_clear).tolist():
            start, goal = tuple(starts[row].tolist()), tuple(goals[row].tolist())
            first, last = self._leaving(start), self.branches.get(goal)
            known = None if self._exits else self._straight.get((goal, start))
            if first and last:
                known = self._joins(first, np.array([start, goal]), last) if known is None else known
                is_clear[row] = self._straight[start, goal] = known
        return is_clear

    def pinned(self, tour: Tour) -> Steps[Tour]:
        """Adds stops where a leg unwinds, since a vehicle may fly any short way between two."""
        result, rows = replace(tour, stops=tour.stops[:1], names=tour.names[:1], paths=[]), [0]
        for before, stop, name, path in zip(tour.stops, tour.stops[1:], tour.names[1:], tour.paths, strict=False):
            first, parts = self._leaving(before.place), [path]
            is_free = not before.is_contact and before.tolerance is None
            if first and is_free and path is not self._known.get((before.place, stop.place)):
                parts = yield from self._parts(first, path.points)
            for part in parts[:-1]:
                result.fly(part, Stop(tuple(part.points[-1].tolist())), f"turn that unwinds the tether before {name}")
            result.fly(parts[-1], stop, name)
            rows.append(len(result.stops) - 1)
        return replace(result, asked=[rows[index] for index in tour.asked])

    def _leaving(self, place: Triple) -> _Branch | None:
        return self._exits.get(place) or self.branches.get(place)

    def _joins(self, first: _Branch, points: Floats, last: _Branch) -> bool:
        """Tells whether the way leads from the one's cables to the other's, and none runs out that fits at both."""
        moved, voxel = first.along(points), self._request.base.voxel_size
        for cable, before, after, most in zip(moved.cables, first.cables, last.cables, self._lengths, strict=True):
            if cable.longest > max(most, max(before.length, after.length) + _SLACK * voxel):
                return False
            if cable.length > after.length + _ALIKE * voxel:  # as round a stern, from which it would slip only later
                return False
        return moved.leads_to(last)

    def _parts(self, first: _Branch, points: Floats) -> Steps[list[Path]]:
        """Cuts a way where it has made half of its turning, until the cheapest way serves for each part."""
        if len(points) == 2:
            return [joined([points])]
        path = yield from self.search(tuple(points[0].tolist()), tuple(points[-1].tolist()))
        if isinstance(path, Path) and self._joins(first, path.points, first.along(points)):
            return [path]
        legs = np.diff(points, axis=0)
        sines, cosines = np.linalg.norm(np.cross(legs[:-1], legs[1:]), axis=1), (legs[:-1] * legs[1:]).sum(axis=1)
        turned = np.cumsum(np.arctan2(sines, cosines))
        middle = 1 + int(np.searchsorted(turned, turned[-1] / 2))
        before = yield from self._parts(first, points[: middle + 1])
        return before + (yield from self._parts(first.along(points[: middle + 1]), points[middle:]))


def unwound_tour(request: Request, finder: Pathfinder) -> Steps[Tour]:
    """Finds the tour as `tour_of` does, with legs that unwind."""
    unwinder = _Unwinder(request._replace(max_expansions=max(finder.expansions_left, 0)))
    yield from unwinder.grow_all(snapped_places(request)[0])
    tour = yield from tour_of(request._replace(partial=False), unwinder)
    if tour.failure is None:
        tour = yield from unwinder.pinned(tour)
    finder.count_poses(unwinder.close(0).expansions)
    return tour


def finder_among(request: Request, places: Floats) -> Pathfinder:
    """Returns a finder whose legs between these free places unwind the taut tethers, if there are any."""
    if not any(takes_up_slack(request, tether) for tether in request.rulebook.tethers):
        return Pathfinder(request)
    stops = [Stop(tuple(place)) for place in places.tolist()]
    unwinder = _Unwinder(request.with_stops(stops, ["stop"] * len(stops)))
    run(unwinder.grow_all([stop.place for stop in stops]))
    return unwinder


def within_tethers(request: Request, start: Triple, places: Floats) -> NDArray[np.bool_]:
    """Tells which places a tour from the start has cable enough for. All are free, and joined to the start.

    Few need a search: from each that is found, all in sight are reached as far as the cable that is left.
    """
    tethers, is_reached = request.rulebook.tethers, np.ones(len(places), bool)
    for tether in tethers:
        is_reached &= np.linalg.norm(places - tether.anchor, axis=1) < tether.length
    if not any(takes_up_slack(request, tether) for tether in tethers):
        return is_reached
    unwinder, rows = _Unwinder(request), np.flatnonzero(is_reached)
    if root := run(unwinder.plant(start)):
        rows = rows[np.argsort(np.linalg.norm(places[rows] - root.way.points[0], axis=1), kind="stable")]
        while len(rows):
            place, rows, row = places[rows[0]], rows[1:], rows[0]
            branch = run(unwinder.grow(root, tuple(place.tolist())))
            is_reached[row] = branch is not None and unwinder.room_at(branch) >= 0
            if branch and (room := unwinder.room_at(root) - branch.way.length) > 0:
                is_near = np.linalg.norm(places[rows] - place, axis=1) < room
                is_near[is_near] = request.volume.segment_free(place, places[rows[is_near]], request.space.radius)
                rows = rows[~is_near]
    unwinder.close(0)
    return is_reached
