"""A path to a mission, or to the waypoints in it or in a table."""

from __future__ import annotations

import dataclasses
import os

from navkit._utils import validate
from navkit._utils.messages import warn
from navkit._utils.opening import opening
from navkit._utils.text import decode
from navkit.autopilots.mission import VEHICLE_TYPES, Mission
from navkit.errors import InputError
from navkit.geometry import LatLon, Waypoint
from navkit.readers import json_values
from navkit.readers.fences.qgc_plan import fences_of
from navkit.readers.missions import geojson, qgc_plan, table, wpl
from navkit.readers.missions.waypoints import waypoints_of

MISSION_SUFFIXES = (".mission", ".plan", ".txt", ".waypoints")
WAYPOINT_SUFFIXES = (*MISSION_SUFFIXES, ".csv", ".geojson", ".json", ".tsv")


def read_mission(path: str | os.PathLike[str], *, vehicle: str | None = None) -> Mission:
    """Reads a QGroundControl `.plan`, or QGC WPL 110 (`.waypoints`, `.txt`, `.mission`).

    A survey or a corridor scan becomes the items that it was saved with.

    Args:
        path: The file.
        vehicle: "copter", "plane" or "sub", for a file that names none, as WPL never does. A file that names another
            keeps its own, with a warning.

    Raises:
        FileError: The file cannot be opened.
        InputError: Its content cannot be used, or it has a pattern whose waypoints are not in the file.
    """
    with opening(path, MISSION_SUFFIXES) as (file, suffix):
        text = decode(file.read_bytes())
        if _is_json(text, suffix):
            document = json_values.parse(text)
            mission = dataclasses.replace(qgc_plan.mission_of(document), fences=tuple(fences_of(document)))
        else:
            mission = wpl.mission_of(text)
    return with_vehicle(mission, vehicle, str(file))


def with_vehicle(mission: Mission, vehicle: str | None, name: str = "the mission") -> Mission:
    if validate.choice(vehicle, "vehicle", (*VEHICLE_TYPES, None)) and mission.vehicle not in (None, vehicle):
        doubt = f"{name} names a {mission.vehicle}, so it is not read as a {vehicle}'s"
        warn(doubt)
    return dataclasses.replace(mission, vehicle=mission.vehicle or vehicle)


def read_waypoints(path: str | os.PathLike[str], *, home: LatLon | float | None = None) -> list[Waypoint]:
    """Reads the places of a mission, a CSV table or GeoJSON, for `plan(volume, w[0], w[-1], via=w[1:-1])`.

    Their holds and headings come with them, and need a vehicle in `plan`.

    Args:
        path: The file. Its suffix, in any case, tells the format.
        home: In place of a mission's own, which its relative altitudes are added to: a `LatLon`, or its altitude in
            metres. Litchi's CSV needs it for altitudes above the take-off.

    Raises:
        FileError: The file cannot be opened.
        InputError: Its content cannot be used, or a place has no altitude, or one above terrain.
    """
    home = home if home is None or isinstance(home, LatLon) else validate.number(home, "home, if not a LatLon,")
    with opening(path, WAYPOINT_SUFFIXES) as (file, suffix):
        if not (waypoints := _waypoints(decode(file.read_bytes()), suffix, home)):
            raise InputError("it holds no waypoints")
        return waypoints


def _waypoints(text: str, suffix: str, home: LatLon | float | None) -> list[Waypoint]:
    if _is_json(text, suffix):
        document = json_values.parse(text)
        if suffix == ".plan" or (isinstance(document, dict) and "mission" in document):
            return waypoints_of(qgc_plan.mission_of(document), home)
        table.refuse_home(home)
        return geojson.waypoints_of(document)
    if suffix in (".mission", ".waypoints") or wpl.is_one(text):
        return waypoints_of(wpl.mission_of(text), home)
    return table.waypoints_of(text, home)


def _is_json(text: str, suffix: str) -> bool:
    return suffix in (".geojson", ".json", ".plan") or text.lstrip().startswith("{")
