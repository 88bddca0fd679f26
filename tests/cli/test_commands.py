"""The command line: what it prints and writes, and its exit codes."""

import io
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import navkit as nk
from navkit.cli import main

WALL = "v 0 -5 -2\nv 0 5 -2\nv 0 5 3\nv 0 -5 3\nf 1 2 3 4\n"
ROUND_THE_WALL = "plan wall.obj --from -4,-1,-.5 --to 4,1,0 --bounds -6,-8,-2,6,8,2"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command beside wall.obj, and gives the exit code, stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    Path("wall.obj").write_text(WALL)
    Path("empty.obj").touch()
    return lambda line, *words: (main([*line.split(), *words]), *capsys.readouterr())


def expected_route(**settings):
    volume = nk.build("wall.obj", bounds=((-6, -8, -2), (6, 8, 2)), **settings)
    return nk.plan(volume, (-4, -1, -0.5), (4, 1, 0))


def test_a_name_that_the_output_cannot_encode_is_escaped(run, monkeypatch):
    monkeypatch.setattr(sys, "stdout", pipe := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    zone = {"type": "Point", "coordinates": [4.511256, 0]}  # the origin of the map
    Path("a.geojson").write_text(
        json.dumps({"type": "Feature", "geometry": zone, "properties": {"name": "Łódź", "radius": 30}})
    )
    assert run(f"{ROUND_THE_WALL} --crs EPSG:32632 --no-fly a.geojson")[0] == 1
    assert b"\\u0141\xf3d\\u017a" in pipe.buffer.getvalue()


def test_text(run):
    code, out, err = run(ROUND_THE_WALL)
    heading, *rows = out.splitlines()
    assert (code, err, heading) == (0, "", f"SUCCESS: {expected_route().message}")
    assert np.loadtxt(rows) == pytest.approx(expected_route().points, abs=1e-6)


@pytest.mark.parametrize(
    ("options", "settings"),
    [
        ("", {}),
        ("--voxel-size 0.2 --chunk-size 3.2 --workers 2", {"voxel_size": 0.2, "chunk_size": 3.2}),
        ("--radius 0", {"radius_tiers": 0}),
        ("--radius-tiers 2,1 --no-hierarchy", {"radius_tiers": (1, 2), "hierarchy": False}),
    ],
)
def test_json_and_csv_hold_the_route_of_the_library(run, options, settings):
    code, out, _ = run(f"{ROUND_THE_WALL} --json -o route.csv {options}")
    record, route = json.loads(out), expected_route(**settings)
    assert (code, record["status"], record["ok"]) == (0, "SUCCESS", True)
    assert (record["length"], record["radius"]) == (route.length, route.radius)
    assert record["stats"]["method"] == route.stats.method
    assert record["points"] == route.points.tolist() == np.loadtxt("route.csv", delimiter=",", skiprows=1).tolist()


def test_the_tier_follows_radius_and_spare(run):
    record = json.loads(run(f"{ROUND_THE_WALL} --json --radius 0.75 --spare 0.5 --method hierarchical")[1])
    assert (record["radius"], record["spare"], record["stats"]["method"]) == (0.75, 0.5, "hierarchical")


@pytest.mark.parametrize("start", [["--from=-4,-1,-0.5"], ["--from", "(-4, -1, -0.5)"], ["--from", "-.4e1,-1,-.5"]])
def test_ways_to_write_a_negative_point(run, start):
    code, out, _ = run("plan wall.obj --to 4,1,0 --padding 5 --json", *start)
    assert (code, json.loads(out)["points"][0]) == (0, [-4, -1, -0.5])


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ("--from 0,0,0", "START_OCCUPIED"),
        ("--to 0,0,0", "GOAL_OCCUPIED"),
        ("--to 40,0,0", "OUT_OF_BOUNDS"),
        ("--bounds -6,-4,-2,6,4,2", "UNREACHABLE"),
        ("--units 2", "UNREACHABLE"),
        ("--max-expansions 0", "EXPANSION_LIMIT"),
    ],
)
def test_no_route_exits_with_1_and_writes_nothing(run, options, status):
    code, out, err = run(f"{ROUND_THE_WALL} {options} --json -o route.csv")
    record = json.loads(out)
    assert (code, err, record["status"], record["ok"]) == (1, "", status, False)
    assert (record["length"], record["points"]) == (None, [])
    assert not Path("route.csv").exists()


def test_separate_points_are_read_beside_a_mesh(run):
    np.savetxt("posts.xyz", [(3, y, z) for y in range(0, 36, 3) for z in range(0, 36, 3)])
    builds = (run(f"build wall.obj posts.xyz -o a.nav --json {flag}")[1] for flag in ("", "--fill points"))
    closed, separate = (json.loads(each)["radius_tiers"][0] for each in builds)
    assert separate == 0.5 < 1.5 < closed


def test_up_and_fill_reach_the_reader(run):
    beneath = "plan wall.obj --up x --from 0,0,-2 --to 1,1,-2 --padding 4"
    assert run(f"{beneath} --fill none")[0] == 0
    assert "read it with --fill none" in run(beneath)[1]
    assert run(f"{beneath} --fill below")[1].startswith("START_OCCUPIED")


def test_a_stale_output_file_is_pointed_out(run):
    Path("route.csv").write_text("old")
    code, _, err = run(f"{ROUND_THE_WALL} --to 0,0,0 -o route.csv")
    assert (code, Path("route.csv").read_text()) == (1, "old")
    assert "still the earlier file" in err


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("", "COMMAND"),
        ("fly", "invalid choice"),
        ("plan wall.obj --from 1,1,1", "--to"),
        ("plan absent.obj --from 1,1,1 --to 2,2,2", "absent.obj"),
        ("plan empty.obj --from 1,1,1 --to 2,2,2", "empty.obj"),
        (f"{ROUND_THE_WALL} --from 1,2", "--from"),
        (f"{ROUND_THE_WALL} --from nan,0,0", "nan"),
        (f"{ROUND_THE_WALL} --voxel-size -1", "--voxel-size"),
        (f"{ROUND_THE_WALL} --voxel-size 1e-7", "would fit"),
        (f"{ROUND_THE_WALL} --radius -1", "--radius"),
        (f"{ROUND_THE_WALL} --radius 99 --radius-tiers 1", "over 64 voxels"),
        (f"{ROUND_THE_WALL} --units furlongs", "units"),
        (f"{ROUND_THE_WALL} --voxel 1", "--voxel"),
        (f"{ROUND_THE_WALL} --waypoints stops.csv", "give either"),
        (f"{ROUND_THE_WALL} --autopilot px4", "give -o"),
        (f"{ROUND_THE_WALL} --max-items 9 -o a.csv", "--max-items applies to a mission"),
        (f"{ROUND_THE_WALL} --home 0 -o a.csv", "--home applies to a mission"),
        (f"{ROUND_THE_WALL} --step 1 -o a.glb", "--step applies to a table"),
        (f"{ROUND_THE_WALL} --profile --slice z=0 -o a.html", "--slice does not apply to a profile"),
        ("view wall.obj --profile --layers margin", "--layers does not apply to a profile"),
        ("check wall.obj m.plan --home 0,0,0 --home 1,1,0", "one --home"),
        ("check m.plan wall.obj", "m.plan is a mission, not a map"),
        ("check unread.obj unread.plan -o fixed.plan", "a view is an .html file"),
        ("check unread.obj unread.plan -o absent/m.html", "absent"),
        ("plan wall.obj m.plan", "draws it with -o"),
        ("view wall.obj m.plan --from 1,1,1", "give either"),
        (f"{ROUND_THE_WALL} --format csv -o a.kml", "--format applies to no output"),
        (f"{ROUND_THE_WALL} --format cvs -o a.kml", "--format"),
        (f"{ROUND_THE_WALL} -o a.plan", "--crs"),
        ("info empty.obj", "empty.obj"),
        ("info site.nav --up y", "--up"),
        (f"{ROUND_THE_WALL} --home 1,2", "--home"),
        (f"{ROUND_THE_WALL} --origin 95,0,0", "--origin"),
        (f"{ROUND_THE_WALL} -o route.txt", ".csv"),
        (f"{ROUND_THE_WALL} -o absent/route.csv", "absent"),
    ],
)
def test_bad_input_exits_with_2_and_one_line(run, line, words):
    code, out, err = run(line)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert words in err
    code, out, _ = run(line, "--json")
    assert (code, json.loads(out)["status"]) == (2, "ERROR")


def test_ctrl_c_exits_with_130(run, monkeypatch):
    def interrupted(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(nk, "build", interrupted)
    assert run(ROUND_THE_WALL) == (130, "", "")


@pytest.mark.parametrize("slip", ["--max-items 2", "-o a.html --slice z=99"])
def test_outputs_are_written_together_or_not_at_all(run, slip):
    Path("a.csv").write_text("old")
    before = set(Path().iterdir())
    assert run(f"{ROUND_THE_WALL} --origin 47,8,400 --home -2 -o a.csv -o a.plan {slip}")[0] == 2
    assert (Path("a.csv").read_text(), set(Path().iterdir())) == ("old", before)


def test_a_missing_origin_is_refused_before_building(run):
    code, _, err = run(f"{ROUND_THE_WALL} --voxel-size 1e-7 -o a.plan")
    assert (code, "a.plan needs --origin" in err) == (2, True)


@pytest.mark.parametrize(("flags", "margin"), [("", 0.5), ("--radius 2", 2), ("--radius 0.5 --spare 1", 2)])
def test_a_view_has_the_margin_of_the_radius(run, flags, margin):
    assert run(f"view wall.obj --radius-tiers 0.5,2 --layers margin {flags}")[0] == 0
    assert f"margin of {margin} m" in Path("wall.html").read_text("utf-8")


def test_a_profile_escapes_its_title_and_says_if_there_is_none(run):
    assert run(f"{ROUND_THE_WALL} --profile -o a.html --title $cost$")[0] == 0
    assert "$cost$" not in Path("a.html").read_text("utf-8")
    assert "b.html is not written" in run(f"{ROUND_THE_WALL} --to 0,0,0 --profile -o b.html")[2]


def test_info_describes_a_map(run):
    record = json.loads(run("info wall.obj --units 2 --json")[1])
    assert (record["source"][:4], record["bounds"], record["crs"]) == ("Mesh", [[0, -10, -4], [0, 10, 6]], None)
    Path("utm.xyz").write_text("500000 5200000 1\n500010 5200010 2\n")
    out = run("info utm.xyz --crs EPSG:32632")[1]
    assert all(words in out for words in ("Points", "UTM zone 32N", "[46.95"))


def test_messages_name_flags_unless_there_is_a_job(run):
    assert "pass --snap" in run(f"{ROUND_THE_WALL} --to 0,0,0")[1]
    Path("job.toml").write_text('sources = "wall.obj"')
    assert "pass snap" in run(f"{ROUND_THE_WALL} job.toml --to 0,0,0")[1]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (f"{ROUND_THE_WALL} --max-expansions -1", "--max-expansions must be"),  # a name
        (f"{ROUND_THE_WALL} --max-speed 0", "--max-speed must be"),  # a vehicle's limit
        (f"{ROUND_THE_WALL} --to 0,0,0 --snap 0.25", "within --snap 0.25."),  # with a number
        (f"{ROUND_THE_WALL} --max-expansions 0", "--max-expansions 0."),  # with a number that is false
        (f"{ROUND_THE_WALL} --domain underwater", "--domain underwater needs"),  # with a word
        ("info depths.csv", "pass --depths if"),  # a switch
        (f"{ROUND_THE_WALL} --depth-band 1,2", "build it with --water Z"),  # with another form of value
        ("plan grid.xyz --crs EPSG:32632 --from 46.95,9,5 --to 46.96,9,5", "use --latlon"),  # with another name
    ],
)
def test_each_kind_of_argument_is_named_by_its_flag(run, line, words):
    Path("depths.csv").write_text("x,y,depth\n0,0,1\n5,5,3\n")
    Path("grid.xyz").write_text("500000 5200000 1\n500010 5200010 2\n")
    _, out, err = run(line)
    assert words in out + err


def test_the_library_keeps_its_spelling_after_a_command(run):
    assert "--voxel-size" in run(f"{ROUND_THE_WALL} --voxel-size -1")[2]
    with pytest.raises(nk.InputError, match=r"^voxel_size must"):
        nk.build("wall.obj", voxel_size=-1)


def test_a_file_that_is_named_like_an_argument_keeps_its_name(run):
    assert "cannot read snap=2 voxel_size" in run("info", "snap=2 voxel_size")[2]


def test_a_failed_write_names_the_output_and_not_its_draft(run, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    code, _, err = run(f"{ROUND_THE_WALL} -o a.csv")
    assert (code, err) == (2, "navkit: error: a.csv: cannot be written: No space left on device\n")


def test_a_surprising_vehicle_is_named(run):
    assert "warning: --speed implies a Walker" in run(f"{ROUND_THE_WALL} --speed 5")[2]
    assert "implies" not in run(f"{ROUND_THE_WALL} --speed 5 --vehicle walker")[2]


def test_a_stray_error_of_the_system_is_not_blamed_on_printing(run, monkeypatch):
    def failing(*_, **__):
        raise OSError(24, "Too many open files")

    monkeypatch.setattr(nk, "build", failing)
    assert run(ROUND_THE_WALL) == (2, "", "navkit: error: [Errno 24] Too many open files\n")


def test_demo(run):
    code, out, _ = run("demo --folder results")
    assert code == 0
    assert all(words in out for words in ("SUCCESS", "navkit-demo.html", "navkit-demo.plan"))
    assert Path("results/navkit-demo.html").stat().st_size
    assert nk.read_mission("results/navkit-demo.plan").items


@pytest.mark.parametrize(("line", "code", "words"), [("plan --help", 0, "--from"), ("plan", 2, "error")])
def test_as_a_module(line, code, words):
    result = subprocess.run([sys.executable, "-m", "navkit", *line.split()], capture_output=True, text=True)
    assert result.returncode == code
    assert words in result.stdout + result.stderr


YARD = "v -30 -30 0\nv 30 -30 0\nv 30 30 0\nv -30 30 0\nf 1 2 3 4\n"


@pytest.fixture
def yard(run):
    Path("yard.obj").write_text(YARD)
    return run


def write_mission(height, takes_off=True):
    first = f"3 22 0 0 0 0 0 0 {height}" if takes_off else f"3 16 0 0 0 0 47.5 8.4998 {height}"
    rows = ["0 16 0 0 0 0 47.5 8.4998 400", first, f"3 16 0 0 0 0 47.5 8.5002 {height}"]
    Path("m.waypoints").write_text("QGC WPL 110\n" + "".join(f"{at} 0 {row} 1\n" for at, row in enumerate(rows)))


@pytest.mark.parametrize(
    ("height", "options", "code", "item"),
    [
        (2, "", 1, 2),
        (2, "--home 8", 0, None),
        (2, "--home -15,0,8", 0, None),
        (2, "--latlon --home 47.5,8.4998,408", 0, None),
        (10, "", 0, None),
        (10, "--radius 2.5", 1, 2),
        (6, "--position-error 0", 0, None),
        (150, "", 0, None),
        (150, "--headroom 20", 3, 1),
    ],
)
def test_check(yard, height, options, code, item):
    write_mission(height)
    status, out, _ = yard(
        f"check yard.obj wall.obj m.waypoints --origin 47.5,8.5,400 --vehicle copter --json {options}"
    )
    assert (status, json.loads(out)["item"], json.loads(out)["ok"]) == (code, item, code == 0)


def test_check_draws_the_mission_and_its_fault(yard):
    write_mission(2)
    code, out, _ = yard("check yard.obj wall.obj m.waypoints --origin 47.5,8.5,400 -o m.html --json")
    assert (code, json.loads(out)["files"]) == (1, ["m.html"])
    assert all(words in Path("m.html").read_text("utf-8") for words in ("take-off in item 1", "NOT_CLEAR"))


def test_a_dive_has_a_submarines_speed_by_default(yard):
    dive = "plan yard.obj --water 9 --domain underwater --from 0,0,4 --to 9,0,4 --origin 47.5,8.5,400 -o a.plan"
    assert yard(dive)[::2] == (0, "")
    assert max(item.params[1] for item in nk.read_mission("a.plan").items if item.command == 178) == 1


def test_check_in_words(yard):
    write_mission(2)
    code, out, _ = yard("check yard.obj wall.obj m.waypoints --origin 47.5,8.5,400")
    assert (code, out.startswith("NOT_CLEAR: The flight to item 2")) == (1, True)
    write_mission(10)
    code, out, _ = yard("check yard.obj m.waypoints --origin 47.5,8.5,400")
    assert (code, out.startswith("UNPROVED: "), "--vehicle copter or --vehicle plane" in out) == (3, True, True)
    assert yard("check yard.obj m.waypoints")[0] == yard("check m.waypoints yard.obj")[0] == 2


@pytest.mark.parametrize(
    "places",
    [
        "--from -15,0,0 --via 0,12,9 --to 15,0,0",
        "--latlon --from 47.5,8.4998,408 --to 47.5,8.5002,408 --bounds 47.4998,8.4997,400,47.5002,8.5003,440",
        "--waypoints m.waypoints --autopilot px4 --altitude amsl --max-speed 3 --max-items 50",
    ],
)
def test_a_planned_mission_checks_clear(yard, places):
    write_mission(8)
    code, out, err = yard(f"plan yard.obj wall.obj --origin 47.5,8.5,400 {places} -o out.plan --json")
    assert code == 0, err
    assert "Home is at" in json.loads(out)["mission"]
    assert yard("check yard.obj wall.obj out.plan --origin 47.5,8.5,400")[0] == 0


def test_holds_and_limits_imply_a_vehicle(yard):
    Path("stops.csv").write_text("x,y,z,hold\n-15,0,2,\n15,0,60,3\n")
    assert yard("plan yard.obj --waypoints stops.csv -o out.csv")[0] == 0
    assert yard("plan yard.obj --from 0,0,2 --to 20,0,2 --max-speed 2 -o out.csv")[0] == 0
    assert np.genfromtxt("out.csv", delimiter=",", names=True)["vx"].max() == pytest.approx(2, abs=0.01)


@pytest.mark.parametrize(
    "line",
    [
        "hill.asc --above-ground --from 15,15,5 --to 25,15,70",
        "hill.asc --above-ground --latlon --origin 0,0,0 --from 1.35655e-4,1.34747e-4,5 --to 1.35655e-4,2.24579e-4,70",
        "hill.toml",
    ],
)
def test_places_may_be_above_the_ground(run, line):
    Path("hill.asc").write_text("ncols 4\nnrows 3\nxllcorner 0\nyllcorner 0\ncellsize 10\n" + "100 102 104 106\n" * 3)
    Path("hill.toml").write_text(
        'sources = "hill.asc"\norigin = [0, 0, 0]\n[plan]\nstart = {where = [15, 15], height = 5}\n'
        "goal = {where = {lat = 0.000135655, lon = 0.000224579}, height = 70}\n"
    )
    code, out, err = run(f"plan {line} --json")
    assert (code, err) == (0, "")
    assert json.loads(out)["points"] == pytest.approx(np.array([(15, 15, 107), (25, 15, 174)]), abs=1e-3)


@pytest.mark.parametrize(
    ("words", "code"),
    [
        ("yard.obj m.waypoints", 3),
        ("yard.obj m.waypoints --vehicle hover", 0),
        ("yard.obj m.waypoints --vehicle fixed-wing", 1),
        ("plane.toml m.waypoints", 1),
        ("plane.toml m.waypoints --vehicle copter", 0),
        ("plane.toml m.waypoints --vehicle copter --radius 9", 1),
        ("wide.toml m.waypoints --vehicle copter", 1),
    ],
)
def test_a_check_takes_its_vehicle_and_radius_from_a_flag_or_the_job(yard, words, code):
    write_mission(10)
    Path("plane.toml").write_text('sources = ["yard.obj"]\n[vehicle]\ntype = "FixedWing"\n')
    Path("wide.toml").write_text(Path("plane.toml").read_text() + "radius = 9\n")
    assert yard(f"check {words} --origin 47.5,8.5,400")[0] == code


def test_the_way_home_is_stated_by_flags(yard):
    Path("tower.obj").write_text("v 0 -5 0\nv 0 5 0\nv 0 5 30\nv 0 -5 30\nf 1 2 3 4\n")
    Path("high.param").write_text("RTL_ALT,4000\n")
    site = "yard.obj tower.obj --origin 47.5,8.5,400"
    code, _, err = yard(f"plan {site} --from -20,0,0 --to 20,0,0 -o a.plan")
    assert (code, "--return-height 37" in err, "--failsafe retrace" in err) == (2, True, True)
    for flags in ("--return-height 37", "--return-height least", "--failsafe retrace", "--parameters high.param"):
        assert yard(f"plan {site} --from -20,0,0 --to 20,0,0 -o a.plan {flags}")[0] == 0
        assert (yard(f"check {site} a.plan {flags}")[0], yard(f"check {site} a.plan")[0]) == (0, 1)
