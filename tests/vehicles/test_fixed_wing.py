"""Fixed wings: limits by finite differences, and clearance against triangles, rasters and shapes."""

import pickle

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial import KDTree
from support.flight_oracles import angle_between, assert_flyable
from support.mission_samples import ORIGIN
from support.oracles import clearance
from support.rule_oracles import cost_along, depth_in

import navkit as nk
from navkit.vehicles.fixed_wing import planner

SMALL = nk.FixedWing(airspeed=12, turn_radius=20, max_climb_deg=15)


def track(route, step=0.05):
    return route.trajectory.sample(np.append(np.arange(0, route.trajectory.duration, step), 1e9)).position


@pytest.fixture(scope="module")
def sky():
    return nk.build(nk.Box((-900, -900, -4), (900, 900, -1)), voxel_size=4, headroom=400)


@pytest.fixture(scope="module")
def city():
    scene = nk.scenes.city()
    return nk.build(scene.mesh, bounds=scene.bounds), scene.queries, scene.vertices[scene.faces]


def test_the_city_is_flown_within_a_tenth_of_the_straight_line(city):
    volume, queries, triangles = city
    routes = [route for ends in queries if (route := nk.plan(volume, *ends, SMALL))]
    assert len(routes) >= 49
    assert (
        np.mean([route.trajectory.length / np.linalg.norm(route.points[-1] - route.points[0]) for route in routes])
        <= 1.1
    )
    for route in routes:
        assert_flyable(route.trajectory, SMALL)
        assert clearance(track(route, 0.1), triangles) >= 0.5 + route.trajectory.spare - 0.01
        assert nk.check(volume, route)
        assert nk.check(volume, route.points)


def test_davos_is_crossed_between_50_and_120_metres_from_the_surface(shared_data):
    terrain = nk.read(shared_data / "terrain" / "davosdorf.tif")
    volume, band = nk.build(terrain, voxel_size=5, headroom=130), nk.HeightBand(50, 120, measure="distance")
    wing = nk.FixedWing(turn_radius=66.67, max_climb_deg=np.degrees(0.15))
    for cells in ([(60, 60), (480, 420)], [(500, 70), (90, 400)], [(250, 60), (300, 440)]):
        ends = [(*terrain.origin + (np.array(cell) + 0.5) * 10, terrain.heights[cell] + 95) for cell in cells]
        route = nk.plan(volume, *ends, wing, rules=band, snap=30)
        assert_flyable(route.trajectory, wing)
        points = track(route, 0.5)
        about = np.mgrid[-13:13.1:0.5, -13:13.1:0.5].reshape(2, -1).T
        places = np.unique((np.round((points[::4, None, :2] - terrain.origin) / 10) + about).reshape(-1, 2), axis=0)
        heights = ndimage.map_coordinates(terrain.heights, places.T - 0.5, order=1, mode="nearest")
        gaps = KDTree(np.column_stack([terrain.origin + 10 * places, heights])).query(points)[0]
        assert 50 <= gaps.min() < gaps.max() <= 120


@pytest.mark.parametrize("seed", range(30))
def test_any_two_poses_in_open_air_are_joined_in_any_wind(sky, seed):
    rng = np.random.default_rng(seed)
    speed = rng.choice([1.5, 12, 25])
    radius = {"turn_radius": rng.uniform(8, 40)} if speed < 20 else {"max_bank_deg": rng.uniform(30, 60)}
    rates = {"max_roll_rate_deg": rng.uniform(15, 90), "max_pitch_rate_deg": rng.uniform(3, 30)}
    wing = nk.FixedWing(
        0.5, speed, max_climb_deg=rng.uniform(6, 40), max_descent_deg=rng.uniform(6, 20), **radius, **rates
    )
    wind = rng.uniform(-1, 1, 3) * (0.4, 0.4, 0.03) * speed * (seed % 3 > 0)
    places = (0, 0, 200) + rng.uniform(-1, 1, (3, 3)) * rng.choice([1, 30, 150]) * (1, 1, 0.3)
    start, via, goal = (
        nk.Waypoint(place, heading) for place, heading in zip(places, rng.uniform(0, 360, 3), strict=True)
    )
    route = nk.plan(sky, start, goal, wing, via=[via], rules=[nk.Flow(wind)])
    assert route.ok, route.message
    met = route.trajectory.sample(np.array(route.trajectory.arrivals) - (0, 0, 1e-9))
    assert met.position == pytest.approx(places, abs=1e-5)
    assert angle_between(met.heading_deg, np.array([start.heading_deg, via.heading_deg, goal.heading_deg])).max() < 1e-4
    assert_flyable(route.trajectory, wing, wind)


def test_velocity_acceleration_and_jerk_are_derivatives(sky):
    trajectory = nk.plan(
        sky, nk.Waypoint((0, 0, 50), 0), nk.Waypoint((60, 0, 90), 0), SMALL, rules=nk.Flow((3, 1, 0.5))
    ).trajectory
    times = np.random.default_rng(0).uniform(0, trajectory.duration, 500)
    before, now, after = (trajectory.sample(times + shift) for shift in (-1e-6, 0, 1e-6))
    for value, change in (("position", "velocity"), ("velocity", "acceleration"), ("acceleration", "jerk")):
        assert (getattr(after, value) - getattr(before, value)) / 2e-6 == pytest.approx(getattr(now, change), abs=1e-4)
    assert trajectory.sample(1.5).position.shape == (3,)


def test_a_goal_straight_above_takes_a_helix(sky):
    wing = nk.FixedWing(turn_radius=60, max_climb_deg=np.degrees(0.15))
    route = nk.plan(sky, (0, 0, 50), (0, 0, 150), wing)
    assert 669 <= route.trajectory.length < 800
    assert_flyable(route.trajectory, wing)


def test_a_straight_flight_takes_the_time_that_the_wind_triangle_gives(sky):
    route = nk.plan(sky, (0, 0, 50), (600, 0, 50), nk.FixedWing(airspeed=20), rules=nk.Flow((-4, 12, 0)))
    assert route.trajectory.duration == pytest.approx(600 / (16 - 4))
    assert route.trajectory.sample(3).heading_deg == pytest.approx(90 + np.degrees(np.arcsin(0.6)))
    assert (len(route.points), route.length) == (2, 600)
    gale = nk.plan(sky, (0, 0, 50), (600, 0, 50), nk.FixedWing(airspeed=20), rules=nk.Flow((20, 0, 0)))
    assert (gale.status, "Flow of 20 m/s" in gale.message) == (nk.Status.INFEASIBLE, True)


@pytest.mark.parametrize("wind", [(0, 0, 0), (4, -3, 0.2)])
@pytest.mark.parametrize("clockwise", [True, False])
def test_a_route_leaves_and_joins_its_loiters_smoothly(sky, wind, clockwise):
    centres = (-200, 0, 60), (300, 100, 90)
    route = nk.plan(sky, *(nk.Loiter(own, clockwise=clockwise) for own in centres), SMALL, rules=nk.Flow(wind))
    assert_flyable(route.trajectory, SMALL, np.array(wind))
    for circle, centre, time in zip(route.trajectory.loiters, centres, (0, route.trajectory.duration), strict=True):
        state = route.trajectory.sample(time)
        inward, velocity = centre - state.position, state.velocity
        assert (circle.place, circle.radius, circle.clockwise) == (centre, 41 if any(wind) else 20, clockwise)
        assert (np.linalg.norm(inward), inward @ velocity, velocity[2]) == pytest.approx(
            (circle.radius, 0, 0), abs=1e-5
        )
        assert inward @ state.acceleration == pytest.approx(velocity @ velocity)
        assert (np.cross(velocity, inward)[2] < 0) == clockwise


def test_a_loiter_may_circle_a_mast_but_not_touch_a_rule():
    volume = nk.build(nk.Box((-1, -1, 0), (1, 1, 60)), bounds=((-99, -99, 0), (299, 99, 60)))
    assert nk.plan(volume, (250, 0, 30), nk.Loiter((0, 0, 30)), SMALL).ok
    wire = nk.NoFly(nk.Box((-20.1, -0.1, 0), (-20, 0, 99)), name="wire")
    for centre, rules, status, words in [
        ((-20, 0, 30), (), "GOAL_OCCUPIED", "not clear of the geometry"),
        ((0, 0, 30), wire, "GOAL_OCCUPIED", "name='wire'"),
        ((-85, 0, 30), (), "OUT_OF_BOUNDS", "leaves the bounds"),
    ]:
        route = nk.plan(volume, (250, 0, 30), nk.Loiter(centre), SMALL, rules=rules)
        assert (route.status.name, words in route.message) == (status, True)


def test_a_blocked_loiter_fails_a_check_and_is_not_the_nearest_goal(sky):
    loiter, wire = nk.Loiter((200, 0, 50), 60), nk.NoFly(nk.Box((260, -1, 0), (261, 1, 99)))
    found = nk.check(sky, nk.plan(sky, (0, 0, 50), loiter, SMALL), rules=wire)
    assert (found.ok, "The Loiter round (200, 0, 50)" in found.message) == (False, True)
    route = nk.plan_nearest(sky, (0, 0, 50), [loiter, (-500, 0, 50)], SMALL, rules=wire)
    assert (route.ok, route.goal_index) == (True, 1)


def test_a_loiter_in_wind_is_wide_enough_for_a_slow_roll(sky):
    wing, wind = nk.FixedWing(airspeed=12, turn_radius=5, max_roll_rate_deg=10), np.array([3, 0, 0])
    (circle,) = nk.plan(sky, (0, 0, 50), nk.Loiter((400, 0, 50)), wing, rules=nk.Flow(wind)).trajectory.loiters
    courses = np.exp(1j * np.linspace(0, 2 * np.pi, 999))
    speeds = 3 * courses.real + np.sqrt(12**2 - (3 * courses.imag) ** 2)
    times = np.cumsum(circle.radius * 2 * np.pi / 998 / speeds)
    banks = np.arctan(12 * np.gradient(np.unwrap(np.angle(speeds * courses - 3)), times) / 9.80665)
    assert np.degrees(np.abs(np.gradient(banks, times)).max()) <= 10


def test_a_repeated_point_costs_no_loop(sky):
    start, via, goal = nk.Waypoint((0, 0, 50), 45), (200, 0, 60), nk.Waypoint((200, 200, 50), 300)
    once = nk.plan(sky, start, goal, SMALL, via=[via]).trajectory
    twice = nk.plan(sky, start, goal, SMALL, via=[start.place, via, via, goal.place]).trajectory
    assert twice.arrivals == tuple(np.repeat(once.arrivals, 2))


@pytest.mark.parametrize("speed", [1, 50])
def test_a_velocity_gives_the_course_over_the_ground(sky, speed):
    start = nk.Waypoint((0, 0, 50), velocity=(0, speed, 0))
    route = nk.plan(sky, start, (200, 200, 50), SMALL, rules=nk.Flow((5, 0, 0)))
    assert route.trajectory.sample(0).velocity == pytest.approx((0, np.sqrt(12**2 - 5**2), 0), abs=1e-9)


def test_a_failure_names_the_roll_rate_or_the_vertical_wind(sky):
    ends = nk.Waypoint((0, 0, 50), 0), (200, 0, 50)
    assert "Raise max_roll_rate_deg" in nk.plan(sky, *ends, nk.FixedWing(max_roll_rate_deg=0.001)).message
    assert "Flow of 5 m/s. Raise max_descent_deg" in nk.plan(sky, *ends, SMALL, rules=nk.Flow((0, 0, 5))).message
    assert "Flow of -5 m/s. Raise max_climb_deg" in nk.plan(sky, *ends, SMALL, rules=nk.Flow((0, 0, -5))).message
    assert nk.plan(sky, ends[0], (200, 0, 150), SMALL, rules=nk.Flow((0, 0, 5))).ok


def test_arcs_keep_to_hard_rules_and_soft_costs_count(sky):
    slab, town = nk.Box((0, -900, 0), (0.1, 80, 999)), nk.Zone(nk.Cylinder((200, 40), 90, 0, 999), 20)
    rules = [nk.NoFly(slab), nk.HeightBand(40, 70), town]
    route = nk.plan(sky, nk.Waypoint((-150, 0, 55), 270), (400, 0, 55), SMALL, rules=rules)
    points = track(route)
    assert depth_in(slab, points).max() <= -0.5
    assert 39 <= points[:, 2].min() <= points[:, 2].max() <= 69
    assert cost_along([town], points, 0.5) < 1.05 * route.trajectory.length
    assert route.cost == pytest.approx(cost_along([town], route.points, 0.05), rel=0.01)


def test_a_dead_end_that_must_be_left_again_is_infeasible(tmp_path):
    walls = [nk.Box((100, y, 0), (200, y + 1, 40)) for y in (93, 106)]
    volume = nk.build([*walls, nk.Box((200, 93, 0), (201, 107, 40))], bounds=((0, 0, 0), (220, 200, 30)))
    assert nk.plan(volume, (10, 100, 15), nk.Waypoint((180, 100, 15), 90), SMALL).ok
    route = nk.plan(volume, (10, 100, 15), nk.Waypoint((180, 100, 15), 270), SMALL)
    assert (route.status, route.trajectory, len(route.points)) == (nk.Status.INFEASIBLE, None, 2)
    assert route.stats.pose_expansions <= 50_000
    assert "Lower turn_radius" in route.message
    with pytest.raises(nk.InputError, match="INFEASIBLE"):
        nk.export(route, tmp_path / "route.plan", ORIGIN)
    limited = nk.plan(volume, (10, 100, 15), nk.Waypoint((180, 100, 15), 270), SMALL, max_expansions=500)
    assert (limited.status, limited.stats.expansions) == (nk.Status.EXPANSION_LIMIT, 500)


def test_a_shaft_too_narrow_for_a_helix_names_the_climb():
    volume = nk.build(nk.Box((0, 0, -1), (30, 30, 0)), headroom=100)
    assert "Raise max_climb_deg" in nk.plan(volume, (5, 5, 10), (25, 25, 90), SMALL).message


def test_a_route_is_the_same_sliced_pickled_and_at_utm_coordinates():
    scene, far = nk.scenes.city(256, queries=3), np.array([500_000, 5_249_000, 400])
    near, moved = (nk.build(nk.Mesh(scene.vertices + by, scene.faces), bounds=scene.bounds + by) for by in (0, far))
    for ends in scene.queries:
        route, search = nk.plan(near, *ends, SMALL), nk.Search(near, *ends, SMALL)
        while (sliced := search.step(333)) is None:
            pass
        assert track(pickle.loads(pickle.dumps(sliced))).tobytes() == track(route).tobytes()
        there = nk.plan(moved, *ends + far, SMALL)
        assert there.length == pytest.approx(route.length, rel=0.02)
        assert_flyable(there.trajectory, SMALL)


@pytest.mark.parametrize(("rules", "height"), [((), 0), (nk.HeightBand(40, 90), 20), (nk.HeightBand(40, 90), 110)])
def test_a_snapped_start_has_room_to_turn(sky, rules, height):
    route = nk.plan(sky, nk.Waypoint((0, 0, height), 0), (400, 0, 60), SMALL, rules=rules, snap=40, spare=0)
    assert route.trajectory.spare == pytest.approx(0.4)


@pytest.mark.parametrize(
    ("plan", "words"),
    [
        (lambda sky: nk.FixedWing(max_bank_deg=90), "max_bank_deg must be between"),
        (lambda sky: nk.FixedWing(airspeed=0), "airspeed must be above 0"),
        (lambda sky: nk.plan(sky, (0, 0, 9), nk.Loiter((99, 0, 9), 10), SMALL), "needs 20 m"),
        (lambda sky: nk.plan(sky, (0, 0, 9), nk.Loiter((99, 0, 9)), nk.Hover()), "Loiter needs a FixedWing"),
        (lambda sky: nk.plan(sky, (0, 0, 9), nk.Loiter((99, 0, 9))), "needs a FixedWing"),
        (lambda sky: nk.plan(sky, (0, 0, 9), nk.Waypoint((99, 0, 9), hold=3), SMALL), "goal waits"),
        (lambda sky: nk.plan(sky, (0, 0, 9), None, SMALL, via=[nk.Loiter((99, 0, 9))]), "start or the goal"),
        (lambda sky: nk.plan(sky, (0, 0, 9), (99, 0, 9), SMALL, heading_deg=3), "faces where it goes"),
        (lambda sky: nk.plan(sky, (0, 0, 9), (99, 0, 9), SMALL, rules=nk.Link((1, 1, 9), (9, 9, 9))), "Link"),
        (lambda sky: nk.plan(sky, (0, 0, 9), (99, 0, 9), SMALL, rules=[nk.Flow((1, 0, 0))] * 2), "2 flows"),
    ],
)
def test_what_a_fixed_wing_cannot_do_is_refused(sky, plan, words):
    with pytest.raises(nk.InputError, match=words):
        plan(sky)


@pytest.fixture(scope="module")
def doors():
    """The short way jinks between two offset doors, and the long one passes the walls' end."""
    walls = [(100, 0, 97), (100, 101, 150), (104, 0, 70), (104, 74, 150)]
    volume = nk.build([nk.Box((x, a, 0), (x + 0.4, b, 9)) for x, a, b in walls], bounds=((0, 0, 0), (220, 220, 8)))
    return volume, (10, 99, 4), (210, 72, 4)


@pytest.fixture
def few_steps(monkeypatch):
    for budget in ("MAX_STEPS", "_SOME_STEPS", "_FEW_STEPS", "_PROBING_STEPS"):
        monkeypatch.setattr(planner, budget, 20)


def test_a_path_that_cannot_be_flown_is_left_for_another_way(doors):
    route = nk.plan(*doors, SMALL)
    assert route.points[:, 1].max() > 150
    assert_flyable(route.trajectory, SMALL)


def test_the_guide_does_not_fill_the_open_air_of_a_long_climb():
    wall = nk.Box((316, 0, 0), (317, 600.4, 316))
    volume = nk.build(wall, voxel_size=2, bounds=[(0, 0, 0), (632, 632, 316)])
    route = nk.plan(volume, (68.08, 498.54, 18.51), (390.83, 335.57, 220), SMALL, spare=0)
    assert route.trajectory.length < 1.1 * (220 - 18.51) / np.sin(np.radians(15))
    assert route.stats.pose_expansions < 40_000
    assert depth_in(wall, track(route)).max() <= -0.5
    assert_flyable(route.trajectory, SMALL)


def test_davos_is_flown_between_valley_and_summit_in_few_steps(shared_data):
    terrain = nk.read(shared_data / "terrain" / "davosdorf.tif")
    volume, wing = nk.build(terrain, voxel_size=5, radius_tiers=10), nk.FixedWing()
    for ends in [
        ((780095.1, 188664.1, 2443.3), (783557.4, 188766.6, 1862.6)),
        ((784683.8, 188610.5, 1635.1), (780135.6, 187836.4, 2625.9)),
        ((780434.2, 190061.9, 2677.9), (783735.8, 187077.0, 1674.6)),
        ((783100.3, 188830.9, 2091.2), (779913.4, 188096.7, 2337.6)),
    ]:
        route = nk.plan(volume, *ends, wing)
        assert (route.ok, route.spare >= 24, route.stats.pose_expansions < 40_000) == (True, True, True)
        assert_flyable(route.trajectory, wing)
        points = track(route, 0.2)
        cells = ((points[:, :2] - terrain.origin) // 10).astype(int)
        assert (points[:, 2] - terrain.heights[tuple(cells.T)]).min() >= 24


@pytest.mark.parametrize("heading", [None, 70])
@pytest.mark.parametrize("wind", [(0, 0, 0), (2, 1, 0.2)])
def test_a_goal_on_the_face_of_blocked_space_is_met_on_a_straight(heading, wind):
    wall = nk.Box((200.5, 0, 0), (220, 200, 80))
    volume = nk.build(wall, voxel_size=1, bounds=((0, 0, 0), (220, 200, 80)))
    xs = np.arange(190, 201) - 1e-3
    goal = (xs[volume.is_free([(x, 100, 50) for x in xs], 0.5)].max(), 100, 50)
    start, end = nk.Waypoint((60, 60, 30), 0), nk.Waypoint(goal, heading)
    route = nk.plan(volume, start, end, SMALL, rules=nk.Flow(wind), spare=0)
    assert (route.ok, route.stats.pose_expansions < 1000) == (True, True)
    assert track(route)[-1] == pytest.approx(goal)
    assert depth_in(wall, track(route)).max() <= -0.5
    assert nk.check(volume, route)
    assert_flyable(route.trajectory, SMALL, np.array(wind))


@pytest.mark.usefixtures("few_steps")
def test_a_spent_budget_blames_no_limit_and_max_expansions_buys_more_search(doors):
    route = nk.plan(*doors, SMALL, spare=0)
    assert route.status is nk.Status.EXPANSION_LIMIT
    assert [remedy.argument for remedy in route.failure.remedies] == ["max_expansions", "via"]
    more = route.failure.remedies[0].value
    longer = nk.plan(*doors, SMALL, spare=0, max_expansions=more)
    assert longer.ok or longer.stats.expansions == more > 4 * route.stats.expansions
    found = nk.plan(*doors, SMALL, spare=0, max_expansions=10**6)
    assert_flyable(found.trajectory, SMALL)
    short = nk.plan(*doors, SMALL, spare=0, max_expansions=found.stats.expansions // 2)
    assert (short.status, short.stats.expansions) == (nk.Status.EXPANSION_LIMIT, found.stats.expansions // 2)


@pytest.mark.usefixtures("few_steps")
@pytest.mark.parametrize("limit", [None, 10**7])
def test_a_budget_spent_with_the_margin_leaves_the_attempt_without_it(limit):
    """A narrow door is straight ahead, and the way with the margin jinks tightly between two walls."""
    walls = [(200, 0, 95), (200, 105, 330), (244, 130, 400)]
    boxes = [nk.Box((x, a, 0), (x + 1, b, 60)) for x, a, b in walls]
    volume, ends = nk.build(boxes, voxel_size=2, bounds=((0, 0, 0), (400, 400, 60))), ((50, 100, 30), (350, 100, 30))
    assert nk.plan(volume, *ends, SMALL, spare=16).status is nk.Status.EXPANSION_LIMIT
    route = nk.plan(volume, *ends, SMALL, max_expansions=limit)
    assert (route.length, "does not keep the margin" in route.message) == (pytest.approx(300), True)


@pytest.mark.usefixtures("few_steps")
def test_a_goal_on_which_the_budget_is_spent_is_not_the_nearest(doors):
    volume, start, goal = doors
    route = nk.plan_nearest(volume, start, [goal, (215, 215, 4)], SMALL, spare=0)
    assert nk.plan_nearest(volume, start, [goal, (215, 215, 4)], radius=0.5).goal_index == 0
    assert (route.ok, route.goal_index) == (True, 1)
