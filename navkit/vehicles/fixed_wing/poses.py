"""The poses in which a fixed wing may meet a stop."""

from __future__ import annotations

import math
from itertools import product
from typing import NamedTuple

import numpy as np

from navkit._utils.validate import Floats, Triple
from navkit.motion.stops import Stop, speed_at
from navkit.planning.request import Request
from navkit.vehicles.fixed_wing.trajectory import TurnLimits, on_circle

_ENTRIES = 12  # round a loiter, in each direction
_MARGIN = 1 / 50  # of the turn radius, and at least
_LEAST_MARGIN = 0.3  # metres: a mission's waypoints and acceptance radii need that much
_LEAST_ROOM = 0.1  # voxels round a place: with much less, no curve from it can be proved
_STEPS = np.array(list(product(range(-2, 3), repeat=3)))


def margin_for(turn_radius: float) -> float:
    """Returns what a flight keeps beyond its tier where it can, in metres."""
    return max(turn_radius * _MARGIN, min(_LEAST_MARGIN, turn_radius / 20))


def with_room(request: Request, turn_radius: float, place: Triple, snapped: Triple) -> Triple:
    """Moves a snapped place, which grazes what it left, to one close by that has the margin, or else room to turn."""
    volume, radius, least = request.volume, request.space.radius, _LEAST_ROOM * request.volume.voxel_size
    for room in (max(1.2 * margin_for(turn_radius), least), least):
        places = snapped + 1.01 * room * _STEPS
        gaps = np.linalg.norm(places - place, axis=1)
        fits = (gaps <= request.snap) & volume.segment_free(snapped, places, radius)
        fits &= volume.segment_free(places, places, radius, spare=room)
        if fits.any():
            x, y, z = places[fits][gaps[fits].argmin()].tolist()
            return x, y, z
    return snapped


class Pose(NamedTuple):
    """A pose in the air. The heading is in radians, anticlockwise from east. NaN leaves a heading or a slope free."""

    place: Triple
    heading: float
    slope: float
    curvature: float = 0
    may_turn: bool = False  # whether a start's heading is free

    def backward(self) -> Pose:
        """Turns a goal into the start of the same flight in reverse, or a start into its goal."""
        slope = 0 if math.isnan(self.slope) else -self.slope
        if math.isnan(self.heading):
            return Pose(self.place, 0, slope, -self.curvature, may_turn=True)
        return Pose(self.place, math.nan if self.may_turn else self.heading + math.pi, slope, -self.curvature)


class WingInWind(NamedTuple):
    limits: TurnLimits
    airspeed: float
    wind: Floats  # as a share of the airspeed

    def pose_of(self, stop: Stop) -> Pose | None:
        """Returns the pose that a stop asks for. Of a velocity, only the direction over the ground counts."""
        if stop.velocity is not None and speed_at(stop):
            course = np.array(stop.velocity) / math.hypot(*stop.velocity)
            tailwind = course @ self.wind
            east, north, up = course * (tailwind + math.sqrt(tailwind**2 + 1 - self.wind @ self.wind)) - self.wind
            return Pose(stop.place, math.atan2(north, east), up / max(math.hypot(east, north), 1e-12))
        return None if stop.heading_deg is None else Pose(stop.place, math.radians(90 - stop.heading_deg), self.level)

    def is_too_steep(self, end: Pose) -> bool:
        return not -self.limits.descent * (1 + 1e-6) <= end.slope <= self.limits.climb * (1 + 1e-6)

    def at_end(self, stop: Stop, is_goal: bool) -> list[Pose]:
        """Lists the poses at the start or the goal, which are level unless they have a velocity."""
        if (circle := stop.circle) is not None:
            sides = {None: (1, -1), False: (1,), True: (-1,)}[circle.clockwise]
            angles = [math.tau * step / _ENTRIES for step in range(_ENTRIES)]
            return [
                Pose(circle.point_at(at), *on_circle(circle, at, side, self.wind)) for side in sides for at in angles
            ]
        free = Pose(stop.place, math.nan if is_goal else 0, self.level, may_turn=not is_goal)
        return [self._within_limits(self.pose_of(stop) or free)]

    def at_via(self, stop: Stop, before: Floats, after: Floats) -> list[Pose]:
        """Lists the poses to try in turn at a via point, as the paths to and from it suggest."""
        arriving, leaving = -self._way_along(before[::-1]), self._way_along(after)
        middle = arriving + leaving if np.hypot(*(arriving + leaving)[:2]) > 0.1 else np.cross(arriving, (0, 0, 1))
        slope = (arriving[2] + leaving[2]) / 2
        given = self.pose_of(stop)
        if given is None:
            ends = [Pose(stop.place, math.atan2(middle[1], middle[0]), slope), Pose(stop.place, math.nan, math.nan)]
            ends.append(Pose(stop.place, math.atan2(leaving[1], leaving[0]), self.level))
        else:
            ends = [given] if speed_at(stop) else [given._replace(slope=slope), given]
        return list(dict.fromkeys(map(self._within_limits, ends)))

    @property
    def level(self) -> float:
        """The slope that holds the height."""
        return float(-self.wind[2] / math.sqrt(1 - self.wind[2] ** 2))

    def _within_limits(self, end: Pose) -> Pose:
        return end._replace(slope=float(np.clip(end.slope, -self.limits.descent, self.limits.climb)))

    def _way_along(self, path: Floats) -> Floats:
        """Returns the direction to the first corner that is a turn radius off."""
        offsets = path - path[0]
        lengths = np.linalg.norm(offsets, axis=1)
        index = min(np.searchsorted(np.maximum.accumulate(lengths), self.limits.turn_radius), len(path) - 1)
        way: Floats = offsets[index] / max(lengths[index], 1e-12)
        return way
