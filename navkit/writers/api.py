"""`export`, which finds its writer in the table of `formats`, and writes a file whole or not at all."""

from __future__ import annotations

import os
import reprlib
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from numpy.typing import ArrayLike

from navkit._utils.files import as_path, check_folder, numbered, replacing, series_of, together
from navkit.autopilots.autopilot import Failsafe
from navkit.autopilots.mission import Mission
from navkit.autopilots.registry import AutopilotName
from navkit.checking.simulation import Parameters
from navkit.errors import FileError, InputError
from navkit.geometry import AboveGround, LatLon
from navkit.missions.assemble import mission_of
from navkit.missions.options import ExportOptions
from navkit.planning import Route
from navkit.splitting import Sorties
from navkit.surveying.result import CoveragePlan
from navkit.writers import formats


def export(
    route: Route | CoveragePlan | Sequence[Route | CoveragePlan],
    path: str | os.PathLike[str],
    origin: LatLon | None = None,
    *,
    format: str | None = None,
    autopilot: AutopilotName | None = None,
    model: str | None = None,
    home: float | ArrayLike | LatLon | AboveGround | None = None,
    altitude: Literal["relative", "amsl", "terrain"] = "relative",
    failsafe: Failsafe | None = None,
    return_height: float | Literal["least"] | None = None,
    parameters: Parameters | None = None,
    max_items: int | None = None,
    name: str | None = None,
    step: float = 0.1,
) -> Mission | list[Mission] | None:
    """Writes a route as a mission (.plan, .waypoints, .kmz) or a track (.csv, .geojson, .glb, .gpx, .kml).

    A mission is written only if it is proved as `check` proves it: as its autopilot flies it, in the route's `Flow`.

    A mission sets the vehicle's speed. ArduCopter is also given the rates of climb and descent. PX4 and ArduSub take
    those from parameters, so steep legs are slowed, bent or flown in steps instead. A route that uses a `Link` has no
    mission. A route without a vehicle does not keep its volume alive, so hold on to the volume until it is exported.

    The formats of tracks are:

    - CSV: `x,y,z` of the corners. With a vehicle: `time`, position, velocity, acceleration and heading, every `step`
      seconds. `lat,lon,alt` follow where they are known.
    - KML, GPX and GeoJSON: the trajectory to within 5 mm, or else the corners. KML and GPX need a map whose heights are
      above sea level or the ellipsoid. GeoJSON keeps the map's heights, and names their datum.
    - GLB: a tube of the vehicle's radius, with Y up.

    DJI missions fly at up to 15 m/s, or 12 in DJI Fly. The wind may be up to 12 m/s for Pilot 2, 10.7 for DJI Fly and 8
    for Litchi. DJI Fly takes no photos by time, and Litchi holds 15 actions at a waypoint.

    Args:
        route: From `plan` or `survey`. `Sorties` or a list of routes give numbered files, all or none: for
            "field.kmz", field-01.kmz and so on.
        path: The file. Its suffix, in any case, tells the format, unless `format` does.
        origin: The place of (0, 0, 0), with its altitude above sea level, if the volume has no coordinate system.
        format: "plan", "waypoints", "kmz", "litchi", "csv", "geojson", "glb", "gpx" or "kml", whatever the suffix is.
        autopilot: The autopilot that a mission is for: "ardupilot", "px4" or "dji". By default "dji" with a `model` or
            a format of DJI's, and else "ardupilot". `Sorties` keep their own autopilot and model by default.
        model: The DJI aircraft, such as "M3E", "M350 P1" or "Mini 4 Pro", or its numbers, as in "77/0/66".
        home: Where the vehicle will be armed: a place, or only the ground's z under the start, in metres. By default
            on the map's ground under the start. Where that is known only to a voxel, as on a mesh, the default and
            an `AboveGround` are as low as the ground can be, so that the flight errs upward. A multirotor
            whose home is elsewhere takes off there, and follows a way to the start that is planned and proved too.
        altitude: Whether a mission's altitudes are above home, above sea level, or above the terrain. "amsl" needs a
            map with a vertical datum. "terrain" is for ArduPilot, whose terrain data must agree with the map's ground.
        failsafe: What the autopilot is set to do on losing its link: "return", "hover", "land", "retrace" or
            "continue". A plane has the first and the last, and a submarine "hover", "land" and "continue". By default
            the first that the vehicle has.
        return_height: The metres above home at which it is set to return. By default the stock autopilot's; for
            DJI Pilot 2, whose file holds it, navkit chooses a safe one. "least" raises or lowers the stock height as
            far as is needed, for each file, and you vouch to set what its mission's `message` says.
        parameters: The autopilot's, as for `simulate`.
        max_items: What the autopilot holds, with home. By default 650 for ArduPilot and 500 for PX4. For DJI
            it counts waypoints, and is by default what the app handles. DJI Fly takes up to 200.
        name: The name of a track.
        step: Seconds between a trajectory's rows in CSV.

    Returns:
        The mission, whose `message` says what was proved and assumed, or a list of several; `None` for tracks.

    Raises:
        InputError: The route is not `ok`, its mission would not be safe, or an argument cannot be used.
        FileError: A file cannot be written, or one of an earlier job would stay among the numbered ones. Earlier files
            are left as they were.

    Examples:
        >>> volume = nk.build(nk.Box((4, -1, 0), (6, 1, 2)), bounds=((0, -5, 0), (10, 5, 10)), voxel_size=1)
        >>> route = nk.plan(volume, (1, 0, 8), (9, 0, 8))
        >>> nk.export(route, "route.txt", format="csv")
        >>> from pathlib import Path
        >>> Path("route.txt").read_text().split()
        ['x,y,z', '1.0,0.0,8.0', '9.0,0.0,8.0']
    """
    file = as_path(path)
    row = formats.find(file, format, is_for_dji=model is not None or str(autopilot).lower() == "dji")
    check_folder(file)
    named: str | None = autopilot
    if isinstance(route, Sorties) and row.is_mission and autopilot is None and model is None:
        named, model = route.planned_for(is_dji=row.dialect != "mavlink")
    options = ExportOptions(
        origin,
        name,
        named,
        home,
        altitude,
        max_items,
        step,
        failsafe,
        return_height,
        parameters,
        model,
        row.dialect,
    )
    if isinstance(route, Sequence) and not isinstance(route, str | bytes):
        return _write_series(route, file, row, options)
    return _write(_checked(route), file, row, options)


def _checked(route: object) -> Route:
    if isinstance(route, CoveragePlan):
        if not route.ok:
            raise InputError(f"the plan is not ok, and only a success can be exported: {route.message}")
        route = route.route
    if not isinstance(route, Route):
        raise InputError(f"route must be a Route, as plan() returns, not {reprlib.repr(route)}")
    if not route.ok:
        raise InputError(f"route is {route.status.name}, and only a success can be exported: {route.message}")
    return route


def _write(route: Route, file: Path, row: formats.Format, options: ExportOptions) -> Mission | None:
    mission = mission_of(route, options, with_fences=row.holds_fences) if row.is_mission else None
    with replacing(file) as draft:
        draft.write_bytes(row.write(route if mission is None else mission, options))
    return mission


def _write_series(
    given: Sequence[object], file: Path, row: formats.Format, options: ExportOptions
) -> list[Mission] | None:
    if isinstance(given, Sorties):
        given = given.written_with(options) if given.ok and row.is_mission else given
        if not given.ok:
            raise InputError(f"the sorties are not ok, and only a success can be exported: {given.message}")
    if not given:
        raise InputError("there are no routes to export")
    routes, files = [_checked(each) for each in given], numbered(file, len(given))
    if stale := [each.name for each in (file, *series_of(file)) if each.is_file() and each not in files]:
        raise FileError(
            f"{file.parent / stale[0]}{''.join(f', {name}' for name in stale[1:])} would stay beside the new "
            f"{' to '.join(dict.fromkeys([files[0].name, files[-1].name]))}, and could be flown as part of this job: "
            "move or delete what is left of the earlier one, or choose another name"
        )
    missions = []
    with together():
        for index, (route, each) in enumerate(zip(routes, files, strict=True)):
            check_folder(each)
            own = given.options_for(index, options) if isinstance(given, Sorties) and row.is_mission else options
            try:
                missions.append(_write(route, each, row, own))
            except InputError as error:
                raise type(error)(f"{each.name}: {error}") from error.__cause__
    return [mission for mission in missions if mission] or None
