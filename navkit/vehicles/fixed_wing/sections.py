"""A fixed wing's sections as its trajectory and its points."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from navkit._utils.simplify import thin
from navkit._utils.validate import Floats, Triple
from navkit.motion import Trajectory
from navkit.motion.stops import Stop
from navkit.planning.pathfinder import joined
from navkit.planning.request import Request
from navkit.planning.tour.tour import Tour
from navkit.planning.vehicle_planner import Flown
from navkit.vehicles.fixed_wing.poses import Pose, WingInWind
from navkit.vehicles.fixed_wing.trajectory import WingTrajectory

_SAG = 0.004  # metres between the trajectory and the fine line that is thinned
_THINNING = 0.45  # of the margin
_MAX_SPLITS = 40


class WingSection(NamedTuple):
    spans: Floats  # as `SectionPlanner.spans` gives them
    margin: float  # kept all along, in metres
    passes: tuple[float, ...] = ()  # metres through the air to each point within a `Line`

    def last_pose(self, place: Triple) -> Pose:
        return Pose(place, *self.spans[-1, 3:5].tolist())


def flown_from(request: Request, wing: WingInWind, tour: Tour, sections: Sequence[WingSection]) -> Flown:
    volume, margin = request.volume, min(section.margin for section in sections)
    stops = [_as_flown(tour.stops[0], sections[0].spans[0], volume.anchor), *tour.stops[1:]]
    stops[-1] = _as_flown(stops[-1], sections[-1].spans[-1], volume.anchor)
    spare = request.tier_spare + margin
    ends = stops[0].place, stops[-1].place
    spans, wind = [section.spans for section in sections], wing.wind * wing.airspeed
    passes = [section.passes for section in sections]
    trajectory = WingTrajectory(spans, passes, ends, volume.bounds, wing.airspeed, wind, request.radius, spare)
    trajectory.circles = tuple(stop.circle for stop in (stops[0], stops[-1]) if stop.circle)
    times = np.union1d(trajectory.times_within(_SAG), trajectory.arrivals)
    times = times if len(times) > 1 else times[[0, 0]]
    rows = [*np.searchsorted(times, trajectory.arrivals[:-1]).tolist(), len(times) - 1]
    points = trajectory.sample(times).position
    points[rows] = [stop.place for stop in stops]
    on_lines = [range(*ends) for stop, ends in zip(stops, pairwise(rows), strict=False) if stop.tolerance]
    kept, moved = thin(points, chain(rows, *on_lines), tolerance=max(_THINNING * margin, _SAG))
    parts = []
    for stop, path, (first, last) in zip(stops, tour.paths, pairwise(np.searchsorted(kept, rows)), strict=False):
        part = kept[first : last + 1]
        if stop.tolerance:  # the curve may miss a line's points, and the line itself is clear
            parts.append(path.points)
        elif moved + _SAG < margin:
            parts.append(points[part])
        else:
            parts.append(_clear_line(request, trajectory, times[part], points[part]))
    return Flown(joined(parts), trajectory, stops)


def _as_flown(stop: Stop, span: Floats, anchor: Floats) -> Stop:
    """Gives a loiter the place and the direction that were chosen."""
    if stop.circle is None:
        return stop
    x, y, _ = (anchor + span[:3]).tolist()
    return stop._replace(place=(x, y, stop.circle.centre[2]), circle=stop.circle._replace(clockwise=bool(span[5] < 0)))


def _clear_line(request: Request, trajectory: Trajectory, times: Floats, points: Floats) -> Floats:
    """Halves the chords that cut what the curve clears, as they may without a margin."""
    for _ in range(_MAX_SPLITS):
        cut = np.flatnonzero(~request.volume.segment_free(points[:-1], points[1:], request.space.radius))
        if not len(cut):
            break
        middles = (times[cut] + times[cut + 1]) / 2
        times = np.insert(times, cut + 1, middles)
        points = np.insert(points, cut + 1, trajectory.sample(middles).position, axis=0)
    return points
