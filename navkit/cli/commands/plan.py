"""`navkit plan`."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Sequence

from navkit.cli import flags
from navkit.cli.jobs.calls import Call
from navkit.cli.jobs.job import Job, load_job
from navkit.cli.jobs.outputs import check_outputs, write_outputs
from navkit.cli.jobs.run import JobResult, plan_route
from navkit.cli.parser import Parser
from navkit.cli.report import Report, route_report, with_departures

SUMMARY = "find a clear route through a map"
EXAMPLES = """\
  navkit plan plant.glb --from 0,0,5 --to 80,-40,12 -o route.csv -o route.html
  navkit plan level.obj --up y --voxel-size 0.1 --vehicle walker --from -4,2,0 --to 30,8,0 --json
  navkit plan terrain.tif --latlon --from 47.3977,8.5456,500 --to 47.3991,8.5482,510 --fences zones.kml -o route.plan
  navkit plan seabed.tif --water 0 --domain underwater --max-speed 1 --depth-band 5,20 --waypoints stops.csv
  navkit plan job.toml --max-speed 5

exit status: 0 for a route, 1 for none, 2 for bad input"""


def add_flags(parser: Parser, add_own: Callable[[Parser], None] = flags.add_planning) -> None:
    add_own(parser)
    flags.add_map(parser)
    flags.add_exporting(parser)
    flags.add_viewing(parser, with_output=False)


def run(options: argparse.Namespace, planned: Callable[[Job, Sequence[Call]], JobResult] = plan_route) -> Report:
    job = load_job(options.files, options.settings)
    check_outputs(job, job.outputs, options.settings)
    result = planned(job, job.outputs)
    report = route_report(result.route, write_outputs(job, job.outputs, result), with_points=not job.outputs)
    return report if result.departures is None else with_departures(report, result.departures)
