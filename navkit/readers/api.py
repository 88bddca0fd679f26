"""The public functions that read a file. Each finds its reader in a table of `formats`."""

from __future__ import annotations

import dataclasses
import os
import reprlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, cast

from numpy.typing import ArrayLike

from navkit._utils import validate
from navkit._utils.messages import warn
from navkit._utils.progress import reading
from navkit.autopilots.mission import VEHICLE_TYPES, Mission
from navkit.errors import InputError
from navkit.geometry import LatLon, Mesh, Points, Source, Terrain, Voxels, Waypoint, geodesy
from navkit.geometry.bounds import checked_bounds
from navkit.geometry.fences import Fence, Reference
from navkit.geometry.mesh import FILLS, Fill
from navkit.geometry.voxels import UNKNOWN
from navkit.readers.fences.zone_limits import Kind
from navkit.readers.fences.zones import Zones
from navkit.readers.formats import FENCES, MISSIONS, WAYPOINTS, find, opening_as
from navkit.readers.model import Options
from navkit.readers.tables.column_names import checked_choice
from navkit.readers.units import metres_per_unit, up_axis
from navkit.readers.vectors.model import VectorFile
from navkit.readers.windows import Site, files_of, read_site, read_whole


def read(
    path: str | os.PathLike[str],
    *,
    up: str | None = None,
    units: str | float | None = None,
    crs: object = None,
    fill: Fill = None,
    unknown: str = "blocked",
    depths: bool | None = None,
    offset: ArrayLike | None = None,
    columns: Sequence[str | int] | None = None,
    band: int | str | None = None,
    bounds: ArrayLike | Sequence[LatLon] | None = None,
) -> Mesh | Points | Terrain | Voxels | list[Source]:
    """Reads a mesh, city model, point cloud, height raster or voxel map as a source, in metres with Z up.

    Text may be UTF-8, Windows-1252, or UTF-16 or UTF-32 with a byte order mark. A folder includes its subfolders, but
    not sidecars, hidden files or notes. With `up="y"`, the file's (x, y, z) becomes (x, -z, y); with `up="x"`, it
    becomes (-y, -z, x).

    Args:
        path: The file. Its suffix, in any case, tells the format. A folder or a glob gives a list of its tiles.
        up: The file's up axis, `"x"`, `"y"` or `"z"`, in place of the one it declares. Z where it declares none.
        units: `"m"`, `"cm"`, `"mm"`, `"km"`, `"in"`, `"ft"`, their long forms, or metres per unit, in place of the
            units that the file declares. Metres where it declares none. A coordinate system sets the horizontal
            units, and these are then the heights' alone.
        crs: The file's coordinate system, such as `"EPSG:32632"`, in place of the one it declares.
        fill: As for `Mesh` or `Points`.
        unknown: Whether the space that a voxel map has not seen, within it or round it, is `"blocked"` or `"free"`.
        depths: Whether the values of a raster, or the heights in a table of points, are depths, positive downward.
            By default as the file says.
        offset: (x, y, z) to add to a mesh or a cloud once Z is up, in the units of `crs` or else in metres. By default
            that of an offset file beside it; a `.prj` file there gives `crs`. (0, 0, 0) leaves both unread.
        columns: Those of a table that hold x, y and z, east before north: headings, or numbers that count from 1.
        band: Which of a raster's bands or variables holds the heights: its name, or its number from 1.
        bounds: As for `build`. Of a raster or a LAS file, only this part is read, with a rim of a tenth of its length.
            `build` blocks the rest.

    Raises:
        FileError: The file, or one that it refers to, cannot be opened.
        InputError: An argument is wrong or does not apply to the format, or some of the geometry cannot be read.
        MissingExtraError: The format needs the `geo` extra.

    Examples:
        >>> from pathlib import Path
        >>> _ = Path("wall.obj").write_text("v 0 0 0\\nv 400 0 0\\nv 0 250 0\\nf 1 2 3\\n")
        >>> nk.read("wall.obj", up="y", units="cm").vertices.tolist()
        [[0.0, 0.0, 0.0], [4.0, 0.0, 0.0], [0.0, 0.0, 2.5]]
    """
    given = {"up": up, "units": units, "crs": crs, "fill": fill, "unknown": unknown, "depths": depths}
    options = checked_options(given | {"offset": offset, "columns": columns, "band": band})
    box = None if bounds is None else checked_bounds(bounds)
    files = files_of(path, options)
    with reading():
        sources = read_whole(files) if box is None else _marked(read_site(files, box))
    return sources if files[0].is_tile else cast("Mesh | Points | Terrain | Voxels", sources[0])


def checked_options(given: Mapping[str, Any]) -> Options:
    """Checks those of the arguments of `read` that say how a file is meant."""
    checks: dict[str, Callable[[Any], Any]] = {
        "up": up_axis,
        "units": metres_per_unit,
        "crs": geodesy.as_crs,
        "fill": lambda fill: validate.choice(fill, "fill", FILLS),
        "unknown": lambda unknown: validate.choice(unknown, "unknown", UNKNOWN),
        "depths": lambda depths: validate.flag(depths, "depths"),
        "offset": lambda offset: validate.point(offset, "offset"),
        "columns": checked_choice,
        "band": lambda band: band if isinstance(band, str) else validate.count(band, "band, if not a name,"),
    }
    asked = {name: value for name, value in given.items() if value is not None or name == "unknown"}
    return Options(**{name: checks[name](value) for name, value in asked.items()})


def _marked(site: Site) -> list[Source]:
    """Leaves with the first source what has not been read, for `build` to find."""
    if not len(site.unread):
        return site.sources
    first = next(source for source in site.sources if isinstance(source, Points | Terrain))
    if first.crs is not None and site.crs is not None and not geodesy.is_same_map(first.crs, site.crs):
        raise InputError("the tiles are in several coordinate systems: give the folder and the bounds to build")
    first.unread = validate.frozen(site.unread)
    return site.sources


def read_fences(
    path: str | os.PathLike[str],
    *,
    kind: Kind | None = None,
    above: Reference | None = None,
    units: Literal["m", "ft"] | None = None,
    layer: str | None = None,
    crs: object = None,
) -> list[Fence]:
    """Reads the zones of GeoJSON, KML, KMZ, a shapefile or a GeoPackage, or the geofence of a plan or WPL, as rules.

    Whatever is left out, or is taken on the safe side for being unclear, gives a `NavkitWarning`.

    With `kind="ceiling"`, unclear heights are read as for a keep-in area, and unclear outlines as for a no-fly zone.
    Keep-in areas whose heights have different references make several rules, and all of those hold.

    Args:
        path: The file. Its suffix, in any case, tells the format.
        kind: `"no-fly"` gives a `NoFly` for each zone. `"keep-in"` gives one `KeepIn` for all areas together.
            `"ceiling"` takes each zone's ceiling as the highest allowed there, and gives a `NoFly` from it upward.
            The default is `"no-fly"`, but refuses a ceiling or a maximum without a floor, which may mean either.
            A geofence says the kind of each fence itself.
        above: `"ground"` or `"datum"`, for heights whose file does not say what they are measured from.
        units: `"m"` or `"ft"`, for heights whose file gives no unit, which are otherwise refused. Not for a radius.
        layer: The only layer to read, of a GeoPackage or of zipped shapefiles. By default all are read, but keep-in
            areas must be in one.
        crs: The coordinate system of a shapefile or a GeoPackage that states none, such as `"EPSG:32632"`.

    Raises:
        FileError: The file cannot be opened.
        InputError: An argument is wrong, a zone cannot be read, or the file holds none.
        MissingExtraError: A shapefile or a GeoPackage needs the `gis` extra, and a crossed outline or joining keep-in
            areas the `geo` extra.

    Examples:
        >>> import json, pathlib
        >>> properties = {"name": "Crane", "radius": "50 m", "lower": "SFC", "upper": "400 ft AGL"}
        >>> zone = {"geometry": {"type": "Point", "coordinates": [8.54, 47.39]}, "properties": properties}
        >>> _ = pathlib.Path("zones.geojson").write_text(json.dumps(zone))
        >>> (crane,) = nk.read_fences("zones.geojson")
        >>> crane.name, crane.shapes[0].radius, round(crane.shapes[0].ceiling, 2)
        ('Crane', 50.0, 121.92)
    """
    zones = Zones(
        validate.choice(kind, "kind", (None, "no-fly", "keep-in", "ceiling")),
        validate.choice(above, "above", (None, "datum", "ground")),
        validate.choice(units, "units", (None, "m", "ft")),
    )
    layer = None if layer is None else validate.text(layer, "layer")
    given = {"kind": kind, "above": above, "units": units, "layer": layer, "crs": crs}
    system = None if crs is None else geodesy.as_crs(crs)
    with opening_as(FENCES, path) as file:
        data = file.read_bytes()
        row = find(FENCES, file, data)
        row.check_options([name for name, value in given.items() if value is not None])
        fences = row.read(VectorFile(file, data, layer, system), zones)
    for message in zones.warnings():
        warn(f"{file}: {message}")
    return fences


def read_mission(path: str | os.PathLike[str], *, vehicle: str | None = None, home: LatLon | None = None) -> Mission:
    """Reads a QGroundControl `.plan`, QGC WPL 110 (`.waypoints`, `.txt`), DJI's `.kmz` or Litchi's `.csv`.

    A survey or a corridor scan becomes the items that it was saved with.

    Structure scans and landing patterns have no saved items, and are refused. Row 0 of WPL is home, unless the file
    starts at another number, with another command or with a relative altitude. A `.kmz` must hold one wayline, and its
    reference take-off point is home. A Litchi mission is taken to end in a return.

    Args:
        path: The file.
        vehicle: "copter", "plane" or "sub", for a file that names none, as WPL never does. A file that names another
            keeps its own, with a warning.
        home: Where the vehicle is armed, in place of the file's own home. WPL without a row for home needs it.

    Raises:
        FileError: The file cannot be opened.
        InputError: Its content cannot be used, or it has a pattern whose waypoints are not in the file.

    Examples:
        >>> from pathlib import Path
        >>> rows = ["QGC WPL 110", "0 1 0 16 0 0 0 0 47.397 8.545 488 1", "1 0 3 16 0 0 0 0 47.398 8.546 30 1"]
        >>> _ = Path("hop.waypoints").write_text("\\n".join(rows))
        >>> mission = nk.read_mission("hop.waypoints", vehicle="copter")
        >>> mission.home.alt, [(item.lat, item.lon, item.alt) for item in mission.items]
        (488.0, [(47.398, 8.546, 30.0)])
    """
    if not isinstance(home, LatLon | None):
        raise InputError(f"home must be a LatLon(lat, lon, alt), not {reprlib.repr(home)}")
    mission = mission_in(path, vehicle, is_home_given=home is not None)
    return mission if home is None else dataclasses.replace(mission, home=home)


def mission_in(path: str | os.PathLike[str], vehicle: str | None, *, is_home_given: bool) -> Mission:
    """Reads a mission for a caller that places its home. Only if the user gave that may the file lack its row."""
    with opening_as(MISSIONS, path) as file:
        data = file.read_bytes()
        mission = find(MISSIONS, file, data).read(data, is_home_given)
    return with_vehicle(mission, vehicle, str(file))


def with_vehicle(mission: Mission, vehicle: str | None, name: str = "the mission") -> Mission:
    """Gives a mission this vehicle, unless it names one already."""
    if validate.choice(vehicle, "vehicle", (*VEHICLE_TYPES, None)) and mission.vehicle not in (None, vehicle):
        warn(f"{name} names a {mission.vehicle}, so it is not read as a {vehicle}'s")
    return dataclasses.replace(mission, vehicle=mission.vehicle or vehicle)


def read_waypoints(path: str | os.PathLike[str], *, home: LatLon | float | None = None) -> list[Waypoint]:
    """Reads the places of a mission, CSV, GeoJSON, KML or GPX, for `plan(volume, w[0], w[-1], via=w[1:-1])`.

    Their holds, headings and camera actions come with them, and need a vehicle in `plan`.

    - A mission: relative altitudes are added to home's. A take-off gives its top, a landing the point above it, and a
      loiter its centre. A return ends the list, and a jump is skipped with a warning. A gimbal's yaw, a zoom and a
      counted series of photos are refused.
    - A table: columns `x,y,z` or `lat,lon,alt`, and optionally `hold` in seconds and `heading` in degrees.
    - Litchi's CSV: `altitudemode` 1 gives an `AboveGround`. Other heights are above the take-off, and need `home`.
    - GeoJSON and KML: the points, with their `hold` and `heading` properties, or else the one line. KML's relative
      altitudes give an `AboveGround`, and a path that is clamped to the ground is refused.
    - GPX: the waypoints, or else the one route or track, above sea level.

    Args:
        path: The file. Its suffix, in any case, tells the format.
        home: In place of a mission's own, which its relative altitudes are added to: a `LatLon`, or its altitude in
            metres. WPL without a row for home needs it, and so does a DJI or Litchi file that has no take-off.

    Raises:
        FileError: The file cannot be opened.
        InputError: Its content cannot be used, a place has no altitude, or a mission's is above terrain.
        MissingExtraError: GPX needs the `geo` extra.

    Examples:
        >>> from pathlib import Path
        >>> _ = Path("stops.csv").write_text("x,y,z,hold\\n0,0,10,0\\n40,25,12,5\\n")
        >>> [(stop.place, stop.hold) for stop in nk.read_waypoints("stops.csv")]
        [((0.0, 0.0, 10.0), 0.0), ((40.0, 25.0, 12.0), 5.0)]
    """
    home = home if home is None or isinstance(home, LatLon) else validate.number(home, "home, if not a LatLon,")
    with opening_as(WAYPOINTS, path) as file:
        data = file.read_bytes()
        waypoints = find(WAYPOINTS, file, data).read(VectorFile(file, data), home)
        if not waypoints:
            raise InputError("it holds no waypoints")
    return waypoints
