"""The places that a mission visits, as waypoints to plan through."""

from __future__ import annotations

import math
from dataclasses import replace

from navkit._utils.files import within
from navkit._utils.messages import Argument, warn
from navkit.autopilots.mission import PASSIVE_COMMANDS, Command, Frame, Mission, MissionItem, frame_of, has_position
from navkit.autopilots.registry import autopilot_named
from navkit.errors import InputError
from navkit.geometry import LatLon, Waypoint

_TAKEOFFS = (Command.TAKEOFF, Command.VTOL_TAKEOFF)
_LANDINGS = (Command.LAND, Command.VTOL_LAND)
_HOLDING = (Command.WAYPOINT, Command.SPLINE, Command.LOITER_TIME)  # for as many seconds as their first parameter
_CIRCLING = (Command.LOITER_FOREVER, Command.LOITER_TURNS, Command.LOITER_TO_ALTITUDE)


def waypoints_of(mission: Mission, home: LatLon | float | None) -> list[Waypoint]:
    armed_at = home if isinstance(home, LatLon) else mission.home
    base = armed_at if home is None else home
    # PX4's plans leave a yaw unset. Elsewhere, and where all are 0, that is only the default.
    yaws = [item.params[3] for item in mission.items if item.command == Command.WAYPOINT]
    has_north = math.isnan(autopilot_named(mission.autopilot).unset_yaw) and any(yaws)
    stops: list[Waypoint] = []
    here: LatLon | None = None
    turn = None  # runs beside the next leg, so it holds at that leg's end
    for number, item in enumerate(mission.items, 1):
        with within(f"item {number}"):
            if item.command in (*_TAKEOFFS, *_LANDINGS, *_HOLDING, *_CIRCLING):
                here = _place(item, here or (armed_at if item.command in _TAKEOFFS else None), base, mission)
                yaw = item.params[3] if item.command in (Command.WAYPOINT, Command.SPLINE) else math.nan
                heading = turn if math.isnan(yaw) or not (yaw or has_north) else yaw
                _append(stops, Waypoint(here, heading, hold=_seconds(item) if item.command in _HOLDING else 0))
                turn = None
            elif item.command == Command.YAW and not item.params[3] > 0:  # else it is from the present heading
                turn = item.params[0]
            elif item.command == Command.DELAY and here:
                _append(stops, Waypoint(here, hold=_seconds(item)))
            elif item.command == Command.RETURN:
                break
            else:
                _pass_over(item, number)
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
    headings = {each.heading_deg for each in [*stops[-1:], stop]} - {None}
    if stops and stops[-1].place == stop.place and len(headings) < 2:
        stop = Waypoint(stop.place, next(iter(headings), None), hold=stops.pop().hold + stop.hold)
    stops.append(stop)


def _pass_over(item: MissionItem, number: int) -> None:
    if item.command in (Command.JUMP, Command.JUMP_TO_TAG):
        warn(f"the jump in item {number} is not followed")
    elif item.command == Command.SET_HOME:
        raise InputError("it moves home, and with it all relative altitudes")
    elif item.command not in PASSIVE_COMMANDS and (item.command < 100 or has_position(item)):  # below 100, all navigate
        raise InputError(f"navkit does not know where command {item.command} takes the vehicle")
