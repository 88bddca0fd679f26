"""Chooses a format by suffix, and writes a file whole or not at all."""

from __future__ import annotations

import os
import reprlib
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from numpy.typing import ArrayLike

from navkit._utils.files import check_folder, replacing
from navkit.autopilots.autopilot import Failsafe
from navkit.autopilots.mission import Mission
from navkit.autopilots.registry import AutopilotName
from navkit.checking.simulation import Parameters
from navkit.errors import InputError
from navkit.geometry import LatLon
from navkit.missions.assemble import mission_of
from navkit.missions.options import ExportOptions, checked
from navkit.planning import Route
from navkit.writers import qgc_plan, tracks
from navkit.writers.csv_table import as_csv

MISSION_WRITERS: dict[str, Callable[[Mission], bytes]] = {
    ".plan": qgc_plan.as_plan,
    ".waypoints": qgc_plan.as_waypoints,
}
TRACK_WRITERS: dict[str, Callable[[Route, ExportOptions], bytes]] = {
    ".csv": as_csv,
    ".geojson": tracks.as_geojson,
    ".glb": tracks.as_glb,
    ".kml": tracks.as_kml,
}
SUFFIXES = (*MISSION_WRITERS, *TRACK_WRITERS)


def export(
    route: Route,
    path: str | os.PathLike[str],
    origin: LatLon | None = None,
    *,
    autopilot: AutopilotName = "ardupilot",
    home: float | ArrayLike | LatLon | None = None,
    altitude: Literal["relative", "amsl", "terrain"] = "relative",
    failsafe: Failsafe | None = None,
    return_height: float | None = None,
    parameters: Parameters | None = None,
    max_items: int | None = None,
    name: str | None = None,
    step: float = 0.1,
) -> Mission | None:
    """Writes a successful route as a mission (`.plan`, `.waypoints`) or a track (`.csv`, `.geojson`, `.glb`, `.kml`).

    A mission is written only if it is proved as `check` proves it: as its autopilot flies it, in the route's `Flow`.

    Args:
        route: From `plan`.
        path: The file. Its suffix, in any case, tells the format.
        origin: The place of (0, 0, 0), with its altitude above sea level, if the volume has no coordinate system.
        autopilot: That a mission is for.
        home: Where the vehicle will be armed: a place, or only the ground's z under the start, in metres. By default
            on the map's ground under the start, which is known to a voxel.
        altitude: Whether a mission's altitudes are above home, above sea level, or above the terrain.
        failsafe: What the autopilot is set to do on losing its link: "return", "hover", "land", "retrace" or
            "continue". A plane has the first and the last, and a submarine "hover", "land" and "continue". By default
            the first that the vehicle has.
        return_height: The metres above home at which it is set to return. By default the stock autopilot's.
        parameters: The autopilot's, as for `simulate`.
        max_items: What the autopilot holds, with home. By default 650 for ArduPilot and 500 for PX4.
        name: Of a track.
        step: Seconds between a trajectory's rows in CSV.

    Returns:
        The mission, whose `message` says what was proved and assumed; `None` for a track.

    Raises:
        InputError: The route is not `ok`, its mission would not be safe, or an argument cannot be used.
        FileError: The file cannot be written. An earlier one is left as it was.
    """
    if not isinstance(route, Route):
        raise InputError(f"route must be a Route, as plan() returns, not {reprlib.repr(route)}")
    if not route.ok:
        raise InputError(f"route is {route.status.name}, and only a success can be exported: {route.message}")
    file = _checked_path(path)
    options = checked(origin, name, autopilot, home, altitude, max_items, step, failsafe, return_height, parameters)
    suffix = file.suffix.lower()
    if suffix in TRACK_WRITERS:
        with replacing(file) as draft:
            draft.write_bytes(TRACK_WRITERS[suffix](route, options))
        return None
    mission = mission_of(route, options, with_fences=suffix == ".plan")
    with replacing(file) as draft:
        draft.write_bytes(MISSION_WRITERS[suffix](mission))
    return mission


def _checked_path(path: str | os.PathLike[str]) -> Path:
    """The path, if its folder exists and its suffix is one that `export` writes."""
    try:
        file = Path(path)
    except TypeError:
        raise InputError(f"path must be a str or a Path, not {reprlib.repr(path)}") from None
    if "\0" in str(file):
        raise InputError(f"path must not contain NUL, as {str(file)!r} does")
    if file.suffix.lower() not in SUFFIXES:
        raise InputError(f"{file}: cannot write {file.suffix or 'a file without a suffix'}: use {', '.join(SUFFIXES)}")
    check_folder(file)
    return file
