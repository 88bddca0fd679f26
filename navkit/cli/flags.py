"""The flags, in the groups that commands share. Each sets a key of the job. Also how messages name them."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Collection
from typing import Any

import navkit as nk
from navkit._utils.messages import Argument
from navkit.cli.jobs.schema import LENGTHS, form_of
from navkit.cli.parser import (
    Parser,
    SetKey,
    band,
    columns,
    corners,
    file_or_box,
    file_or_outline,
    flow,
    height_or_place,
    length,
    metres,
    name_or_number,
    number_or_text,
    numbers,
    one_or_two,
    place_or_spot,
    plane,
    time_or_span,
    water,
)
from navkit.vehicles import VEHICLES
from navkit.writers.formats import FORMATS, suffixes

_FILES = (
    "a job (.toml), or maps: meshes (OBJ, STL, PLY, glTF, GLB, COLLADA, CityJSON), clouds (LAS, LAZ, E57, "
    "PCD, PLY, XYZ, CSV), terrain (GeoTIFF, ASCII grid, NetCDF, BAG), voxel maps (OctoMap .bt, binvox, .3dmap), or "
    "one saved volume (.nav). Flags and maps take the place of what a job says"
)
_ORIGIN = "the place of 0,0,0 in a map without a coordinate system"
_POINT: dict[str, Any] = {"type": numbers(3), "metavar": "X,Y,Z"}
_METRES: dict[str, Any] = {"type": metres, "metavar": "M"}
_LENGTH: dict[str, Any] = {"type": length, "metavar": "M"}
_RETURN_HEIGHT = _LENGTH | {"type": lambda text: text if text == "least" else length(text)}
_ON: dict[str, Any] = {"nargs": 0, "const": True}
# By Python's spelling: the arguments whose flags have another name, or another form of value.
_IRREGULAR = {
    "origin=LatLon(lat, lon, alt)": "--origin LAT,LON,ALT",
    "LatLon(lat, lon, alt)": "--latlon",
    "AboveGround(where, height)": "--above-ground",
    "water=Water(level=0)": "--water 0",
    "water=Water(level)": "--water Z",
    "units='m' or 'ft'": "--zone-units m or ft",
    "units='m', if it is in metres": "--zone-units m, if it is in metres",
    "above='ground'": "--zone-above ground",
    "above='datum'": "--zone-above datum",
    "crs='EPSG:...'": "--zone-crs EPSG:...",
    "layer": "--zone-layer",
    "layer=": "--zone-layer",
    "kind='ceiling'": "--ceilings",
    "kind='no-fly'": "--no-fly",
    "kind='keep-in'": "--keep-in",
    "vehicle=Hover()": "--vehicle hover",
    "vehicle=FixedWing()": "--vehicle fixed-wing",
    "read": "'navkit plan FILE'",
    "load": "'navkit plan FILE'",
    "read_fences": "--fences",
    "time='all'": "--flow-time all",
    "time=": "--flow-time",
    "u=": "--flow-u",
    "v=": "--flow-v",
    "read_mission": "'navkit check MAP FILE'",
    "read_waypoints": "--waypoints",
}
# Likewise for a job file, whose other keys are Python's own names.
_KEYS = {
    "origin=LatLon(lat, lon, alt)": "origin = [lat, lon, alt]",
    "LatLon(lat, lon, alt)": "{lat, lon, alt}",
    "AboveGround(where, height)": "{where, height}",
    "water=Water(level=0)": "water = {level = 0}",
    "water=Water(level)": "water = {level}",
    "vehicle=Hover()": 'vehicle = {type = "Hover"}',
    "vehicle=FixedWing()": 'vehicle = {type = "FixedWing"}',
    "read": "sources",
    "load": "sources",
    "read_mission": "check.path",
    "read_waypoints": "plan.waypoints",
}


def as_key(argument: Argument) -> str:
    return _KEYS.get(argument.in_python(), argument.in_python())


def as_flag(argument: Argument, flags: Collection[str]) -> str:
    """Spells an argument as one of `flags` with its value, or as Python does if it has no flag."""
    if argument.in_python() in _IRREGULAR:
        return _IRREGULAR[argument.in_python()]
    value = argument.value
    flag = ("--no-" if value is False else "--") + argument.name.replace("_", "-")
    if flag not in flags:
        return argument.in_python()
    if value is None or isinstance(value, bool):
        return flag
    parts = value if isinstance(value, tuple | list) else [value]
    return f"{flag} " + ",".join(f"{part:.15g}" if isinstance(part, float) else str(part) for part in parts)


def _group(parser: Parser, title: str, section: str) -> Callable[..., None]:
    """Returns a function that adds flags to a new group. By default a flag's key is its name in `section`."""
    group = parser.add_argument_group(title)

    def add(flags: str, text: str, key: str | None = None, **how: Any) -> None:
        name = flags.split()[-1].removeprefix("--").replace("-", "_")
        how.setdefault("metavar", None if "choices" in how else name.upper())
        how.update(action=SetKey, dest=key or f"{section}.{name}", default=argparse.SUPPRESS, help=text)
        parser.add_argument(*flags.split(), group=group, **how)

    return add


def add_map(parser: Parser, more: str = "") -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help=_FILES + more)
    add_reading(parser)
    _add_building(parser)


def add_reading(parser: Parser) -> None:
    add = _group(parser, "reading", "read")
    add("--up", "the files' up axis (default: as declared, else z)", type=str.lower, choices=("x", "y", "z"))
    add("--units", "m, cm, mm, km, in, ft, or metres per unit (default: as declared, else m)", type=number_or_text)
    add("--crs", "the files' coordinate system, such as EPSG:32632; --units is then for heights alone")
    add("--offset", "added to a mesh or cloud (default: as in an offset file beside it)", **_POINT)
    fill = "also block what a mesh seals off, all beneath a mesh or cloud, or nothing (default: what is under ground)"
    add("--fill", fill, choices=("inside", "below", "none", "points"))
    add("--unknown", "the space that a voxel map has not seen (default: blocked)", choices=("blocked", "free"))
    add("--depths", "a raster or a table of points holds depths, positive downward", **_ON)
    add("--columns", "of a table, for x, y and z: headings, or numbers from 1", type=columns, metavar="X,Y,Z")
    add("--band", "of a raster, for the heights: a name, or a number from 1", type=name_or_number, metavar="BAND")
    add("--no-depths", "a raster's band holds heights, whatever its name", "read.depths", nargs=0, const=False)


def _add_building(parser: Parser) -> None:
    add = _group(parser, "building", "build")
    add("--voxel-size", "a voxel's edge (default: 0.5)", **_METRES)
    add("--chunk-size", "a power of two of voxels (default: 256 voxels)", **_METRES)
    add("--radius-tiers", "radii to prepare (default: what the vehicle needs)", type=numbers(), metavar="M,...")
    add("--bounds", "the low and the high corner of the space to use", type=corners, metavar="X,Y,Z,X,Y,Z")
    add("--padding", "widens the default bounds all round", **_METRES)
    add("--headroom", "room above the geometry in the default bounds", **_METRES)
    add("--water", "fills all below this level with water", type=water, metavar="Z")
    add("--no-hierarchy", "leave out what hierarchical search needs", "build.hierarchy", nargs=0, const=False)
    add("--max-bytes", "the most memory for the volume (default: 2e9); a .nav may be larger", type=float, metavar="N")
    add("--workers", "threads (default: one for each core)", type=int, metavar="N")


def add_saving(parser: Parser) -> None:
    add = _group(parser, "saving", "build")
    add("-o --output", "the .nav file, or the OctoMap (.bt), to write", "build.path", metavar="FILE")
    add("--scheduler", "of a Dask cluster, to build the chunks on", metavar="ADDRESS")


def add_planning(parser: Parser) -> None:
    add = _group(parser, "places", "plan")
    add("--from", "the start, in metres with Z up", "plan.start", **_POINT)
    add("--to", "the goal; without one, the route ends at the last --via", "plan.goal", **_POINT)
    add("--via", "a place on the way; repeatable", **_POINT)
    add("--waypoints", "the start, via points and goal, from a mission, CSV, GeoJSON, KML or GPX", metavar="FILE")
    places = "--from, --to, --via, --look-at, --home and --bounds"
    add("--latlon", f"{places} are LAT,LON,ALT", "latlon", **_ON)
    add("--above-ground", "the last number of --from, --to, --via and --look-at counts from it", "above_ground", **_ON)
    add("--origin", _ORIGIN, "origin", type=numbers(3), metavar="LAT,LON,ALT")
    home = "the ground's z under the start, or home itself; several places give sorties from each"
    add("--home", home, "home", type=height_or_place, metavar="Z|X,Y,Z")
    add = _group(parser, "planning", "plan")
    add("--radius", "the vehicle's (default: its kind's, the smallest tier, or 0.5)", **_LENGTH)
    add("--spare", "your own budget for errors, beyond the radius (default: a safe margin)", **_LENGTH)
    add("--domain", "air, underwater, ground, climb or hybrid (default: the vehicle's own, or air)")
    add("--snap", "how far a blocked place may move; on the ground, a vehicle takes off or lands", **_LENGTH)
    _add_times(add)
    window = "choose the quickest departure between two times"
    add("--best-departure", window, type=lambda text: list(map(number_or_text, text.split(","))), metavar="FIRST,LAST")
    add("--order", "of the via points: given (the default) or cheapest")
    add("--return-to-start", "go back after the goal", **_ON)
    add("--partial", "without a route, give the way to the nearest place that can be reached", **_ON)
    add("--heading-deg", "a compass heading for the vehicle to face", type=float, metavar="DEG")
    add("--look-at", "a place for it to face", **_POINT)
    add("--method", "auto (the default), direct or hierarchical")
    add("--heuristic-scale", "more is quicker and longer (default: 1.05)", type=float, metavar="S")
    add("--max-expansions", "give up after so many", type=int, metavar="N")
    add("--record", "keep the cells that were searched, for a view", **_ON)
    kinds = (
        "hover, fixed-wing, torpedo, walker, climber or hybrid; implied by a limit, a domain, or a mission as output"
    )
    _add_vehicle(parser, kinds, [kind for kind in VEHICLES if kind is not nk.Hybrid])
    add_rules(parser)


def add_surveying(parser: Parser) -> None:
    add = _group(parser, "survey", "survey")
    area = "its outline, or a corridor's line: GeoJSON, KML, .shp, .gpkg, or the corners (LAT,LON with --latlon)"
    add("--area", area, type=file_or_outline, metavar="FILE|X,Y,X,Y,...")
    add("--width", "of a corridor along the line", **_LENGTH)
    add("--gsd", "the ground in one pixel, such as 2cm, which sets the height", **_LENGTH)
    add("--height", "over the ground or the seabed", **_LENGTH)
    add("--tolerance", "of that height (default: a tenth of it)", **_LENGTH)
    add("--spacing", "of the lines, as for a sonar (default: from the overlap)", **_LENGTH)
    shares = numbers(2, are_lengths=False)
    add("--overlap", "of photos, along the lines and across them (default: 0.8,0.7)", type=shares, metavar="FRONT,SIDE")
    add("--angle-deg", "the lines' compass direction (default: the quickest)", type=float, metavar="DEG")
    add("--crosshatch", "fly a second set of lines across the first", **_ON)
    add("--oblique-deg", "add lines with the camera tilted so far from straight down", type=float, metavar="DEG")
    add("--coverage", "the least share to cover, of what a flight can (default: 0.98)", type=float, metavar="SHARE")
    _add_covering(parser, add)
    _add_vehicle(parser, "hover (the default), fixed-wing or torpedo", (nk.Hover, nk.FixedWing, nk.Torpedo))
    add_rules(parser)


def add_inspecting(parser: Parser) -> None:
    add = _add_target(parser, "inspection")
    add("--mode", "photos (the default) or video")
    add("--overlap", "of each photo with its neighbours (default: 0.7)", type=float, metavar="SHARE")
    add("--coverage", "the least share to see, of what any pose can (default: 0.98)", type=float, metavar="SHARE")
    _add_covering(parser, add)
    _add_vehicle(parser, "hover, the only one that inspects", (nk.Hover,))
    add_rules(parser)


def add_auditing(parser: Parser) -> None:
    _add_target(parser, "coverage (with a camera, what the missions see is measured too)")
    _add_camera(parser)


def _add_target(parser: Parser, title: str) -> Callable[..., None]:
    add = _group(parser, title, "inspect")
    target = "a mesh or a cloud, or a box round a part of the map (default: the whole map)"
    add("--target", target, type=file_or_box, metavar="FILE|X,Y,Z,X,Y,Z")
    add("--gsd", "the most surface in one pixel, such as 3mm, which sets the range", **_LENGTH)
    add("--max-range", "from which a point counts as seen", **_LENGTH)
    add("--max-incidence-deg", "from the surface's normal, likewise (default: 60)", type=float, metavar="DEG")
    return add


def _add_covering(parser: Parser, add: Callable[..., None]) -> None:
    """Adds what surveys and inspections share."""
    home = "where it leaves from and returns to; without Z, the ground; repeatable"
    add("--home", home, type=place_or_spot, metavar="X,Y[,Z]")
    add("--latlon", "--home and --bounds are LAT,LON,ALT", "latlon", **_ON)
    add("--origin", _ORIGIN, "origin", type=numbers(3), metavar="LAT,LON,ALT")
    add("--radius", "the vehicle's (default: its kind's, or the smallest tier)", "vehicle.radius", **_LENGTH)
    add("--spare", "your own budget for errors, beyond the radius (default: a safe margin)", **_LENGTH)
    add("--domain", "air or underwater (default: the vehicle's own, or air)")
    _add_times(add)
    _add_camera(parser)


def _add_times(add: Callable[..., None]) -> None:
    add(
        "--depart",
        "in a flow that changes: a date in UTC, such as 2026-03-01T06:00",
        type=number_or_text,
        metavar="TIME",
    )
    add("--turnaround", "seconds between sorties in such a flow (default: 600)", "turnaround", type=float, metavar="S")


def _add_camera(parser: Parser) -> None:
    add = _group(parser, "camera", "camera")
    add("--camera", "an aircraft's, such as 'Mavic 3E'", "camera", metavar="NAME")
    add("--focal-mm", "the true focal length, not its 35 mm equivalent", type=float, metavar="MM")
    add("--sensor-mm", "the sensor's width and height", type=one_or_two, metavar="W[,H]")
    add("--fov-deg", "the field of view, in place of those two", type=one_or_two, metavar="W[,H]")
    add("--pixels", "the image's width and height", type=one_or_two, metavar="W,H")
    add("--min-interval", "the least seconds between two photos", type=float, metavar="S")
    add("--pitch-deg", "that the gimbal reaches (default: -90,30)", type=one_or_two, metavar="LOW[,HIGH]")
    rate = "the most that the gimbal tilts each second (default: 60)"
    add("--gimbal-rate-deg", rate, "camera.max_pitch_rate_deg", type=float, metavar="DEG")  # a wing has the plain name


def _add_vehicle(parser: Parser, kinds: str, vehicles: Collection[Any]) -> None:
    add = _group(parser, "vehicle (metres, seconds and degrees)", "vehicle")
    add("--vehicle", kinds, "vehicle.type", metavar="KIND")
    kinds_by_limit: dict[str, list[str]] = {}
    for kind in vehicles:
        for name in (name for name in form_of(kind).keys if name != "radius"):
            default = getattr(kind(), name)
            note = "" if default is None else f" (default: {default:g})"
            kinds_by_limit.setdefault(name, []).append(kind.__name__ + note)
    for name, users in kinds_by_limit.items():
        how = _METRES if name in LENGTHS else {"type": float, "metavar": "N"}
        add(f"--{name.replace('_', '-')}", ", ".join(users), **how)


def add_rules(parser: Parser) -> None:
    group = _group(parser, "rules (a job has more)", "")

    def add(flags: str, metavar: str, text: str, rule: Callable[[str], dict[str, Any]]) -> None:
        group(flags, text, "rules", type=rule, metavar=metavar)

    def fences(**kind: str) -> Callable[[str], dict[str, Any]]:
        return lambda path: {"type": "read_fences", "path": path, **kind}

    add("--fences", "FILE", "no-fly zones (GeoJSON, KML, .shp, .zip, .gpkg) or a geofence; repeatable", fences())
    add("--no-fly", "FILE", "the same, where a ceiling without a floor is the zone's top", fences(kind="no-fly"))
    add("--ceilings", "FILE", "zones whose ceiling is the highest allowed there; repeatable", fences(kind="ceiling"))
    add("--keep-in", "FILE", "areas to stay inside; repeatable", fences(kind="keep-in"))
    group("--zone-units", "of zones' heights that have none", "zones.units", type=str.lower, choices=("m", "ft"))
    group("--zone-above", "what they count from, if they do not say", "zones.above", choices=("ground", "datum"))
    group("--zone-layer", "the only one to read, of a .gpkg or a .zip", "zones.layer", metavar="NAME")
    group("--zone-crs", "of a .shp or a .gpkg that states none", "zones.crs", metavar="CRS")
    add("--height-band", "LOW,HIGH", "metres above the ground; one may be left out", band("HeightBand", "low", "high"))
    add("--depth-band", "LEAST,MOST", "metres under water, likewise", band("DepthBand", "shallowest", "deepest"))
    add("--wind --current", "X,Y,Z", "the velocity of the air or water: where it goes to, in m/s", flow)
    add(
        "--flow",
        "FILE",
        "a model of the wind or the current (NetCDF)",
        lambda path: {"type": "read_flow", "path": path},
    )
    steps = "its step's number, a date, or two dates (default: all from --depart on, or else the first step)"
    group("--flow-time", steps, "flow.time", type=time_or_span, metavar="TIME[,TIME]")
    group("--flow-u", "its variable for the eastward velocity, if that is not found", "flow.u", metavar="NAME")
    group("--flow-v", "and for the northward one", "flow.v", metavar="NAME")


def add_checking(parser: Parser) -> None:
    add = _group(parser, "checking", "check")
    add("--radius", "to keep clear (default: the job's, the mission's own, or the smallest tier)", **_LENGTH)
    add("--drift", "a torpedo's, such as 0.01 (default: the job's, or the mission's own)", type=float, metavar="N")
    add("--domain", "air or underwater (default: the job's or the mission's, or air)")
    add("--origin", _ORIGIN, "origin", type=numbers(3), metavar="LAT,LON,ALT")
    add("--home", "the ground's z at home, or home itself", "home", type=height_or_place, metavar="Z|X,Y,Z")
    add("--latlon", "--home and --bounds are LAT,LON,ALT", "latlon", **_ON)
    add(
        "--depart", "in a flow that changes (default: a .plan's own, or the job's)", type=number_or_text, metavar="TIME"
    )
    add("--position-error", "to keep for GNSS and the map (default: 4, or 1 under water)", **_LENGTH)
    add(
        "--endurance",
        "seconds that a battery lasts (default: the job's vehicle's, or no limit)",
        type=float,
        metavar="S",
    )
    add(
        "--reserve",
        "the share of the battery to keep (default: the job's vehicle's, or 0.2)",
        type=float,
        metavar="SHARE",
    )
    _add_autopilot(add)


def _add_autopilot(add: Callable[..., None]) -> None:
    add("--autopilot", "of a mission: ardupilot (the default), px4, or dji (the default for DJI's formats)")
    add("--failsafe", "what it does on losing its link: return, hover, land, retrace or continue (default: stock)")
    add("--return-height", "above home, or least: you will set what is printed (default: stock)", **_RETURN_HEIGHT)
    add("--parameters", "its parameters, as a ground station saves them (default: stock)", metavar="FILE")


def add_exporting(parser: Parser) -> None:
    add = _group(parser, "output", "export")
    missions, tracks = ", ".join(suffixes(is_mission=True)), ", ".join(suffixes(is_mission=False))
    formats = f"a mission ({missions}), a track ({tracks}) or a view (.html); repeatable"
    add("-o --output", formats, "outputs", metavar="FILE")
    add("--format", f"where the suffix does not tell it, as for Litchi's .csv: {', '.join(FORMATS)}")
    _add_autopilot(add)
    add("--model", "the DJI aircraft, such as M3E, 'M350 P1' or 'Mini 4 Pro'")
    add("--altitude", "relative to home (the default), amsl, or terrain")
    add("--max-items", "what the autopilot holds (default: 650, 500 for PX4, or a DJI app's)", type=int, metavar="N")
    add("--name", "of a track")
    add("--step", "seconds between a trajectory's rows in CSV (default: 0.1)", type=float, metavar="S")


def add_viewing(parser: Parser, *, with_output: bool) -> None:
    add = _group(parser, "view", "view")
    if with_output:
        add("-o --output", "the .html file to write (default: named after the first file)", "outputs", metavar="FILE")
    add("--layers", f"some of {', '.join(nk.LAYERS)}", type=lambda text: text.split(","), metavar="NAME,...")
    add("--region", "the low and the high corner of the part to show", type=corners, metavar="X,Y,Z,X,Y,Z")
    add("--slice", "a flat cut, such as z=10", "view", type=plane, metavar="AXIS=M")
    add("--source", "also show the maps' own geometry", **_ON)
    add("--profile", "plot the route's profile instead", **_ON)
    add("--title", "of the view")
