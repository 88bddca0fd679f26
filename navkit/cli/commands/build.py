"""`navkit build`."""

from __future__ import annotations

import argparse
from dataclasses import replace

import navkit as nk
from navkit.cli import flags
from navkit.cli.jobs.inspection import inspection_volume, is_inspection
from navkit.cli.jobs.job import load_job
from navkit.cli.jobs.outputs import check_outputs
from navkit.cli.jobs.overrides import is_saved_volume
from navkit.cli.jobs.run import build_volume
from navkit.cli.jobs.survey import is_survey, survey_volume
from navkit.cli.parser import Parser
from navkit.cli.report import Report, volume_report
from navkit.cli.terminal import working_on
from navkit.volume.storage import octomap

SUMMARY = "build a volume from maps, and save it"
EXAMPLES = """\
  navkit build terrain.tif buildings.json --voxel-size 1 --radius-tiers 1,3 -o site.nav
  navkit build seabed.tif --water 0 -o bay.nav
  navkit build job.toml -o site.nav"""


def add_flags(parser: Parser) -> None:
    flags.add_saving(parser)
    flags.add_map(parser)


def run(options: argparse.Namespace) -> Report:
    job = load_job(options.files, options.settings)
    if (path := job.build.get("path")) is None:
        raise job.build.location.error(f"give {'a path, or ' if job.file else ''}-o with the .nav file to write")
    is_octomap = path.suffix.lower() == octomap.SUFFIX
    if not (is_octomap or is_saved_volume(path)):
        raise job.build.locations["path"].error(f"a volume's file must end in .nav or .bt, and {path} does not")
    check_outputs(job, [])
    built = survey_volume if is_survey(job) else inspection_volume if is_inspection(job) else build_volume
    if is_octomap:
        locations = {key: location for key, location in job.build.locations.items() if key != "path"}
        volume, _ = built(replace(job, build=replace(job.build.without("path"), locations=locations)))
        with job.build.location.in_errors(), working_on("Writing"):
            nk.save(volume, path)
        return volume_report(volume)
    built(job)
    return volume_report(nk.load(path, max_bytes=0))
