"""`navkit inspect`."""

from __future__ import annotations

from functools import partial

from navkit.cli import flags
from navkit.cli.commands import plan
from navkit.cli.jobs.inspection import plan_inspection

SUMMARY = "see every part of a structure in photos or a video, and measure what is seen"
EXAMPLES = """\
  navkit inspect crane.dae --camera "Mavic 3E" --gsd 3mm --spare 1 -o crane.html
  navkit inspect site.laz --target tower.ply --camera "Mavic 3E" --max-range 12 --mode video --model M3E -o tower.kmz
  navkit inspect tank.stl --voxel-size 0.1 --home 2,1,1 --spare 0.2 --fov-deg 80 --pixels 4000,3000 --max-range 2
  navkit inspect job.toml --coverage 0.95

Without --bounds or --padding, the space round a model is taken to be free as far as the camera's range, but not below.

exit status: 0 for a plan that sees enough, 1 for none, 2 for bad input"""

add_flags = partial(plan.add_flags, add_own=flags.add_inspecting)
run = partial(plan.run, planned=plan_inspection)
