"""`navkit inspect`, and the coverage that `navkit check` measures."""

import json
from pathlib import Path

import pytest
import trimesh

from navkit.cli import main

LOOK = "--fov-deg 74 --pixels 4000,3000 --max-range 8 --json"
JOB = """
sources = ["tower.stl", "ground.stl"]
origin = [47, 8, 400]
outputs = ["tower.plan", "tower.html"]
camera = { fov_deg = 74, pixels = [4000, 3000] }
vehicle = { type = "Hover", max_speed = 2 }
export.failsafe = "continue"

[inspect]
target = "tower.stl"
max_range = "26ft"
mode = "video"
spare = 1.5
home = [-12, 0, 0]
"""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    trimesh.creation.box(bounds=[(0, 0, 0), (4, 4, 12)]).export("tower.stl")
    trimesh.creation.box(bounds=[(-20, -20, -1), (20, 20, 0)]).export("ground.stl")
    Path("job.toml").write_text(JOB)
    return lambda line: (main(line.split()), json.loads(capsys.readouterr().out))


def test_a_model_is_its_own_target_and_gets_room_at_its_sides(run):
    status, found = run(f"inspect tower.stl {LOOK} --spare 1.5 --overlap 0")
    assert (status, found["status"]) == (0, "SUCCESS")
    assert found["photos"] > 4
    assert found["coverage"] > 0.9
    assert min(z for _, _, z in found["points"]) >= 0


def test_a_box_picks_a_part_of_the_map(run):
    _, found = run(f"inspect tower.stl ground.stl {LOOK} --spare 1 --overlap 0 --target -1,-1,10,5,5,13")
    assert found["ok"]
    assert min(z for _, _, z in found["points"]) > 2


def test_a_jobs_video_is_split_and_its_missions_together_see_as_much(run):
    status, planned = run("inspect job.toml --json --max-items 70")
    assert (status, len(planned["sorties"]) > 1) == (0, True)
    status, checked = run("check job.toml --json -o seen.html")
    assert (status, checked["status"]) == (0, "CLEAR")
    assert checked["coverage"] == pytest.approx(planned["coverage"], abs=0.02)
    _, part = run(f"check tower.stl ground.stl tower-01.plan --target tower.stl {LOOK} --origin 47,8,400")
    assert part["coverage"] < planned["coverage"] - 0.03
    assert part["coverage"] + sum(part["missed"].values()) == pytest.approx(1)
    assert run("build job.toml -o site.nav --json")[0] == 0


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("inspect tower.stl --max-range 8", "give --camera"),
        ("inspect tower.stl --fov-deg 74 --pixels 4000,3000", "give --gsd or --max-range"),
        ("inspect job.toml --target tower.stl -o tower.stl", "an input"),
        ("inspect job.toml --target 1,2,3", "needs 6 numbers"),
        ("inspect job.toml --max-range 1", "keeps 2 m from the structure"),
        (f"inspect tower.stl {LOOK} --spare 1 --overlap 0 --home -6,0,0 --origin 47,8,0 -o m.plan", "Add the ground"),
        ("check tower.stl m.plan --target tower.stl", "give --camera"),
    ],
)
def test_bad_input_is_refused(run, line, cause):
    status, found = run(f"{line} --json")
    assert status == 2
    assert cause in found["message"]


@pytest.mark.parametrize("source", ["--camera mavic3e", "preset.toml"])
def test_a_flag_adjusts_a_preset_camera(run, source):
    Path("preset.toml").write_text('camera = "Mavic 3E"')
    line = f"inspect {source} tower.stl --max-range 8 --spare 1.5 --overlap 0 --json"
    status, found = run(f"{line} --pitch-deg 30,35")
    assert status == 0
    assert "beyond the gimbal" in found["message"]
    assert "GSD of 2.13 mm" in found["message"]  # 8 m * 17.3 mm / 12.29 mm / 5280 pixels
