"""How a fixed wing follows a `Line`: through poses along it, between which the kernel rounds its bends."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from navkit._core.wing.wing import SectionPlanner
from navkit._utils.polylines import distances_along, interpolated, level_distances_along
from navkit._utils.simplify import thin
from navkit._utils.validate import Floats, Triple
from navkit.motion.stops import Stop, speed_at
from navkit.planning.pathfinder import Path
from navkit.planning.request import Request
from navkit.planning.tour.tour import Tour
from navkit.vehicles.fixed_wing.poses import WingInWind
from navkit.vehicles.fixed_wing.sections import WingSection

_THINNING = 0.05  # of the tolerance, within which a bend gets no poses of its own
_WITHIN = 0.975  # of the tolerance: the route is tested again, as chords
_STEEPEST = 0.995  # of the limits
_SHARPEST = 2.6  # radians: the room for a bend grows no further
_MOST_HEIGHTS = 1000  # that are fitted to a line which is too steep


class Astray(NamedTuple):
    """Where a line could not be followed."""

    place: Triple
    leg: int  # of the tour
    is_blocked: bool  # whether a way within the tolerance was not clear
    slope: float  # there, if it is too steep, or else 0


class WingLine:
    """The legs of a tour from `first` to `last`, which all have a tolerance."""

    def __init__(self, wing: WingInWind, tour: Tour, first: int, last: int, tolerances: Sequence[float]) -> None:
        self.first, self.last, self._wing, self._tolerances = first, last, wing, np.array(tolerances)
        self._points = np.array([stop.place for stop in tour.stops[first : last + 1]])
        paths = [path.points for path in tour.paths[first:last]]
        points = np.concatenate([path[:-1] for path in paths] + [paths[-1][-1:]])
        along = np.concatenate([i + _shares(path) for i, path in enumerate(paths)] + [[len(paths)]])
        self.path = Path(points, sum(path.length for path in tour.paths[first:last]))
        points, self._along = self._flyable(points, along)
        rows = thin(points, (0, len(points) - 1), tolerance=_THINNING * min(tolerances))[0]
        self._all_runs = level_distances_along(points)
        self._guide, self._runs = points[rows], self._all_runs[rows]

    def course(self, end: int) -> Triple:
        """Returns the direction over the ground at its start, 0, or at its end, -1."""
        reach = min(self._wing.limits.turn_radius / 4, self._runs[-1])
        first, last = self._at(np.array([0, reach]) + (self._runs[-1] - reach if end else 0))
        x, y, z = (last - first).tolist() if reach else (1.0, 0.0, 0.0)
        return x, y, z

    def lined_up(self, stop: Stop, end: int) -> Stop:
        """Gives the stop at its start, 0, or at its end, -1, the velocity with which that is met."""
        return stop._replace(velocity=self._wing.course_of(self._wing.along(stop, self.course(end))))

    def follow(self, request: Request, margins: Sequence[float], start: Stop, goal: Stop) -> WingSection | Astray:
        """Flies it from one stop to the other, each with its velocity, keeping the first margin that it can."""
        wing, (first, last) = self._wing, (self._wing.at_end(stop, False)[0] for stop in (start, goal))
        inner = self._poses() if len(self._guide) > 2 else np.empty((0, 7))
        ends = [(*pose.place, pose.heading, pose.slope, at, 0) for pose, at in ((first, 0), (last, self._along[-1]))]
        poses = np.vstack([ends[0], inner, ends[1]])
        for margin in margins:
            kernel = SectionPlanner(request.space.tier, None, wing.limits, wing.wind.tolist(), margin)
            kernel.add_end(False, *first)
            kernel.add_end(True, *last)
            farthest, blocked, passes = kernel.follow(self._points, _WITHIN * self._tolerances, poses)
            if kernel.cost < math.inf:
                inner_passes = tuple(np.maximum.accumulate(passes)[1:-1].tolist())
                return WingSection(kernel.spans(), 0.0 if kernel.is_waived else margin, inner_passes)
        return self._astray(poses[farthest, 5], blocked > farthest)

    def _astray(self, along: float, is_blocked: bool) -> Astray:
        """Blames the leg near there that is most too steep, or else the next point."""
        runs, steps = level_distances_along(self._points), np.diff(self._points, axis=0)
        leg = min(int(along), len(steps) - 1)
        up, down = self._most_rise(self._points)
        excess = np.maximum(steps[:, 2] - up, -steps[:, 2] - down)
        reach = excess / min(self._wing.limits.climb, self._wing.limits.descent) + self._wing.limits.turn_radius
        excess[(runs[:-1] - reach > runs[leg + 1]) | (runs[1:] + reach < runs[leg])] = 0
        if is_steep := not is_blocked and excess.max() > self._tolerances[leg] / 4:
            leg = int(excess.argmax())
        if is_blocked:
            place = self._points[leg] + (along - leg) * steps[leg]
        else:
            place = self._points[leg if is_steep or (leg and leg == len(steps) - 1) else leg + 1]
        slope = steps[leg, 2] / max(runs[leg + 1] - runs[leg], 1e-9) if is_steep else 0.0
        return Astray(tuple(place.tolist()), self.first + leg, is_blocked, slope)

    def _most_rise(self, points: Floats) -> tuple[Floats, Floats]:
        """Returns the metres that it can climb along each leg, and those that it can descend."""
        steps, limits, wind = np.diff(points[:, :2], axis=0), self._wing.limits, self._wing.wind
        runs = np.hypot(*steps.T)
        tailwind = steps @ wind[:2] / np.maximum(runs, 1e-12)
        angles = np.arctan([[limits.climb], [-limits.descent]])
        speeds = tailwind + np.sqrt(np.maximum(np.cos(angles) ** 2 - wind[:2] @ wind[:2] + tailwind**2, 0))
        up, down = _STEEPEST * runs * (np.sin(angles) + wind[2]) / np.maximum(speeds, 1e-3)
        return up, -down

    def _flyable(self, points: Floats, along: Floats) -> tuple[Floats, Floats]:
        """Eases a line that is too steep, and returns its new points with how far along it they are.

        They are halfway between the lowest flight over it and the highest under it, as far as its ends allow.
        """
        up, down = self._most_rise(points)
        if ((rises := np.diff(points[:, 2])) > up).any() or (-rises > down).any():
            runs = level_distances_along(points)
            count = min(math.ceil(4 * runs[-1] / self._wing.limits.turn_radius), _MOST_HEIGHTS)
            fine = np.union1d(along, np.interp(np.linspace(0, runs[-1], count + 1), runs, along))
            points, along = interpolated(fine, along, points), fine
            up, down = (np.append(0, rises.cumsum()) for rises in self._most_rise(points))
            heights = points[:, 2]
            middle = (_lowest_over(heights, up, down) - _lowest_over(-heights, down, up)) / 2
            low = np.maximum(heights[0] - down, heights[-1] - up[-1] + up)
            high = np.minimum(heights[0] + up, heights[-1] + down[-1] - down)
            points[1:-1, 2] = np.clip(middle, low, high)[1:-1]
        return points, along

    def _at(self, runs: Floats) -> Floats:
        return np.stack([np.interp(runs, self._runs, column) for column in self._guide.T], axis=-1)

    def _poses(self) -> Floats:
        """Lists rows of a place, a heading, a slope, how far along the line that is, and the choice.

        The first choice is on the line, before and after each bend. The second passes the bend itself, cutting it less
        and less. The last is on the line as it is smoothed over lengths of up to a turn radius.
        """
        bends, lengths, room = self._runs[1:-1], np.diff(self._runs), self._room()
        radius, short = self._wing.limits.turn_radius, 1e-3 * room
        before, after = bends - np.minimum(room, lengths[:-1] / 2), bends + np.minimum(room, lengths[1:] / 2)
        # Each with the lengths to either side over which its place and its direction are averaged.
        kinds: list[tuple[Floats, Floats | float, Floats | float, int]]
        kinds = [(before, 0, short, 0), (after, 0, short, 0)]
        kinds += [(bends, share * room, room, 1) for share in (0.8, 0.5, 0.25, 0)]
        kinds += [(bends + side * 2 * room, 0, short, 1) for side in (-1, 1)]
        kinds += [(at, share * radius, share * radius, 2) for at in (before, bends) for share in (0.3, 1)]
        rows = np.concatenate([np.stack(np.broadcast_arrays(*kind), axis=1) for kind in kinds])
        rows = rows[(rows[:, 0] > 0) & (rows[:, 0] < self._runs[-1])]
        runs, blur, reach, choices = rows[np.argsort(rows[:, 0], kind="stable")].T
        blur = np.minimum(blur, np.minimum(runs, self._runs[-1] - runs))
        places = self._at(runs[:, None] + blur[:, None] * np.linspace(-7 / 8, 7 / 8, 8)).mean(axis=1)
        headings, slopes = self._wing.attitude(self._at(runs + reach) - self._at(runs - reach))
        slopes = np.clip(slopes, -self._wing.limits.descent, self._wing.limits.climb)
        return np.column_stack([places, headings, slopes, np.interp(runs, self._all_runs, self._along), choices])

    def _room(self) -> Floats:
        """Returns how far before each bend it must begin to roll or to pitch."""
        limits, pace = self._wing.limits, 1 + math.hypot(*self._wing.wind)
        steps = np.diff(self._guide, axis=0)
        ways = steps[:, 0] + 1j * steps[:, 1]
        turns = np.minimum(np.abs(np.angle(ways[1:] * ways[:-1].conj())), _SHARPEST)
        rolling = np.minimum(1 / (limits.turn_radius * limits.sharpness), np.sqrt(2 * turns / limits.sharpness))
        turning = pace**2 * limits.turn_radius * np.tan(turns / 2) + pace * rolling
        pitching = pace * np.abs(np.diff(self._wing.attitude(steps)[1])) / limits.pitching / 2
        room: Floats = 1.05 * np.maximum(turning, pitching) + 0.02 * limits.turn_radius
        return room


def _shares(path: Floats) -> Floats:
    """Returns the share of a path's length before each of its points but the last."""
    if len(path) == 2:
        return np.zeros(1)
    lengths = distances_along(path)
    shares: Floats = lengths[:-1] / lengths[-1]
    return shares


def _lowest_over(heights: Floats, up: Floats, down: Floats) -> Floats:
    """Returns the lowest flight that is nowhere below the heights. It may climb and descend so much up to each."""
    climbing = np.maximum.accumulate((heights - up)[::-1])[::-1] + up
    lowest: Floats = np.maximum(climbing, np.maximum.accumulate(heights + down) - down)
    return lowest


def lines_of(wing: WingInWind, tour: Tour) -> Iterator[WingLine]:
    """Yields the tour's lines. One is parted at a heading or a velocity, and two that meet nearly in line are one."""
    stops, tolerances = tour.stops, [stop.tolerance or 0.0 for stop in tour.stops[:-1]]
    for leg in range(1, len(tolerances) - 1):
        if not tolerances[leg] and stops[leg].place == stops[leg + 1].place:
            before, after = (complex(*np.subtract(stops[i + 1].place, stops[i].place)[:2]) for i in (leg - 1, leg + 1))
            cut = wing.limits.turn_radius * (1 - math.cos(np.angle(after * before.conjugate()) / 2))
            least = min(tolerances[leg - 1], tolerances[leg + 1])
            tolerances[leg] = least if cut < least / 2 else 0.0
    ends = [
        i
        for i, stop in enumerate(stops)
        if i in (0, len(tolerances)) or not (tolerances[i - 1] and tolerances[i]) or _has_pose(stop)
    ]
    for first, last in pairwise(ends):
        if tolerances[first] and any(path.length for path in tour.paths[first:last]):
            yield WingLine(wing, tour, first, last, tolerances[first:last])


def _has_pose(stop: Stop) -> bool:
    return stop.heading_deg is not None or bool(speed_at(stop))
