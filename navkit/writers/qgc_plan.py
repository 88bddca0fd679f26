"""A mission as QGroundControl's .plan."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from typing import Any

from navkit._utils.dates import as_json
from navkit.autopilots.mission import VEHICLE_TYPES, Command, Frame, Mission, MissionItem
from navkit.autopilots.registry import autopilot_named
from navkit.geometry import Cylinder, KeepIn, Prism
from navkit.geometry.fences import Fence
from navkit.geometry.self_intersection import turning
from navkit.missions.options import ExportOptions

_ALTITUDE_MODES = {Frame.HOME: 1, Frame.SEA_LEVEL: 2, Frame.TERRAIN: 4}
_USUAL_SPEEDS = {"cruiseSpeed": 15, "hoverSpeed": 5}  # QGroundControl's own; it only estimates times with them


def write(mission: Mission, options: ExportOptions) -> bytes:
    home = mission.home
    assert home is not None
    speeds = [item.params[1] for item in mission.items if item.command == Command.SPEED and item.params[0] <= 1]
    document = {
        "fileType": "Plan",
        "version": 1,
        "groundStation": "navkit",
        "navkit": {"radius": mission.radius}
        | ({} if mission.drift is None else {"drift": mission.drift})
        | ({} if mission.depart is None else {"depart": as_json(mission.depart)}),
        "mission": {
            "version": 2,
            "firmwareType": autopilot_named(mission.autopilot).mavlink_id,
            "vehicleType": VEHICLE_TYPES[str(mission.vehicle)],
            **{name: max(speeds, default=usual) for name, usual in _USUAL_SPEEDS.items()},
            "globalPlanAltitudeMode": _ALTITUDE_MODES[Frame(mission.items[0].frame)],
            "plannedHomePosition": [home.lat, home.lon, home.alt],
            "items": [_plan_item(item, number) for number, item in enumerate(mission.items, 1)],
        },
        "geoFence": _plan_fence(mission.fences),
        "rallyPoints": {"version": 2, "points": []},
    }
    return json.dumps(document, indent=2, allow_nan=False).encode() + b"\n"


def _plan_fence(fences: Sequence[Fence]) -> dict[str, Any]:
    circles, polygons = [], []
    for fence in fences:
        shape, entry = fence.shape, {"inclusion": isinstance(fence, KeepIn), "version": 1}
        if isinstance(shape, Cylinder):
            circles.append({**entry, "circle": {"center": shape.centre[::-1].tolist(), "radius": shape.radius}})
        elif isinstance(shape, Prism):
            clockwise = shape.outline[:: -turning(shape.outline)].tolist()
            polygons.append({**entry, "polygon": [[lat, math.remainder(lon, 360)] for lon, lat in clockwise]})
    return {"version": 2, "circles": circles, "polygons": polygons}


def _plan_item(item: MissionItem, number: int) -> dict[str, Any]:
    entry = {
        "type": "SimpleItem",
        "doJumpId": number,
        "command": item.command,
        "frame": item.frame,
        "autoContinue": True,
        "params": [None if math.isnan(value) else value for value in (*item.params, item.lat, item.lon, item.alt)],
    }
    if item.frame in _ALTITUDE_MODES:
        entry |= {"Altitude": item.alt, "AltitudeMode": _ALTITUDE_MODES[Frame(item.frame)], "AMSLAltAboveTerrain": None}
    return entry
