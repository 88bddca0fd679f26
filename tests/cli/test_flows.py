"""Forecasts and departures, from Python, flags and job files."""

import json
from pathlib import Path

import numpy as np
import pytest
from pyproj import Transformer
from support.raster_samples import rasterio

import navkit as nk
from navkit.cli import main

RTOFS = Path(__file__).parents[3] / "shared/data/flows/wa_RTOFS_global.nc"
CORNER = np.round(Transformer.from_crs(4326, 32610, always_xy=True).transform(-125.2, 48.2))
AREA = (CORNER + np.array([(200, 200), (600, 200), (600, 400), (200, 400)])).tolist()
HOME = [*(CORNER + 100).tolist(), 0]
SURVEY = f"""
sources = "seabed.tif"
outputs = "survey.plan"
build = {{ voxel_size = 2, water = {{ level = 0 }} }}
vehicle = {{ type = "Torpedo" }}
rules = {{ type = "read_flow", path = '{RTOFS}', u = "water_u", v = "water_v" }}
survey = {{ area = {AREA}, height = 15, spacing = 50, home = {HOME}, depart = 2024-10-30T06:00:00Z }}
"""
TIDE = """
sources = { type = "Box", low = [0, 0, -31], high = [400, 100, -30] }
build = { voxel_size = 2, water = { level = 0 } }
rules = { type = "Flow", velocity = [[-0.5, 0, 0], [0.5, 0, 0], [-0.5, 0, 0]], times = [0, 11500, 23000] }
plan = { start = [20, 50, -10], goal = [380, 50, -10], domain = "underwater" }
"""


@pytest.fixture(autouse=True)
def _in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(capsys, words):
    status = main([*words.split(), "--json"])
    out, err = capsys.readouterr()
    assert status == 0, out + err
    return json.loads(out)


@pytest.mark.skipif(not RTOFS.exists(), reason="needs the forecast")
def test_a_torpedo_surveys_a_seabed_in_a_real_forecast(capsys):
    x, y = np.meshgrid(np.arange(80), np.arange(60))
    place = rasterio.Affine(10, 0, CORNER[0], 0, -10, CORNER[1] + 600)
    with rasterio.open("seabed.tif", "w", "GTiff", 80, 60, 1, "EPSG:32610", place, "float32") as file:
        file.write(-50 + 4 * np.sin(x / 8) + 3 * np.cos(y / 6), 1)
    volume = nk.build("seabed.tif", voxel_size=2, water=nk.Water(level=0))
    flow = nk.read_flow(RTOFS, volume, time=("2024-10-30", "2024-10-31"))
    plan = nk.survey(volume, AREA, nk.Torpedo(), height=15, spacing=50, home=HOME, rules=flow, depart="2024-10-30T06")
    assert plan.ok, plan.message
    assert nk.check(volume, plan, rules=flow).ok
    states = plan.route.trajectory.sample(np.linspace(100, plan.route.trajectory.duration - 100, 200))
    dates = np.datetime64("2024-10-30T06") + states.time.astype("timedelta64[s]")
    assert np.ptp(np.linalg.norm(states.velocity, axis=1)) > 0.1
    assert np.linalg.norm(states.velocity - flow.sample(states.position, dates), axis=1) == pytest.approx(1.5, rel=0.01)

    Path("job.toml").write_text(SURVEY)
    record = run(capsys, "survey job.toml")
    assert record["depart"] == "2024-10-30T06:00:00.000Z"
    assert record["duration"] == pytest.approx(plan.route.trajectory.duration, rel=0.02)
    assert "from a start at 2024-10-30T06:00:00Z" in run(capsys, "check job.toml")["message"]


def test_flags_set_or_choose_the_departure(capsys):
    Path("job.toml").write_text(TIDE)
    early, late = (run(capsys, f"plan job.toml --depart {time}") for time in (0, 11_400))
    assert (early["duration"], late["duration"]) == pytest.approx((360 / 0.53, 360 / 1.495), rel=0.03)
    best = run(capsys, "plan job.toml --best-departure 0,22800")
    assert abs(best["depart"] - 11_400) < 600
    assert best["departures"][-1]["duration"] is None  # it would outlast the flow
