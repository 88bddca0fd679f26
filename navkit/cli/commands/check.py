"""`navkit check`."""

from __future__ import annotations

import argparse
from pathlib import Path

import navkit as nk
from navkit._utils.files import check_folder
from navkit.cli import flags
from navkit.cli.jobs.check import KINDS, checked_missions, maps_and_missions
from navkit.cli.jobs.inspection import audit, inspection_request, is_inspection
from navkit.cli.jobs.job import VIEW_SUFFIX, is_job, load_job
from navkit.cli.parser import Parser
from navkit.cli.report import Report, check_report
from navkit.cli.terminal import working_on
from navkit.readers.formats import MISSIONS, suffixes

SUMMARY = "prove a mission clear of a map and within the rules, as its autopilot flies it"
EXAMPLES = """\
  navkit check terrain.tif buildings.json survey.plan --radius 2 --voxel-size 1 --fences zones.geojson
  navkit check plant.glb inspection.waypoints --origin 47.3977,8.5456,488 --vehicle copter --return-height 40
  navkit check terrain.tif field-01.kmz field-02.kmz --home 782000,187000,1560
  navkit check site.laz other.kmz --target tower.ply --camera "Mavic 3E" --gsd 3mm -o seen.html
  navkit check job.toml edited.plan -o edited.html

exit status: 0 if every mission is clear, 1 if not, 2 for bad input, 3 if something could not be proved"""


def add_flags(parser: Parser) -> None:
    flags.add_checking(parser)
    flags.add_auditing(parser)
    text = "for the coverage: the pilot films the whole flight, and so no item starts the video"
    parser.add_argument("--filmed", action="store_true", help=text)
    flags.add_rules(parser)
    flags.add_map(parser, f". Last come the missions ({', '.join(suffixes(MISSIONS))}); by default a job's own")
    # No setting of the job: as one, it would replace the job's vehicle, and so its radius.
    text = "what flies a mission whose file does not say (default: the job's)"
    parser.add_argument("--vehicle", choices=KINDS, help=text)
    text = "an .html flight report of the missions, with any fault"
    parser.add_argument("-o", "--output", action="append", default=[], metavar="FILE", help=text)


def run(options: argparse.Namespace) -> Report:
    files, paths = maps_and_missions(options.files)
    if not (paths or any(map(is_job, files))):
        if len(files) < 2:
            raise nk.InputError("give a map and then a mission, or a job file (see 'navkit check --help')")
        paths = [Path(files.pop())]  # whose reader says why it is none
    if sum(each.key == "home" for each in options.settings) > 1:
        raise nk.InputError("missions are checked from one --home: check those of each home by themselves")
    job = load_job(files, options.settings)
    for output in options.output:
        _check_view(Path(output))
    is_asked = options.filmed or any(each.key.startswith(("camera", "inspect.")) for each in options.settings)
    request = inspection_request(job)[0] if is_asked or is_inspection(job) else None
    result, checks = checked_missions(job, paths, options.vehicle)
    seen = audit(job, result, request, options.filmed) if request else None
    for output in options.output:
        with working_on("Writing"):
            if all(each.internal.mission for each in checks.values()):
                nk.report(result.volume, [checks, seen], output, origin=job.origin)
            else:  # a job's bare points
                things = result.volume, result.rules, result.checked, seen
                nk.save_html(nk.show(*things, radius=result.radius, origin=job.origin), output)
    return check_report(checks, seen, options.output)


def _check_view(path: Path) -> None:
    """Refuses a bad output before the check, whose answer a late error would hide."""
    if path.suffix.lower() != VIEW_SUFFIX:
        raise nk.InputError(f"cannot write {path}: a view is an {VIEW_SUFFIX} file")
    check_folder(path)
