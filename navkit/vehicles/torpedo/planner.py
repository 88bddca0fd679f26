"""A request with a torpedo: a wing's flight, planned again until it has room for its drift."""

from __future__ import annotations

import copy
import math
from collections.abc import Sequence
from itertools import islice, pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from navkit._utils.validate import Floats
from navkit.motion.stops import Stop
from navkit.planning.failure import Failure, Remedy, Status, as_text
from navkit.planning.pathfinder import Pathfinder, Steps
from navkit.planning.request import Request
from navkit.planning.route import LegKind
from navkit.planning.tour.tour import Tour, tour_of
from navkit.planning.vehicle_planner import Flown
from navkit.rules import Rule
from navkit.rules.obstacles import Obstacles
from navkit.rules.rulebook import Barrier, with_barriers
from navkit.rules.velocity_field import top_speed
from navkit.vehicles.fixed_wing.planner import WingPlanner
from navkit.vehicles.torpedo.dives import dive_box, level_over, with_dives
from navkit.vehicles.torpedo.drift import AFLOAT, SAG, Touch, Track, drift_touch
from navkit.vehicles.torpedo.fixes import FIX_DEPTH, Pace, fixes_before, widened
from navkit.volume.ground_queries import is_at_surface
from navkit.volume.planner_pool import NO_LIMIT

if TYPE_CHECKING:
    from navkit.vehicles.torpedo.vehicle import Torpedo

_FIX = "fix"  # the name of its stops
_DETOURS, _PLACES = 8, 4  # that are tried between two fixes, and for each fix
_DETOUR_STEPS = 100_000  # beyond the expansions so far: a detour that is so hard to find gives way to a fix
_WIDER = 1.5  # times the drift: a prism's corners reach farther, and a detour is longer
_SLACK = 0.5  # metres more, for a mission's straight legs


class _Draft(NamedTuple):
    """A flight, whose drift is not yet proved."""

    flown: Flown
    stops: list[Stop]
    names: list[str]
    detours: tuple[Barrier, ...]


class TorpedoPlanner(WingPlanner):
    def __init__(self, torpedo: Torpedo) -> None:
        super().__init__(torpedo.wing)
        self._torpedo = torpedo

    def prepare(self, request: Request, rules: tuple[Rule, ...]) -> Request:
        """Lowers a place at the surface a little, if the bounds end there."""
        top = float(request.base.bounds[1, 2]) - FIX_DEPTH
        stops = [
            stop._replace(place=(*stop.place[:2], top))
            if stop.place[2] > top and is_at_surface(request.base, stop.place, 0)
            else stop
            for stop in request.stops
        ]
        return super().prepare(request.with_stops(stops, request.names), rules)

    def pathfinder(self, request: Request) -> Pathfinder:
        return super().pathfinder(self._diving(request))

    def tour(self, request: Request, finder: Pathfinder) -> Steps[Tour]:
        return super().tour(self._diving(request), finder)

    def follow(self, request: Request, finder: Pathfinder, tour: Tour) -> Steps[Flown | Failure]:
        flown = yield from super().follow(self._diving(request), finder, tour)
        if isinstance(flown, Failure):
            return flown
        draft = yield from self._with_room(request, finder, _Draft(flown, tour.stops, tour.names, ()))
        if isinstance(draft, Failure):
            return draft
        trajectory, is_fix = draft.flown.trajectory, np.array(draft.names) == _FIX
        points = trajectory.sample(trajectory.times_within(SAG)).position
        places = np.array([stop.place for stop in tour.stops])
        highest = (places[:, 2] - level_over(request.base, places)).max(initial=0)
        for place in points[points[:, 2] - level_over(request.base, points) > highest + AFLOAT / 2][:1]:
            cause = f"No dive or ascent was found that stays in the water near {as_text(place.round(2))}."
            remedies = Remedy("move that place to deeper water"), Remedy("lower {}", "turn_radius")
            return Failure(Status.INFEASIBLE, cause, tuple(place.tolist()), remedies)
        arrivals = np.array(trajectory.arrivals)
        trajectory.arrivals = tuple(arrivals[~is_fix].tolist())
        trajectory.fixes = tuple(map(tuple, arrivals[is_fix].reshape(-1, 2).tolist()))
        trajectory.drift, trajectory.dives = self._torpedo.drift, tuple(self._dives(request, draft.stops))
        trajectory.banks = False
        if trajectory.dives:
            _mark_dives(request, tour, draft.flown.path.points)
        return draft.flown

    def _with_room(self, request: Request, finder: Pathfinder, draft: _Draft) -> Steps[_Draft | Failure]:
        """Mends the first place that lacks room for the drift, until none does: by a detour, or else by a fix."""
        if not (drift := self._torpedo.drift):
            return draft
        obstacles, settled = Obstacles(request.base, request.rulebook.barriers), 0
        slack = _SLACK if request.without_margin else 0
        detour_steps = _DETOUR_STEPS + request.max_expansions - finder.expansions_left
        while True:
            track = Track.of(request.base, draft.flown.trajectory)
            reaches = drift * track.since_fix
            touch = drift_touch(obstacles, track.points, request.space.radius + SAG, reaches + reaches.clip(0, slack))
            if touch is None:
                return draft
            better: _Draft | None = None
            if touch.is_solid and len(draft.detours) - settled < _DETOURS and not _is_on_line(draft, track, touch):
                detour = widened(request, obstacles, track.points[touch.row], _WIDER * touch.reach)
                wider = draft._replace(detours=(*draft.detours, detour))
                better = yield from self._again(request, finder, wider, detour_steps)
            if better is None:
                fixes = fixes_before(request, obstacles, self._pace(request), draft.flown, track, touch, drift)
                for leg, ends in islice(fixes, _PLACES):
                    stops, names = list(draft.stops), list(draft.names)
                    stops[leg + 1 : leg + 1], names[leg + 1 : leg + 1] = ends, (_FIX, _FIX)
                    fixed = yield from self._again(request, finder, draft._replace(stops=stops, names=names))
                    if fixed and _are_fixes_made(request, fixed):
                        better = fixed
                        break
                settled = len(draft.detours)
            if better is None:
                return _no_room(draft, track, touch, drift)
            draft = better

    def _again(
        self, request: Request, finder: Pathfinder, draft: _Draft, steps: int = NO_LIMIT
    ) -> Steps[_Draft | None]:
        """Plans through a draft's stops, in their order and round its detours."""
        steps = min(steps, max(finder.expansions_left, 0))
        part = request.with_stops(draft.stops, draft.names)._replace(via_count=len(draft.stops) - 2)
        part = part._replace(reorders=False, snap=0, partial=False, max_expansions=steps)
        part = self._diving(part, draft.detours)
        if not part.volume.is_free(np.array(part.places), part.space.radius).all():
            return None
        own = super().pathfinder(part)
        tour = yield from tour_of(part, own)
        flown = tour.failure or (yield from super().follow(part, own, tour))
        finder.count_poses(own.close(0).expansions)
        return None if isinstance(flown, Failure) else draft._replace(flown=flown)

    def _pace(self, request: Request) -> Pace:
        torpedo, flow = self._torpedo, request.rulebook.flow
        current = min(top_speed(flow), torpedo.speed) if flow else 0
        gain = 1 + current / torpedo.speed
        slope = math.tan(math.radians(torpedo.max_pitch_deg))
        return Pace(gain * torpedo.speed, slope / gain, gain * torpedo.turn_radius)

    def _dives(self, request: Request, stops: Sequence[Stop]) -> list[Floats]:
        """Lists the boxes round the stops at the surface. An end counts if the surface is within its margin."""
        radius, boxes = request.space.radius, []
        for index, stop in enumerate(stops):
            depth = radius + request.base.voxel_size if index in (0, len(stops) - 1) else request.radius
            if is_at_surface(request.base, stop.place, depth) and not request.volume.is_free(stop.place, radius):
                boxes.append(dive_box(request.volume, radius, np.array(stop.place), *self._pace(request)[1:]))
        return [box for box in boxes if box is not None]

    def _diving(self, request: Request, detours: Sequence[Barrier] = ()) -> Request:
        """Moves the request to a space that has its dives, and lacks what the detours lead round."""
        if not ((dives := self._dives(request, request.stops)) or detours):
            return request
        base, rulebook = request.base, copy.copy(request.rulebook)
        rulebook.barriers = [*with_dives(base, rulebook.barriers, dives), *detours]
        rulebook.volume = with_barriers(base, base.internal.space(request.space.radius), rulebook.barriers)
        return request._replace(volume=rulebook.volume, space=rulebook.volume.internal.spaces[0], rulebook=rulebook)


def _are_fixes_made(request: Request, draft: _Draft) -> bool:
    """Tells whether each run counts as a fix, without which planning would make no headway."""
    trajectory = draft.flown.trajectory
    track, ends = Track.of(request.base, trajectory), np.array(trajectory.arrivals)[np.array(draft.names) == _FIX][1::2]
    return not track.since_fix[track.times.searchsorted(ends) - 1].any()


def _is_on_line(draft: _Draft, track: Track, touch: Touch) -> bool:
    leg = np.searchsorted(draft.flown.trajectory.arrivals[1:-1], track.times[touch.row], side="right")
    return draft.stops[leg].tolerance is not None


def _mark_dives(request: Request, tour: Tour, points: Floats) -> None:
    """Names the legs that are too near the surface, or outside a band."""
    is_free, kind = request.volume.segment_free(points[:-1], points[1:], request.space.radius), LegKind.DIVE
    for free, (begin, end) in zip(is_free, pairwise(map(tuple, points.tolist())), strict=True):
        if abs(rise := end[2] - begin[2]) > SAG:
            kind = LegKind.SURFACING if rise > 0 else LegKind.DIVE
        if not free:
            tour.contacts[begin, end] = kind, None


def _no_room(draft: _Draft, track: Track, touch: Touch, drift: float) -> Failure:
    place, distance = track.points[touch.row], track.since_fix[touch.row]
    cause = (
        f"At {as_text(place.round(2))}, {distance:.0f} m after its last fix, the torpedo may have drifted "
        f"{drift * distance:.3g} m aside, and is not proved clear of {touch.name}. No wider way was found, and no "
        "place in open water for a fix that is near enough."
    )
    remedies = [Remedy(f"lower {{}} from {drift:g} if it navigates better", "drift")]
    remedies.append(Remedy("give it more room there") if touch.is_solid else Remedy("build with wider {}", "bounds"))
    if _is_on_line(draft, track, touch):
        remedies.append(Remedy("part the Line, so that it can surface in between"))
    return Failure(Status.INFEASIBLE, cause, tuple(place.tolist()), tuple(remedies))
