"""A multirotor's missions. They are read back by pymavlink, and their flights measured against the true shapes."""

import json
import pickle
import sys
from itertools import pairwise

import numpy as np
import pytest
from pyproj import Transformer
from scipy.spatial import KDTree
from support.mission_samples import (
    EARTH,
    LAND,
    ORIGIN,
    SPEED,
    TAKEOFF,
    WAYPOINT,
    YAW,
    box_gaps,
    flown,
    loaded,
    local,
    simulated,
)
from support.oracles import clearance
from support.worlds import box_triangles, mesh_of, quad

import navkit as nk

GROUND, BLOCK = quad((-50, -50, 0), (100, 0, 0), (0, 100, 0)), nk.Box((-5, -20, 0), (5, 20, 30))
HIGH, ACROSS = {"return_height": 40}, ((-20, 0, 10), (20, 0, 10))
pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def city():
    scene = nk.scenes.city()
    return scene, nk.build(scene.mesh, bounds=scene.bounds)


@pytest.fixture(scope="module")
def yard():
    return nk.build(mesh_of(np.concatenate([GROUND, box_triangles(*BLOCK.bounds)])), headroom=30)


@pytest.mark.parametrize("autopilot", ["ardupilot", "px4"])
def test_the_citys_missions_keep_the_margin_and_seldom_stop(city, tmp_path, autopilot):
    scene, volume = city
    triangles, holds = scene.vertices[scene.faces], []
    routes = nk.plan_many(volume, *np.moveaxis(scene.queries[:40], 1, 0), nk.Hover())
    for route in [route for route in routes if route.spare == 5.5][:12]:
        mission = nk.export(route, tmp_path / "a.plan", ORIGIN, autopilot=autopilot, failsafe="retrace")
        flight, points = simulated(mission)
        assert (mission.home.alt, mission.items[0].command) == (488, TAKEOFF)
        assert np.linalg.norm(points[-1] - route.points[-1]) < 0.5
        assert clearance(points[flight.items > 2][::4], triangles) >= 4.5 + flight.error.min()
        assert mission.duration == pytest.approx(flight.duration, rel=0.001)
        holds += [item.params[0] for item in mission.items if item.command == WAYPOINT][1:-1]
    assert len(holds) > 30
    assert np.mean(np.greater(holds, 0)) < 0.1


def test_missions_in_delft_are_clear_in_an_independent_model(shared_data, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(shared_data.parent / "flights")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    model = pytest.importorskip("copter_model")
    cloud = nk.read(shared_data / "delft" / "delft_ahn3_cropped_1.laz", crs=7415)
    volume, tree, to_map = nk.build(cloud), KDTree(cloud.xyz), Transformer.from_crs(4326, 28992)
    level = np.random.default_rng(0).uniform(*cloud.bounds[:, :2], (900, 2))
    pads = np.column_stack([level, volume.ground(level)])[np.isfinite(volume.ground(level))]
    pads = pads[volume.clearance(pads + np.array([0, 0, 8])) > 6.8][:16]
    for start, goal in pairwise(pads):
        mission = nk.export(nk.plan(volume, start, goal, nk.Hover()), tmp_path / "a.plan", failsafe="retrace")
        items = [item for item in mission.items if item.command == WAYPOINT]
        points = [(*to_map.transform(item.lat, item.lon), mission.home.alt + item.alt) for item in items]
        assert tree.query(model.fly(points, [item.params[0] for item in items])[::10])[0].min() >= 4.5
    assert len(pads) == 16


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


def relief(x, y):
    return 25 * np.sin(x / 45) + 8 * np.sin(x / 17 + y / 30)


@pytest.fixture(scope="module")
def hills():
    x, y = np.meshgrid(np.arange(1, 620, 2.0), np.arange(1, 60, 2.0), indexing="ij")
    volume = nk.build(nk.Terrain(relief(x, y), (0, 0), 2))
    ends = [(x, 30, relief(x, 30) + 50) for x in (10, 610)]
    return volume, nk.plan(volume, *ends, nk.Hover(), rules=nk.HeightBand(45, 55))


def test_a_band_is_followed_with_few_items(hills, tmp_path):
    mission = nk.export(hills[1], tmp_path / "a.plan", ORIGIN, failsafe="hover")
    flight, points = simulated(mission)
    heights = (points[:, 2] - relief(*points[:, :2].T))[flight.items > 2]
    assert len(mission.items) <= 60
    assert 45 <= heights.min() <= heights.max() <= 55


def test_altitudes_above_terrain_are_written_and_checked(hills, tmp_path):
    volume, route = hills
    _, *items = loaded(route, tmp_path, altitude="terrain", failsafe="hover")
    placed = [item for item in items if item.command != SPEED]
    assert {item.frame for item in placed} == {10}
    assert 45 <= min(item.z for item in placed) <= max(item.z for item in placed) <= 55
    options = {"origin": ORIGIN, "vehicle": "copter", "failsafe": "hover"}
    assert nk.check(volume, tmp_path / "route.waypoints", rules=nk.HeightBand(45, 55), **options)
    with pytest.raises(nk.InputError, match="PX4 has no altitudes above terrain"):
        loaded(route, tmp_path, altitude="terrain", autopilot="px4")


def test_holds_speeds_and_headings_are_written(yard, tmp_path):
    photo = nk.Waypoint((0, 30, 10), heading_deg=90, hold=2.5)
    route = nk.plan(yard, *ACROSS, nk.Hover(max_speed=7, max_descent=2), via=[photo])
    items = loaded(route, tmp_path, **HIGH)
    assert sorted((item.param1, item.param2) for item in items if item.command == SPEED) == [(1, 7), (2, 2.5), (3, 2)]
    (turn,) = (item for item in items if item.command == YAW)
    assert (turn.param1, items[turn.seq + 1].param1) == (90, 3)
    assert np.linalg.norm(local(items[turn.seq + 1], items[0]) - photo.place) < 0.02
    (held,) = (item for item in loaded(route, tmp_path, autopilot="px4", **HIGH) if item.param1 == 2.5)
    assert held.param4 == 90


def test_a_via_point_is_one_waypoint_that_is_flown_through(yard, tmp_path):
    places = (-40, -40, 10), (-30, 0, 10), (-40, 40, 10)
    waypoints, points = flown(loaded(nk.plan(yard, places[0], places[2], nk.Hover(), via=places[1:2]), tmp_path))
    assert points == pytest.approx(np.array(places), abs=0.02)
    assert waypoints[1].param1 == 0


def test_headings_count_from_true_north(tmp_path):
    volume = nk.build(nk.Terrain(np.zeros((9, 9)), (300_000, 6_650_000), 10, crs=32632), voxel_size=2, headroom=40)
    route = nk.plan(volume, (300_040, 6_650_010, 20), (300_040, 6_650_080, 20), nk.Hover(), heading_deg=0)
    first, last = (item for item in loaded(route, tmp_path, None, autopilot="px4")[1:] if item.command == WAYPOINT)
    bearing = EARTH.inv(first.y, first.x, last.y, last.x)[0] % 360
    assert 356 < bearing < 358
    assert last.param4 == pytest.approx(bearing, abs=0.05)


def test_a_plan_has_what_qgroundcontrol_needs(yard, tmp_path):
    route = pickle.loads(pickle.dumps(nk.plan(yard, *ACROSS, nk.Hover(0.8, max_speed=7))))
    mission = nk.export(route, tmp_path / "route.PLAN", ORIGIN, autopilot="px4", **HIGH)
    assert "on the ground under the start" in mission.message
    document = json.loads((tmp_path / "route.PLAN").read_text(), parse_constant=pytest.fail)
    body = document["mission"]
    assert (document["fileType"], document["geoFence"]["version"], document["rallyPoints"]["version"]) == ("Plan", 2, 2)
    assert (body["firmwareType"], body["vehicleType"], body["hoverSpeed"]) == (12, 2, 7)
    home, *rows = loaded(route, tmp_path, autopilot="px4", **HIGH)
    assert body["plannedHomePosition"] == [home.x, home.y, home.z]
    assert [(item["command"], item["frame"], *item["params"][4:]) for item in body["items"]] == [
        (row.command, row.frame, row.x, row.y, row.z) for row in rows
    ]
    assert (body["items"][0]["params"][3], body["items"][0]["AltitudeMode"]) == (None, 1)
    assert "clear by 0.8 m" in nk.check(yard, tmp_path / "route.PLAN", origin=ORIGIN, **HIGH).message


def test_a_return_that_would_collide_is_refused_with_the_least_safe_height(yard, tmp_path):
    route = nk.plan(yard, *ACROSS, nk.Hover())
    with pytest.raises(nk.InputError, match=r"least safe height is 37 m.*RTL_ALT"):  # over the voxel at 30.5 m
        loaded(route, tmp_path)
    assert not list(tmp_path.iterdir())
    for options in ({"return_height": 37}, {"parameters": {"RTL_ALT": 3700}}, {"failsafe": "hover"}):
        assert loaded(route, tmp_path, **options)


def test_endurance_is_judged_by_the_missions_duration(yard, tmp_path):
    seconds = 1000 * nk.plan(yard, *ACROSS, nk.Hover(endurance=1000), return_to_start=True).battery + 5
    route = nk.plan(yard, *ACROSS, nk.Hover(endurance=seconds, reserve=0), return_to_start=True)
    with pytest.raises(nk.InputError, match=r"as the autopilot flies it.*endurance"):
        loaded(route, tmp_path, **HIGH)


def test_a_maze_is_flown_within_its_spare_and_the_limit_of_items(tmp_path):
    maze = nk.scenes.maze((6, 6, 1), queries=1)
    volume = nk.build(maze.mesh, bounds=maze.bounds, voxel_size=0.1, radius_tiers=0.8)
    route, options = nk.plan(volume, *maze.queries[0], nk.Hover(0.1), spare=0.7), {"failsafe": "hover"}
    mission = nk.export(route, tmp_path / "a.plan", ORIGIN, home=0, **options)
    flight, points = simulated(mission)
    assert clearance(points[flight.items > 2][::2], maze.vertices[maze.faces]) >= 0.1 + flight.error.min()
    with pytest.raises(nk.InputError, match="max_items is 6"):
        loaded(route, tmp_path, home=0, max_items=6, **options)


def test_a_long_leg_stays_straight_between_its_waypoints(tmp_path):
    volume = nk.build(nk.Box((0, 0, 0), (5000, 20, 0)), voxel_size=4, headroom=60)
    items = loaded(nk.plan(volume, (0.5, 10, 30), (4999, 10, 30), nk.Hover()), tmp_path)
    waypoints = flown(items)[0]
    assert not any(item.param1 for item in waypoints[1:-1])
    for a, b in pairwise(waypoints):
        a.x, a.y = (a.x + b.x) / 2, (a.y + b.y) / 2
        assert local(a, items[0])[1] == pytest.approx(10, abs=0.06)


@pytest.mark.parametrize("autopilot", ["ardupilot", "px4"])
@pytest.mark.parametrize("home", [(-30, 9, 0), (30, 0, 0), nk.AboveGround((30, 0), 0)])
def test_a_home_beside_the_start_gets_a_way_to_it(yard, tmp_path, autopilot, home):
    route = nk.plan(yard, (-20, 0, 10), (-20, 30, 10), nk.Hover(max_speed=3))
    mission = nk.export(route, tmp_path / "a.plan", ORIGIN, home=home, autopilot=autopilot, failsafe="hover")
    flight, points = simulated(mission)
    assert mission.items[0].command == TAKEOFF
    assert box_gaps(points, BLOCK).min() > 4.5
    assert np.linalg.norm(points - (-20, 0, 10), axis=1).min() < 0.5
    assert (np.hypot(*np.diff(points, axis=0).T[:2]) <= 3.15 * np.diff(flight.times)).all()


def test_a_route_without_a_vehicle_gets_a_way_from_home_too(yard, tmp_path):
    items = loaded(nk.plan(yard, (-20, 0, 10), (-20, 30, 10)), tmp_path, home=(-40, 0, 0), failsafe="hover")
    assert items[1].command == TAKEOFF
    assert flown(items)[1][0, :2] == pytest.approx((-40, 0), abs=0.05)


def test_a_take_off_under_a_roof_leads_round_it(tmp_path):
    roof = nk.Box((-9, -9, 20), (9, 9, 21))
    volume = nk.build([nk.Box((-50, -50, -1), (50, 50, 0)), roof], voxel_size=1, headroom=30)
    route = nk.plan(volume, (0, 0, 35), (30, 0, 35), nk.Hover())
    points = simulated(nk.export(route, tmp_path / "a.plan", ORIGIN, home=0, failsafe="hover"))[1]
    assert points[0] == pytest.approx((0, 0, 0), abs=0.05)
    assert box_gaps(points, roof).min() > 4.5


@pytest.mark.parametrize(
    ("start", "home", "words"),
    [
        ((-6.2, 0, 40), 0, "take-off in item 1.*Move that end"),
        ((0, 0, 40), 0, "no way is proved from home.*cut off"),
        ((-20, 0, 10), (-70, 0, 0), "no way is proved from home.*outside the bounds"),
        ((-20, 0, 10), 15, "no way is proved from home.*no ground at home"),
    ],
)
def test_a_mission_that_cannot_be_started_at_home_is_refused(yard, tmp_path, start, home, words):
    with pytest.raises(nk.InputError, match=words):
        loaded(nk.plan(yard, start, (20, 0, 10), nk.Hover()), tmp_path, home=home, failsafe="hover")


@pytest.mark.parametrize(
    ("thing", "start", "words"),
    [
        (nk.Box((-30, -0.01, 12), (30, 0.01, 12.02)), (0, 0, 30), "edge or something narrow"),
        (nk.Box((10, 30, 0), (30, 50, 20)), (30.3, 40, 30), "edge or something narrow"),
        (nk.Sphere((0, 0, 9), 5), (0, 0, 30), "a roof, a bridge or a tree"),
        (nk.Box((70, 0, 0), (90, 9, 1)), (80, 40, 30), "no ground under the start"),
        (nk.Box((10, 30, 0), (30, 50, 20)), (31.5, 40, 30), "take-off in item 1"),
    ],
    ids=["wire", "roof's edge", "tree", "no ground", "beside a wall"],
)
def test_a_home_that_would_be_a_guess_must_be_given(tmp_path, thing, start, words):
    volume = nk.build([nk.Box((-60, -60, -2), (60, 60, 0)), thing], headroom=30)
    with pytest.raises(nk.InputError, match=words):
        loaded(nk.plan(volume, start, (40, -30, 10), nk.Hover()), tmp_path, failsafe="hover")


def test_a_home_in_a_large_voxel_needs_room_to_be_higher(tmp_path):
    volume = nk.build(mesh_of(np.concatenate([GROUND, GROUND + np.array([0, 0, 20.2])])), voxel_size=2, radius_tiers=2)
    route = nk.plan(volume, (-20, 0, 17.9), (20, 0, 17.9), nk.Hover(), spare=1.5)
    with pytest.raises(nk.InputError, match="no room to be flown that much higher"):
        loaded(route, tmp_path)
    assert loaded(route, tmp_path, home=0.25)[1].z == 17.65


def test_a_given_home_above_the_ground_is_warned_of(yard, tmp_path):
    with pytest.warns(nk.NavkitWarning, match="3.5 m above the map's ground"):
        loaded(nk.plan(yard, *ACROSS, nk.Hover()), tmp_path, home=4, **HIGH)


def test_no_mission_goes_below_home_where_no_ground_is_known(tmp_path):
    volume = nk.build(nk.Box((-1, -1, 0), (1, 1, 9)), bounds=((-40, -40, -30), (40, 40, 40)))
    with pytest.raises(nk.InputError, match="below home, where no ground is known"):
        loaded(nk.plan(volume, (-20, 20, 10), (20, 20, -5), nk.Hover()), tmp_path, home=0)
    assert loaded(nk.plan(volume, (-20, 20, 10), (20, 20, 5), nk.Hover()), tmp_path, home=0)
    cliff = nk.build([nk.Box((-40, -40, -30), (0, 40, 0)), nk.Box((0, -40, -30), (40, 40, -29))], headroom=30)
    assert loaded(nk.plan(cliff, (-20, 20, 10), (20, 20, -5), nk.Hover()), tmp_path)[-1].z < -4


def test_no_waypoint_has_the_zero_that_means_here(yard, tmp_path):
    route = nk.plan(yard, (0, 0, 40), (20, 0, 30), nk.Hover())
    waypoints = flown(loaded(route, tmp_path, nk.LatLon(0, 0, 0), home=30))[0]
    assert all(item.z and (item.x or item.y) for item in waypoints)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"origin": None}, "needs origin="),
        ({"origin": (47, 8, 400)}, "origin must be a LatLon"),
        ({"autopilot": "inav"}, "'ardupilot', 'px4'"),
        ({"home": "here"}, "home must be"),
        ({"home": float("nan")}, "home must be"),
        ({"altitude": "agl"}, "'relative', 'amsl', 'terrain'"),
        ({"failsafe": "rtl"}, "failsafe must be"),
        ({"return_height": -1}, "return_height"),
        ({"parameters": [1]}, "parameters must be"),
    ],
)
def test_bad_options_write_nothing(yard, tmp_path, options, words):
    with pytest.raises(nk.InputError, match=words):
        loaded(nk.plan(yard, *ACROSS, nk.Hover()), tmp_path, **options)
    assert not list(tmp_path.iterdir())


def test_on_a_slope_home_is_never_above_the_true_ground(tmp_path):
    volume = nk.build(mesh_of(quad((0, 0, 0), (200, 0, 130), (0, 200, 60))), voxel_size=4, headroom=90)
    for x, y in np.random.default_rng(0).uniform(10, 190, (25, 2)):
        home = loaded(nk.plan(volume, (x, y, 230), (100, 100, 240), nk.Hover()), tmp_path)[0]
        assert 0 <= 0.65 * x + 0.3 * y - (home.z - 488) <= 12


def test_a_route_from_the_ground_takes_off_and_lands(yard, tmp_path):
    route = nk.plan(yard, (-20, 0, 0.1), (20, 0, 0), nk.Hover(), rules=(band := nk.HeightBand(18, 25)))
    home, first, *_, last = loaded(route, tmp_path, failsafe="hover")
    assert (home.z, first.command, last.command) == (488.1, TAKEOFF, LAND)
    assert first.z > 17.9
    assert np.linalg.norm(local(last, home) - (20, 0, 0)) < 0.02
    assert box_gaps(simulated(nk.read_mission(tmp_path / "route.waypoints"), vehicle="copter")[1], BLOCK).min() > 4.9
    assert nk.check(yard, tmp_path / "route.waypoints", origin=ORIGIN, vehicle="copter", rules=band, failsafe="hover")


def test_a_start_above_the_ground_is_not_home(yard, tmp_path):
    items = loaded(nk.plan(yard, (-20, 0, 0.7), (-40, 0, 10), nk.Hover()), tmp_path)
    assert (items[0].z, items[1].command) == (488, TAKEOFF)


def test_no_take_off_climbs_through_a_roof_under_its_start(yard, tmp_path):
    with pytest.raises(nk.InputError, match="home must be there"):
        loaded(nk.plan(yard, (0, 0, 30), (20, 0, 10), nk.Hover()), tmp_path, home=0)


def test_a_route_through_a_link_is_no_mission(yard, tmp_path):
    route = nk.plan(yard, *ACROSS, nk.Hover(), rules=[nk.Link((-14, 0, 10), (14, 0, 10), name="tunnel")])
    with pytest.raises(nk.InputError, match="tunnel"):
        loaded(route, tmp_path)


def test_a_path_without_a_vehicle_needs_its_volume(yard, tmp_path):
    route = nk.plan(yard, *ACROSS, spare=2)
    assert loaded(route, tmp_path, **HIGH)
    with pytest.raises(nk.InputError, match="hold on to the volume"):
        loaded(pickle.loads(pickle.dumps(route)), tmp_path, **HIGH)


def test_a_route_that_still_holds_is_proved_in_the_world_as_it_now_is(tmp_path):
    navigator = nk.Navigator(nk.build(mesh_of(GROUND), headroom=40, radius_tiers=(0.5, 6)))
    route = navigator.plan((-40, -40, 10), (40, 40, 10), nk.Hover(), via=[(40, -40, 10)])
    assert loaded(route, tmp_path)
    navigator.add_obstacle(nk.Box((-2, -2, 0), (2, 2, 20)))
    assert navigator.is_valid(route)
    with pytest.raises(nk.InputError, match="failsafe return"):
        loaded(route, tmp_path)


@pytest.mark.parametrize("wind", [(0, 0, 0), (0, 7, 0)])
def test_beside_a_wall_it_lands_by_a_return_which_no_error_of_position_moves(yard, tmp_path, wind):
    route = nk.plan(yard, (-8, 0, 0), (-35, 0, 20), nk.Hover(), return_to_start=True, rules=nk.Flow(wind))
    mission = nk.export(route, tmp_path / "a.plan", ORIGIN, **HIGH)
    assert (mission.items[0].command, mission.items[-1].command) == (TAKEOFF, 20)
    assert nk.check(yard, tmp_path / "a.plan", origin=ORIGIN, wind=wind, **HIGH)
    flight, points = simulated(mission, wind=wind, parameters={"RTL_ALT": 4000})
    assert (box_gaps(points, BLOCK) - flight.error).min() > 0.5
    assert points[-1] == pytest.approx((-8, 0, 0), abs=0.2)


@pytest.mark.parametrize("spare", [3, 5.5, 8])
def test_what_the_flights_error_leaves_of_a_spare_is_kept(yard, tmp_path, spare):
    route = nk.plan(yard, (-20, 0, 15), (20, 0, 15), nk.Hover(), spare=spare)
    flight, points = simulated(nk.export(route, tmp_path / "a.plan", ORIGIN, failsafe="continue"))
    assert box_gaps(points[flight.items > 1], BLOCK).min() > 0.5 + spare - 0.7
