"""`navkit check`."""

from __future__ import annotations

import argparse
import json
import math
import sys
import warnings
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
    read_sources,
    saved_volume,
    top_of,
)
from navkit.cli.report import check_record
from navkit.geometry.missions import PASSIVE_COMMANDS, Frame
from navkit.planning.mission_site import RETURN_HEIGHTS

if TYPE_CHECKING:
    from navkit.cli.options import Commands

EXAMPLES = """\
examples:
  navkit check terrain.tif buildings.json survey.plan --radius 2 --voxel-size 1
  navkit check plant.glb inspection.waypoints --origin 47.3977,8.5456,488 --return-height 40 --json

exit status: 0 if the mission's legs are clear, 1 if not, 2 for bad input"""


def add_command(commands: Commands) -> None:
    summary = "build a volume from files, and check that a mission's legs are clear in it"
    parser = commands.add_parser("check", help=summary, description=summary, epilog=EXAMPLES)
    parser.set_defaults(run=run)
    add = parser.add_argument_group("checking").add_argument
    add("--radius", type=length, metavar="M", help=f"to keep clear (default: the smallest tier, or {DEFAULT_RADIUS})")
    add("--origin", type=latlon, metavar="LAT,LON,ALT", help="the place of 0,0,0 in a map without a coordinate system")
    add("--home", type=height_or_place, metavar="Z|LAT,LON,ALT", help="the ground's z at home, or home itself")
    add("--return-height", type=length, metavar="M", help="of a return to launch (default: 15, or 30 for PX4)")
    add_build_options(parser)
    parser.add_argument("mission", metavar="MISSION", help="a QGroundControl .plan, or QGC WPL 110 (.waypoints, .txt)")
    add = parser.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print the result as one JSON object")


def run(options: argparse.Namespace) -> int:
    notes: tuple[str, ...] = ()
    with warnings.catch_warnings(record=True) as raised:  # those of reading and building bear on the answer too
        warnings.simplefilter("always", nk.NavkitWarning)
        try:
            result = _checked(options)
            notes = result.warnings
        finally:
            doubts = list(dict.fromkeys([*(str(each.message) for each in raised), *notes]))
            for doubt in doubts:
                print(f"navkit: warning: {doubt}", file=sys.stderr)
    record = check_record(result) | {"warnings": doubts}
    print(json.dumps(record) if options.json else f"{record['status']}: {result.message}")
    return 0 if result else 1


def _checked(options: argparse.Namespace) -> nk.Check:
    mission = nk.read_mission(options.mission)
    if isinstance(options.home, list):
        options.home = nk.LatLon(*options.home)
    if (volume := saved_volume(options)) is None:
        if options.radius is None and not options.radius_tiers:
            options.radius = DEFAULT_RADIUS
        sources = read_sources(options)
        make_room(options, sources, _highest(mission, options, top_of(sources)))
        volume = build_volume(options, sources, options.radius)
    return nk.check(volume, mission, **given(options, "radius", "origin", "home", "return_height"))


def _highest(mission: nk.Mission, options: argparse.Namespace, top: float) -> float:
    """A z that the mission and its returns stay under, wherever on the map its home turns out to be."""
    lift = options.origin.alt if options.origin else 0
    home = mission.home if options.home is None else options.home
    base = top if home is None else max(top, home.alt - lift if isinstance(home, nk.LatLon) else home)
    climb = max(RETURN_HEIGHTS.values()) if options.return_height is None else options.return_height
    climb += max((place.alt for place in mission.rally_points), default=0)
    flown = [item for item in mission.items if item.command not in PASSIVE_COMMANDS and math.isfinite(item.alt)]
    heights = [item.alt - lift if item.reference == Frame.SEA_LEVEL else base + item.alt for item in flown]
    return float(max([base + climb, *heights]))
