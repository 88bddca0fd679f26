"""A mission as the steps that its autopilot takes: jumps followed, places converted and speeds carried along."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from navkit._utils.validate import Floats, Triple
from navkit.autopilots.mission import PASSIVE_COMMANDS, Command, Frame, Mission, MissionItem, frame_of, has_position
from navkit.errors import InputError
from navkit.geometry.georeference import Georeference

MAX_STEPS = 100_000
_FAR = 1e6  # metres from home
_ENDLESS_LAPS = 2  # the second lap starts as all later ones do
_CLIMB, _DESCENT = 2, 3  # kinds of speed; 0 is airspeed and 1 is ground speed
_UNPLACED = (Command.RETURN, Command.DELAY)
_CONTACTS = (Command.TAKEOFF, Command.LAND)
_FLOWN = {
    "copter": {Command.TAKEOFF, Command.SPLINE},
    "plane": {Command.TAKEOFF},
    "sub": {Command.SPLINE},
}
_FLOWN_BY_ALL = {
    *_UNPLACED,
    *(Command.WAYPOINT, Command.LAND),
    *(Command.LOITER_FOREVER, Command.LOITER_TURNS, Command.LOITER_TIME, Command.LOITER_TO_ALTITUDE),
}


class NotModelledError(InputError):
    """A valid item whose flight is not known."""

    def __init__(self, item: int, reason: str) -> None:
        super().__init__(item, reason)
        self.item, self.reason = item, reason

    def __str__(self) -> str:
        return f"item {self.item} of the mission cannot be simulated: {self.reason}"


class Speeds(NamedTuple):
    """What the mission has commanded, in m/s. Zero leaves it to the parameters."""

    level: float = 0.0  # a plane's equivalent airspeed, or else the speed over the ground
    climb: float = 0.0
    descent: float = 0.0


class Step(NamedTuple):
    """An item that moves the vehicle or holds it."""

    item: int  # its number in the mission
    command: Command
    point: Triple  # from home; NaN for a coordinate that the vehicle keeps
    params: tuple[float, ...]  # the item's four, with 0 for one that is not set
    speeds: Speeds
    follows_terrain: bool = False  # on the way to it


def steps_of(
    mission: Mission, earth: Georeference, home: Floats, terrain: Callable[[Floats], Floats] | None = None
) -> list[Step]:
    """`home` is a world point of `earth`, whose axes the steps keep. `terrain` gives the z under world points."""
    steps, speeds, points = [], Speeds(), _points(mission, earth, home, terrain)
    for number in _numbers(mission):
        item = mission.items[number - 1]
        params = tuple(0.0 if math.isnan(value) else value for value in item.params)
        if not math.isfinite(sum(params)):
            raise InputError(f"item {number} of the mission has an infinite parameter")
        try:
            if item.command == Command.SPEED:
                speeds = _changed(speeds, params[0], params[1], mission)
            elif item.command in _FLOWN_BY_ALL | _FLOWN[str(mission.vehicle)]:
                if not _is_skipped(item, mission):
                    point = _point(item, points[number - 1], mission)
                    follows = frame_of(item) == Frame.TERRAIN and item.command not in (*_UNPLACED, *_CONTACTS)
                    steps.append(Step(number, Command(item.command), point, params, speeds, follows))
            elif item.command == Command.SET_HOME:
                raise InputError("it moves home, and with it all relative altitudes")
            elif item.command not in PASSIVE_COMMANDS:
                raise InputError(f"navkit does not know where command {item.command} takes a {mission.vehicle}")
        except InputError as error:
            raise NotModelledError(number, str(error)) from None
    if all(step.command == Command.DELAY for step in steps):
        raise InputError(f"the mission has no item that flies a {mission.vehicle} anywhere")
    return steps


def _numbers(mission: Mission) -> Iterator[int]:
    """Of the items in the order of their execution, without the jumps."""
    number, taken = 1, Counter[int]()
    for _ in range(MAX_STEPS):
        if number > len(mission.items):
            return
        item = mission.items[number - 1]
        if item.command in (Command.JUMP, Command.JUMP_TO_TAG):
            is_endless = item.params[1] == -1
            taken[number] += 1
            if is_endless and taken[number] > _ENDLESS_LAPS:
                return
            number = _target(mission, number) if is_endless or taken[number] <= item.params[1] else number + 1
            continue
        yield number
        if item.command in (Command.RETURN, Command.LOITER_FOREVER):
            return
        number += 1
    raise InputError(f"the mission executes over {MAX_STEPS:,} items: lower the counts of its jumps")


def _target(mission: Mission, number: int) -> int:
    jump = mission.items[number - 1]
    target = jump.params[0]
    if jump.command == Command.JUMP_TO_TAG:
        tags = {
            item.params[0]: at for at, item in reversed([*enumerate(mission.items, 1)]) if item.command == Command.TAG
        }
        target = tags.get(target, 0)
    if target not in range(1, len(mission.items) + 1):
        raise InputError(f"item {number} jumps to {jump.params[0]:g}, which is not in the mission")
    return int(target)


def _changed(speeds: Speeds, kind: float, speed: float, mission: Mission) -> Speeds:
    if speed <= 0:  # -2 restores the default, which ArduCopter and ArduSub do not heed
        restores = speed == -2 and (mission.autopilot == "px4" or mission.vehicle == "plane")
        return speeds._replace(level=0.0) if restores else speeds
    if mission.autopilot == "px4" or mission.vehicle == "sub":  # these ignore the kind
        return speeds._replace(level=speed)
    if mission.vehicle == "plane":
        if kind != 0:
            raise InputError("it sets ArduPlane's least ground speed: set an airspeed")
        return speeds._replace(level=speed)
    if kind == _CLIMB:
        return speeds._replace(climb=speed)
    return speeds._replace(descent=speed) if kind == _DESCENT else speeds._replace(level=speed)


def _is_skipped(item: MissionItem, mission: Mission) -> bool:
    """ArduSub passes over a place that is not a depth."""
    if mission.vehicle != "sub" or item.command in _UNPLACED:
        return False
    return frame_of(item) == Frame.SEA_LEVEL or (frame_of(item) == Frame.HOME and item.alt > 0)


def _points(mission: Mission, earth: Georeference, home: Floats, terrain: Callable[[Floats], Floats] | None) -> Floats:
    """Each item's place from home; its z is NaN above terrain that is not known. One conversion serves all."""
    places = np.array([(item.lat, item.lon, item.alt) for item in mission.items], dtype=float).reshape(-1, 3)
    is_used = np.array([has_position(item) and item.command not in PASSIVE_COMMANDS for item in mission.items], bool)
    for number in np.flatnonzero(is_used & ~(np.abs(places[:, :2]) <= (90, 180)).all(axis=1)):
        raise InputError(f"item {number + 1} of the mission has no latitude and longitude: {places[number, :2]}")
    places[~is_used, :2] = earth.to_latlon(home)[:2]
    points: Floats = earth.to_world(places) - home
    frames = np.array([frame_of(item) for item in mission.items])
    points[frames != Frame.SEA_LEVEL, 2] = places[frames != Frame.SEA_LEVEL, 2]
    takes_off = np.array([item.command == Command.TAKEOFF for item in mission.items], bool)
    if (is_above := (frames == Frame.TERRAIN) & ~takes_off).any():
        ground = terrain(home[:2] + points[is_above, :2]) - home[2] if terrain else np.nan
        points[is_above, 2] += np.where(is_used[is_above], ground, np.nan)
    return points


def _point(item: MissionItem, placed: Floats, mission: Mission) -> Triple:
    if item.command in _UNPLACED:
        return math.nan, math.nan, math.nan
    is_px4, is_plane = mission.autopilot == "px4", mission.vehicle == "plane"
    has_height = is_plane or item.command != Command.LAND
    if is_px4 and item.lat == item.lon == 0 and item.command != Command.TAKEOFF:
        raise InputError("PX4 takes latitude and longitude 0 for a place on the equator: give the item its place")
    if frame_of(item) == Frame.TERRAIN and has_height and (is_px4 or math.isnan(placed[2])):
        cause = "PX4 does not follow that" if is_px4 else "that is not known there: check it in a map that has it"
        raise InputError(f"its altitude is above terrain, and {cause}")
    if frame_of(item) not in (Frame.SEA_LEVEL, Frame.HOME, Frame.TERRAIN) and (has_position(item) or has_height):
        raise InputError(f"its frame is {item.frame}, not one of latitude, longitude and altitude")
    x, y, z = placed.tolist() if has_position(item) else (math.nan, math.nan, float(placed[2]))
    if item.alt == 0 and not (is_px4 or (is_plane and (has_position(item) or item.command == Command.TAKEOFF))):
        z = math.nan
    if any(abs(coordinate) > _FAR for coordinate in (x, y, z)):
        raise InputError(f"({item.lat:g}, {item.lon:g}, {item.alt:g}) is no place within {_FAR / 1000:,.0f} km of home")
    return x, y, z
