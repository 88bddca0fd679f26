"""`navkit view`."""

from __future__ import annotations

import argparse
from dataclasses import replace
from pathlib import Path

import navkit as nk
from navkit.cli import flags
from navkit.cli.jobs.calls import Call, Location
from navkit.cli.jobs.check import checked_missions, maps_and_missions
from navkit.cli.jobs.inspection import is_inspection, plan_inspection
from navkit.cli.jobs.job import VIEW_SUFFIX, load_job
from navkit.cli.jobs.outputs import check_outputs, is_view, write_outputs
from navkit.cli.jobs.run import prepare_view
from navkit.cli.jobs.survey import is_survey, plan_survey
from navkit.cli.parser import Parser
from navkit.cli.report import Report, route_report

_PLACES = "plan.start", "plan.goal", "plan.via", "plan.waypoints"
SUMMARY = "write an HTML view of a map, with its rules, and missions or a route between places"
EXAMPLES = """\
  navkit view plant.glb --source
  navkit view site.nav --slice z=10 -o floor.html
  navkit view plant.glb --from 0,0,5 --to 80,-40,12 --region 0,-50,0,90,10,30 -o route.html
  navkit view terrain.tif field-01.kmz field-02.kmz -o field.html
  navkit view job.toml --profile -o profile.html

exit status: 0, but 1 if places are given and there is no route, and 2 for bad input"""


def add_flags(parser: Parser) -> None:
    flags.add_viewing(parser, with_output=True)
    flags.add_map(parser, ". Last come any missions to draw")
    flags.add_planning(parser)


def run(options: argparse.Namespace) -> Report:
    files, missions = maps_and_missions(options.files)
    job = load_job(files, options.settings)
    views = [each for each in job.outputs if is_view(each)]
    if len(views) < sum(each.key == "outputs" for each in options.settings):
        raise nk.InputError(f"a view is an {VIEW_SUFFIX} file: 'navkit plan' writes the other formats")
    views = views or [Call(dict, {"path": Path(Path(job.file or options.files[0]).stem + VIEW_SUFFIX)}, Location())]
    check_outputs(job, views, [each for each in options.settings if not (missions and each.key == "home")])
    if not missions:  # -o names the view, and leaves the job's missions to tell how it is flown and split
        job = replace(
            job, outputs=load_job(files, [each for each in options.settings if each.key != "outputs"]).outputs
        )
        result = (plan_survey if is_survey(job) else plan_inspection if is_inspection(job) else prepare_view)(job)
    elif flag := next((each.flag for each in options.settings if each.key in _PLACES), None):
        raise nk.InputError(f"{flag} plans a route, which is not drawn with missions: give either")
    else:
        result, _ = checked_missions(job, missions, None)
    return route_report(result.route, write_outputs(job, views, result, reports=False), with_points=False)
