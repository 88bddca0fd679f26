"""From a file to a route, a survey, an inspection, missions and reports, with navkit installed without extras."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import numpy as np
import trimesh

import navkit as nk

assert Path(nk.__file__).is_relative_to(sys.prefix), "navkit is not the installed one"
os.chdir(tempfile.mkdtemp())
city, origin = nk.scenes.city(128), nk.LatLon(47.3977, 8.5456, 488)
start, goal = city.queries[0]
trimesh.Trimesh(city.vertices, city.faces).export("city.stl")

volume = nk.build("city.stl", radius_tiers=(0.5, 1.5), path="city.nav")
route = nk.plan(volume, (*start[:2], 0), goal, nk.Hover(radius=0.4), spare=1)
assert route.ok, route.message
mission = nk.export(route, "route.plan", origin=origin, failsafe="retrace")
assert nk.check(volume, mission, origin=origin, failsafe="retrace")
assert nk.simulate("route.plan").duration > route.trajectory.duration
for suffix in ("waypoints", "csv", "geojson", "glb", "kml"):
    nk.export(route, f"route.{suffix}", origin=origin, failsafe="retrace")
nk.save_html(nk.show(volume, route), "route.html")
nk.save_html(nk.show(volume, route, z=10), "slice.html")
nk.save_html(nk.show_profile(volume, route), "profile.html")
assert nk.plan(volume, (5, 5, 140), (120, 120, 140), nk.FixedWing(airspeed=8), rules=nk.Flow((1, 0, 0))).ok

camera = nk.Camera(fov_deg=74, pixels=(4000, 3000))
tower = nk.Box((0, 0, 0), (4, 4, 10))
yard = nk.build([nk.Box((-30, -30, -1), (90, 60, 0)), tower], voxel_size=0.5, headroom=40)
home, field = nk.AboveGround((-15, 0), 0), [(20, -10), (70, -10), (70, 40), (20, 40)]
for name, plan in {
    "survey": nk.survey(yard, field, nk.Hover(), camera, height=25, home=home),
    "inspection": nk.inspect(yard, tower, nk.Hover(), camera, gsd="5mm", home=home),
}.items():
    assert plan.ok, plan.message
    mission = nk.export(plan, f"{name}.plan", origin=origin, return_height="least")
    assert nk.check(yard, mission, origin=origin, return_height=30)
    nk.report(yard, [plan, mission], f"{name}.html")
    assert "is proved clear" in Path(f"{name}.html").read_text(encoding="utf-8")

ends = ["--from", ",".join(map(str, start)), "--to", ",".join(map(str, goal))]
command = shutil.which("navkit", path=sysconfig.get_path("scripts"))
printed = subprocess.check_output([command, "plan", "city.stl", *ends, "--json"])
assert json.loads(printed)["ok"]
print(f"It works on Python {sys.version.split()[0]} with NumPy {np.__version__}: {volume.digest[:12]} {route}")
