"""`navkit demo`."""

from __future__ import annotations

import argparse
from pathlib import Path
from time import perf_counter

import navkit as nk
from navkit.cli.jobs.calls import as_list
from navkit.cli.jobs.outputs import Written
from navkit.cli.parser import Parser
from navkit.cli.report import Report, route_report
from navkit.cli.terminal import working_on

SUMMARY = "plan a flight across a generated city, and write a mission and its flight report"
EXAMPLES = "  navkit demo --folder results"
_VEHICLE = nk.Hover()
_RETURN_HEIGHT = 130.0  # metres: over the tallest tower
_TIERS = 0.5, 6.0  # for the vehicle, and with the default margin
_ORIGIN = nk.LatLon(47.3977, 8.5456, 488)  # where PX4's simulator starts


def add_flags(parser: Parser) -> None:
    parser.add_argument("--folder", type=Path, default=Path(), help="for the files (default: the current one)")


def run(options: argparse.Namespace) -> Report:
    view, plan = (options.folder / f"navkit-demo{suffix}" for suffix in (".html", ".plan"))
    try:
        options.folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise nk.FileError(f"--folder {options.folder} cannot be made: {error.strerror}") from error
    city = nk.scenes.city()
    began = perf_counter()
    volume = nk.build(city.mesh, bounds=city.bounds, radius_tiers=_TIERS)
    text = f"Built a city of {len(city.faces)} triangles in {perf_counter() - began:.2f} s: {volume}\n"
    start, goal = city.queries[0]
    route = nk.plan(volume, (*start[:2], 0), (*goal[:2], 0), _VEHICLE)
    text += f"Planned across it in {route.stats.seconds * 1000:.1f} ms, by {route.stats.method} search.\n"
    with working_on("Writing"):
        mission = nk.export(route, plan, _ORIGIN, return_height=_RETURN_HEIGHT)
        nk.report(volume, {plan.name: mission}, view, title="A flight across a generated city")
    report = route_report(route, Written([str(view), str(plan)], as_list(mission)), with_points=False)
    return report._replace(text=text + report.text)
