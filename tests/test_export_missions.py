"""Missions are read back by pymavlink and placed by pyproj's geodesics, and their legs measured against triangles."""

import json
import pickle
import re
import warnings
from itertools import pairwise

import numpy as np
import pytest
from oracles import clearance
from pymavlink import mavwp
from pyproj import Geod, Transformer
from worlds import box_triangles, mesh_of, quad

import navkit as nk

ORIGIN = nk.LatLon(47.3977, 8.5456, 488)
EARTH = Geod(ellps="WGS84")
WAYPOINT, LAND, TAKEOFF, YAW, SPEED = 16, 21, 22, 115, 178
GROUND = quad((-50, -50, 0), (100, 0, 0), (0, 100, 0))


def loaded(route, folder, origin=ORIGIN, **options):
    nk.export(route, folder / "route.waypoints", origin, **options)
    loader = mavwp.MAVWPLoader()
    loader.load(str(folder / "route.waypoints"))
    return loader.wpoints


def local(item, home, origin=ORIGIN):
    bearing, _, distance = EARTH.inv(origin.lon, origin.lat, item.y, item.x)
    up = item.z + (home.z if item.frame == 3 else 0) - origin.alt
    return np.array([distance * np.sin(np.radians(bearing)), distance * np.cos(np.radians(bearing)), up])


def flown(items, origin=ORIGIN):
    waypoints = [item for item in items[1:] if item.command == WAYPOINT]
    return waypoints, np.array([local(item, items[0], origin) for item in waypoints])


def cuts(waypoints, points, autopilot):
    """Lines across each corner that is flown through, as far as the autopilot may cut it."""
    for item, before, corner, after in zip(waypoints[1:-1], points, points[1:], points[2:], strict=False):
        arms = np.array([before, after]) - corner
        lengths = np.linalg.norm(arms, axis=1, keepdims=True)
        reach = item.param2 * lengths[0] / np.hypot(*arms[0, :2]) if autopilot == "px4" else lengths / 2
        if not item.param1:
            yield from (corner + share * reach * arms / lengths for share in (0.5, 1))


@pytest.fixture(scope="module")
def city():
    scene = nk.scenes.city()
    return scene, nk.build(scene.mesh, bounds=scene.bounds)


@pytest.fixture(scope="module")
def yard():
    triangles = np.concatenate([GROUND, box_triangles((-5, -20, 0), (5, 20, 30))])
    return triangles, nk.build(mesh_of(triangles), radius_tiers=(0.5, 1), headroom=30)


@pytest.mark.parametrize("autopilot", ["ardupilot", "px4"])
def test_every_hover_route_of_the_city_exports_clear(city, tmp_path, autopilot):
    scene, volume = city
    triangles = scene.vertices[scene.faces]
    flown_through = 0
    for start, goal in scene.queries[:: 4 if autopilot == "px4" else 1]:
        with warnings.catch_warnings(action="error"):
            items = loaded(nk.plan(volume, start, goal, nk.Hover()), tmp_path, autopilot=autopilot)
        waypoints, points = flown(items)
        assert [items[0].z, items[1].command] == [488, TAKEOFF]
        assert np.linalg.norm(points[[0, -1]] - [start, goal], axis=1).max() < 0.02
        assert clearance(points, triangles) >= 0.5
        assert all(clearance(cut, triangles) >= 0.5 for cut in cuts(waypoints, points, autopilot))
        flown_through += sum(not item.param1 for item in waypoints)
    assert flown_through > 5


def test_a_route_across_delft_in_latitude_and_longitude(shared_data, tmp_path):
    mesh = nk.read(shared_data / "delft" / "delft_testarea.obj", crs=7415)
    to_degrees, (low, high) = Transformer.from_crs(28992, 4326), mesh.bounds
    volume = nk.build(mesh)
    ends = volume.nearest_free([[*(low[:2] + share * (high - low)[:2]), 5] for share in (0.3, 0.7)])
    start, goal = (nk.LatLon(*to_degrees.transform(x, y), z + 0.2) for x, y, z in ends)
    items = loaded(nk.plan(volume, start, goal, nk.Hover()), tmp_path, None, home=0)
    waypoints = [item for item in items[1:] if item.command == WAYPOINT]
    for item, place in ((waypoints[0], start), (waypoints[-1], goal)):
        assert np.hypot(EARTH.inv(item.y, item.x, place.lon, place.lat)[2], items[0].z + item.z - place.alt) < 0.02
    points = [(*to_degrees.transform(at.x, at.y, direction="INVERSE"), items[0].z + at.z) for at in waypoints]
    assert len(points) > 2
    assert clearance(points, mesh.vertices[mesh.faces]) >= 0.5


def test_altitudes_are_above_home_unless_the_datum_is_known(tmp_path):
    def route(crs):
        volume = nk.build(nk.Terrain(np.full((20, 20), 480.0), (465_000, 5_249_000), 10, crs=crs), voxel_size=2)
        return nk.plan(volume, (465_020, 5_249_020, 520), (465_150, 5_249_100, 520), nk.Hover())

    home, *items = loaded(route(32632), tmp_path, None)
    assert (home.frame, home.z) == (0, 480)
    assert {(item.frame, item.z) for item in items if item.command != SPEED} == {(3, 40)}
    with pytest.raises(nk.InputError, match="no stated datum"):
        loaded(route(32632), tmp_path, None, altitude="amsl")
    items = loaded(route("EPSG:32632+5773"), tmp_path, None, altitude="amsl")
    assert {(item.frame, item.z) for item in items[1:] if item.command != SPEED} == {(0, 520)}
    with pytest.raises(nk.InputError, match="already in"):
        loaded(route(32632), tmp_path)


def test_holds_speeds_and_headings_are_written(yard, tmp_path):
    photo = nk.Waypoint((0, 30, 10), heading_deg=90, hold=2.5)
    route = nk.plan(yard[1], (-20, 0, 5), (20, 0, 5), nk.Hover(max_speed=7, max_descent=2), via=[photo])
    items = loaded(route, tmp_path)
    assert sorted((item.param1, item.param2) for item in items if item.command == SPEED) == [(1, 7), (3, 2)]
    (turn,) = (item for item in items if item.command == YAW)
    assert (turn.param1, items[turn.seq + 1].param1) == (90, 3)
    assert np.linalg.norm(local(items[turn.seq + 1], items[0]) - photo.place) < 0.02
    (held,) = (item for item in loaded(route, tmp_path, autopilot="px4") if item.param1 == 2.5)
    assert held.param4 == 90


def test_headings_count_from_true_north(tmp_path):
    volume = nk.build(nk.Terrain(np.zeros((9, 9)), (300_000, 6_650_000), 10, crs=32632), voxel_size=2, headroom=40)
    route = nk.plan(volume, (300_040, 6_650_010, 20), (300_040, 6_650_080, 20), nk.Hover(), heading_deg=0)
    first, last = (item for item in loaded(route, tmp_path, None, autopilot="px4")[1:] if item.command == WAYPOINT)
    bearing = EARTH.inv(first.y, first.x, last.y, last.x)[0] % 360
    assert 356 < bearing < 358
    assert last.param4 == pytest.approx(bearing, abs=0.05)


def test_a_plan_has_what_qgroundcontrol_needs(yard, tmp_path):
    route = pickle.loads(pickle.dumps(nk.plan(yard[1], (-20, 0, 5), (20, 0, 5), nk.Hover(max_speed=7))))
    mission = nk.export(route, tmp_path / "route.PLAN", ORIGIN, autopilot="px4")
    assert "assumed on the ground under the start" in mission.message
    document = json.loads((tmp_path / "route.PLAN").read_text(), parse_constant=pytest.fail)
    body = document["mission"]
    assert (document["fileType"], document["geoFence"]["version"], document["rallyPoints"]["version"]) == ("Plan", 2, 2)
    assert (body["firmwareType"], body["vehicleType"], body["hoverSpeed"]) == (12, 2, 7)
    home, *rows = loaded(route, tmp_path, autopilot="px4")
    assert body["plannedHomePosition"] == [home.x, home.y, home.z]
    assert [(item["command"], item["frame"], *item["params"][4:]) for item in body["items"]] == [
        (row.command, row.frame, row.x, row.y, row.z) for row in rows
    ]
    assert (body["items"][0]["params"][3], body["items"][0]["AltitudeMode"]) == (None, 1)


def test_a_route_without_spare_is_told_which_to_plan_with(yard, tmp_path):
    triangles, volume = yard
    with pytest.raises(nk.InputError, match="spare=") as refusal:
        loaded(nk.plan(volume, (-20, 0, 5), (20, 0, 5)), tmp_path)
    spare = float(re.search(r"spare=([\d.]+)", str(refusal.value))[1])
    waypoints, points = flown(loaded(nk.plan(volume, (-20, 0, 5), (20, 0, 5), spare=spare), tmp_path))
    assert all(clearance(line, triangles) >= 0.5 for line in (points, *cuts(waypoints, points, "ardupilot")))


def test_ends_at_the_edge_of_free_space_are_moved_into_it(yard, tmp_path):
    route = nk.plan(yard[1], (-20, 0, 1), (6, 0, 5), nk.Hover())
    assert route.trajectory.spare == 0
    points = flown(loaded(route, tmp_path))[1]
    assert np.linalg.norm(points[[0, -1]] - route.points[[0, -1]], axis=1).max() < 0.03
    assert nk.check(yard[1], points)


def test_a_long_route_is_thinned_within_its_spare(tmp_path):
    maze = nk.scenes.maze((6, 6, 1), queries=1)
    triangles = maze.vertices[maze.faces]
    volume = nk.build(maze.mesh, bounds=maze.bounds, voxel_size=0.25, radius_tiers=(0.1, 0.75))
    route = nk.plan(volume, *maze.queries[0], radius=0.1, spare=0.65)
    count = len(loaded(route, tmp_path, home=0))
    items = loaded(route, tmp_path, home=0, max_items=count * 2 // 3)
    waypoints, points = flown(items)
    assert len(items) == count * 2 // 3
    assert all(clearance(line, triangles) >= 0.1 for line in (points, *cuts(waypoints, points, "ardupilot")))
    with pytest.raises(nk.InputError, match="thinned to 6 items: plan it with spare="):
        loaded(route, tmp_path, max_items=6)
    with pytest.raises(nk.InputError, match="at least 4 mission items"):
        loaded(route, tmp_path, max_items=3)


def test_a_long_leg_stays_straight_between_its_waypoints(tmp_path):
    volume = nk.build(nk.Box((0, 0, 0), (5000, 20, 0)), voxel_size=4, headroom=60)
    items = loaded(nk.plan(volume, (0.5, 10, 30), (4999, 10, 30), nk.Hover()), tmp_path)
    waypoints = flown(items)[0]
    assert not any(item.param1 for item in waypoints[1:-1])
    for a, b in pairwise(waypoints):
        a.x, a.y = (a.x + b.x) / 2, (a.y + b.y) / 2
        assert local(a, items[0])[1] == pytest.approx(10, abs=0.025)


@pytest.mark.parametrize(
    ("start", "options", "words"),
    [
        ((-5.4, 0, 40), {}, "column under the start is not clear"),
        ((-20, 0, 5), {"home": (-30, 0, 0)}, "home is not under the start"),
        ((0, 0, 40), {"home": 0}, "column under the start is not clear"),
    ],
)
def test_there_is_no_take_off_that_is_not_clear(yard, tmp_path, start, options, words):
    route = nk.plan(yard[1], np.add(start, (-0.2, 0, 0)), (20, 0, 5), nk.Hover())
    with pytest.warns(nk.NavkitWarning, match=words):
        items = loaded(route, tmp_path, **options)
    assert TAKEOFF not in [item.command for item in items]


def test_a_doubtful_home_is_warned_of(tmp_path):
    volume = nk.build(mesh_of(np.concatenate([GROUND, GROUND + np.array([0, 0, 6.2])])))
    route = nk.plan(volume, (-20, 0, 5.3), (20, 0, 5.3), nk.Hover())
    with pytest.warns(nk.NavkitWarning, match="no room to be flown that much higher"):
        loaded(route, tmp_path)
    with warnings.catch_warnings(action="error"):
        assert loaded(route, tmp_path, home=0.25)[1].z == 5.05
    route = nk.plan(nk.build(nk.Sphere((0, 0, 0), 1), padding=9), (-5, 5, 0), (5, 5, 0), nk.Hover())
    with pytest.warns(nk.NavkitWarning, match="no ground under the start"):
        assert loaded(route, tmp_path)[0].z == 478


def test_no_waypoint_has_the_zero_that_means_here(yard, tmp_path):
    route = nk.plan(yard[1], (0, 0, 35), (20, 0, 30), nk.Hover())
    waypoints = flown(loaded(route, tmp_path, nk.LatLon(0, 0, 0), home=30))[0]
    assert all(item.z and (item.x or item.y) for item in waypoints)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"origin": None}, "needs origin="),
        ({"origin": (47, 8, 400)}, "origin must be a LatLon"),
        ({"autopilot": "dji"}, "'ardupilot', 'px4'"),
        ({"home": "here"}, "home must be"),
        ({"home": float("nan")}, "home must be"),
        ({"altitude": "terrain"}, "'relative', 'amsl'"),
    ],
)
def test_bad_options_write_nothing(yard, tmp_path, options, words):
    with pytest.raises(nk.InputError, match=words):
        loaded(nk.plan(yard[1], (-20, 0, 5), (20, 0, 5), nk.Hover()), tmp_path, **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("start", [(0, 0, 20), (30.3, 40, 30)], ids=["wire", "roof's edge"])
def test_a_wire_or_an_edge_is_not_taken_for_the_ground(tmp_path, start):
    volume = nk.build(
        [
            nk.Box((-60, -60, -2), (60, 60, 0)),
            nk.Box((-30, -0.01, 12), (30, 0.01, 12.02)),
            nk.Box((10, 30, 0), (30, 50, 20)),
        ],
        headroom=30,
    )
    with pytest.raises(nk.InputError, match=r"edge or something narrow.*home="):
        loaded(nk.plan(volume, start, (40, -30, 5), nk.Hover()), tmp_path)


def test_a_home_above_lower_ground_is_warned_of(yard, tmp_path):
    with pytest.warns(nk.NavkitWarning, match="on a roof, a bridge or a tree, 30 m above"):
        loaded(nk.plan(yard[1], (0, 0, 35), (20, 0, 5), nk.Hover()), tmp_path)
    with pytest.warns(nk.NavkitWarning, match="3.5 m above the map's ground"):
        loaded(nk.plan(yard[1], (-20, 0, 9), (20, 0, 5), nk.Hover()), tmp_path, home=4)


def test_on_a_slope_home_is_never_above_the_true_ground(tmp_path):
    volume = nk.build(mesh_of(quad((0, 0, 0), (200, 0, 130), (0, 200, 60))), voxel_size=4, headroom=90)
    for x, y in np.random.default_rng(0).uniform(10, 190, (25, 2)):
        home = loaded(nk.plan(volume, (x, y, 230), (100, 100, 240), nk.Hover()), tmp_path)[0]
        assert 0 <= 0.65 * x + 0.3 * y - (home.z - 488) <= 12


@pytest.mark.filterwarnings("error")
def test_a_route_from_the_ground_takes_off_and_lands(yard, tmp_path):
    route = nk.plan(yard[1], (-20, 0, 0.1), (20, 0, 0), nk.Hover(), snap=2, rules=[nk.HeightBand(8, 25)])
    with pytest.warns(nk.NavkitWarning, match="ground to be 0.1 m lower"):
        home, first, *_, last = items = loaded(route, tmp_path)
    assert (home.z, first.command, last.command) == (488.1, TAKEOFF, LAND)
    assert first.z > 7.9
    assert np.linalg.norm(local(last, home) - (20, 0, 0)) < 0.02
    assert clearance(flown(items)[1], yard[0]) >= 0.5
    assert nk.check(yard[1], tmp_path / "route.waypoints", origin=ORIGIN)


def test_a_start_above_the_ground_is_not_home(yard, tmp_path):
    route = nk.plan(yard[1], (-20, 0, 0.7), (20, 0, 5), nk.Hover(), snap=2)
    items = loaded(route, tmp_path)
    assert (items[0].z, items[1].command) == (488, TAKEOFF)
    assert nk.check(yard[1], tmp_path / "route.waypoints", origin=ORIGIN)


def test_a_start_high_in_a_large_voxel_is_a_doubtful_home(tmp_path):
    volume = nk.build(mesh_of(GROUND), voxel_size=10, headroom=60)
    with pytest.warns(nk.NavkitWarning, match="ground to be 9 m lower"):
        loaded(nk.plan(volume, (-20, 0, 9), (20, 0, 30), nk.Hover(), snap=30), tmp_path)


def test_no_take_off_climbs_through_a_roof_under_its_start(yard, tmp_path):
    with pytest.raises(nk.InputError, match="home must be there"):
        loaded(nk.plan(yard[1], (0, 0, 30), (20, 0, 5), nk.Hover(), snap=2), tmp_path, home=0)
    cropped = nk.build(mesh_of(yard[0]), bounds=((-50, -50, 35), (50, 50, 50)))
    with pytest.warns(nk.NavkitWarning, match="no take-off"):
        items = loaded(nk.plan(cropped, (0, 0, 40), (20, 0, 40), nk.Hover()), tmp_path, home=0)
    assert TAKEOFF not in [item.command for item in items]


def test_a_take_off_beside_a_wall_survives_the_rounding_of_home(yard, tmp_path):
    for y in np.linspace(-3, 3, 7):
        route = nk.plan(yard[1], (6, y, 5), (20, 0, 5), nk.Hover())
        origin = nk.LatLon(47.3977, 8.5456 + y * 1e-8, 488)
        assert nk.check(yard[1], nk.export(route, tmp_path / "route.plan", origin), origin=origin)


def test_skimming_the_floor_of_a_model_without_ground_is_warned_of(tmp_path):
    volume = nk.build(nk.Box((-1, -1, 0), (1, 1, 9)), bounds=((-9, -9, 0), (9, 9, 9)))
    with pytest.warns(nk.NavkitWarning, match="comes down to 0.20 m above home"):
        loaded(nk.plan(volume, (-5, 5, 3), (5, 5, 0.2), nk.Hover()), tmp_path, home=0)


def test_a_plan_carries_the_fences_that_it_can(yard, tmp_path):
    field = nk.Prism([(-45, -45), (45, -45), (45, 45), (-45, 45)], 0, 50, holes=[[(30, 30), (35, 30), (35, 35)]])
    rules = [nk.KeepIn(field), nk.NoFly(nk.Cylinder((0, -30), 9, 0, 99)), nk.NoFly(nk.Box((-22, -2, 0), (-18, 2, 2)))]
    route = nk.plan(yard[1], (-20, 0, 5), (20, 0, 5), nk.Hover(), rules=rules)
    with pytest.warns(nk.NavkitWarning) as caught:
        nk.export(route, tmp_path / "route.plan", ORIGIN)
    assert ["no take-off" in str(each.message) for each in caught] == [True, False]
    assert "NoFly(Box" in str(caught[1].message)
    fence = json.loads((tmp_path / "route.plan").read_text())["geoFence"]
    ((circle,), (outline, hole)) = fence["circles"], fence["polygons"]
    assert [each["inclusion"] for each in (circle, outline, hole)] == [False, True, False]
    assert EARTH.inv(ORIGIN.lon, ORIGIN.lat, *circle["circle"]["center"][::-1])[2] == pytest.approx(30)
    lats, lons = np.transpose(outline["polygon"])
    assert EARTH.polygon_area_perimeter(lons, lats)[0] == pytest.approx(-8100)  # negative where clockwise


def test_a_route_through_a_link_is_no_mission(yard, tmp_path):
    route = nk.plan(yard[1], (-20, 0, 5), (20, 0, 5), nk.Hover(), rules=[nk.Link((-9, 0, 5), (9, 0, 5), name="tunnel")])
    with pytest.raises(nk.InputError, match="tunnel"):
        loaded(route, tmp_path)


def test_a_route_through_a_slit_at_the_bounds_is_refused_until_it_has_spare(tmp_path):
    """The bounds leave 1 cm of the only voxels that lead past the wall, which is less than rounding takes."""
    wall = box_triangles((10, -5, -5), (11, 9.4, 15))
    volume = nk.build(mesh_of(wall), radius_tiers=(0.45, 0.5), bounds=((0, 0, 0), (20, 10.01, 10)))
    tight, spared = (nk.plan(volume, (2, 2, 5), (18, 2, 5), nk.Hover(0.45), spare=spare) for spare in (None, 0.02))
    with pytest.raises(nk.InputError, match=r"spare=0\.02"):
        loaded(tight, tmp_path, home=0)
    assert clearance(flown(loaded(spared, tmp_path, home=0))[1], wall) >= 0.45
