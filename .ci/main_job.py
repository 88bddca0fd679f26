"""From a file to a picture and a mission, in Python and at the command line, with an installed navkit."""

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

ends = ["--from", ",".join(map(str, start)), "--to", ",".join(map(str, goal))]
command = shutil.which("navkit", path=sysconfig.get_path("scripts"))
printed = subprocess.check_output([command, "plan", "city.stl", *ends, "--json"])
assert json.loads(printed)["ok"]
print(f"It works on Python {sys.version.split()[0]} with NumPy {np.__version__}: {volume.digest[:12]} {route}")
