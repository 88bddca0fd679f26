"""An inspection by video: a short track, its real flight, and the camera's aims along that.

Where the camera cannot turn to all that is in sight, the flight slows down, and then pauses. What the real flight
does not have in sight gets places of its own.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from navkit._core.cover.cover import greedy_cover
from navkit._utils.validate import Floats, Ints
from navkit.geometry.actions import Video
from navkit.geometry.places import Line, Waypoint
from navkit.inspection.aims import AimGrid, film_of
from navkit.inspection.candidates import Candidates
from navkit.inspection.goals import InspectionGoal
from navkit.inspection.track import track_for
from navkit.inspection.visibility import Viewer
from navkit.planning import Route
from navkit.planning.request import Request
from navkit.planning.route import with_any_battery
from navkit.planning.tour.unwinding import finder_among
from navkit.surveying.aiming import aimed

Via = list[Waypoint | Line]
# What the track and the frames hold beyond the goal, for the surface between the samples: as a share of what the goal
# lets a flight miss, and at most.
_SURPLUSES = (0.7, 0.025), (0.5, 0.015)
_ROUNDS = 8
_MAJORITY = 0.7  # the lead in views, as a share of all, that decides a point's side
_NEAR_ENOUGH = 0.2
_AMPLE = 1.5
_STEEP = 0.3
_SLOWER, _SLOWEST = 0.6, 0.3  # shares of a leg's speed, and of the camera's pace
_TOLERANCE = 0.25  # as a share of the range


def video_route(
    viewer: Viewer, candidates: Candidates, goal: InspectionGoal, home: Floats | None, fly: Callable[[Via], Route]
) -> Route:
    """Returns a route whose camera is aimed, or one that failed. `fly` plans through places, from home and back."""
    request, camera = candidates.space.request, goal.camera
    assert request.vehicle is not None
    limits = request.vehicle.in_domain(request.domain).limits
    grid = AimGrid.of(camera, limits.yaw_rate_deg)
    weights = np.where(candidates.is_seeable, viewer.target.areas, 0.0)
    weights /= weights.sum()
    in_sight, framed = (goal.coverage + min(share * (1 - goal.coverage), most) - 1e-9 for share, most in _SURPLUSES)
    viewer = _oriented(viewer, candidates)
    corners = track_for(viewer, candidates, camera, weights, in_sight, home)
    pace = grid.pace(goal.max_range)
    is_passing = np.diff(viewer.seen_from((corners + np.roll(corners, -1, axis=0)) / 2).offsets) > 0
    flight = _Flight(corners, np.where(is_passing, min(pace, limits.speed), limits.speed), np.zeros(len(corners)))
    best: tuple[float, Route] | None = None
    for _ in range(_ROUNDS):
        via, rows = flight.via(request, limits.speed, _TOLERANCE * goal.max_range)
        route = fly(via)
        if (trajectory := with_any_battery(route).trajectory) is None:
            return best[1] if best else route
        film = film_of(trajectory, np.take(trajectory.arrivals, rows), viewer, camera, grid, weights, framed)
        missed = np.where(film.is_framed, 0, weights)
        if best is None or missed.sum() < best[0]:
            best = missed.sum(), aimed(route, *film.aims)
        if (lack := missed.sum() - (1 - framed)) <= _NEAR_ENOUGH * (1 - goal.coverage):
            break
        unseen = missed.copy()
        unseen[film.seen.indices] = 0
        stations = greedy_cover(*film.seen, missed, min(_AMPLE * lack / missed.sum(), 1))
        places = trajectory.pieces.motion(film.stations[stations])[0]
        flight = flight.slowed(
            film.legs[stations], places, _SLOWEST * min(pace, limits.speed), 180 / limits.yaw_rate_deg
        )
        if (excess := unseen.sum() - (1 - in_sight)) > 0:
            flight = flight.through(candidates.places[greedy_cover(*candidates.seen, unseen, excess / unseen.sum())])
    assert best is not None
    return best[1]


def _oriented(viewer: Viewer, candidates: Candidates) -> Viewer:
    """Turns a cloud's normals to the side that is nearly always the one seen, which spares the other side's rays."""
    target, (offsets, samples) = viewer.target, candidates.seen
    if target.is_oriented.all():
        return viewer
    rays = np.repeat(candidates.places, np.diff(offsets), axis=0) - target.points.take(samples, axis=0)
    sides = np.sign(np.einsum("ij,ij->i", rays, target.normals.take(samples, axis=0)))
    votes, counts = (np.bincount(samples, each, len(target)) for each in (sides, None))
    normals = np.where(votes[:, None] < 0, -target.normals, target.normals)
    target = replace(target, normals=normals, is_oriented=target.is_oriented | (np.abs(votes) > _MAJORITY * counts))
    return viewer.of(target)


class _Flight(NamedTuple):
    corners: Floats
    speeds: Floats  # from each to the next
    holds: Floats  # the last is 0, since the video ends there

    def slowed(self, legs: Ints, places: Floats, slowest: float, seconds: float) -> _Flight:
        """Gives more time at places on these legs: by a lower speed, or else by a pause of so many seconds."""
        legs = legs.clip(0, len(self.corners) - 2)
        ways = self.corners[legs + 1] - self.corners[legs]
        # A speed is level, so it does little for a steep leg.
        can_slow = (self.speeds[legs] * _SLOWER >= slowest) & (np.hypot(*ways.T[:2]) > _STEEP * np.abs(ways[:, 2]))
        speeds, holds = self.speeds.copy(), self.holds.copy()
        speeds[legs[can_slow]] *= _SLOWER
        is_corner = ~can_slow & np.isclose(places, self.corners[legs], rtol=0, atol=1e-6).all(axis=1)
        holds[legs[is_corner]] += seconds
        rows = np.flatnonzero(~can_slow & ~is_corner)
        rows = rows[np.argsort(((places - self.corners[legs]) * ways).sum(axis=1)[rows], kind="stable")]
        return _Flight(self.corners, speeds, holds)._with(legs[rows], places[rows], seconds)

    def through(self, places: Floats) -> _Flight:
        """Adds each place to the leg that it lengthens least."""
        flight = self
        for place in places:
            away = np.linalg.norm(flight.corners - place, axis=1)
            detours = away[:-1] + away[1:] - np.linalg.norm(np.diff(flight.corners, axis=0), axis=1)
            flight = flight._with(detours.argmin(keepdims=True), place[None], 0)
        return flight

    def via(self, request: Request, top_speed: float, tolerance: float) -> tuple[Via, Ints]:
        """Also gives each corner's row among the arrivals. A leg that is too slow for the vehicle is a `Line`."""
        actions = {0: [Video()], len(self.corners) - 1: [Video(False)]}
        points = [
            Waypoint(place, hold=hold, actions=actions.get(i, ()))
            for i, (place, hold) in enumerate(zip(self.corners, self.holds, strict=True))
        ]
        starts, ends = self.corners[:-1], self.corners[1:]
        finder = finder_among(request, self.corners)  # a `Line` cannot go back to unwind a tether
        is_straight = finder.is_straight(starts, ends) & (starts != ends).any(axis=1)
        finder.close(0)
        speeds = np.where(is_straight, self.speeds[:-1], top_speed)
        via: Via = []
        steps = np.ones(len(points), np.int64)
        for speed, run in groupby(range(len(speeds)), speeds.__getitem__):
            legs = list(run)
            own, end = points[legs[0] : legs[-1] + 1], legs[-1]
            if speed >= top_speed:
                via += own
            elif end + 2 < len(points):
                via.append(Line([*own, self.corners[end + 1]], tolerance, speed))
                steps[end + 1] += 1
            else:
                via.append(Line([*own, points[-1]], tolerance, speed))
        return via if speeds[-1] < top_speed else [*via, points[-1]], np.cumsum(steps)

    def _with(self, legs: Ints, places: Floats, hold: float) -> _Flight:
        more = places, self.speeds[legs], np.full(len(legs), hold)
        return _Flight(*(np.insert(own, legs + 1, new, axis=0) for own, new in zip(self, more, strict=True)))
