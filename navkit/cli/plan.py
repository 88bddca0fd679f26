"""`navkit plan`."""

from __future__ import annotations

import argparse
import json
import os
import sys
from typing import TYPE_CHECKING

import navkit as nk
from navkit.cli.options import (
    DEFAULT_RADIUS,
    add_build_options,
    build_volume,
    given,
    height_or_place,
    latlon,
    length,
    make_room,
    numbers,
    read_sources,
    saved_volume,
)
from navkit.cli.places import by_origin, height_of, is_mission, read_places
from navkit.cli.report import as_record, as_text
from navkit.writers import check_path

if TYPE_CHECKING:
    from navkit.cli.options import Commands, Parser

EXAMPLES = """\
examples:
  navkit plan plant.glb --from 0,0,5 --to 80,-40,12 -o route.csv
  navkit plan level.obj --up y --voxel-size 0.25 --radius 0.3 --from -4,2,1 --to 30,8,1 --json
  navkit plan terrain.tif --latlon --from 47.3977,8.5456,500 --to 47.3991,8.5482,510 --spare 2 -o route.plan
  navkit plan plant.glb --waypoints stops.csv --max-speed 5 --origin 47.3977,8.5456,488 -o route.waypoints

exit status: 0 for a route, 1 for none, 2 for bad input"""
_LIMITS = ("max_speed", "max_accel", "max_jerk", "max_climb", "max_descent")
_EXPORT_OPTIONS = ("origin", "autopilot", "home", "altitude", "max_items", "name")
_MISSION_SUFFIXES = (".plan", ".waypoints")


def add_command(commands: Commands) -> None:
    summary = "build a volume from files, and find a clear route through it"
    parser = commands.add_parser("plan", help=summary, description=summary, epilog=EXAMPLES)
    parser.set_defaults(run=run)
    add = parser.add_argument_group("planning").add_argument
    add("--from", dest="start", type=numbers(3), metavar="X,Y,Z", help="the start, in metres with Z up")
    add("--to", dest="goal", type=numbers(3), metavar="X,Y,Z", help="the goal")
    add("--via", type=numbers(3), action="append", default=[], metavar="X,Y,Z", help="a place on the way; repeatable")
    add("--waypoints", metavar="FILE", help="the start, via points and goal, from a mission, CSV or GeoJSON")
    add("--latlon", action="store_true", help="--from, --to, --via, --home and --bounds are LAT,LON,ALT")
    add("--origin", type=latlon, metavar="LAT,LON,ALT", help="the place of 0,0,0 in a map without a coordinate system")
    add("--radius", type=length, metavar="M", help=f"the vehicle's (default: the smallest tier, or {DEFAULT_RADIUS})")
    add("--spare", type=length, metavar="M", help="clearance to keep beyond the radius")
    add("--method", choices=("auto", "direct", "hierarchical"), help="(default: auto)")
    add("--heuristic-scale", type=float, metavar="S", help="more is quicker and longer (default: 1.05)")
    add("--max-expansions", type=int, metavar="N", help="give up after so many")
    _add_vehicle_options(parser)
    add_build_options(parser)
    _add_output_options(parser)


def _add_vehicle_options(parser: Parser) -> None:
    add = parser.add_argument_group("vehicle").add_argument
    add("--vehicle", choices=("hover",), help="also find a trajectory; implied by a limit, or a mission as output")
    add("--max-speed", type=float, metavar="M/S", help="(default: 10)")
    add("--max-accel", type=float, metavar="M/S2", help="(default: 4)")
    add("--max-jerk", type=float, metavar="M/S3", help="(default: 10)")
    add("--max-climb", type=float, metavar="M/S", help="(default: as --max-speed)")
    add("--max-descent", type=float, metavar="M/S", help="(default: as --max-speed)")


def _add_output_options(parser: Parser) -> None:
    add = parser.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print the result as one JSON object")
    add("-o", "--output", metavar="FILE", help="a mission (.plan, .waypoints) or a track (.csv, .geojson, .glb, .kml)")
    add("--autopilot", type=str.lower, choices=("ardupilot", "px4"), help="of a mission (default: ardupilot)")
    add("--home", type=height_or_place, metavar="Z|X,Y,Z", help="the ground's z under the start, or home itself")
    add("--altitude", type=str.lower, choices=("relative", "amsl"), help="above home (the default) or sea level")
    add("--max-items", type=int, metavar="N", help="what the autopilot holds (default: 650, or 500 for PX4)")
    add("--name", help="of a track")


def run(options: argparse.Namespace) -> int:
    _check_output(options)
    saved = saved_volume(options)
    if options.radius is None and not options.radius_tiers:
        options.radius = DEFAULT_RADIUS
    places = [
        nk.Waypoint(by_origin(each.place, options.origin), each.heading_deg, hold=each.hold)
        for each in read_places(options)
    ]
    vehicle = _vehicle(options, places)
    volume = _volume(options, places, saved)
    request = given(options, "radius", "spare", "method", "heuristic_scale", "max_expansions")
    route = nk.plan(volume, places[0], places[-1], vehicle, via=places[1:-1], **request)
    mission = None
    if options.output is not None and route.ok:
        mission = nk.export(route, options.output, **given(options, *_EXPORT_OPTIONS))
    elif options.output is not None and os.path.exists(options.output):
        print(f"navkit: warning: there is no route, so {options.output} is still the earlier file", file=sys.stderr)
    if options.json:
        print(json.dumps(as_record(route) | ({"mission": mission.message} if mission else {})))
    else:
        print(as_text(route, with_points=options.output is None), *([mission.message] if mission else []), sep="\n")
    return 0 if route.ok else 1


def _check_output(options: argparse.Namespace) -> None:
    if options.output is not None:
        check_path(options.output)
        return
    unused = given(options, "autopilot", "altitude", "max_items", "name")
    if options.home is not None and not is_mission(options.waypoints):
        unused["home"] = options.home
    if unused:
        raise nk.InputError(f"--{next(iter(unused)).replace('_', '-')} applies to a file that is written: give -o")


def _vehicle(options: argparse.Namespace, places: list[nk.Waypoint]) -> nk.Hover | None:
    limits = given(options, *_LIMITS)
    writes_mission = (options.output or "").lower().endswith(_MISSION_SUFFIXES)
    has_stops = any(place.hold or place.heading_deg is not None for place in places)
    if not (options.vehicle or limits or writes_mission or has_stops):
        return None
    return nk.Hover(min(options.radius_tiers) if options.radius is None else options.radius, **limits)


def _volume(options: argparse.Namespace, places: list[nk.Waypoint], saved: nk.Volume | None) -> nk.Volume:
    sources = [saved] if saved else read_sources(options)
    if options.origin and any(getattr(source, "crs", None) for source in sources):
        raise nk.InputError("--origin is for a map without a coordinate system, and this one has its own")
    if saved:
        return saved
    options.bounds = options.bounds and [by_origin(corner, options.origin) for corner in options.bounds]
    if options.waypoints is not None:
        make_room(options, sources, max(map(height_of, places)) + (options.spare or 0))
    return build_volume(options, sources, (options.radius or 0) + (options.spare or 0))
