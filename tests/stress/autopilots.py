"""Plain models of stock autopilots, which share nothing with navkit's. They are cruder, so they get some slack."""

import cmath
import math
from itertools import chain, pairwise, takewhile
from typing import NamedTuple

import numpy as np

from stress.mission_files import DELAY, LAND, LOITER, LOITER_TO_HEIGHT, RETURN, SPEED, TAKEOFF, WAYPOINT

# Level, up and down in m/s, and the radius of a waypoint in metres. DJI's rates are its quickest aircraft's.
_STOCK = {"ardupilot": (10, 2.5, 1.5, 2), "px4": (5, 3, 1.5, 2), "dji": (10, 6, 6, 0), "sub": (1, 2.5, 1.5, 2)}
_VERTICAL_ACCEL = {"ardupilot": 1, "px4": 3, "dji": 2.5, "sub": 1}  # m/s²
_ACCEL, _SPACING, _STEP, _GRAVITY = 2.5, 0.5, 0.25, 9.81


class Track(NamedTuple):
    points: np.ndarray
    items: np.ndarray  # the index of the item that each point is flown to
    is_aloft: np.ndarray  # false in a take-off or a landing
    legs: tuple = ()  # a multirotor's, each with its two ends and its greatest velocity


def copter_track(home, items, autopilot, ground, return_height):
    """Flies straight legs. A corner without a hold is a parabola that passes within the waypoint's radius."""
    *speeds, stock_radius = _STOCK[autopilot]
    corners, legs = [(home, 0, 0, False)], []
    for index, (command, params, point) in enumerate(items):
        here = corners[-1][0]
        if command == SPEED:
            speeds[max(int(params[0]) - 1, 0)] = params[1]
        elif command == TAKEOFF:
            corners.append((np.append(here[:2], point[2]), 0, index, False))
        elif command == WAYPOINT:
            stops = params[0] > 0 or any(item.command == DELAY for item in items[index + 1 : index + 3])
            radius = params[1] if autopilot == "px4" and params[1] else stock_radius
            legs.append((here, point, _velocity(point - here, speeds, autopilot, stops and not corners[-1][1])))
            corners.append((point, 0 if stops else radius, index, True))
        elif command in (LAND, RETURN):
            height = max(here[2], home[2] + min(return_height, 3 * math.dist(here[:2], home[:2])))
            xy, height = (point[:2], here[2]) if command == LAND else (home[:2], height)
            corners += [(np.append(place, height), 0, index, True) for place in (here[:2], xy)]
            corners.append((np.append(xy, ground(xy)), 0, index, False))
    rows = [(*home, 0, False)]
    speed_into = {id(end): math.hypot(*velocity) for _, end, velocity in legs}
    for (before, *_), (corner, radius, index, is_aloft), (after, *_) in zip(
        corners, corners[1:], [*corners[2:], corners[-1]], strict=False
    ):
        rows += [
            (*point, index, is_aloft) for point in _rounded(before, corner, after, radius, speed_into.get(id(corner)))
        ]
    rows = np.array(rows)
    marks = np.append(0, np.cumsum(np.ceil(np.linalg.norm(np.diff(rows[:, :3], axis=0), axis=1) / _SPACING).clip(1)))
    along = np.arange(marks[-1] + 1)
    points, ends = (
        np.column_stack([np.interp(along, marks, column) for column in rows.T[:3]]),
        marks.searchsorted(along),
    )
    return Track(points, rows[ends, 3].astype(int), rows[ends, 4] > 0, tuple(legs))


def _velocity(leg, speeds, autopilot, is_between_stops):
    """The greatest on a leg. DJI's speed is along the leg, and the others' is level."""
    length, level = math.hypot(*leg), math.hypot(*leg[:2])
    seconds = max((length if autopilot == "dji" else level) / speeds[0], leg[2] / speeds[1], -leg[2] / speeds[2])
    gathering = math.sqrt(max(length / _ACCEL, abs(leg[2]) / _VERTICAL_ACCEL[autopilot]))
    return leg / max(seconds, gathering * is_between_stops, 1e-9)


def _rounded(before, corner, after, radius, speed):
    lengths = math.dist(before, corner), math.dist(corner, after)
    if not (radius and min(lengths)):
        return [corner]
    back, on = (before - corner) / lengths[0], (after - corner) / lengths[1]
    reach = min(min(lengths) / 2, speed**2 / (2 * _ACCEL), 4 * radius / max(math.hypot(*back + on), 1e-9))
    shares = np.linspace(0, 1, 5)[:, None]
    return corner + reach * ((1 - shares) ** 2 * back + shares**2 * on)


def plane_track(home, items, autopilot, wind):
    """Flies a point that steers by L1 guidance, and whose height lags. Places in plan view are complex numbers."""
    placed = [(index, item) for index, item in enumerate(items) if item.point is not None]
    airspeed = next(item.params[1] for item in items if item.command == SPEED)
    start = home if placed[0][1].command == TAKEOFF else placed.pop(0)[1].point
    plane = _Plane(start, placed[0][1].point, airspeed, complex(*wind[:2]), 17 if autopilot == "ardupilot" else 10)
    rows = []
    for (_, last), (index, item) in pairwise([(0, items[0]._replace(command=WAYPOINT, point=start)), *placed]):
        is_from_exit = last.command == TAKEOFF or (last.command == LOITER_TO_HEIGHT and last.params[3] == 1)
        origin = np.array([plane.at.real, plane.at.imag, plane.z]) if is_from_exit else last.point
        if item.command in (LOITER, LOITER_TO_HEIGHT):
            radius = item.params[2 if item.command == LOITER else 1]
            onward = next((other.point for later, other in placed if later > index), None)
            steps = plane.circle(item.point, radius, onward)
        else:
            steps = plane.leg(origin, item, has_steps=autopilot == "ardupilot")
        for count, _ in enumerate(steps):
            assert count < 4000, f"item {index} is never reached"
            rows.append((plane.at.real, plane.at.imag, plane.z, index, item.command not in (TAKEOFF, LAND)))
    rows = np.array(rows)
    return Track(rows[:, :3], rows[:, 3].astype(int), rows[:, 4] > 0)


def plane_return(home, height, track, row, airspeed, autopilot, wind):
    """The points of a return from a row of the track, to two laps over home.

    ArduPlane makes for home at once. It climbs as fast as it can, or descends along the way. PX4 first climbs in a
    circle where it is, to within 10 m, keeps its height on the way, and comes down to 100 m over home.
    """
    start, is_px4, points = track.points[row], autopilot == "px4", []
    plane = _Plane(start, 2 * start - track.points[row - 1], airspeed, complex(*wind[:2]), 10 if is_px4 else 17)
    plane.rates, radius = ((-2, 3), 80) if is_px4 else ((-5, 5), 60)
    top = np.append(home[:2], max(home[2] + height, start[2] if is_px4 else -math.inf))
    climb = plane.circle(np.append(start[:2], top[2]), radius, top)
    steps = [takewhile(lambda _: plane.z < top[2] - 10, climb)] * is_px4
    steps.append(plane.straight_to(top, radius))
    steps.append(plane.circle(np.append(home[:2], min(top[2], home[2] + 100) if is_px4 else top[2]), radius, None))
    for _ in chain(*steps):
        points.append((plane.at.real, plane.at.imag, plane.z))
        assert len(points) < 8000, "a return never ends"
    return np.array(points)


class _Plane:
    rates = -5, 5  # m/s, down and up

    def __init__(self, start, toward, airspeed, wind, period):
        self.at, self.z, self.aim, self.bank = complex(*start[:2]), start[2], start[2], 0.0
        self.airspeed, self.wind, self.period = airspeed, wind, period
        course = cmath.phase(complex(*toward[:2]) - self.at)
        self.nose = course - math.asin((wind / cmath.rect(1, course)).imag / airspeed)

    @property
    def velocity(self):
        return cmath.rect(self.airspeed, self.nose) + self.wind

    @property
    def reach(self):
        return 0.75 * self.period * abs(self.velocity) / math.pi

    def leg(self, origin, item, has_steps):
        a, b, rise = complex(*origin[:2]), complex(*item.point[:2]), item.point[2] - origin[2]
        way, length = cmath.rect(1, cmath.phase(b - a)), max(abs(b - a), 1e-9)
        is_step = item.command == TAKEOFF or (has_steps and abs(rise) < 15 and item.command != LAND)
        while (offset := (self.at - a) / way).real < length and abs(self.at - b) > item.params[1]:
            if item.command == TAKEOFF and self.z > item.point[2] - 2:
                return
            course = cmath.phase(way) - math.asin(_within(offset.imag / self.reach, 0.707))
            yield self._step(course, 0, origin[2] + rise * (1 if is_step else max(offset.real / length, 0)))

    def straight_to(self, place, radius):
        goal, first = complex(*place[:2]), self.z
        length = abs(goal - self.at)
        while (left := abs(goal - self.at)) > radius + self.reach:
            yield self._step(
                cmath.phase(goal - self.at), 0, place[2] + max(first - place[2], 0) * min(left / length, 1)
            )

    def circle(self, centre, radius, onward):
        """Circles twice, or until it is at the height and faces `onward`. A positive radius is clockwise."""
        middle, turn, turned = complex(*centre[:2]), -math.copysign(1, radius), 0.0
        while True:
            out, speed, nose = self.at - middle, abs(self.velocity), self.nose
            beside = abs(out) - abs(radius)
            course = cmath.phase(out) + turn * (math.pi / 2 + math.asin(_within(beside / self.reach, 1)))
            is_on = beside < self.reach / 2
            yield self._step(course, is_on * turn * speed**2 / abs(radius), centre[2])
            turned += is_on * abs(self.nose - nose)
            if onward is None:
                is_done = turned > 2 * math.tau
            else:
                is_facing = abs(cmath.phase((complex(*onward[:2]) - self.at) / self.velocity)) < 0.2
                is_done = is_on and is_facing and abs(self.z - centre[2]) < 5
            if is_done:
                return

    def _step(self, course, pull, height):
        error = _within(math.remainder(course - cmath.phase(self.velocity), math.tau), math.pi / 2)
        pull += 2.25 * abs(self.velocity) ** 2 / self.reach * math.sin(error)
        self.bank += (_within(math.atan(pull / _GRAVITY), math.pi / 4) - self.bank) * _STEP / 0.6
        self.nose += _GRAVITY * math.tan(self.bank) / self.airspeed * _STEP
        self.aim += max(self.rates[0] * _STEP, min(self.rates[1] * _STEP, height - self.aim))
        self.at, self.z = self.at + self.velocity * _STEP, self.z + (self.aim - self.z) * _STEP / 3


def _within(value, limit):
    return max(-limit, min(limit, value))
