"""Surveys and rounds that the commands split, and missions that they take several at a time."""

import json
from pathlib import Path

import numpy as np
import pytest
from pyproj import Transformer

import navkit as nk
from navkit.cli import main

TO_DEGREES = Transformer.from_crs(32632, 4326, always_xy=True)
FIELD = np.add([(0, 0), (300, 0), (300, 200), (0, 200), (0, 0)], (500_000, 5_000_000))
JOB = """
sources = {type = "Terrain", heights = [[0, 0], [0, 0]], origin = [499900, 4999900], cell_size = 600, crs = 32632}
build = { voxel_size = 4, headroom = 120 }
"""
SURVEY = "survey job.toml --area field.geojson --height 40 --fov-deg 74 --pixels 4000,3000 --overlap 0.6,0.4"
WEST, EAST = [499_980, 5_000_000, 0], [500_320, 5_000_200, 0]
HOME = "--home 499980,5000000"
STOPS = "--via 500300,5000000,30 --via 500150,5000260,30 --via 499950,5000300,30"
ROUND = f"plan job.toml --from 500000,5000000,0 {STOPS}"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    ring = np.transpose(TO_DEGREES.transform(*FIELD.T)).tolist()
    Path("field.geojson").write_text(json.dumps({"type": "Polygon", "coordinates": [ring]}))
    Path("job.toml").write_text(JOB)

    def run(line):
        code, out = main(line.split()), capsys.readouterr().out
        return code, json.loads(out) if "--json" in line else out

    return run


def written():
    return sorted(file.name for file in Path().iterdir() if file.name not in ("job.toml", "field.geojson"))


@pytest.mark.parametrize("output", ["a.plan", "a.kmz --autopilot dji --model M3E", "a.csv --format litchi"])
def test_the_table_is_of_the_files_and_each_is_clear(run, output):
    code, record = run(f"{SURVEY} {HOME} --endurance 360 -o {output} --json")
    rows = record["sorties"]
    assert (code, record["ok"], record["status"], record["coverage"]) == (0, True, "SUCCESS", 1)
    assert len(rows) > 1
    assert [row["file"] for row in rows] == record["files"] == written()
    assert sum(row["photos"] for row in rows) >= record["photos"]
    home = nk.LatLon(*TO_DEGREES.transform(*WEST[:2])[::-1], 0)
    for row in rows:
        assert 0 < row["battery"] <= 0.8
        assert nk.simulate(nk.read_mission(row["file"], home=home)).duration == pytest.approx(row["time"], rel=0.05)
    code, checked = run(f"check job.toml {' '.join(written())} {HOME},0 --json")
    assert (code, [each["status"] for each in checked["missions"]]) == (0, ["CLEAR"] * len(rows))


def test_the_item_limit_splits_and_tracks_and_views_follow(run):
    code, out = run(f"{SURVEY} --max-items 20 -o a.html -o a.geojson -o a.waypoints")
    missions = sorted(Path().glob("*.waypoints"))
    assert code == 0
    assert "time  battery  photos  items  return height" in out
    assert f"{missions[-1]}: " in out
    assert len(missions) == len(list(Path().glob("a-*.geojson"))) > 1
    assert all(len(file.read_text().splitlines()) <= 21 for file in missions)
    assert f"Profile of {Path(missions[-1]).name}" in Path("a.html").read_text("utf-8")
    assert run(f"view job.toml {missions[0]} {missions[1]} -o b.html")[0] == 0
    assert '"mission 2"' in Path("b.html").read_text("utf-8")


@pytest.mark.parametrize("flags", ["", "-o b.html"])
def test_a_view_of_a_job_is_split_as_its_mission_would_be(run, flags):
    survey = 'survey = { area = "field.geojson", height = 40, spacing = 20 }\n'
    Path("job.toml").write_text(JOB + survey + 'outputs = { path = "a.plan", max_items = 16 }')
    code, viewed = run(f"view job.toml {flags} --json")
    assert (code, written()) == (0, viewed["files"])
    times = [row["time"] for row in run("survey job.toml --json")[1]["sorties"]]
    assert [row["time"] for row in viewed["sorties"]] == times
    assert f'"sortie {len(times)}"' in Path(viewed["files"][0]).read_text("utf-8")


def test_a_table_is_a_track_beside_a_dji_mission_but_not_alone(run):
    assert run(f"{ROUND} --model M3E -o t.csv")[0] == 2
    assert run(f"{ROUND} --model M3E -o a.kmz -o t.csv")[0] == 0
    assert (written(), Path("t.csv").read_text()[:4]) == (["a.kmz", "t.csv"], "time")


def test_a_job_with_two_homes_is_checked_as_it_was_split(run):
    keys = f'home = {[WEST, EAST]}\noutputs = "a.kmz"\nexport.model = "M3E"\n'
    Path("job.toml").write_text(JOB + keys + 'vehicle = { type = "Hover", endurance = 200 }')
    rows = run(f"{SURVEY} --json")[1]["sorties"]
    assert {tuple(row["home"]) for row in rows} == {tuple(WEST), tuple(EAST)}
    code, record = run("check job.toml --json")
    assert (code, [each["file"] for each in record["missions"]]) == (0, written())


def test_a_file_without_a_home_takes_that_of_the_job_if_it_has_one_alone(run):
    keys = 'outputs = "a.csv"\nexport.format = "litchi"\nsurvey.home = '
    Path("job.toml").write_text(f"{JOB}{keys}{WEST}")
    assert run(SURVEY)[0] == run("check job.toml")[0] == 0
    Path("b.csv").write_text(Path("a.csv").read_text().replace("\n4", "\nx", 1))
    assert "b.csv" in run("check job.toml b.csv a.csv --json")[1]["message"]
    Path("job.toml").write_text(f"{JOB}{keys}{[EAST, WEST]}")
    assert "where home is" in run("check job.toml --json")[1]["message"]


def test_the_worst_mission_decides(run):
    assert run("plan job.toml --from 500000,5000000,0 --to 500200,5000000,20 -o low.plan")[0] == 0
    assert run("plan job.toml --from 500000,5000000,0 --to 500200,5000000,80 -o high.plan")[0] == 0
    code, out = run("check job.toml low.plan high.plan --height-band ,50 -o a.html")
    page = Path("a.html").read_text("utf-8")
    assert ("1 of 2 missions are proved clear" in page, "DO NOT FLY" in page) == (True, True)
    assert "high.plan: NOT_CLEAR" in page
    assert (code, [line.split(": ")[:2] for line in out.splitlines()[:2]]) == (
        1,
        [["low.plan", "CLEAR"], ["high.plan", "NOT_CLEAR"]],
    )


def test_a_round_is_split_but_no_route_that_ends_elsewhere(run):
    code, record = run(f"{ROUND} --return-to-start --endurance 900 --json")
    assert (code, "sorties" in record) == (0, False)
    assert f"{record['battery']:.0%} of the battery" in record["message"]
    code, record = run(f"{ROUND} --return-to-start --via 499950,4999950,30 {STOPS} --endurance 280 --json")
    assert (code, len(record["sorties"]) > 1) == (0, True)
    assert run(f"{ROUND} --endurance 60 -o a.plan")[0] == 1
    assert run(f"{ROUND} --max-items 4 -o a.plan")[0] == 2
    assert written() == []


def test_a_place_out_of_reach_gives_only_a_view(run):
    code, record = run(f"{ROUND} --return-to-start --endurance 40 -o a.plan -o a.csv -o a.html --json")
    assert (code, record["ok"], record["sorties"], written()) == (1, False, [], ["a.html"])


def test_files_of_an_earlier_job_stop_all_outputs_or_are_named(run):
    Path("a-99.plan").write_text("earlier")
    code, record = run(f"{SURVEY} {HOME} --endurance 360 -o a.waypoints -o a.plan --json")
    assert (code, written()) == (2, ["a-99.plan"])
    assert "a-99.plan would stay" in record["message"]
    code, record = run(f"{SURVEY} {HOME} -o a.plan --json")
    assert (code, "a-99.plan" in record["warnings"][-1]) == (0, True)


def test_an_aircraft_that_stops_for_each_photo_still_fills_its_batteries(run):
    rows = run(f"{SURVEY} {HOME} --endurance 600 --model Mini4Pro -o a.kmz --json")[1]["sorties"]
    assert len(rows) <= sum(row["battery"] for row in rows) / 0.8 + 3


def test_raised_return_heights_are_vouched_for_by_a_flag_or_a_key(run):
    tower = '[{type = "Box", low = [500020, 4999990, 0], high = [500040, 5000010, 70]}, {type = "Terrain"'
    job = JOB.replace('{type = "Terrain"', tower).replace("32632}", "32632}]")
    Path("job.toml").write_text(job)
    line = f"{SURVEY} {HOME} --endurance 400 -o a.plan --json"
    code, record = run(line)
    assert (code, written()) == (2, [])
    assert "return_height='least'" in record["message"]
    assert max(row["return_height"] for row in run(f"{line} --return-height least")[1]["sorties"]) > 70
    assert run(f"check job.toml {' '.join(written())}")[0] == 1
    Path("job.toml").write_text(f'{job}export.return_height = "least"')
    assert run(f"check job.toml {' '.join(written())}")[0] == 0
