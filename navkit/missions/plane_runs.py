"""The parts of a plane's mission that leave no choice: `Line`s, points in line, and the U-turns between those."""

from __future__ import annotations

import math
from collections.abc import Callable, Container
from dataclasses import replace
from itertools import groupby, pairwise, product
from typing import NamedTuple

import numpy as np

from navkit._utils.validate import Floats
from navkit.missions.corners import Corner
from navkit.missions.plane_slopes import Slopes, eased
from navkit.motion.stops import Stop
from navkit.planning import Route
from navkit.vehicles.fixed_wing.poses import are_in_line

_STRAIGHT = 1.02  # times its chord: the most that a leg of the route is long, if it is in line
_LEAD_IN = 5.0  # seconds of flight
_RISES = 0, 0.5, 1, 2, -0.5, -1  # seconds of flight by which a U-turn may be raised, in turn
_LONGER = 0, 2, 4, 7, 10  # likewise lengthened, to have room for its change of height
_U_TURN = -0.5  # the cosine of the least turn


class Run(NamedTuple):
    """The corners from one stop of the route to a later one."""

    first: int
    last: int
    corners: list[Corner]
    turns: dict[int, Floats]  # the points of each U-turn, by the stop at which it begins

    def way(self, end: int) -> complex:
        """Returns the level direction at its start, 0, or at its end, -1."""
        legs = (complex(*(b.base - a.base)[:2]) for a, b in list(pairwise(self.corners))[:: -1 if end else 1])
        way = next(filter(None, legs), 1)
        return way / abs(way)


def straight_runs(route: Route, speed: float, are_clear: Callable[[Floats], bool]) -> list[Run]:
    """Lists the route's lines, with the stops that it flies in line with those or with each other."""
    assert route.trajectory is not None
    stops, times = route.internal.stops, np.diff(route.trajectory.arrivals)
    places = np.array([stop.place for stop in stops])
    chords = np.diff(places, axis=0)
    is_fixed = np.array([stop.tolerance is not None for stop in stops[:-1]])
    middles = (places[:-1] + places[1:]) / 2, route.trajectory.arrivals[:-1] + times / 2
    wind = route.flow.sample(*middles) if route.flow else np.zeros(3)
    is_straight = speed * times <= _STRAIGHT * np.linalg.norm(chords - times[:, None] * wind, axis=1)
    legs = np.flatnonzero(chords.any(axis=1) | (times > 0))
    are_straight = is_straight | is_fixed
    joints = are_in_line(chords[legs[:-1]], chords[legs[1:]]) & are_straight[legs[:-1]] & are_straight[legs[1:]]
    for leg in np.union1d(legs[:-1][joints], legs[1:][joints]).tolist():
        is_fixed[leg] = is_fixed[leg] or are_clear(places[leg : leg + 2])
    is_repeat = ~np.isin(np.arange(len(chords)), legs)
    runs = []
    for is_run, group in groupby(range(len(chords)), lambda leg: is_fixed[leg] or is_repeat[leg]):
        if is_run and (is_fixed & ~is_repeat)[members := list(group)].any():
            first, last = members[0], members[-1] + 1
            runs.append(Run(first, last, _corners(stops[first : last + 1]), {}))
    return runs


def _corners(stops: tuple[Stop, ...]) -> list[Corner]:
    """Gives each stop a corner, but for one that the next repeats and that has nothing of its own to keep."""
    kept = [a for a, b in pairwise(stops) if a.place != b.place or a.actions or a.look_at or a.runway or a.circle]
    last = stops[-1]
    if not (kept[-1].place == last.place and kept[-1].tolerance is None and last.is_plain):
        kept.append(last)
    return [Corner(np.array(stop.place), stop) for stop in kept]


def with_turns(
    runs: list[Run], slopes: Slopes, are_clear: Callable[[Floats], bool], banned: Container[int]
) -> list[Run]:
    """Joins each run to the next by a U-turn, if it leads back and that is clear. Their corners are new ones."""
    joined: list[Run] = []
    for before, run in zip([None, *runs], runs, strict=False):
        corners = [replace(corner, shift=np.zeros(3)) for corner in run.corners]
        is_next = before is not None and before.last + 1 == run.first and before.last not in banned
        if before is None or not is_next or (points := _u_turn(before, run, slopes, are_clear)) is None:
            joined.append(Run(run.first, run.last, corners, {}))
            continue
        joined[-1].corners.extend([*map(Corner, points[1:-1]), *corners])
        joined[-1].turns[before.last] = points
        joined[-1] = joined[-1]._replace(last=run.last)
    return joined


def _u_turn(before: Run, after: Run, slopes: Slopes, are_clear: Callable[[Floats], bool]) -> Floats | None:
    """Returns the points from one run's end to the next one's start. It crosses over beyond both, at right angles."""
    out, back, speed = before.way(-1), after.way(0), slopes.vehicle.airspeed
    if (out * back.conjugate()).real > _U_TURN:
        return None
    end, start = before.corners[-1].base, after.corners[0].base
    line = next((corner.base for corner in after.corners if corner.stop and corner.stop.tolerance), start)
    lead_in = max(_LEAD_IN * speed - math.dist(start[:2], line[:2]), 0)
    ahead = (complex(*(start - end)[:2]) / out).real
    first, last = complex(*end[:2]), complex(*start[:2])
    for longer, rise in product(_LONGER, _RISES):
        run_out = max(ahead + lead_in, 0) + longer * speed
        leads = [(first, run_out * out), (last, (ahead - run_out) * back)]
        level = np.array([first, *(place + lead for place, lead in leads if abs(lead) > speed), last])
        runs = np.append(0, np.abs(np.diff(level)).cumsum())
        points = np.column_stack([level.real, level.imag, np.interp(runs, runs[[0, -1]], (end[2], start[2]))])
        points[1:-1, 2] += rise * speed
        limits, inner = slopes.rises(points[:-1], points[1:]), range(1, len(points) - 1)
        points[1:-1, 2] = eased(points[:, 2], *limits, [0, -1, *inner])[1:-1]
        if are_clear(points):
            return points
    return None
