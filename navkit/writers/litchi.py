"""A mission as Litchi's CSV, for straight lines and custom headings. No library is needed for 46 numbers a row."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

from navkit._utils.text import plain
from navkit.autopilots.mission import Command, Mission
from navkit.autopilots.waylines import NO_TRIGGER, Point, bearing, is_clockwise, points_of
from navkit.errors import InputError
from navkit.missions.options import ExportOptions
from navkit.readers.missions.litchi import ACTIONS, BY_PITCH, MOST_ACTIONS, NO_ACTION

_HEADER = (
    "latitude,longitude,altitude(m),heading(deg),curvesize(m),rotationdir,gimbalmode,gimbalpitchangle,"
    + "".join(f"actiontype{number},actionparam{number}," for number in range(1, MOST_ACTIONS + 1))
    + "altitudemode,speed(m/s),poi_latitude,poi_longitude,poi_altitude(m),poi_altitudemode,"
    + "photo_timeinterval,photo_distinterval"
)
_LONGEST_WAIT = 32_000  # milliseconds


def write(mission: Mission, options: ExportOptions) -> bytes:
    points, _ = points_of(mission)
    headings, lines = _headings(points), [_HEADER]
    rows = zip(points, headings, [*headings[1:], headings[-1]], _gimbal(points), strict=True)
    for point, heading, following, gimbal in rows:
        actions = list(_actions(point))
        if len(actions) > MOST_ACTIONS:
            raise InputError(
                f"{point.label} has {len(actions)} actions with its waits, and Litchi holds {MOST_ACTIONS}: "
                "share them among several waypoints"
            )
        actions += [(NO_ACTION, 0)] * (MOST_ACTIONS - len(actions))
        place, trigger = point.place, point.trigger
        row = [place.lat, place.lon, place.alt, heading, 0, not is_clockwise(heading, following), *gimbal]
        row += [number for action in actions for number in action]
        row += [0, point.speed, 0, 0, 0, 0, trigger.seconds or -1, trigger.metres or -1]
        lines.append(",".join(map(plain, row)))
    return "".join(f"{line}\n" for line in lines).encode()


def _headings(points: Sequence[Point]) -> list[float]:
    """Litchi turns evenly between headings. A point without one faces along the leg that takes photos, or arrives."""
    legs = [None, *(bearing(start.place, end.place) for start, end in pairwise(points)), None]
    headings = [next((leg for leg in legs if leg is not None), 0.0)]
    for point, (arriving, leaving) in zip(points, pairwise(legs), strict=True):
        choices = point.heading, None if point.trigger == NO_TRIGGER else leaving, arriving, headings[-1]
        headings.append(next(each for each in choices if each is not None))
    return [round(heading, 2) % 360 for heading in headings[1:]]


def _gimbal(points: Sequence[Point]) -> Iterator[tuple[int, float]]:
    """Yields each point's gimbal mode and pitch. An even tilt needs those at both ends of its leg."""
    pitch = 0.0
    for point, following in zip(points, [*points[1:], points[-1]], strict=True):
        tilts = [point.pitch, *(step.params[0] for step in point.steps if step.command == Command.GIMBAL)]
        pitch = next((each for each in reversed(tilts) if each is not None), pitch)
        if point.pitch is not None:
            yield BY_PITCH, point.pitch
        else:
            yield (0, 0) if following.pitch is None else (BY_PITCH, pitch)


def _actions(point: Point) -> Iterator[tuple[int, int]]:
    """Yields each action's type and parameter, which the aircraft takes as a whole number."""
    for step in point.steps:
        kind, value = ACTIONS.index(Command(step.command)), step.params[0]
        if step.command == Command.DELAY:
            total = math.ceil(round(1000 * value, 3))
            yield from ((kind, min(left, _LONGEST_WAIT)) for left in range(total, 0, -_LONGEST_WAIT))
        else:
            yield kind, round(value) % 360 if step.command == Command.YAW else round(value)
