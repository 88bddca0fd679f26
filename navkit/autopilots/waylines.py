"""A DJI mission as its files have it: points, each with what is done there and on the leg that follows.

`dji.py` says what the items mean.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from navkit._utils.messages import Argument
from navkit._utils.validate import Triple
from navkit.autopilots.camera import action_of, item_of
from navkit.autopilots.dji import DJI, LEAST_TAKEOFF
from navkit.autopilots.mission import Command, Frame, Mission, MissionItem, SpeedKind, frame_of
from navkit.errors import InputError
from navkit.geometry.actions import Action, Photo, PhotoEvery

NO_TRIGGER = PhotoEvery(0)
_EQUATOR, _ECCENTRICITY_SQUARED = 6_378_137, 0.00669438  # of WGS 84: a projection for each leg would be slow
_DEFAULT_SPEED = -2  # as MAVLink has it
_STEPS = (Command.DELAY, Command.YAW, Command.GIMBAL, Command.PHOTO, Command.VIDEO_START, Command.VIDEO_STOP)


@dataclass
class Point:
    """One waypoint of a WPML or Litchi file."""

    label: str  # as a message calls it
    place: MissionItem  # a WAYPOINT or a SPLINE, of which the frame and the position count
    speed: float = 0.0  # on the leg that follows; 0 if the file does not say
    heading: float | None = None  # on arrival
    pitch: float | None = None  # on arrival, to which the gimbal tilts evenly on the leg before
    damping: float = 0.0  # metres before it at which a rounded corner starts
    steps: list[MissionItem] = field(default_factory=list)  # done there, in order
    trigger: PhotoEvery = NO_TRIGGER  # on the leg that follows
    target: MissionItem | None = None  # the LOOK_AT_PLACE that it faces on the leg that follows
    unmatched: str | None = None  # what its camera does that no action stands for, with the remedy

    def wait(self, seconds: float) -> None:
        if seconds > 0:
            self.steps.append(MissionItem(Command.DELAY, params=(seconds, -1, -1, -1)))

    def turn(self, heading: float) -> None:
        if self.steps or self.target:
            self.steps.append(MissionItem(Command.YAW, params=(heading % 360, 0, 0, 0)))
        else:
            self.heading = heading % 360

    def tilt(self, pitch: float) -> None:
        self.steps.append(MissionItem(Command.GIMBAL, params=(pitch, 0, 0, 0)))

    def act(self, action: Action) -> None:
        self.steps.append(item_of(action, DJI))


def offset(start: MissionItem, end: MissionItem) -> Triple:
    """Returns the metres east, north and up from one item's position to another's, which is near."""
    lat = math.radians(start.lat + end.lat) / 2
    flattened = 1 - _ECCENTRICITY_SQUARED * math.sin(lat) ** 2
    across = _EQUATOR / math.sqrt(flattened)  # the radius of curvature from west to east
    east = math.radians((end.lon - start.lon + 180) % 360 - 180) * across * math.cos(lat)
    north = math.radians(end.lat - start.lat) * across * (1 - _ECCENTRICITY_SQUARED) / flattened
    return east, north, end.alt - start.alt


def bearing(start: MissionItem, end: MissionItem) -> float | None:
    """Returns the heading from one item's position to another's, unless that is straight above or below."""
    east, north, _ = offset(start, end)
    return math.degrees(math.atan2(east, north)) % 360 if math.hypot(east, north) > 0.1 else None


def is_clockwise(start: float, end: float) -> bool:
    """Tells which way the shorter turn between two headings goes."""
    return (end - start) % 360 <= 180


def speed_item(speed: float) -> MissionItem:
    return MissionItem(Command.SPEED, params=(SpeedKind.GROUND, speed or _DEFAULT_SPEED, -1, 0))


def items_of(points: Sequence[Point]) -> Iterator[MissionItem]:
    """Yields the items from the first waypoint to the last."""
    before = Point("", points[0].place)
    for point in points:
        holds = bool(point.steps) and point.steps[0].command == Command.DELAY
        heading = math.nan if point.heading is None else point.heading % 360
        if point.pitch is not None:
            yield MissionItem(Command.MOUNT, params=(point.pitch, 0, 0, 0))
        yield point.place._replace(params=(point.steps[0].params[0] if holds else 0, point.damping, 0, heading))
        yield from point.steps[holds:]
        if point.trigger != before.trigger:
            yield item_of(point.trigger, DJI)
        if point.target != before.target:
            yield point.target or MissionItem(Command.LOOK_AWAY)
        if point.speed != before.speed and point is not points[-1]:
            yield speed_item(point.speed)
        before = point


def points_of(mission: Mission) -> tuple[list[Point], float]:
    """Returns the points to write and the speed of the way in. It refuses what the aircraft's file cannot hold."""
    assert mission.aircraft is not None
    app, (lowest, highest) = mission.aircraft.app, mission.aircraft.pitch_deg
    points = [Point("the way in", mission.items[0], DJI.models["copter"].parameters["speed"].stock)]
    is_started = False  # whether a trigger has started at this point, and so owes a photo
    pitch = None  # for the next point
    for item in mission.items[1:]:
        last, action = points[-1], action_of(item)
        if item.command == Command.WAYPOINT and not item.params[1]:
            heading = last.target and bearing(item, last.target) if math.isnan(item.params[3]) else item.params[3]
            label, is_started = f"waypoint {len(points)}", False
            points.append(Point(label, item, last.speed, heading, pitch, trigger=last.trigger, target=last.target))
            points[-1].wait(item.params[0])
            pitch = None
        elif item.command == Command.SPEED and item.params[1] > 0:
            last.speed = item.params[1]
        elif item.command in (Command.LOOK_AT_PLACE, Command.LOOK_AWAY):
            last.target = item if item.command == Command.LOOK_AT_PLACE else None
            if last.target and len(points) == 2 and last.heading is None:  # no leg has turned it
                last.heading = bearing(last.place, item)
        elif isinstance(action, PhotoEvery) and len(points) > 1:
            if is_started and action == NO_TRIGGER:
                last.act(Photo())
            last.trigger, is_started = action, action != NO_TRIGGER
        elif item.command in (Command.GIMBAL, Command.MOUNT) and not lowest <= item.params[0] <= highest:
            raise InputError(
                f"{last.label} tilts the gimbal to {item.params[0]:g} degrees: keep it from {lowest:g} to {highest:g}"
            )
        elif item.command == Command.MOUNT and len(points) > 1:
            pitch = item.params[0]
        elif item.command in _STEPS and len(points) > 1:
            last.steps.append(item)
        elif item is not mission.items[-1] or item.command not in (Command.RETURN, Command.LAND):
            raise InputError(f"a file for {app.title} cannot hold command {item.command} after {last.label}")
    way_in, *points = points
    if len(points) < 2:
        raise InputError(f"{app.title} needs two waypoints: add a via point")
    frames = {frame_of(point.place) for point in points}
    if frames != {Frame.HOME} and not (frames == {Frame.SEA_LEVEL} and app.holds_return_height):
        raise InputError(f"{app.title} takes heights above the take-off: use {Argument('altitude', 'relative')}")
    if not app.holds_return_height and way_in.place.alt > max(LEAST_TAKEOFF, points[0].place.alt):
        raise InputError(f"{app.title} climbs no higher than its first waypoint on the way in: raise the start")
    return points, way_in.speed


def length_of(points: Sequence[Point]) -> float:
    return sum(math.hypot(*offset(start.place, end.place)) for start, end in pairwise(points))
