"""Underwater routes, currents and tethers, and hybrid routes through the water's surface."""

import json

import numpy as np
import pytest
from scipy.interpolate import RegularGridInterpolator
from scipy.optimize import minimize
from support.flight_oracles import assert_flyable
from support.mission_samples import ORIGIN, TAKEOFF, WAYPOINT, YAW, loaded
from support.oracles import clearance
from support.rule_oracles import tracks
from support.worlds import box_triangles

import navkit as nk

ROV = nk.Hover(radius=0.5, max_speed=1.5, max_accel=1, max_jerk=2)
REEF = (90, -99, -30), (110, 60, -4)


@pytest.fixture(scope="module")
def sea():
    """A bed at -30 m, and a reef that ends at y = 60."""
    return nk.build(
        [nk.Box((0, 0, -31), (200, 100, -30.01)), nk.Box(*REEF)],
        water=nk.Water(),
        voxel_size=1,
        bounds=((0, 0, -31), (200, 100, 20)),
    )


@pytest.fixture(scope="module")
def ocean():
    return nk.build(nk.Box((0, -200, -41), (600, 200, -40)), water=nk.Water(), voxel_size=2)


def swim(volume, start, goal, *rules, vehicle=ROV, **options):
    return nk.plan(volume, start, goal, vehicle, domain="underwater", rules=rules, **options)


def heights_over(triangles, points):
    """Above the highest triangle under each point."""
    a, u, v = triangles[:, 0], triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]
    area = u[:, 0] * v[:, 1] - u[:, 1] * v[:, 0]
    a, u, v, area = (own[area != 0] for own in (a, u, v, area))
    heights = []
    for point in points:
        w = point - a
        s, t = (w[:, 0] * v[:, 1] - w[:, 1] * v[:, 0]) / area, (u[:, 0] * w[:, 1] - u[:, 1] * w[:, 0]) / area
        over = (w[:, 2] - s * u[:, 2] - t * v[:, 2])[(s >= -1e-9) & (t >= -1e-9) & (s + t <= 1 + 1e-9)]
        heights.append(over[over > 0].min())
    return np.array(heights)


def test_a_route_stays_under_the_surface_and_between_its_bands(sea):
    over = swim(sea, (10, 10, -10), (190, 10, -10), spare=0)
    assert -4 < tracks(over)[:, 2].max() <= -0.5
    deep = swim(sea, (10, 10, -15), (190, 10, -15), nk.DepthBand(8, 20), nk.HeightBand(12, None))
    points = tracks(deep)
    assert -18 <= points[:, 2].min() <= points[:, 2].max() <= -8
    assert clearance(points[-2000:], box_triangles(*REEF)) >= 0.5
    assert deep.depth(points) == pytest.approx(-points[:, 2])
    assert deep.ned()[[0, -1]].tolist() == [[0, 0, 15], [0, 180, 15]]
    assert nk.check(sea, deep)
    assert not nk.check(sea, deep.points)
    assert (
        "the surface or the edge of the water" in swim(sea, (10, 10, -10), (190, 10, -10), via=[(20, 10, -0.2)]).message
    )
    assert "DepthBand(8, 20" in swim(sea, (10, 10, -5), (190, 10, -15), nk.DepthBand(8, 20)).message


def test_each_body_of_water_has_its_own_depths():
    bodies = [nk.Water(0), nk.Water(50, ((20, 20, 30), (60, 60, 99)))]
    volume = nk.build(nk.Box((0, 0, -21), (100, 100, -20)), water=bodies, voxel_size=1)
    for z in (-10, 40):
        assert swim(volume, (25, 25, z), (55, 55, z), nk.DepthBand(5, 15)).depth().tolist() == [10, 10]
    assert swim(volume, (25, 25, -10), (55, 55, 40)).status is nk.Status.UNREACHABLE
    assert nk.plan(volume, (10, 40, 40), (90, 40, 40)).length > 81


def test_underwater_without_water_says_what_to_pass():
    with pytest.raises(nk.InputError, match=r"water=Water\("):
        swim(nk.build(nk.Box((0, 0, 0), (9, 9, 1))), (1, 1, 3), (8, 8, 3))


def test_no_route_goes_under_a_sheet_of_seabed_unless_asked():
    corners, faces = [(x, y, -5 - x / 2) for x in (0, 40) for y in (0, 20)], [(0, 1, 2), (1, 3, 2)]
    bed, sheet = (nk.build(nk.Mesh(corners, faces, fill), water=nk.Water()) for fill in (None, "none"))
    assert swim(bed, (2, 5, -2), (9, 15, -2)).ok
    assert swim(bed, (2, 5, -20), (9, 15, -20)).status is nk.Status.START_OCCUPIED
    assert swim(sheet, (2, 5, -20), (9, 15, -20)).ok


def test_an_rov_rounds_munkholmen(shared_data):
    """The island is at the origin. A shoal runs north from it, and is about 2 m deep where it can be crossed."""
    meshes = [nk.read(shared_data / "meshes" / name) for name in ("munkholmen.dae", "munkholmen_seabed.dae")]
    triangles = np.concatenate([own.vertices[own.faces] for own in meshes])
    volume = nk.build(meshes, water=nk.Water(), bounds=((-300, -700, -12), (400, 500, 1)))
    start, *via = (300, 0, -3), (200, 360, -3), (-220, 300, -3), (-250, -100, -3), (100, -650, -3)
    route = swim(volume, start, None, nk.DepthBand(0.5, 10), via=via, return_to_start=True, spare=0)
    points = route.trajectory.sample(route.trajectory.times_within(0.005)).position
    assert clearance(points, triangles) >= 0.495
    assert -10 <= points[:, 2].min() <= points[:, 2].max() <= -0.5
    assert heights_over(triangles, route.trajectory.at_distance(np.arange(0, route.length, 20)).position).min() >= 0.5
    assert np.ptp(np.unwrap(np.arctan2(*points[:, :2].T))) == pytest.approx(2 * np.pi, abs=0.1)


def test_an_rov_crosses_the_lake_3_to_10_metres_above_its_bed(shared_data):
    bed = nk.read(shared_data / "meshes" / "LakeBottom.dae")
    triangles, (low, high) = bed.vertices[bed.faces], bed.bounds
    volume = nk.build(bed, water=nk.Water(), voxel_size=1)
    ends = np.array([[*(low + share * (high - low))[:2], 99] for share in (0.3, 0.7)])
    ends[:, 2] += 6 - heights_over(triangles, ends)
    route = swim(volume, *ends, nk.HeightBand(3, 10), snap=3)
    points = route.trajectory.at_distance(np.arange(0, route.trajectory.length, 1)).position
    heights = heights_over(triangles, points)
    assert 3 <= heights.min() <= heights.max() <= 10
    assert (route.length > 500, points[:, 2].max() <= -0.5, clearance(points, triangles) >= 0.5) == (True,) * 3


def speeds_through(route, flow):
    times = np.arange(0, route.trajectory.duration, 0.02)
    points = route.trajectory.sample(times).position
    return np.linalg.norm(np.diff(points, axis=0) / 0.02 - flow((points[1:] + points[:-1]) / 2), axis=1)


@pytest.mark.parametrize("current", [(0.8, 0, 0), (-1.1, 0, 0), (0.3, 1.2, 0.1)])
def test_in_a_uniform_current_the_time_is_the_closed_forms(ocean, current):
    route = swim(ocean, (10, 0, -20), (590, 0, -20), nk.Flow(current))
    ground_speed = current[0] + np.sqrt(1.5**2 - current[1] ** 2 - current[2] ** 2)
    ramps = ground_speed / ROV.max_accel + ROV.max_accel / ROV.max_jerk  # lost in starting and stopping, at most
    assert 0 < route.trajectory.duration - 580 / ground_speed < ramps + 1e-3
    ends = [nk.Waypoint((x, 0, -20), velocity=(ground_speed, 0, 0)) for x in (10, 590)]
    flying = swim(ocean, *ends, nk.Flow(current))
    assert flying.trajectory.duration == pytest.approx(580 / ground_speed, rel=0.01)
    assert route.cost == pytest.approx(1.5 * 580 / ground_speed)
    assert 1.499 < speeds_through(route, lambda _: current).max() <= 1.5 + 1e-6


@pytest.mark.parametrize("goal", [(590, 0, -20), (10, 40, -20)], ids=["east", "west"])
@pytest.mark.parametrize("method", ["auto", "hierarchical"])
def test_in_a_shear_flow_the_route_rides_the_current(ocean, goal, method):
    ys = np.arange(-195, 200, 10.0)
    east, start = 1.2 * np.sin(ys / 127), (600 - goal[0], 0, -20)
    values = np.zeros((1, 40, 1, 3))
    values[0, :, 0, 0] = east

    def seconds(offsets):
        """Along a graph over x, whose ends are fixed."""
        y = np.concatenate([[0], offsets, [goal[1]]])
        steps = np.column_stack([np.diff(np.linspace(start[0], goal[0], len(y))), np.diff(y)])
        lengths, flow = np.linalg.norm(steps, axis=1), np.interp((y[1:] + y[:-1]) / 2, ys, east)
        along = flow * steps[:, 0] / lengths
        return (lengths / (along + np.sqrt(1.5**2 - flow**2 + along**2))).sum()

    straight = np.linspace(0, goal[1], 60)[1:-1]
    route = swim(ocean, start, goal, nk.Flow(values, (0, -200, -40), (600, 10, 40)), method=method, spare=0)
    assert route.trajectory.duration == pytest.approx(minimize(seconds, straight).fun, rel=0.03)
    assert route.trajectory.duration < 0.9 * seconds(straight)
    assert speeds_through(route, lambda points: np.outer(np.interp(points[:, 1], ys, east), (1, 0, 0))).max() <= 1.5


@pytest.mark.parametrize("seed", range(4))
def test_limits_hold_through_eddies_and_round_a_reef(sea, seed):
    rng = np.random.default_rng(seed)
    values = rng.uniform(-0.8, 0.8, (10, 5, 2, 3)) * (1, 1, 0.1)
    values[2, 1] = (0, 2, 0)
    flow = RegularGridInterpolator((np.arange(10, 200, 20), np.arange(10, 100, 20), [-22.5, -7.5]), values)
    route = swim(sea, (12, 12, -15), (188, 12, -15), nk.Flow(values, (0, 0, -30), (20, 20, 15)), nk.DepthBand(8, 22))
    assert speeds_through(route, lambda points: flow(np.clip(points, (10, 10, -22.5), (190, 90, -7.5)))).max() <= 1.5
    assert route.trajectory.duration < 1.15 * route.cost / 1.5
    assert nk.check(sea, route)


def test_a_current_that_cannot_be_held_is_refused_by_name(ocean):
    route = swim(ocean, (590, 0, -20), (10, 0, -20), nk.Flow((2, 0, 0)))
    assert (route.status, "Flow((2.0" in route.message) == (nk.Status.INFEASIBLE, True)
    jet = np.zeros((3, 1, 1, 3))
    jet[1] = (2, 0, 0)
    assert "too strong" in swim(ocean, (590, 0, -20), (10, 0, -20), nk.Flow(jet, (250, 0, 0), 30)).message


def test_wind_serves_a_drone_and_costs_differ_by_direction(ocean):
    costs = nk.cost_matrix(ocean, [(10, 0, 20), (590, 0, 20)], vehicle=nk.Hover(), rules=nk.Flow((5, 0, 0)))
    assert costs == pytest.approx(np.array([[0, 580 / 1.5], [580 / 0.5, 0]]))


def test_the_whole_way_must_fit_a_tether_that_is_not_reeled_in(sea):
    def plan(length):
        fibre = nk.Tether((80, 10, 0), length, reels_in=False)
        return swim(sea, (80, 10, -15), (120, 10, -15), fibre, nk.DepthBand(8, 20))

    assert plan(150).ok
    short = plan(135)  # 15 m down, and at least 122 m round the reef
    assert (short.status, short.trajectory, "Tether(" in short.message) == (nk.Status.INFEASIBLE, None, True)


def test_a_torpedo_keeps_its_limits_in_a_current(sea):
    auv = nk.FixedWing(airspeed=2, turn_radius=8, max_climb_deg=20)
    route = swim(sea, (10, 10, -15), (190, 10, -15), nk.Flow((0.3, 0.2, 0)), nk.DepthBand(6, 25), vehicle=auv)
    assert_flyable(route.trajectory, auv, np.array([0.3, 0.2, 0]))
    assert nk.check(sea, route, rules=nk.DepthBand(6, 25))


def test_a_mission_has_negative_depths_below_a_home_on_the_surface(tmp_path):
    lake = nk.build(nk.Box((0, 0, 340), (100, 50, 341)), water=nk.Water(372))
    route, origin = swim(lake, (10, 10, 362), (90, 40, 362)), nk.LatLon(ORIGIN.lat, ORIGIN.lon, 0)
    home, *items = loaded(route, tmp_path, origin)
    assert home.z == 372
    assert {(item.frame, item.z) for item in items if item.command in (WAYPOINT, TAKEOFF)} == {(3, -0.1), (3, -10)}
    assert TAKEOFF not in [item.command for item in items]
    nk.export(route, tmp_path / "dive.plan", origin)
    assert json.loads((tmp_path / "dive.plan").read_text())["mission"]["vehicleType"] == 12
    assert nk.check(lake, tmp_path / "dive.plan", origin=origin)
    with pytest.raises(nk.InputError, match="ArduSub"):
        loaded(route, tmp_path, origin, autopilot="px4")


@pytest.mark.parametrize("anchor", [(120, 10, -25), (120, 10, -30.01), (110, 10, -25)], ids=["free", "bed", "reef"])
def test_a_tether_never_passes_through_the_reef_to_the_start(sea, anchor):
    def plan(length):
        pen = nk.KeepIn(nk.Box((60, 0, -40), (88, 40, 0)))
        return swim(sea, (80, 10, -25), (80, 12, -25), nk.Tether(anchor, length), pen)

    assert plan(60).status is nk.Status.INFEASIBLE  # over the reef is 64 m or more
    assert plan(90).ok


def test_a_tether_from_beyond_the_bounds_runs_straight_in(sea):
    assert swim(sea, (30, 50, -15), (30, 50, -16), nk.Tether((-10, 80, -15), 51.01)).ok
    assert not swim(sea, (80, 10, -25), (80, 12, -25), nk.Tether((210, 10, -25), 135)).ok


def test_other_calls_keep_to_a_tether_or_refuse_it(sea):
    here, near, far = (50, 80, -15), (30, 80, -15), (80, 80, -15)
    rules, wet = [nk.Flow((1, 0, 0)), nk.Tether(here, 25)], {"domain": "underwater"}
    assert nk.plan_nearest(sea, here, [far, near], ROV, rules=rules, **wet).points[-1].tolist() == list(near)
    assert nk.cost_matrix(sea, [here, near], [here, far], rules=rules[1], **wet).tolist() == [[0, np.inf], [20, np.inf]]
    assert nk.check(sea, swim(sea, here, near, rules[0]), rules=rules)
    assert "too long" in nk.check(sea, swim(sea, here, far), rules=rules).message
    assert not nk.check(sea, [here, far], rules=rules, **wet)
    with pytest.raises(nk.InputError, match="Tether"):
        nk.flow_field(sea, here, rules=rules[1], **wet)


def test_bad_grids_and_points_are_refused(sea):
    with pytest.raises(nk.InputError, match="in metres"):
        swim(sea, (10, 10, -15), (20, 10, -15), nk.Flow(np.arange(6).reshape(2, 1, 1, 3) / 9, size=1e-6))
    route = swim(sea, (10, 10, -15), (20, 10, -15))
    for convert in (route.depth, route.ned):
        with pytest.raises(nk.InputError, match="shape"):
            convert([1, 2])


def test_a_mission_keeps_its_home_on_the_surface(sea, tmp_path):
    route, origin, file = swim(sea, (10, 10, -15), (80, 10, -5)), nk.LatLon(63, 10, 0), tmp_path / "dive.waypoints"
    nk.export(route, file, origin)
    assert nk.check(sea, file, origin=origin, domain="underwater").home.alt == pytest.approx(0)
    tether = nk.Tether((10, 10, 0), 9)
    assert "too long" in nk.check(sea, file, origin=origin, domain="underwater", rules=tether).message
    with pytest.warns(nk.NavkitWarning, match="5.00 m above the volume's water level"):
        nk.export(route, file, origin, home=5)


def test_bodies_that_overlap_are_joined_and_the_higher_gives_the_depth():
    bodies = [nk.Water(0, ((0, 0), (50.7, 60))), nk.Water(5, ((49.7, 0), (100, 60)))]
    volume = nk.build(nk.Box((0, 0, -21), (100, 60, -20)), water=bodies, voxel_size=1)
    route = swim(volume, (10, 30, -10), (90, 30, -10))
    assert route.depth([(10, 30, -10), (50, 30, -10), (90, 30, 7)]).tolist() == [10, 15, -2]
    assert route.ok


def test_an_estimate_keeps_to_its_domain_and_spare():
    volume = nk.build(nk.Box((0, 0, -21), (60, 40, -20)), water=nk.Water(), voxel_size=1)
    ends = (5, 20, -3), (55, 20, -3)
    assert nk.estimate_cost(volume, *ends, domain="underwater") == pytest.approx(50)
    assert nk.estimate_cost(volume, *ends) == np.inf
    assert nk.estimate_cost(volume, *ends, domain="underwater", spare=4) == np.inf


def test_a_dive_between_two_levels_has_no_mission(tmp_path):
    waters = [nk.Water(0, ((0, 0), (21, 20))), nk.Water(5, ((19, 0), (40, 20)))]
    volume = nk.build(nk.Box((0, 0, -21), (40, 20, -20)), water=waters)
    route = nk.plan(volume, (5, 10, -10), (35, 10, -10), nk.Hover(), domain="underwater")
    with pytest.raises(nk.InputError, match="level changes"):
        nk.export(route, tmp_path / "a.plan", nk.LatLon(47, 8, 0))


def test_ends_at_the_surface_get_a_dive_and_an_ascent(sea, tmp_path):
    photo = nk.Waypoint((60, 40, -20), heading_deg=90)
    route = swim(sea, (10, 10, 0), (70, 80, 0), via=[photo], vehicle=nk.Hover(max_speed=1, max_descent=0.3))
    assert [route.legs[end].kind for end in (0, -1)] == [nk.LegKind.DIVE, nk.LegKind.SURFACING]
    assert nk.check(sea, route)
    mission = nk.export(route, tmp_path / "a.plan", ORIGIN)
    flight = nk.simulate(mission)
    assert flight.positions[[0, -1]] == pytest.approx(np.array([(0, 0, 0), (60, 70, 0)]), abs=0.2)
    assert {item.params[0] for item in mission.items if item.command == 178} == {1}  # ArduSub ignores the kind
    assert YAW in [item.command for item in mission.items]
    assert nk.check(sea, tmp_path / "a.plan", origin=ORIGIN)


def test_no_dive_goes_through_a_hull(tmp_path):
    volume = nk.build([nk.Box((-5, -20, -3), (5, 20, 5)), nk.Box((-30, -30, -21), (30, 30, -20))], water=nk.Water(0))
    route = swim(volume, (0, 0, -12), (15, 0, -12))
    with pytest.raises(nk.InputError, match="home= from which the dive is clear"):
        nk.export(route, tmp_path / "a.plan", ORIGIN)
    nk.export(route, tmp_path / "a.plan", ORIGIN, home=(25, 0, 0))
    assert nk.check(volume, tmp_path / "a.plan", origin=ORIGIN)


def test_a_take_off_keeps_its_radius_from_water_that_stands_beside_it():
    tank = nk.Water(level=8, bounds=((10.6, 0, -1), (20, 20, 8)))
    volume = nk.build(nk.Box((0, 0, -1), (20, 20, 0)), voxel_size=0.25, radius_tiers=1, water=tank, headroom=20)
    near, far = (nk.plan(volume, (x, 10, 0), (3, 10, 15), nk.Hover(radius=1), spare=0) for x in (10, 7))
    assert not near.ok
    assert nk.check(volume, far)


def test_a_dive_that_a_fence_stops_names_the_fence_and_not_the_surface():
    volume = nk.build(nk.Box((0, 0, -21), (60, 40, -20)), water=nk.Water(0), voxel_size=1)
    fence = nk.KeepIn(nk.Box((0, 0, -20), (60, 40, -5)))
    route = nk.plan(volume, (20, 20, 0), (40, 20, -12), nk.Hover(), domain="underwater", rules=fence)
    assert "ruled out by rules[0], KeepIn" in route.message
