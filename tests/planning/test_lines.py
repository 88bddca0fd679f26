"""`Line`s, and via points that are in line. Distances are measured on dense samples, with no code of navkit's."""

from itertools import pairwise

import numpy as np
import pytest
from scipy.spatial import KDTree
from support.mission_samples import ORIGIN, WAYPOINT, simulated

import navkit as nk

GROUND, MAST = nk.Box((-200, -100, -1), (200, 100, 0)), nk.Cylinder((0, 60), 1, 0, 50)
START, GOAL = (-150, -60, 20), (150, -60, 20)
ZIGZAG = [(-100, 0, 20), (-40, 0, 32), (0, -30, 25), (30, 10, 25), (36, 10, 22), (100, 0, 30)]
PAST_MAST = [(-80, 60, 20), (80, 60, 20)]
AUTOPILOTS = pytest.mark.parametrize("autopilot", ["ardupilot", "px4"])


@pytest.fixture(scope="module")
def field():
    return nk.build([GROUND, MAST], voxel_size=1, headroom=40)


def dense(line):
    return np.vstack([np.linspace(a, b, 2 + int(100 * np.linalg.norm(np.subtract(a, b)))) for a, b in pairwise(line)])


def farthest(points, line):
    """Of either from the other, between where the points come nearest to the line's ends."""
    points = dense(points)
    first, last = KDTree(points).query([line[0], line[-1]])[1]
    points = points[first : last + 1]
    return max(KDTree(dense(line)).query(points[::10])[0].max(), KDTree(points).query(line)[0].max()) - 0.01


def track(route):
    return route.trajectory.sample(np.arange(0, route.trajectory.duration, 0.02)).position


@pytest.mark.parametrize("tolerance", [0.05, 0.5, 3])
def test_a_trajectory_keeps_the_tolerance_which_plain_via_points_do_not(field, tolerance):
    route = nk.plan(field, START, GOAL, nk.Hover(), via=[nk.Line(ZIGZAG, tolerance)])
    assert farthest(track(route), ZIGZAG) <= tolerance
    assert np.allclose(route.trajectory.sample(route.trajectory.arrivals).position, [START, *ZIGZAG, GOAL])
    assert farthest(track(nk.plan(field, START, GOAL, nk.Hover(), via=ZIGZAG)), ZIGZAG) > 3


def test_random_lines_are_followed(field):
    rng = np.random.default_rng(0)
    for _ in range(15):
        line = np.cumsum(rng.uniform((2, -8, -3), (25, 8, 3), (8, 3)), axis=0) + np.array([-100, -10, 30])
        tolerance = rng.uniform(0.1, 2)
        route = nk.plan(field, START, GOAL, nk.Hover(), via=[nk.Line(line, tolerance)], rules=nk.Flow((2, 1, 0)))
        assert farthest(track(route), line) <= tolerance


@pytest.mark.parametrize("vehicle", [None, nk.Hover()])
def test_it_goes_round_within_the_tolerance_or_says_where_it_cannot(field, vehicle):
    route = nk.plan(field, START, GOAL, vehicle, via=[nk.Line(PAST_MAST, 4)], spare=0)
    assert 1.5 < farthest(track(route) if vehicle else route.points, PAST_MAST) <= 4
    failed = nk.plan(field, START, GOAL, vehicle, via=[(0, 0, 20), nk.Line(PAST_MAST, 1)])
    assert failed.status is nk.Status.INFEASIBLE
    assert "between point 0 of via[1] and the next, by the geometry" in failed.message
    assert np.allclose(failed.failed_at, (-2, 60, 20), atol=1.1)


def test_a_fence_across_it_is_named(field):
    fence = nk.NoFly(nk.Box((-10, -20, 0), (10, 20, 80)), name="school")
    assert "school" in nk.plan(field, START, GOAL, via=[nk.Line([(-50, 0, 20), (50, 0, 20)], 2)], rules=fence).message


def test_soft_costs_and_links_do_not_draw_it_away(field):
    rules = [nk.Zone(nk.Box((-30, 45, 0), (30, 75, 80)), cost=20), nk.Link((-70, 60, 20), (70, 60, 20), cost=1)]
    route = nk.plan(field, PAST_MAST[0], PAST_MAST[1], nk.Hover(), via=[nk.Line(PAST_MAST, 4)], rules=rules, spare=0)
    assert not route.contacts
    assert farthest(track(route), PAST_MAST) <= 4


def test_snap_moves_a_point_only_within_the_tolerance(field):
    line = [(-80, 60, 20), (0, 61.6, 20), (80, 60, 20)]
    route = nk.plan(field, START, GOAL, via=[nk.Line(line, 4)], snap=9)
    assert route.moves[0].name == "point 1 of via[0]"
    assert farthest(route.points, line) <= 4
    assert nk.plan(field, START, GOAL, via=[nk.Line(line, 0.1)], snap=9).status is nk.Status.GOAL_OCCUPIED


def test_a_velocity_that_leads_off_it_fails(field):
    line = nk.Line([(-50, 0, 20), nk.Waypoint((0, 0, 20), velocity=(0, 8, 0)), (50, 0, 20)], 1)
    route = nk.plan(field, START, GOAL, nk.Hover(), via=[line])
    assert route.status is nk.Status.INFEASIBLE
    assert "within 1 m of the Line between point 0 of via[0]" in route.message


def test_it_counts_once_in_the_order_and_a_navigator_keeps_it(field):
    via = [(-120, 0, 20), nk.Line([ZIGZAG[0], *ZIGZAG, ZIGZAG[-1]], "3ft"), (120, 0, 20)]
    with nk.Navigator(field) as navigator:
        route = navigator.plan(START, GOAL, nk.Hover(), via=via)
        assert (route.order, len(route.places), len(route.trajectory.arrivals)) == ((0, 1, 2), 12, 12)
        assert navigator.plan(START, GOAL, nk.Hover(), via=via) is route
        navigator.add_obstacle(nk.Sphere((-70, 0, 26), 4))
        assert "The Line is blocked" in navigator.plan(START, GOAL, nk.Hover(), via=via).message


def test_what_cannot_take_a_line_is_refused(field):
    line = nk.Line(ZIGZAG, 1)
    for call, words in [
        (lambda: nk.Line(ZIGZAG[:1], 1), "at least two points"),
        (lambda: nk.Line(ZIGZAG, 0), "tolerance"),
        (lambda: nk.Line([(0, 0), (1, 1)], 1), "point 0 of a Line"),
        (lambda: nk.plan(field, line, GOAL), "only via takes"),
        (lambda: nk.plan(field, START, GOAL, nk.Walker(), via=[line]), "follows no Line"),
    ]:
        with pytest.raises(nk.InputError, match=words):
            call()


@pytest.mark.parametrize("spacing", [1, 25])
def test_via_points_in_line_take_no_longer_than_the_line(field, spacing):
    via = [(x, -60, 20) for x in range(-150 + spacing, 150, spacing)]
    route, direct = (nk.plan(field, START, GOAL, nk.Hover(), via=each) for each in (via, []))
    assert route.trajectory.duration == pytest.approx(direct.trajectory.duration)
    assert np.allclose(route.trajectory.sample(route.trajectory.arrivals).position, [START, *via, GOAL])


def test_a_turn_after_via_points_in_line_does_not_bend_them(field):
    line = [(-100, 0, 20), (-50, 0, 20), (0, 0, 20), (50, 0, 20)]
    assert farthest(track(nk.plan(field, START, GOAL, nk.Hover(), via=line)), line) < 0.01


@pytest.mark.parametrize("aside", [1, 25])
def test_two_runs_that_meet_at_a_corner_are_no_slower_than_points_out_of_line(field, aside):
    points = np.array([(30 * k, aside * max(k, 0) - 70, 20) for k in range(-4, 5)], float)
    uneven = points + np.outer(np.arange(9) % 2, (0, 0, 1e-3))
    route, other = (nk.plan(field, each[0], each[-1], nk.Hover(), via=each[1:-1]) for each in (points, uneven))
    assert route.trajectory.duration <= other.trajectory.duration + 0.05
    assert np.allclose(route.trajectory.sample(route.trajectory.arrivals).position, points)
    assert max(farthest(track(route), line) for line in (points[:4], points[5:])) < 0.01


def test_px4_gets_no_speeds_for_slopes_that_it_slows_for_by_itself(field, tmp_path):
    line = [(-100, 0, 38), (-80, 0, 30), (-50, 0, 20), (-35, 0, 10)]
    for rate, count in (1.5, 1), (1, 4):
        route = nk.plan(field, line[0], line[-1], nk.Hover(max_descent=rate), via=[nk.Line(line, 2)])
        mission = nk.export(route, tmp_path / "a.plan", ORIGIN, autopilot="px4", home=0)
        assert len({item.params[1] for item in mission.items if item.command == 178}) == count
        flight = nk.simulate(mission)
        assert -np.min(np.diff(flight.positions[:, 2]) / np.diff(flight.times)) < 1.1 * rate


@AUTOPILOTS
@pytest.mark.parametrize("spacing", [10, 100])
def test_a_mission_does_not_slow_for_via_points_in_line(field, tmp_path, autopilot, spacing):
    via = [(x, -60, 20) for x in range(-150 + spacing, 150, spacing)]
    routes = (nk.plan(field, START, GOAL, nk.Hover(), via=each) for each in (via, []))
    mission, direct = (nk.export(route, tmp_path / "a.plan", ORIGIN, autopilot=autopilot) for route in routes)
    assert mission.duration == pytest.approx(direct.duration, abs=0.5)


@AUTOPILOTS
@pytest.mark.parametrize("tolerance", [0.3, 1, 3])
def test_a_mission_keeps_the_tolerance_with_a_waypoint_for_each_point(field, tmp_path, autopilot, tolerance):
    route = nk.plan(field, START, GOAL, nk.Hover(), via=[nk.Line(ZIGZAG, tolerance)])
    mission = nk.export(route, tmp_path / "a.plan", ORIGIN, autopilot=autopilot)
    assert farthest(simulated(mission)[1], ZIGZAG) <= tolerance
    holds = [item.params[0] for item in mission.items if item.command == WAYPOINT]
    assert len(holds) == len(ZIGZAG) + 2
    assert tolerance < 3 or not any(holds[1:-1])


@AUTOPILOTS
def test_a_mission_goes_round_a_mast_within_the_tolerance(field, tmp_path, autopilot):
    route = nk.plan(field, START, GOAL, nk.Hover(), via=[nk.Line(PAST_MAST, 11)])
    points = simulated(nk.export(route, tmp_path / "a.plan", ORIGIN, autopilot=autopilot, return_height=60))[1]
    assert 6 < farthest(points, PAST_MAST) <= 11


def test_a_submarines_mission_keeps_the_tolerance(tmp_path):
    lake = nk.build(nk.Box((-50, -50, -31), (50, 50, -30)), voxel_size=1, headroom=40, water=nk.Water(level=0))
    line = [(-20, 0, -10), (0, 0, -15), (0, 20, -12)]
    route = nk.plan(lake, (-30, 0, 0), (10, 20, -12), nk.Hover(), via=[nk.Line(line, 0.2)], domain="underwater")
    assert farthest(simulated(nk.export(route, tmp_path / "a.waypoints", ORIGIN))[1], line) <= 0.2


def test_a_mission_that_cannot_keep_it_is_refused(tmp_path):
    x = np.arange(200.0)
    hill = nk.build(nk.Terrain(np.tile(8 * np.exp(-(((x - 100) / 20) ** 2)), (60, 1)).T), voxel_size=1, headroom=50)
    route = nk.plan(hill, (20, 30, 30), (180, 30, 30), nk.Hover(), via=[nk.Line([(30, 30, 30), (170, 30, 30)], 1)])
    with pytest.raises(nk.InputError, match=r"m off a Line whose tolerance is 1 m.*altitude='relative'"):
        nk.export(route, tmp_path / "a.waypoints", ORIGIN, altitude="terrain")


def test_a_mission_that_follows_terrain_passes_via_points_in_line(tmp_path):
    x = np.arange(200.0)
    hill = nk.build(nk.Terrain(np.tile(8 * np.exp(-(((x - 100) / 20) ** 2)), (60, 1)).T), voxel_size=1, headroom=50)
    via = [(x, 30, 30) for x in range(30, 180, 10)]
    route = nk.plan(hill, (20, 30, 30), (180, 30, 30), nk.Hover(), via=via)
    mission = nk.export(route, tmp_path / "a.waypoints", ORIGIN, altitude="terrain")
    assert min(item.alt for item in mission.items if item.command == WAYPOINT) == pytest.approx(22, abs=0.6)


def test_repeated_and_close_points_do_not_slow_a_line_that_has_a_speed(field):
    lines = [(x, 0, 20) for x in (-100, 100)], [(x, 0, 20) for x in (-100, -99, -98, 0, 0, 99, 100)]
    plain, crowded = (nk.plan(field, START, GOAL, nk.Hover(), via=[nk.Line(each, 1, max_speed=6)]) for each in lines)
    assert crowded.trajectory.duration == pytest.approx(plain.trajectory.duration)
