"""The places that a mission visits, as waypoints to plan through."""

from __future__ import annotations

import math
from dataclasses import replace

from navkit._utils.files import within
from navkit._utils.messages import Argument, warn
from navkit.autopilots.camera import action_of
from navkit.autopilots.mission import (
    CAMERA_COMMANDS,
    PASSIVE_COMMANDS,
    Command,
    Frame,
    Mission,
    MissionItem,
    frame_of,
    has_position,
)
from navkit.autopilots.registry import autopilot_named
from navkit.errors import InputError
from navkit.geometry import AboveGround, LatLon, Waypoint
from navkit.geometry.actions import Action, Gimbal, PhotoEvery

_TAKEOFFS = (Command.TAKEOFF, Command.VTOL_TAKEOFF)
_LANDINGS = (Command.LAND, Command.VTOL_LAND)
_HOLDING = (Command.WAYPOINT, Command.SPLINE, Command.LOITER_TIME)  # for as many seconds as their first parameter
_CIRCLING = (Command.LOITER_FOREVER, Command.LOITER_TURNS, Command.LOITER_TO_ALTITUDE)
_TIMED = (Command.IMAGES, 214)  # photos at an interval


def waypoints_of(mission: Mission, home: LatLon | float | None) -> list[Waypoint]:
    armed_at = home if isinstance(home, LatLon) else mission.home
    base = armed_at if home is None else home
    # PX4's plans leave a yaw unset. Elsewhere, and where all are 0, that is only the default.
    yaws = [item.params[3] for item in mission.items if item.command == Command.WAYPOINT]
    has_north = math.isnan(autopilot_named(mission.autopilot).unset_yaw) and any(yaws)
    stops: list[Waypoint] = []
    here: LatLon | None = None
    turn = None  # runs beside the next leg, so it holds at that leg's end
    camera = _CameraItems()
    for number, item in enumerate(mission.items, 1):
        with within(f"item {number}"):
            if item.command in (*_TAKEOFFS, *_LANDINGS, *_HOLDING, *_CIRCLING):
                here = _place(item, here or (armed_at if item.command in _TAKEOFFS else None), base, mission)
                yaw = item.params[3] if item.command in (Command.WAYPOINT, Command.SPLINE) else math.nan
                heading = turn if math.isnan(yaw) or not (yaw or has_north) else yaw
                _append(stops, camera.waypoint(here, heading, _seconds(item) if item.command in _HOLDING else 0))
                turn = None
            elif item.command == Command.YAW and not item.params[3] > 0:  # else it is from the present heading
                turn = item.params[0]
            elif item.command == Command.DELAY and here:
                _append(stops, camera.waypoint(here, turn, _seconds(item)))
                turn = None
            elif item.command == Command.RETURN:
                break
            elif item.command in CAMERA_COMMANDS:
                camera.take(item, number, base)
            else:
                _pass_over(item, number)
        if stops and camera.actions:
            last = stops[-1]
            stops[-1] = _with(last, last, hold=last.hold, actions=(*last.actions, *camera.actions))
            camera.actions.clear()
    if here and turn is not None:
        _append(stops, Waypoint(here, turn))
    is_unset = home is None and armed_at is not None and armed_at.alt == 0
    if is_unset and any(frame_of(item) == Frame.HOME and item.alt for item in mission.items):
        warn(f"the mission's home has an altitude of 0: if it is unset, give {Argument('home')}")
    return stops


def _seconds(item: MissionItem) -> float:
    return item.params[0] if item.params[0] > 0 else 0


def _place(item: MissionItem, here: LatLon | None, base: LatLon | float | None, mission: Mission) -> LatLon:
    """Returns where an item takes the vehicle.

    A landing gives the place above it, since nothing can be planned on the ground.
    """
    is_unset = math.isnan(item.alt) or (item.alt == 0 and autopilot_named(mission.autopilot).zero_keeps_place)
    keeps_altitude = is_unset or item.command in _LANDINGS
    if here is None and (keeps_altitude or not has_position(item)):
        raise InputError(f"it has no {'altitude' if has_position(item) else 'position'}, and no earlier item gives one")
    if frame_of(item) == Frame.TERRAIN and item.command not in _LANDINGS:
        raise InputError("its altitude is above terrain: save the mission with altitudes above home or sea level")
    if has_position(item) and frame_of(item) not in (Frame.SEA_LEVEL, Frame.HOME, Frame.TERRAIN):
        raise InputError(f"its frame is {item.frame}, not one of latitude, longitude and altitude")
    lat, lon = (here.lat, here.lon) if here and not has_position(item) else (item.lat, item.lon)
    if here and keeps_altitude:
        return replace(here, lat=lat, lon=lon)
    return _located(item, lat, lon, base)


def _located(item: MissionItem, lat: float, lon: float, base: LatLon | float | None) -> LatLon:
    if frame_of(item) == Frame.SEA_LEVEL:
        return LatLon(lat, lon, item.alt, datum="sea level")
    if base is None:
        raise InputError(f"its altitude is above home, and the mission has none: give {Argument('home')}")
    return above_home(lat, lon, item.alt, base)


def above_home(lat: float, lon: float, height: float, home: LatLon | float) -> LatLon:
    if isinstance(home, LatLon):
        return replace(home, lat=lat, lon=lon, alt=home.alt + height)
    return LatLon(lat, lon, home + height)


def _append(stops: list[Waypoint], stop: Waypoint) -> None:
    """Adds a waypoint. Items at one place become one waypoint, unless they face different ways."""
    if stops and (last := stops[-1]).place == stop.place:
        before, after = (each.look_at or each.heading_deg for each in (last, stop))
        is_free = not last.actions and (before is None or bool(stop.look_at and not last.look_at))
        if is_free or after == before or (after is None and not last.look_at):
            stop = _with(last, stop if is_free else last, hold=stops.pop().hold + stop.hold, actions=last.actions)
    stops.append(stop)


def _with(stop: Waypoint, facing: Waypoint, hold: float, actions: tuple[Action, ...]) -> Waypoint:
    return Waypoint(stop.place, facing.heading_deg, hold=hold, look_at=facing.look_at, actions=actions)


class _CameraItems:
    """Follows what a mission tells its camera."""

    def __init__(self) -> None:
        self.actions: list[Action] = []  # since the last waypoint
        self._trigger = PhotoEvery(0)
        self._target: LatLon | AboveGround | None = None
        self._gimbal: Gimbal | None = None
        self._looked_until = -1

    def waypoint(self, place: LatLon, heading: float | None, hold: float) -> Waypoint:
        return Waypoint(place, None if self._target else heading, hold=hold, look_at=self._target)

    def take(self, item: MissionItem, number: int, base: LatLon | float | None) -> None:
        action = action_of(item)
        if item.command in (Command.LOOK_AT, Command.LOOK_AT_PLACE, Command.LOOK_AWAY):
            has_target = item.command != Command.LOOK_AWAY and has_position(item)
            self._target, self._looked_until = _target(item, base) if has_target else None, number
        elif isinstance(action, Gimbal):
            if action != self._gimbal or number != self._looked_until + 1 or self._target:  # else it only goes back
                self.actions.append(action)
            self._gimbal = action
            if abs(item.params[1 if item.command == Command.GIMBAL else 2]) > 0:
                raise InputError("no action turns a gimbal sideways: set its yaw to 0, and turn the vehicle instead")
        elif isinstance(action, PhotoEvery):
            if not (self._trigger.seconds if item.command == Command.PHOTO_EVERY else self._trigger.metres):
                self._trigger = action
                self.actions.append(action)
            elif action != PhotoEvery(0):  # else it ends the kind of trigger that is not running
                raise InputError("it takes photos by time and by distance at once: end the one before the other starts")
        elif action:
            self.actions.append(action)
        elif item.command in _TIMED:
            raise InputError(
                f"no action stands for these timed photos: start them by command {Command.IMAGES} with an interval "
                f"and a count of 0, and end them by {Command.IMAGES_STOP}"
            )


def _target(item: MissionItem, base: LatLon | float | None) -> LatLon | AboveGround:
    alt = 0 if math.isnan(item.alt) else item.alt
    if frame_of(item) == Frame.TERRAIN:
        return AboveGround(LatLon(item.lat, item.lon, 0), max(alt, 0))
    return _located(item._replace(alt=alt), item.lat, item.lon, base)


def _pass_over(item: MissionItem, number: int) -> None:
    if item.command in (Command.JUMP, Command.JUMP_TO_TAG):
        warn(f"the jump in item {number} is not followed")
    elif item.command == Command.SET_HOME:
        raise InputError("it moves home, and with it all relative altitudes")
    elif item.command not in PASSIVE_COMMANDS and (item.command < 100 or has_position(item)):  # below 100, all navigate
        raise InputError(f"navkit does not know where command {item.command} takes the vehicle")
