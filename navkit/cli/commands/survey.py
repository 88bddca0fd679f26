"""`navkit survey`."""

from __future__ import annotations

from functools import partial

from navkit.cli import flags
from navkit.cli.commands import plan
from navkit.cli.jobs.survey import plan_survey

SUMMARY = "cover an area or a corridor with photos or sonar, and measure what is covered"
EXAMPLES = """\
  navkit survey terrain.tif --voxel-size 2 --area field.kml --camera "Mavic 3E" --gsd 2cm -o field.plan -o field.html
  navkit survey site.laz --area road.geojson --width 80 --fov-deg 74 --pixels 4000,3000 --height 200ft -o road.plan
  navkit survey seabed.tif --water 0 --domain underwater --area wreck.geojson --height 5 --spacing 20 -o wreck.csv
  navkit survey job.toml --overlap 0.75,0.7

exit status: 0 for a plan that covers enough, 1 for none, 2 for bad input"""

add_flags = partial(plan.add_flags, add_own=flags.add_surveying)
run = partial(plan.run, planned=plan_survey)
