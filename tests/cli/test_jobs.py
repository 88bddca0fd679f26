"""Jobs and the flags that fill them: each gives the route of the equivalent Python call."""

import datetime
import json
import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
import rasterio
from support.gis_samples import geopackage
from support.waypoint_samples import wpl_of

import navkit as nk
from navkit.cli import main
from navkit.cli.jobs import schema

YARD = "v -30 -30 0\nv 30 -30 0\nv 30 30 0\nv -30 30 0\nf 1 2 3 4\nv 0 -5 0\nv 0 5 0\nv 0 5 9\nv 0 -5 9\nf 5 6 7 8\n"
ENDS = (-20, 0, 5), (20, 1, 5)
JOB = 'sources = ["yard.obj"]\n{}\n[plan]\nstart = [-20, 0, 5]\ngoal = [20, 1, 5]\n{}\n'
ACROSS = "plan yard.obj --from -20,0,5 --to 20,1,5"
BOX, BOX_TOML = nk.Box((-8, 0, 0), (8, 14, 20)), '{type = "Box", low = [-8, 0, 0], high = [8, 14, 20]}'
COSTS = np.array([[[1.0], [9.0]]])
EXAMPLES = re.findall(r"```toml\n(.*?)```", (Path(__file__).parents[2] / "docs" / "jobs.md").read_text(), re.DOTALL)
EXAMPLES += [path.read_text() for path in sorted((Path(__file__).parent / "jobs").glob("*.toml"))]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command beside yard.obj, and gives the exit code and the JSON. A job is saved as job.toml."""
    monkeypatch.chdir(tmp_path)
    Path("yard.obj").write_text(YARD)
    np.save("costs.npy", COSTS)

    def run(line, job=None):
        if job is not None:
            Path("job.toml").write_text(job)
        code = main([*shlex.split(line), "--json"])
        out, err = capsys.readouterr()
        assert code != 2 or err.count("\n") == 1
        return code, json.loads(out)

    return run


def assert_same(result, vehicle=None, *, ends=ENDS, building=None, **request):
    tiers = {"radius_tiers": getattr(vehicle, "radius", 0.5)}
    route = nk.plan(nk.build("yard.obj", **tiers | (building or {})), *ends, vehicle, **request)
    assert route.ok, route.message
    code, record = result
    assert (code, record["message"]) == (0, route.message)
    assert (record["points"], record["cost"]) == (route.points.tolist(), route.cost)
    assert record["duration"] == (route.trajectory.duration if vehicle else None)


def write_zones(west, south, east, north):
    ring = [[west, south], [east, south], [east, north], [west, north], [west, south]]
    Path("zones.geojson").write_text(json.dumps({"type": "Polygon", "coordinates": [ring]}))


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        (f'type = "NoFly", shape = {BOX_TOML}', nk.NoFly(BOX)),
        (
            'type = "keep-in", shape = [{type = "prism", outline = [[-29, -2], [29, -2], [0, 29]], floor = 0, '
            "ceiling = inf}]",
            nk.KeepIn(nk.Prism([(-29, -2), (29, -2), (0, 29)], 0, np.inf)),
        ),
        (
            f'type = "Zone", shape = {BOX_TOML}, tag = "a"}}, {{type = "ZoneProfile", name="p", penalties = {{a = 4}}',
            [nk.Zone(BOX, tag="a"), nk.ZoneProfile("p", penalties={"a": 4})],
        ),
        ('type = "CostField", values = "costs.npy", size = 9', nk.CostField(COSTS, size=9)),
        ('type = "HeightBand", high = 6, above = "datum"', nk.HeightBand(None, 6, "datum")),
        ('type = "PreferClearance", distance = 3', nk.PreferClearance(3)),
        ('type = "PreferOpen"', nk.PreferOpen()),
        ('type = "Link", start = [-2, 0, 5], end = [2, 0, 5], one_way = true', nk.Link((-2, 0, 5), (2, 0, 5))),
        ('type = "Tabu", start = [-3, 6, 5], end = [3, 6, 5], radius = 2', nk.Tabu((-3, 6, 5), (3, 6, 5), 2)),
    ],
)
def test_rules(run, text, rules):
    assert_same(run("plan job.toml", JOB.format(f"rules = [{{{text}}}]", "")), rules=rules)


@pytest.mark.parametrize(
    ("text", "flags", "vehicle"),
    [
        ('"Hover", radius = 1, max_speed = 3', "--radius 1 --max-speed 3", nk.Hover(1, 3)),
        ('"FixedWing", airspeed = 4', "--airspeed 4", nk.FixedWing(airspeed=4)),
        (
            '"Walker", max_step = 1, speed = 2',
            "--vehicle walker --max-step 1 --speed 2",
            nk.Walker(max_step=1, speed=2),
        ),
        ('"Walker", max_step = 1', "--domain ground --max-step 1", nk.Walker(max_step=1)),
        ('"Climber", speed = 2', "--domain climb --speed 2", nk.Climber(speed=2)),
        (
            '"Hybrid", air = {max_speed = 3}, ground = {max_step = 1, speed = 2}',
            "--vehicle hybrid --max-speed 3 --max-step 1 --speed 2",
            nk.Hybrid(air=nk.Hover(max_speed=3), ground=nk.Walker(max_step=1, speed=2)),
        ),
    ],
)
def test_vehicles_by_job_and_by_flags(run, text, flags, vehicle):
    z = 5 if isinstance(vehicle, nk.Hover | nk.FixedWing) else 0
    places, ends = f"--from -20,0,{z} --to 20,1,{z}", ((-20, 0, z), (20, 1, z))
    assert_same(run(f"plan job.toml {places}", JOB.format(f"vehicle = {{type = {text}}}", "")), vehicle, ends=ends)
    assert_same(run(f"plan yard.obj {places} {flags}"), vehicle, ends=ends)


def test_water_bands_and_a_current_by_flags(run):
    result = run(f"{ACROSS} --water 12 --domain underwater --depth-band 5, --height-band 2,10 --current -.5,0,0")
    rules = [nk.DepthBand(5, None), nk.HeightBand(2, 10), nk.Flow((-0.5, 0, 0))]
    assert_same(result, nk.Hover(), building={"water": nk.Water(12)}, domain="underwater", rules=rules)


def test_a_round_by_flags(run):
    flags = "--via 20,1,5 --via -9,9,5 --via 9,9,5 --order cheapest --return-to-start --snap 3 --look-at 0,0,0"
    request = {"order": "cheapest", "return_to_start": True, "snap": 3, "look_at": (0, 0, 0)}
    via = [(20, 1, 5), (-9, 9, 5), (9, 9, 5)]
    result = run(f"plan yard.obj --from -20,0,0 {flags}")
    assert_same(result, nk.Hover(), ends=((-20, 0, 0), None), via=via, **request)


def test_fences_bind_a_plan_and_a_check(run):
    local = "+proj=aeqd +lat_0=47 +lon_0=8 +datum=WGS84"
    write_zones(7.99995, 46.99998, 8.00005, 47.0002)
    assert run(f"{ACROSS} --crs '{local}' -o free.plan --from -20,0,0 --to 20,19,9 --failsafe hover")[0] == 0
    assert run(f"check yard.obj --crs '{local}' free.plan --failsafe hover")[0] == 0
    assert run(f"check yard.obj --crs '{local}' free.plan --failsafe hover --fences zones.geojson")[0] == 1
    volume = nk.build(nk.read("yard.obj", crs=local))
    route = nk.plan(volume, *ENDS, rules=nk.read_fences("zones.geojson"))
    assert run(f"{ACROSS} --crs '{local}' --fences zones.geojson")[1]["points"] == route.points.tolist()


def test_flags_say_what_a_zone_does_not(run):
    local = "+proj=aeqd +lat_0=47 +lon_0=8 +datum=WGS84"
    cell = {"type": "Point", "coordinates": [8, 47], "radius": 12, "ceiling": 60}
    Path("cells.json").write_text(json.dumps(cell))
    circle = {"inclusion": True, "circle": {"center": [47, 8], "radius": 900}}
    Path("wide.plan").write_text(json.dumps({"fileType": "Plan", "geoFence": {"circles": [circle]}}))
    volume, across = nk.build(nk.read("yard.obj", crs=local)), f"{ACROSS} --crs '{local}'"
    assert "pass --zone-units m or ft" in run(f"{across} --fences cells.json")[1]["message"]
    assert "--ceilings for the first, or --no-fly" in run(f"{across} --fences cells.json --zone-units ft")[1]["message"]
    assert "--zone-above ground or" in run(f"{across} --no-fly cells.json --zone-units ft")[1]["warnings"][0]
    assert "none are given" in run(f"{across} --zone-units ft")[1]["message"]
    for flag, kind in (("--ceilings", "ceiling"), ("--no-fly", "no-fly")):
        rules = [*nk.read_fences("cells.json", kind=kind, above="datum", units="ft"), *nk.read_fences("wide.plan")]
        result = run(f"{across} --zone-units ft {flag} cells.json --fences wide.plan --zone-above datum")[1]
        assert result["points"] == nk.plan(volume, *ENDS, rules=rules).points.tolist()


def test_a_layer_of_zones_and_a_track_as_gpx(run):
    local = "--crs '+proj=aeqd +lat_0=47 +lon_0=8 +datum=WGS84'"
    mast = {"type": "Point", "coordinates": [8, 47]}
    Path("a.gpkg").write_bytes(geopackage({"near": [(mast, {"radius": 12})], "wide": [(mast, {"radius": 25})]}))
    assert [run(f"{ACROSS} {local} --fences a.gpkg {flag}")[0] for flag in ("", "--zone-layer near")] == [1, 0]
    assert "--zone-layer is 'far'" in run(f"{ACROSS} {local} --fences a.gpkg --zone-layer far")[1]["message"]
    Path("b.gpkg").write_bytes(geopackage({"near": [(mast, {"radius": 12})]}, 0))
    assert "pass --zone-crs EPSG:" in run(f"{ACROSS} {local} --fences b.gpkg")[1]["message"]
    assert run(f"{ACROSS} {local} --fences b.gpkg --zone-crs EPSG:4326")[0] == 0
    points = run(f"{ACROSS} --origin 47,8,400 -o a.gpx")[1]["points"]
    again = run("plan yard.obj --origin 47,8,400 --waypoints a.gpx")[1]["points"]
    assert np.array(again)[[0, -1]] == pytest.approx(np.array(points)[[0, -1]], abs=1e-3)


def test_home_stands_in_for_a_missing_row(run):
    rows = [(3, 22, 0, 0, 0, 0, 47, 7.9998, 20), (3, 16, 0, 0, 0, 0, 47, 8.0002, 20)]
    Path("a.waypoints").write_text(wpl_of(rows, [1, 2]))
    for line in (
        "check yard.obj a.waypoints --vehicle copter --failsafe hover",
        "plan yard.obj --waypoints a.waypoints",
    ):
        assert "read it with --home" in run(f"{line} --origin 47,8,400")[1]["message"]
        assert run(f"{line} --origin 47,8,400 --home 0")[0] == 0


def test_currents_are_read_once_there_is_a_volume(run):
    job = """build.water.level = 12
        [vehicle]
        type = "Hybrid"
        air = {}
        underwater = {max_speed = 2}
        rules.underwater = {type = "read_flow", path = "sea.nc"}"""
    netcdf = pytest.importorskip("netCDF4")
    with netcdf.Dataset("sea.nc", "w") as file:
        for name, values in {"depth": (0, 20), "y": (-40, 40), "x": (-40, 40)}.items():
            file.createDimension(name, 2)
            file.createVariable(name, "f8", (name,))[:] = values
            file[name].units = "m"
        for name in ("uo", "vo"):
            file.createVariable(name, "f8", ("depth", "y", "x"))[:] = 1
            file[name].units = "m s-1"
    flow = nk.read_flow("sea.nc", nk.build("yard.obj", water=nk.Water(12)))
    vehicle = nk.Hybrid(air=nk.Hover(), underwater=nk.Hover(max_speed=2), rules={"underwater": flow})
    assert_same(run("plan job.toml", JOB.format(job, "")), vehicle, building={"water": nk.Water(12)})


def test_flags_override_a_job(run):
    top = f"""outputs = "a.csv"
        vehicle = {{type = "Hover", radius = 2, max_speed = 3, max_accel = 1}}
        rules = [{{type = "HeightBand", high = 1}}, {{type = "NoFly", shape = {BOX_TOML}}}]
        build.bounds = [[0, 0, 0], [1, 1, 1]]"""
    job = JOB.format(top, "via = [[0, 0, 0]]\nradius = 2").replace('"yard.obj"', '{path = "yard.obj", up = "y"}')
    flags = "--up z --radius 1 --max-speed 5 --height-band 2, --via 9,-9,5 --padding 1 -o b.csv -o c.glb"
    result = run(f"plan job.toml {flags}", job)
    rules = [nk.NoFly(BOX), nk.HeightBand(2, None)]
    assert_same(result, nk.Hover(1, 5, 1), building={"padding": 1}, via=[(9, -9, 5)], rules=rules)
    assert (result[1]["files"], Path("a.csv").exists()) == (["b.csv", "c.glb"], False)


def test_paths_lead_from_the_job_and_those_of_flags_from_here(run, monkeypatch):
    Path("job.toml").write_text(JOB.format('outputs = ["a.csv"]', ""))
    Path("below").mkdir()
    monkeypatch.chdir("below")
    assert run("plan ../job.toml")[1]["files"] == [str(Path("../a.csv"))]
    assert run("plan ../job.toml -o b.csv")[0] == 0
    assert Path("b.csv").read_text() == Path("../a.csv").read_text()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_as_windows_saves_it(run, encoding):
    Path("job.toml").write_text(JOB.format("# Zürich", ""), encoding=encoding, newline="\r\n")
    assert_same(run("plan job.toml"))


def test_an_accented_name_in_windows_1252_is_kept(run):
    Path("job.toml").write_text(JOB.format('outputs = "Zürich.csv"', ""), encoding="cp1252")
    assert run("plan job.toml")[1]["files"] == ["Zürich.csv"]


@pytest.mark.parametrize(
    ("top", "plan", "words"),
    [
        ("", "snapp = 1", "job.toml: plan.snapp: unknown key: did you mean snap?"),
        ("[vehical]", "", "job.toml: vehical: unknown key: did you mean vehicle?"),
        ("", "voxel_size = 1", "it belongs in [build]"),
        ("", "outputs = []", "at the top of the file"),
        ("", 'snap = "1"', "job.toml: plan.snap: must be a number, not '1'"),
        ("", "partial = 1", "plan.partial: must be true or false"),
        ("", "snap = -1", "job.toml: plan: snap must be"),
        ("", 'order = "cheap"', "plan.order: 'cheap' is unknown: did you mean cheapest?"),
        ("", "via = [1, 2, 3]", "plan.via[0]: must be [x, y, z]"),
        ("", "via = [{lat = 1, lon = 2}]", "plan.via[0]: needs alt"),
        ("", "partial = True", "line 6, column 11): write true and false in lower case"),
        ("", 'waypoints = "maps\\new.csv"', "single quotes"),
        ("", 'waypoints = "C:\\maps\\a.csv"', "single quotes"),
        ('vehicle.type = "Hoover"', "", "vehicle.type: 'Hoover' is unknown: did you mean Hover?"),
        ('vehicle.kind = "Hover"', "", "vehicle.kind: unknown key: did you mean type?"),
        ('vehicle = {type = "Hover", max_speed = 0}', "", "job.toml: vehicle: max_speed must be above 0"),
        ('rules = [{type = "NoFly", shape = {type = "Sphere", center = 1}}]', "", "rules[0].shape.center: unknown"),
        ('rules = [{type = "CostField", values = "absent.npy"}]', "", "rules[0].values: cannot read absent.npy"),
        ('outputs = ["a.htm"]', "", "did you mean .html?"),
        ('outputs = [{path = "a.csv", z = 3}]', "", "outputs[0].z: does not apply to a .csv file"),
        ('outputs = ["a.csv", "./a.csv"]', "", "outputs[1]: cannot write a.csv: it is already an output"),
    ],
)
def test_mistakes_name_their_key(run, top, plan, words):
    code, record = run("plan job.toml", JOB.format(top, plan))
    assert code == 2
    assert words in record["message"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("plam", "did you mean plan?"),
        (f"{ACROSS} --snapp 1", "did you mean --snap?"),
        (f"{ACROSS} --vehicle walk", "--vehicle: 'walk' is unknown: did you mean Walker?"),
        (f"{ACROSS} --vehicle walker --airspeed 3", "--airspeed: does not apply to a Walker"),
        (f"{ACROSS} --height-band 5", "two limits"),
        (f"{ACROSS} --slice z=1", ".html"),
        ("view yard.obj -o a.csv", ".html"),
        ("view yard.obj --profile", "a start and a goal"),
        ("view yard.obj --layers nothing", "--layers"),
        ("build yard.obj", "-o"),
        ("check yard.obj", "a mission"),
        ("plan absent.toml", "absent.toml"),
    ],
)
def test_mistakes_name_their_flag(run, line, words):
    code, record = run(line)
    assert code == 2
    assert words in record["message"]


@pytest.mark.parametrize("output", ["stops.csv", "below/../stops.csv", "link.csv"])
def test_an_input_is_never_overwritten(run, output):
    Path("stops.csv").write_text(stops := "x,y,z\n-20,0,5\n20,1,5\n")
    Path("below").mkdir()
    Path("link.csv").hardlink_to("stops.csv")
    code, record = run(f"plan yard.obj --waypoints stops.csv -o {output}")
    assert (code, Path("stops.csv").read_text()) == (2, stops)
    assert "it is an input" in record["message"]


def test_every_argument_has_a_type_that_toml_can_write():
    plain = (bool, int, float, str, datetime.date, Path, schema.Numbers, schema.Point, type(None))
    seen, hints = set(), [schema.JOB]
    while hints:
        for hint in schema.members(hints.pop()):
            if forms := schema.forms_in(hint):
                hints += [each for form in forms if form not in seen for each in form.keys.values()]
                seen.update(forms)
            elif hasattr(hint, "__args__"):
                hints += [each for each in hint.__args__ if not isinstance(each, str)]
            else:
                assert hint in plain
    rules = {getattr(nk, name) for name in nk.__all__ if "rules" in getattr(getattr(nk, name), "__module__", "")}
    assert rules <= {form.function for form in seen}


@pytest.fixture
def example(run):
    facet = "facet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 0 9000 0\nvertex 0 0 3000\nendloop\nendfacet"
    Path("crane.stl").write_text(f"solid\n{facet}\nendsolid\n")
    np.save("current.npy", np.linspace((-0.3, 0, 0), (0.3, 0, 0), 10).reshape(1, 10, 1, 3))
    np.save("heights.npy", np.full((40, 40), 400.0))
    write_zones(9.011, 47.501, 9.014, 47.503)
    grid = {"crs": "EPSG:32632", "transform": rasterio.Affine(10, 0, 465_500, 0, -10, 5_249_900)}
    with rasterio.open("terrain.tif", "w", "GTiff", 60, 60, 1, dtype="float32", **grid) as raster:
        raster.write(np.full((60, 60), 480, np.float32), 1)
    ring = [[8.5466, 47.3982], [8.547, 47.3982], [8.547, 47.3986], [8.5466, 47.3982]]
    Path("field.geojson").write_text(json.dumps({"type": "Polygon", "coordinates": [ring]}))
    return run


@pytest.mark.parametrize("job", EXAMPLES, ids=range(len(EXAMPLES)))
def test_whole_jobs(example, job):
    code, record = example("survey job.toml" if "[survey]" in job else "plan job.toml", job)
    assert code == 0, record["message"]
    assert all(Path(file).stat().st_size for file in record["files"])


def test_one_job_serves_every_command(example):
    planned = example("plan job.toml", EXAMPLES[0])[1]
    assert planned["files"] == ["inspection.plan", "inspection.html"]
    assert example("check job.toml")[1]["status"] == "CLEAR"
    assert example("check job.toml inspection.plan --height-band ,4")[1]["status"] == "NOT_CLEAR"
    assert example("build job.toml -o site.nav")[1]["radius_tiers"] == [0.4]
    viewed = example("view job.toml site.nav")[1]
    assert (viewed["files"], viewed["points"]) == (["inspection.html"], planned["points"])


def test_views(run):
    assert run("view yard.obj --source --title Backyard") == (0, {"ok": True, "files": ["yard.html"], "warnings": []})
    assert "Backyard" in Path("yard.html").read_text(encoding="utf-8")
    assert run("view yard.obj --slice z=3 --region -9,-9,0,9,9,9 -o cut.html")[1]["files"] == ["cut.html"]
    for region in ("[[-9, -9, 0], [9, 9, 9]]", "{low = [-9, -9, 0], high = [9, 9, 9]}"):
        assert run("view job.toml", f'sources = "yard.obj"\nview.region = {region}')[0] == 0


def test_a_failed_route_still_gets_its_view(run):
    code, record = run(f"{ACROSS} --to 0,0,5 -o a.csv -o a.html")
    assert (code, record["files"], Path("a.csv").exists()) == (1, ["a.html"], False)
    code, record = run(f"{ACROSS} --to 0,0,5 --profile -o a.html")
    assert (code, record["files"], len(record["warnings"])) == (1, [], 1)


def test_progress_shows_on_a_terminal_alone(run, capsys, monkeypatch):
    main(ACROSS.split())
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    main(ACROSS.split())
    assert "Planning..." in capsys.readouterr().err


def test_lengths_may_have_units_in_flags_jobs_and_python(run):
    band = nk.HeightBand("10 FT", "0.012km")
    assert (band.low, band.high) == pytest.approx((3.048, 12))
    assert nk.Cylinder((0, 0), "50cm", "-1e1ft", "400ft").bounds[:, 2] == pytest.approx([-3.048, 121.92])
    same = {"ends": ((-20, 0, 7.62), ENDS[1]), "building": {"voxel_size": 1}, "rules": [band]}
    flags = "--from -2000cm,0,25ft --to 20,1,5m --voxel-size 1000mm --height-band 10ft,12m"
    assert_same(run(f"plan yard.obj {flags}"), **same)
    job = JOB.format('rules = {type = "HeightBand", low = "10ft", high = "12 m"}\nbuild.voxel_size = "100cm"', "")
    assert_same(run("plan job.toml", job.replace("[-20, 0, 5]", '[-20, 0, "25ft"]')), **same)


@pytest.mark.parametrize(
    ("flags", "line", "words"),
    [
        ("--height-band ,400yd", "", "a length such as 400ft, not '400yd'"),
        ("--wind 5ft,0,0", "", "needs 3 numbers"),
        ("--endurance 5m", "", "invalid float"),
        ("", 'vehicle = {type = "Hover", endurance = "5m"}', "endurance: must be a number"),
        ("", 'build.headroom = "400ft AGL"', "build.headroom: '400ft AGL' has an unknown unit"),
        ("", "build.headroom = 400ft", "put a length with a unit in quotes"),
    ],
)
def test_only_lengths_take_units_and_only_known_ones(run, flags, line, words):
    code, record = run(f"plan job.toml {flags}", JOB.format(line, ""))
    assert code == 2
    assert words in record["message"]
