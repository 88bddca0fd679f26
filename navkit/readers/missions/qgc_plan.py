"""The mission and the geofence of a QGroundControl plan.

The standard `json` parser reads the file, and this module checks what it holds.
"""

from __future__ import annotations

import dataclasses
import math
import reprlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from navkit._utils import validate
from navkit._utils.dates import checked_time
from navkit._utils.files import within
from navkit._utils.validate import Floats
from navkit.autopilots.mission import VEHICLE_TYPES, Command, Mission, MissionItem
from navkit.autopilots.registry import AUTOPILOTS
from navkit.errors import InputError
from navkit.geometry import LatLon, Waypoint
from navkit.geometry.fences import Fence
from navkit.readers.fences.geofences import geofence
from navkit.readers.fences.zones import Zones
from navkit.readers.json_values import as_list, as_object, parse, top_keys
from navkit.readers.missions.waypoints import waypoints_of
from navkit.readers.vectors.model import VectorFile

_VEHICLES = {
    **{number: name for name, number in VEHICLE_TYPES.items()},
    **dict.fromkeys((3, 4, 13, 14, 15, 29, 35, 43), "copter"),
    **dict.fromkeys(range(19, 26), "plane"),  # VTOLs cruise as one
}


def recognises(data: bytes) -> bool:
    keys = top_keys(data)
    return "type" not in keys and not keys.isdisjoint(("mission", "geoFence"))  # GeoJSON has a type


def read(data: bytes, is_home_given: bool) -> Mission:
    document = parse(data)
    return dataclasses.replace(_mission(document), fences=tuple(_fences(document)))


def read_waypoints(file: VectorFile, home: LatLon | float | None) -> list[Waypoint]:
    return waypoints_of(_mission(parse(file.data)), home)


def _mission(document: Any) -> Mission:
    """Reads all but the fences."""
    mission = document.get("mission") if isinstance(document, dict) else None
    if not isinstance(mission, dict):
        raise InputError('it is JSON, but not a QGroundControl plan: it has no "mission"')
    items: list[MissionItem] = []
    labels = []
    for entry in as_list(mission.get("items"), "the mission's items"):
        with within(f"item {len(items) + 1}"):
            simple = list(_simple_items(entry))
        for each in simple:
            with within(f"item {len(items) + 1}"):
                items.append(_item(each))
            labels.append(each.get("doJumpId"))
    home = mission.get("plannedHomePosition")
    rally = document.get("rallyPoints")
    rally_points = as_list(rally.get("points", []), "the rally points") if isinstance(rally, dict) else []
    autopilots = {autopilot.mavlink_id: name for name, autopilot in AUTOPILOTS.items()}
    extension = document.get("navkit")
    radius, depart, drift = (
        extension.get(key) if isinstance(extension, dict) else None for key in ("radius", "depart", "drift")
    )
    return Mission(
        None if home is None else _home(home),
        tuple(_renumbered(item, number, labels) for number, item in enumerate(items, 1)),
        autopilot=autopilots.get(validate.count(mission.get("firmwareType", 0), "firmwareType", least=0)),
        vehicle=_VEHICLES.get(validate.count(mission.get("vehicleType", 0), "vehicleType", least=0)),
        rally_points=tuple(_place(point, "a rally point") for point in rally_points),
        drift=None if drift is None else validate.not_negative(drift, "the vehicle's drift"),
        radius=None if radius is None else validate.not_negative(radius, "the vehicle's radius"),
        depart=None if depart is None else checked_time(depart, "its departure"),
    )


def _place(value: object, name: str) -> LatLon:
    if not isinstance(value, list) or len(value) != 3:
        raise InputError(f"{name} must be a latitude, a longitude and an altitude, not {reprlib.repr(value)}")
    with within(name):
        return LatLon(*value, datum="sea level")


def _home(value: object) -> LatLon | None:
    if isinstance(value, list) and not any(value[:2]):
        return None
    if isinstance(value, list) and value[2:] == [None]:  # the ground station had no terrain there
        value = [*value[:2], 0]
    return _place(value, "plannedHomePosition")


def _simple_items(entry: object) -> Iterator[dict[str, Any]]:
    """Yields an item, or those that a survey or a corridor scan was saved with."""
    if not isinstance(entry, dict) or entry.get("type") not in ("SimpleItem", "ComplexItem"):
        raise InputError(f"{reprlib.repr(entry)} is neither a SimpleItem nor a ComplexItem")
    if entry["type"] == "SimpleItem":
        yield entry
        return
    transects = entry.get("TransectStyleComplexItem")
    if not isinstance(transects, dict) or not transects.get("Items"):
        raise InputError(
            f"it is a {reprlib.repr(entry.get('complexItemType'))} pattern, whose waypoints are not in the file: "
            "upload the plan to a vehicle or a simulator, download it, and save that"
        )
    for inner in as_list(transects["Items"], "its Items"):
        yield from _simple_items(inner)


def _item(entry: dict[str, Any]) -> MissionItem:
    values = as_list(entry.get("params"), "params")
    if len(values) == 4:  # as older versions save it
        values = values + as_list(entry.get("coordinate"), "coordinate")
    if len(values) != 7:
        raise InputError(f"it has {len(values)} params where 7 belong")
    first, second, third, fourth, lat, lon, alt = (
        math.nan if value is None else validate.number(value, "each of params") for value in values
    )
    command, frame = (validate.count(entry.get(name), name, least=0) for name in ("command", "frame"))
    return MissionItem(command, frame, (first, second, third, fourth), lat, lon, alt)


def _renumbered(item: MissionItem, number: int, labels: list[Any]) -> MissionItem:
    """Renumbers a jump's target.

    In a plan, a jump names its target's doJumpId. In a mission it names the target's number.
    """
    if item.command != Command.JUMP:
        return item
    target, *others = item.params
    if labels.count(target) != 1:
        raise InputError(f"item {number}: it jumps to doJumpId {target:g}, which {labels.count(target)} items have")
    return item._replace(params=(labels.index(target) + 1.0, others[0], others[1], others[2]))


def read_fences(file: VectorFile, zones: Zones) -> list[Fence]:
    """Leaves `zones` unused, since each fence of a plan says what kind it is."""
    fences = _fences(as_object(parse(file.data), "a plan"))
    if not fences:
        raise InputError("it has no geoFence polygon or circle")
    return fences


def _fences(document: dict[str, Any]) -> list[Fence]:
    """Makes a rule for each polygon and circle, with no floor or ceiling. So a route must be inside every inclusion."""
    fences: list[Fence] = []
    for label, form, entry in _fence_entries(document):
        with within(label):
            is_inclusion = validate.flag(as_object(entry, "it").get("inclusion"), "inclusion")
            if form == "circle":
                circle = as_object(entry.get("circle"), "circle")
                corners, radius = [circle.get("center")], validate.positive(circle.get("radius"), "radius")
            else:
                corners, radius = as_list(entry.get("polygon"), "polygon"), None
            places = np.array(list(map(_corner, corners))).reshape(-1, 2)
        fences += geofence(label, is_inclusion, places, radius)
    return fences


def _fence_entries(document: dict[str, Any]) -> Iterator[tuple[str, str, Any]]:
    if document.get("geoFence") is None:
        return
    fence = as_object(document["geoFence"], "geoFence")
    if fence.get("version", 2) not in (1, 2):
        raise InputError(f"its geoFence has version {reprlib.repr(fence['version'])}; navkit reads 1 and 2")
    if fence.get("polygon"):  # version 1 has just this, to stay inside
        yield "fence polygon", "polygon", {"inclusion": True, "polygon": fence["polygon"]}
    for form in ("polygon", "circle"):
        for number, entry in enumerate(as_list(fence.get(f"{form}s", []), f"geoFence's {form}s"), 1):
            yield f"fence {form} {number}", form, entry


def _corner(value: object) -> Floats:
    if not isinstance(value, list) or len(value) not in (2, 3):
        raise InputError(f"a place must be [latitude, longitude], not {reprlib.repr(value)}")
    return np.array([validate.number(value[1], "a longitude"), validate.number(value[0], "a latitude")])
