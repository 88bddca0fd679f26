"""`navkit survey`, and lines in a job."""

import json
from pathlib import Path

import numpy as np
import pytest
from pyproj import Transformer
from support.raster_samples import rasterio

import navkit as nk
from navkit.cli import main

TO_DEGREES = Transformer.from_crs(32632, 4326, always_xy=True)
FIELD = np.array([(0, 0), (120, 0), (120, 80), (0, 80), (0, 0)]) + np.array([550_000, 4_950_000])
SURVEY = "survey a.tif --voxel-size 4 --area field.geojson --json"
JOB = """
sources = "a.tif"
outputs = ["field.plan", "field.html"]
camera = "Mavic 3E"
build.voxel_size = 4
export.return_height = 90

[survey]
area = "field.geojson"
height = "200ft"
overlap = [0.75, 0.7]
home = { where = [549950, 4949950], height = 0 }
"""


def write_map(cells):
    """Level ground at 100 m for 600 m about the field, in a map of so many cells of 10 m."""
    place = rasterio.Affine(10, 0, 550_000 - 5 * cells, 0, -10, 4_950_000 + 5 * cells)
    layout = {"tiled": True, "sparse_ok": True, "nodata": -1}
    with rasterio.open("a.tif", "w", "GTiff", cells, cells, 1, 32632, place, "float32", **layout) as file:
        file.write(np.full((60, 60), 100, np.float32), 1, window=((cells // 2 - 30, cells // 2 + 30),) * 2)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_map(60)
    ring = np.transpose(TO_DEGREES.transform(*FIELD.T)).tolist()
    Path("field.geojson").write_text(json.dumps({"type": "Polygon", "coordinates": [ring]}))
    Path("job.toml").write_text(JOB)
    return lambda line: (main(line.split()), *capsys.readouterr())


def test_a_job_is_surveyed_checked_built_and_viewed(run):
    code, out, err = run("survey job.toml --json")
    record = json.loads(out)
    assert (code, err, record["coverage"], record["files"]) == (0, "", 1, ["field.plan", "field.html"])
    assert record["points"][0][:2] == record["points"][-1][:2] == [549950, 4949950]
    assert max(z for *_, z in record["points"]) == pytest.approx(160.96, abs=6.1)
    assert run("check job.toml")[0] == 0
    assert run("build job.toml -o a.nav")[0] == 0
    assert json.loads(run("view job.toml a.nav --profile --json")[1])["photos"] == record["photos"]


def test_flags_replace_a_jobs_camera_height_and_home(run):
    lon, lat = TO_DEGREES.transform(550_200, 4_950_000)
    flags = f"--fov-deg 90 --pixels 4000,3000 --gsd 2cm --latlon --home {lat},{lon} -o a.csv"
    record = json.loads(run(f"survey job.toml --json {flags}")[1])
    assert record["gsd"] == pytest.approx(0.02, rel=0.1)
    assert record["points"][0][:2] == pytest.approx([550_200, 4_950_000], abs=0.01)


def test_an_area_is_given_by_its_corners(run):
    survey = "survey a.tif --voxel-size 8 --camera mavic3e --height 120 --json --area"
    Path("field.geojson").rename("a,b,c,d.geojson")
    filed = json.loads(run(f"{survey} a,b,c,d.geojson")[1])["points"]
    for corners, flag in (FIELD, ""), (np.transpose(TO_DEGREES.transform(*FIELD.T))[:, ::-1], "--latlon"):
        area = ",".join(f"{value:.30f}" for value in corners[:4].ravel())  # longer than a file's name may be
        assert np.allclose(json.loads(run(f"{survey} {area} {flag}")[1])["points"], filed, rtol=0, atol=0.01)
    assert "2 numbers for each corner" in run(f"{survey} 0,0,9,0,9")[2]


def test_a_large_map_is_read_round_the_area(run):
    write_map(50_000)
    code, out, err = run(f"{SURVEY} --camera mavic3e --height 120")
    assert (code, json.loads(out)["coverage"]) == (0, 1)
    assert "too large to build whole" in err
    assert run(f"{SURVEY} --camera mavic3e --height 120 -o a.plan")[0] == 0
    code, out, err = run("check a.tif a.plan --voxel-size 4")
    assert (code, "too large to build whole" in err) == (0, True)


def test_a_shortfall_writes_no_mission_and_names_the_flag_that_accepts_it(run):
    line = f"{SURVEY} --camera mavic3e --height 30 --spacing 100 --angle-deg 90 -o a.csv -o a.html"
    code, out, _ = run(line)
    record = json.loads(out)
    assert (code, record["status"], record["files"]) == (1, "SHORTFALL", ["a.html"])
    assert record["missed"]["too few photos"] == pytest.approx(1 - record["coverage"])
    assert run(f"{line} {record['message'].split('accept it with ')[1].rstrip('.')}")[0] == 0


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("survey a.tif --height 40", "give --area"),
        (f"{SURVEY} --height 40", "needs --height and --spacing"),
        (f"{SURVEY} --height 40 --camera brownie", "Mavic 3E"),
        (f"{SURVEY} --height 40 --camera mavic3e --fov-deg 70", "give either"),
        (f"{SURVEY} --height 40 --fov-deg 70", "needs pixels"),
        ("survey job.toml --area absent.kml", "absent.kml"),
    ],
)
def test_bad_input_names_its_cause(run, line, cause):
    code, _, err = run(line)
    assert code == 2
    assert cause in err


def test_a_line_in_degrees_keeps_its_actions(run):
    Path("line.toml").write_text("""
        sources = { type = "Box", low = [-50, -50, -1], high = [150, 150, 0] }
        origin = [47, 8, 400]
        outputs = "line.plan"
        build.voxel_size = 2
        export.return_height = 60
        plan.start = [0, 0, 0]
        [[plan.via]]
        tolerance = "10ft"
        points = [
            { place = { where = [0, 20], height = 50 }, actions = { type = "PhotoEvery", metres = "50ft" } },
            { lat = 47.001, lon = 8, alt = 450 },
        ]
    """)
    code, out, _ = run("plan line.toml --json")
    assert code == 0
    assert json.loads(out)["points"][-1] == pytest.approx([0, 111.2, 50], abs=0.1)
    assert [item.params[0] for item in nk.read_mission("line.plan").items if item.command == 206][:1] == [15.24]
