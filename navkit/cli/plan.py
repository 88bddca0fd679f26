"""`navkit plan`."""

from __future__ import annotations

import argparse
import json
import math
import os
import sys
from typing import TYPE_CHECKING

import navkit as nk
from navkit.cli.options import add_build_options, build_volume, given, numbers
from navkit.cli.report import as_record, as_text
from navkit.writers import check_path

if TYPE_CHECKING:
    from navkit.cli.options import Commands

DEFAULT_RADIUS = 0.5
EXAMPLES = """\
examples:
  navkit plan plant.glb --from 0,0,5 --to 80,-40,12 -o route.csv
  navkit plan level.obj --up y --voxel-size 0.25 --radius 0.3 --from -4,2,1 --to 30,8,1 --json

exit status: 0 for a route, 1 for none, 2 for bad input"""


def add_command(commands: Commands) -> None:
    summary = "build a volume from files, and find a clear route through it"
    parser = commands.add_parser("plan", help=summary, description=summary, epilog=EXAMPLES)
    parser.set_defaults(run=run)
    add = parser.add_argument_group("planning").add_argument
    add("--from", dest="start", type=numbers(3), required=True, metavar="X,Y,Z", help="the start, in metres with Z up")
    add("--to", dest="goal", type=numbers(3), required=True, metavar="X,Y,Z", help="the goal")
    add("--radius", type=_length, metavar="M", help=f"the vehicle's (default: the smallest tier, or {DEFAULT_RADIUS})")
    add("--spare", type=_length, metavar="M", help="clearance to keep beyond the radius")
    add("--method", choices=("auto", "direct", "hierarchical"), help="(default: auto)")
    add("--heuristic-scale", type=float, metavar="S", help="more is quicker and longer (default: 1.05)")
    add("--max-expansions", type=int, metavar="N", help="give up after so many")
    add_build_options(parser)
    add = parser.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print the result as one JSON object")
    add("-o", "--output", metavar="FILE", help="write the route to a .csv file")


def _length(text: str) -> float:
    (value,) = numbers(1)(text)
    if not 0 <= value < math.inf:
        raise argparse.ArgumentTypeError(f"must be 0 or more metres, not {text}")
    return value


def run(options: argparse.Namespace) -> int:
    if options.output is not None:
        check_path(options.output)
    if options.radius is None and not options.radius_tiers:
        options.radius = DEFAULT_RADIUS
    volume = build_volume(options, (options.radius or 0) + (options.spare or 0))
    request = given(options, "radius", "spare", "method", "heuristic_scale", "max_expansions")
    route = nk.plan(volume, options.start, options.goal, **request)
    if options.output is not None and route.ok:
        nk.export(route, options.output)
    elif options.output is not None and os.path.exists(options.output):
        print(f"navkit: warning: there is no route, so {options.output} is still the earlier file", file=sys.stderr)
    print(json.dumps(as_record(route)) if options.json else as_text(route, with_points=options.output is None))
    return 0 if route.ok else 1
