"""A mission as the steps that its autopilot takes: jumps followed, places converted and speeds carried along."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np

from navkit._utils.validate import Floats, Triple
from navkit.autopilots.autopilot import FlightModel
from navkit.autopilots.flight import NotModelledError, Speeds, Step
from navkit.autopilots.mission import PASSIVE_COMMANDS, Command, Frame, Mission, MissionItem, frame_of, has_position
from navkit.errors import InputError
from navkit.geometry.georeference import Georeference

_Terrain = Callable[[Floats], Floats]  # gives the z of the ground under world points
MAX_STEPS = 100_000
_FAR = 1e6  # metres from home
_ENDLESS_LAPS = 2  # the second lap starts as all later ones do
_UNPLACED = (Command.RETURN, Command.DELAY)
_CONTACTS = (Command.TAKEOFF, Command.LAND)
_FLOWN_BY_ALL = {
    *_UNPLACED,
    *(Command.WAYPOINT, Command.LAND),
    *(Command.LOITER_FOREVER, Command.LOITER_TURNS, Command.LOITER_TIME, Command.LOITER_TO_ALTITUDE),
}
_PARACHUTE_SWITCH = (0, 1)  # disable and enable; 2 releases it
_PASSIVE_FUNCTIONS = {  # ArduPilot's RCx_OPTION. Others change the mode, stop the motors or the like.
    *(0, 11, 21),  # nothing, and the switches of the fence and the parachute
    *(15, 19, 28, 29, 30, 34, 35, 36, 66, 67),  # sprayer, gripper, landing gear, buzzer and relays
    *(9, 27, 78, 102, 163, 166, 167, 168, 169),  # cameras and gimbals
}


def steps_of(
    mission: Mission, model: FlightModel, earth: Georeference, home: Floats, terrain: _Terrain | None = None
) -> list[Step]:
    """Lists the steps of a mission, measured from `home`, which is a world point of `earth`."""
    if mission.flies_row_0:
        raise NotModelledError(1, "it is in row 0, which an upload replaces with home: add a row for home above it")
    steps, speeds, points = [], Speeds(), _points(mission, earth, home, terrain)
    for number in numbers_flown(mission):
        item = mission.items[number - 1]
        params = tuple(0.0 if math.isnan(value) else value for value in item.params)
        if not math.isfinite(sum(params)):
            raise InputError(f"item {number} of the mission has an infinite parameter")
        if item.command == Command.SPEED:
            if params[1] > 0:
                speeds = model.changed_speeds(speeds, number, params[0], params[1])
            elif params[1] == -2 and model.restores_speed:
                speeds = speeds._replace(level=0.0)
        elif item.command in _FLOWN_BY_ALL | model.extra_commands:
            if not _is_skipped(item, model):
                point = _point(item, number, points[number - 1], model)
                follows = frame_of(item) == Frame.TERRAIN and item.command not in (*_UNPLACED, *_CONTACTS)
                steps.append(Step(number, Command(item.command), point, params, speeds, follows))
        elif seconds := model.action_seconds.get(item.command):
            steps.append(Step(number, Command.DELAY, (math.nan,) * 3, (seconds, 0, 0, 0), speeds))
        elif item.command == Command.SET_HOME:
            raise NotModelledError(number, "it moves home, and with it all relative altitudes")
        elif item.command in (Command.PARACHUTE, Command.AUX_FUNCTION, Command.GATE):
            if doubt := _doubt_of(mission, number, model):
                raise NotModelledError(number, doubt)
        elif item.command not in PASSIVE_COMMANDS:
            raise NotModelledError(number, f"navkit does not know where command {item.command} takes a {model.vehicle}")
    if all(step.command == Command.DELAY for step in steps):
        raise InputError(f"the mission has no item that flies a {model.vehicle} anywhere")
    return model.as_flown(steps)


def _doubt_of(mission: Mission, number: int, model: FlightModel) -> str | None:
    """Says why a parachute, an auxiliary function or a gate may change the flight, unless this one does not."""
    item = mission.items[number - 1]
    if item.command not in model.autopilot.own_commands:
        return f"{model.autopilot.title} refuses a mission with command {item.command}: remove it"
    if item.command == Command.PARACHUTE:
        return None if item.params[0] in _PARACHUTE_SWITCH else "it may release the parachute"
    if item.command == Command.AUX_FUNCTION:
        is_passive = item.params[0] in _PASSIVE_FUNCTIONS
        return None if is_passive else f"navkit does not know what auxiliary function {item.params[0]:g} does in flight"
    # The vehicle flies on to the next waypoint, and what comes between them waits until it has passed the gate.
    ahead = (each.command for each in mission.items[number:])
    paced = (Command.SPEED, Command.DELAY)
    first = next((command for command in ahead if command in paced or command not in PASSIVE_COMMANDS), None)
    return None if first == Command.WAYPOINT else "a gate is modelled only with payload items between it and a waypoint"


def numbers_flown(mission: Mission) -> Iterator[int]:
    """Yields the numbers of the items in the order of their execution, without the jumps."""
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
    """Returns the number of the item that a jump leads to."""
    jump = mission.items[number - 1]
    target = jump.params[0]
    if jump.command == Command.JUMP_TO_TAG:
        tags = ((at, item.params[0]) for at, item in enumerate(mission.items, 1) if item.command == Command.TAG)
        target = next((at for at, tag in tags if tag == jump.params[0]), 0)
    if target not in range(1, len(mission.items) + 1):
        raise InputError(f"item {number} jumps to {jump.params[0]:g}, which is not in the mission")
    return int(target)


def _is_skipped(item: MissionItem, model: FlightModel) -> bool:
    """Tells whether a submarine passes over an item, as it does where the place is not a depth."""
    if model.vehicle != "sub" or item.command in _UNPLACED:
        return False
    return frame_of(item) == Frame.SEA_LEVEL or (frame_of(item) == Frame.HOME and item.alt > 0)


def _points(mission: Mission, earth: Georeference, home: Floats, terrain: _Terrain | None) -> Floats:
    """Converts all items to places from home at once. The z is NaN above terrain that is not known."""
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


def _point(item: MissionItem, number: int, placed: Floats, model: FlightModel) -> Triple:
    """Returns the place that an item leads to, with NaN for each coordinate that the vehicle keeps."""
    if item.command in _UNPLACED:
        return math.nan, math.nan, math.nan
    autopilot, frame, is_plane = model.autopilot, frame_of(item), model.vehicle == "plane"
    has_height = is_plane or item.command != Command.LAND
    if not autopilot.zero_keeps_place and item.lat == item.lon == 0 and item.command != Command.TAKEOFF:
        reason = f"{autopilot.title} takes latitude and longitude 0 for a place on the equator: give the item its place"
        raise NotModelledError(number, reason)
    if frame == Frame.TERRAIN and has_height and (not autopilot.follows_terrain or math.isnan(placed[2])):
        unknown = "that is not known there: check it in a map that has it"
        cause = unknown if autopilot.follows_terrain else f"{autopilot.title} does not follow that"
        raise NotModelledError(number, f"its altitude is above terrain, and {cause}")
    if frame not in (Frame.SEA_LEVEL, Frame.HOME, Frame.TERRAIN) and (has_position(item) or has_height):
        raise NotModelledError(number, f"its frame is {item.frame}, not one of latitude, longitude and altitude")
    x, y, z = placed.tolist() if has_position(item) else (math.nan, math.nan, float(placed[2]))
    zero_is_level = is_plane and (has_position(item) or item.command == Command.TAKEOFF)
    if item.alt == 0 and autopilot.zero_keeps_place and not zero_is_level:
        z = math.nan
    if any(abs(coordinate) > _FAR for coordinate in (x, y, z)):
        place = f"({item.lat:g}, {item.lon:g}, {item.alt:g})"
        raise NotModelledError(number, f"{place} is no place within {_FAR / 1000:,.0f} km of home")
    return x, y, z
