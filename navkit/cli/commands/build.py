"""`navkit build`."""

from __future__ import annotations

import argparse

import navkit as nk
from navkit.cli import flags
from navkit.cli.jobs.job import load_job
from navkit.cli.jobs.outputs import check_outputs
from navkit.cli.jobs.overrides import is_saved_volume
from navkit.cli.jobs.run import build_volume
from navkit.cli.parser import Parser
from navkit.cli.report import Report, volume_report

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
    if not is_saved_volume(path):
        raise job.build.locations["path"].error(f"a volume's file must end in .nav, and {path} does not")
    check_outputs(job, [])
    build_volume(job)
    return volume_report(nk.load(path, max_bytes=0))
