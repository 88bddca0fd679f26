"""The poses in which a fixed wing may meet a stop."""

from __future__ import annotations

import math
from collections.abc import Container, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from navkit._utils.validate import Floats, Triple
from navkit.motion.stops import Stop, speed_at
from navkit.planning.request import Request
from navkit.vehicles.fixed_wing.trajectory import TurnLimits, on_circle

_ENTRIES = 12  # round a loiter, in each direction
_MARGIN = 1 / 50  # of the turn radius, and at least
_LEAST_MARGIN = 0.3  # metres: a mission's waypoints and acceptance radii need that much
_LEAST_ROOM = 0.1  # voxels round a place: with much less, no curve from it can be proved
_IN_LINE = 0.035  # radians
_TURNING_ROOM = 3  # turn radii, from a corner to the next stop
_STEPS = np.array(list(product(range(-2, 3), repeat=3)))


def margin_for(turn_radius: float) -> float:
    """Returns what a flight keeps beyond its tier where it can, in metres."""
    return max(turn_radius * _MARGIN, min(_LEAST_MARGIN, turn_radius / 20))


def are_in_line(before: Floats, after: Floats) -> NDArray[np.bool_]:
    """Tells which legs go on in the direction of those before them, in plan view."""
    turns = (after[..., 0] + 1j * after[..., 1]) * (before[..., 0] - 1j * before[..., 1])
    is_straight: NDArray[np.bool_] = np.abs(turns.imag) < _IN_LINE * turns.real
    return is_straight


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
    keeps_to_path: bool = False  # whether it also follows the bends that it could cut

    def pose_of(self, stop: Stop) -> Pose | None:
        """Returns the pose that a stop asks for. Of a velocity, only the direction over the ground counts."""
        if stop.velocity is not None and speed_at(stop):
            return self._toward(stop.place, stop.velocity)
        return None if stop.heading_deg is None else Pose(stop.place, math.radians(90 - stop.heading_deg), self.level)

    def attitude(self, courses: Floats) -> tuple[Floats, Floats]:
        """Returns the headings and the slopes in the air that lead in these directions over the ground."""
        courses = courses / np.maximum(np.linalg.norm(courses, axis=-1, keepdims=True), 1e-300)
        tailwind = (courses @ self.wind)[..., None]
        east, north, up = (courses * (tailwind + np.sqrt(tailwind**2 + 1 - self.wind @ self.wind)) - self.wind).T
        return np.arctan2(north, east), up / np.maximum(np.hypot(east, north), 1e-12)

    def _toward(self, place: Triple, course: Triple) -> Pose:
        heading, slope = self.attitude(np.array(course))
        return Pose(place, float(heading), float(slope))

    def course_of(self, pose: Pose) -> Triple:
        """Returns a pose's velocity over the ground, as a share of the airspeed."""
        way = np.array([math.cos(pose.heading), math.sin(pose.heading), pose.slope]) / math.hypot(1, pose.slope)
        x, y, z = (way + self.wind).tolist()
        return x, y, z

    def along(self, stop: Stop, course: Triple) -> Pose:
        """Returns the pose that leads in a direction, as far as the limits and the stop's own wishes allow."""
        pose = self._toward(stop.place, course)
        given = self.pose_of(stop) or pose
        return self._within_limits(given if speed_at(stop) else given._replace(slope=pose.slope))

    def is_too_steep(self, end: Pose) -> bool:
        return not -self.limits.descent * (1 + 1e-6) <= end.slope <= self.limits.climb * (1 + 1e-6)

    def at_end(self, stop: Stop, is_goal: bool, course: Triple | None = None) -> list[Pose]:
        """Lists the poses at the start or the goal, which are level unless they have a velocity or a `course`."""
        if (circle := stop.circle) is not None:
            sides = {None: (1, -1), False: (1,), True: (-1,)}[circle.clockwise]
            angles = [math.tau * step / _ENTRIES for step in range(_ENTRIES)]
            return [
                Pose(circle.point_at(at), *on_circle(circle, at, side, self.wind)) for side in sides for at in angles
            ]
        free = Pose(stop.place, math.nan if is_goal else 0, self.level, may_turn=not is_goal)
        if course is None:
            return [self._within_limits(self.pose_of(stop) or free)]
        along = self.along(stop, course)
        return [along] if self.pose_of(stop) else [free._replace(slope=along.slope), along]

    def at_via(self, stop: Stop, before: Floats, after: Floats, course: Triple | None) -> list[Pose]:
        """Lists the poses to try in turn at a via point: along any `course`, and as the paths beside it suggest."""
        if speed_at(stop):
            return self.at_end(stop, is_goal=True)
        arriving, leaving = -self._way_along(before[::-1]), self._way_along(after)
        middle = arriving + leaving if np.hypot(*(arriving + leaving)[:2]) > 0.1 else np.cross(arriving, (0, 0, 1))
        slope = (arriving[2] + leaving[2]) / 2
        given = self.pose_of(stop)
        if given is None:
            ends = [Pose(stop.place, math.atan2(middle[1], middle[0]), slope), Pose(stop.place, math.nan, math.nan)]
            ends.append(Pose(stop.place, math.atan2(leaving[1], leaving[0]), self.level))
        else:
            ends = [given._replace(slope=slope), given]
        if course:
            ends.insert(0, self.along(stop, course))
        return list(dict.fromkeys(map(self._within_limits, ends)))

    def courses(self, stops: Sequence[Stop], lines: Container[int]) -> list[Triple | None]:
        """Returns the direction at each stop that is one of three in line, in plan view.

        `lines` has the legs that follow a `Line`, whose stops have a velocity.
        """
        chords = np.diff([stop.place for stop in stops], axis=0)
        arriving, leaving = chords[:-1].copy(), chords[1:].copy()
        for i, stop in enumerate(stops[1:-1]):
            for leg, legs in ((i, arriving), (i + 1, leaving)):
                if leg in lines:
                    legs[i] = stop.velocity
        is_straight = [False, *are_in_line(arriving, leaving).tolist(), False]
        courses: list[Triple | None] = []
        for i in range(len(stops)):
            ways = [
                chords[min(i, i + side)] for side in (-1, 1) if 0 <= i + side < len(stops) and is_straight[i + side]
            ]
            if is_straight[i]:
                ways = [self._between(arriving[i - 1], leaving[i - 1])]
            elif len(ways) == 2:  # a corner of two runs is turned on both sides of it, if both have room
                ways = [way for way in sorted(ways, key=np.linalg.norm) if np.hypot(*way[:2]) < self.turning_room]
            courses.append(tuple(ways[0].tolist()) if ways else None)
        return courses

    @property
    def turning_room(self) -> float:
        return _TURNING_ROOM * self.limits.turn_radius

    def _between(self, before: Floats, after: Floats) -> Floats:
        """Returns a direction between those of two legs, nearer to that which has less room to make up for it."""
        legs = np.array([before, after])
        runs, slopes = np.hypot(*legs[:, :2].T), self.attitude(legs)[1]
        other = self.limits.climb - slopes, slopes + self.limits.descent
        room = runs * np.maximum(np.where(slopes > slopes[::-1], *other), 1e-6)
        ways = legs / runs[:, None]
        return np.append(np.average(ways[:, :2], 0, runs[::-1]), np.average(ways[:, 2], 0, room[::-1]))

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
